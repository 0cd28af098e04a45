package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
)

// passed returns the shared attributes of a gate that passes now.
func passed(id string) tfvalue.Fields {
	return tfvalue.Fields{
		attrID:      tfvalue.Text(id),
		attrReady:   tfvalue.Bool(true),
		attrReadyAt: tfvalue.Text(time.Now().UTC().Format(time.RFC3339Nano)),
	}
}

func waited(elapsed time.Duration) tfvalue.Fields {
	return tfvalue.Fields{attrWaitedSeconds: tfvalue.Seconds(elapsed)}
}

func readyIs(ready bool) tfvalue.Fields { return tfvalue.Fields{attrReady: tfvalue.Bool(ready)} }

func isReady(state tfvalue.Fields) bool { return state[attrReady].Equal(tfvalue.Bool(true)) }

// neverPassed reports whether a saved gate failed, was skipped, or gave up under on_timeout = "warn".
func neverPassed(state tfvalue.Fields) bool { return !isReady(state) && state[attrReadyAt].IsNull() }

// notPassed returns config as the state of a gate that did not pass. An action has no state.
func (r *runner[E, Args, Out]) notPassed(config tftypes.Value, id string, more ...tfvalue.Fields) tftypes.Value {
	if r.form == asAction {
		return config
	}
	state := tfvalue.With(config, readyIs(false), tfvalue.Fields{attrID: tfvalue.Text(id)})
	return r.withKeys(tfvalue.With(state, more...))
}

// withKeys gives each map output the keys that it lacks, with null values, so that an index into it is no error.
func (r *runner[E, Args, Out]) withKeys(state tftypes.Value) tftypes.Value {
	given := tfvalue.FieldsOf(state)
	filled := tfvalue.Fields{}
	for _, a := range r.Attributes {
		if a.KeysFrom == "" || !tfvalue.IsSet(given[a.KeysFrom]) {
			continue
		}
		entries := map[string]tftypes.Value{}
		for key := range tfvalue.FieldsOf(given[a.KeysFrom]) {
			entries[key] = tftypes.NewValue(tftypes.String, nil)
		}
		maps.Copy(entries, tfvalue.FieldsOf(given[a.Name]))
		filled[a.Name] = tftypes.NewValue(given[a.Name].Type(), entries)
	}
	return tfvalue.With(state, filled)
}

// foundOutputs returns those of the gate's own outputs that hold something.
func (r *runner[E, Args, Out]) foundOutputs(state tftypes.Value) tfvalue.Fields {
	found := outputsOf(r.gateSchema(), tfvalue.FieldsOf(state))
	maps.DeleteFunc(found, func(_ string, value tftypes.Value) bool { return tfvalue.IsEmpty(value) })
	return found
}

// outputsOf returns those of the given attributes that are outputs of block.
func outputsOf(block schema.Block, from tfvalue.Fields) tfvalue.Fields {
	picked := tfvalue.Fields{}
	for _, a := range block.Attributes {
		if a.IsOutput() {
			picked[a.Name] = from[a.Name]
		}
	}
	return picked
}

// IsSharedOutput reports whether every gate has the output with the given name.
func IsSharedOutput(name string) bool {
	return slices.Contains([]string{attrID, attrReady, attrReadyAt, attrWaitedSeconds}, name)
}
