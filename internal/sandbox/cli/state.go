package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Values holds attributes or outputs by name. A string is as it is, and anything else is compact
// JSON: true, 200, null, ["a","b"], {"zone":"link"}.
type Values map[string]string

// State is what the state file holds. Reading it runs no CLI.
type State struct {
	// Resources is keyed by address, as in `module.app.data.readiness_tcp.db["a"]`.
	Resources map[string]Values
	Outputs   Values
}

type stateFile struct {
	Outputs map[string]struct {
		Value json.RawMessage `json:"value"`
	} `json:"outputs"`
	Resources []struct {
		Module    string `json:"module"`
		Mode      string `json:"mode"`
		Type      string `json:"type"`
		Name      string `json:"name"`
		Instances []struct {
			IndexKey   json.RawMessage            `json:"index_key"`
			Deposed    string                     `json:"deposed"`
			Attributes map[string]json.RawMessage `json:"attributes"`
		} `json:"instances"`
	} `json:"resources"`
}

// State reads the state, which is empty before the first apply.
func (w *Workspace) State() State {
	w.t.Helper()
	state := State{Resources: map[string]Values{}, Outputs: Values{}}
	content, err := os.ReadFile(filepath.Join(w.Dir, "terraform.tfstate"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return state
	}
	w.check(err)
	var file stateFile
	w.check(json.Unmarshal(content, &file))

	for name, output := range file.Outputs {
		state.Outputs[name] = text(output.Value)
	}
	for _, resource := range file.Resources {
		base := resource.Type + "." + resource.Name
		if resource.Mode != "managed" {
			base = resource.Mode + "." + base
		}
		if resource.Module != "" {
			base = resource.Module + "." + base
		}
		for _, instance := range resource.Instances {
			address := base
			if instance.IndexKey != nil {
				address += "[" + string(instance.IndexKey) + "]"
			}
			if instance.Deposed != "" {
				address += " (deposed)"
			}
			state.Resources[address] = Values{}
			for name, value := range instance.Attributes {
				state.Resources[address][name] = text(value)
			}
		}
	}
	return state
}

func text(value json.RawMessage) string {
	var s string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &s) == nil {
		return s
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // It has been parsed once already.
	return compact.String()
}

// Has reports whether the state holds an address.
func (s State) Has(address string) bool { return s.Resources[address] != nil }

// Addresses lists what the state holds, sorted.
func (s State) Addresses() []string { return slices.Sorted(maps.Keys(s.Resources)) }

// Passed lists the gates that are ready, sorted. One that failed is in the state too.
func (s State) Passed() []string {
	return slices.DeleteFunc(s.Addresses(), func(address string) bool { return s.Resources[address]["ready"] != "true" })
}

// Output returns an output that must exist, in the form of Values.
func (w *Workspace) Output(name string) string {
	w.t.Helper()
	value, ok := w.State().Outputs[name]
	if !ok {
		w.t.Fatalf("the state has no output %q", name)
	}
	return value
}

// Attribute returns an attribute that must exist, in the form of Values.
func (w *Workspace) Attribute(address, name string) string {
	w.t.Helper()
	state := w.State()
	value, ok := state.Resources[address][name]
	if !ok {
		w.t.Fatalf("the state has no %s.%s; it holds %v", address, name, state.Addresses())
	}
	return value
}

// WantAttribute marks the test as failed unless the attribute has this value.
func (w *Workspace) WantAttribute(address, name, want string) {
	w.t.Helper()
	if got := w.Attribute(address, name); got != want {
		w.t.Errorf("%s.%s is %s, want %s", address, name, got, want)
	}
}

// WantOutput marks the test as failed unless the output has this value.
func (w *Workspace) WantOutput(name, want string) {
	w.t.Helper()
	if got := w.Output(name); got != want {
		w.t.Errorf("the output %s is %s, want %s", name, got, want)
	}
}
