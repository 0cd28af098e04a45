package status

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"terraform-provider-readiness/internal/wait"
)

// Match is Ready if live has every field that want, an object of a manifest, sets. It allows for
// what the API server adds, drops and respells. Its reason gives the path of the first difference,
// and values only where they cannot be secret: numbers, booleans and images outside a Secret.
func Match(want, live map[string]any) wait.Verdict {
	o := view(want)
	m := matcher{custom: o.isCustom(), secret: o.isSecret()}
	if d := m.mapping(stored(o), live, ""); d != nil {
		return wait.Pendingf("%s %s", wait.OneLine(strings.TrimPrefix(d.path, ".")), d.text).
			Hintf("The object differs from the manifest. Check that this version was applied, and that no controller or webhook rewrites or drops the field.")
	}
	return wait.Verdict{State: wait.Ready, Reason: "its fields match"}
}

// stored returns the part of a manifest's object that the server stores as given.
func stored(o object) map[string]any {
	want := maps.Clone(map[string]any(o.fields))
	if want == nil {
		return nil
	}
	annotations := maps.Clone(map[string]any(o.child("metadata", "annotations")))
	maps.DeleteFunc(annotations, func(name string, _ any) bool { return bookkeeping[name] })
	want["metadata"] = map[string]any{
		"annotations": annotations,
		"labels":      o.get("metadata", "labels"),
		"finalizers":  o.get("metadata", "finalizers"),
	}
	delete(want, "apiVersion")
	delete(want, "status")
	if o.kind == "ClusterRole" && o.has("aggregationRule") {
		delete(want, "rules")
	}
	if o.isSecret() {
		data := map[string]any{}
		maps.Copy(data, o.child("data"))
		for key, value := range o.child("stringData") {
			data[key] = base64.StdEncoding.EncodeToString([]byte(scalarText(value)))
		}
		want["data"] = data
		delete(want, "stringData")
	}
	return want
}

// matcher allows a custom resource no dropped field, since the server stores one as it is given.
type matcher struct{ custom, secret bool }

type difference struct{ path, text string }

func (d *difference) under(step string) *difference {
	d.path = step + d.path
	return d
}

// value compares the field called name, of the field called parent.
func (m matcher) value(want, live any, parent, name string) *difference {
	switch want := want.(type) {
	case nil:
		return nil
	case map[string]any:
		if _, ok := live.(map[string]any); !ok && live != nil {
			return &difference{text: "has another type"}
		}
		if live == nil && len(want) == 0 && (keptWhenEmpty[name] || m.custom && parent != "metadata") {
			return &difference{text: "is missing"}
		}
		entries, _ := live.(map[string]any)
		return m.mapping(want, entries, name)
	case []any:
		items, ok := live.([]any)
		if !ok && live != nil {
			return &difference{text: "has another type"}
		}
		if live == nil && len(want) == 0 && m.custom && parent != "metadata" {
			return &difference{text: "is missing"}
		}
		return m.list(want, items, parent, name)
	default:
		return m.scalar(want, live, parent, name)
	}
}

// mapping returns the difference under the first key in order, so that the reason is steady.
func (m matcher) mapping(want, live map[string]any, name string) *difference {
	var first *difference
	var firstKey string
	for key, value := range want {
		if first != nil && key > firstKey {
			continue
		}
		if d := m.value(value, live[key], name, key); d != nil {
			first, firstKey = d, key
		}
	}
	if first == nil {
		return nil
	}
	return first.under("." + firstKey)
}

func (m matcher) list(want, live []any, parent, name string) *difference {
	if key, keyed := listKey(want, name); keyed {
		return m.keyedList(want, live, key, name)
	}
	if len(want) == 0 && filledIn[name] {
		return nil
	}
	if len(want) != len(live) {
		return &difference{text: fmt.Sprintf("has %d items, the manifest has %d", len(live), len(want))}
	}
	for i := range want {
		if d := m.value(want[i], live[i], parent, name+"[]"); d != nil {
			return d.under(fmt.Sprintf("[%d]", i))
		}
	}
	return nil
}

// listKey returns the field that tells the items apart. An empty one means the items themselves.
func listKey(items []any, name string) (string, bool) {
	if name == "finalizers" || name == "tolerations" {
		return "", true
	}
	for _, key := range listKeys {
		lacksKey := func(item any) bool { return itemKey(item, key) == "" }
		if len(items) > 0 && !slices.ContainsFunc(items, lacksKey) {
			return key, true
		}
	}
	return "", false
}

func itemKey(item any, key string) string {
	if key == "" {
		return scalarText(item)
	}
	entries, _ := item.(map[string]any)
	return scalarText(entries[key])
}

// keyedList lets live have more items, such as an injected container, and another order.
func (m matcher) keyedList(want, live []any, key, name string) *difference {
	byKey := make(map[string][]any, len(live))
	for _, item := range live {
		id := itemKey(item, key)
		byKey[id] = append(byKey[id], item)
	}
	for i, item := range want {
		id := itemKey(item, key)
		d := &difference{text: "is missing"}
		// A key may repeat, as one port does for TCP and UDP.
		for _, candidate := range byKey[id] {
			if d = m.value(item, candidate, "", name+"[]"); d == nil {
				break
			}
		}
		switch {
		case d == nil:
		case key == "" || m.secret:
			return d.under(fmt.Sprintf("[%d]", i))
		default:
			return d.under("[" + key + "=" + id + "]")
		}
	}
	return nil
}

func (m matcher) scalar(want, live any, parent, name string) *difference {
	_, wantText := want.(string)
	_, liveText := live.(string)
	a, b := scalarText(want), scalarText(live)
	unset := !stringMaps[parent] && (want == "" || want == false || (!wantText && a == "0"))
	switch {
	case unset && (name == "caBundle" || !m.custom && (filledIn[name] || parent == "httpGet" && name == "path")):
		return nil
	case live == nil && unset && !m.custom && (droppedWhenZero[name] || (wantText && !keptWhenEmpty[name])):
		return nil
	case live == nil:
		return &difference{text: "is missing"}
	case a == b && wantText == liveText:
		return nil
	case (quantityMaps[parent] || quantityFields[name] || parent == "target" && name == "value") && sameQuantity(a, b):
		return nil
	case (m.secret && parent == "data" || parent == "binaryData" || name == "caBundle") && liveText && unwrap.Replace(a) == b:
		return nil
	case !m.secret && b != "" && (name == "image" && !stringMaps[parent] || !wantText && !liveText):
		return &difference{text: fmt.Sprintf("is %s, the manifest has %s", wait.OneLine(b), wait.OneLine(a))}
	default:
		return &difference{text: "differs from the manifest"}
	}
}

// unwrap joins base64 that was broken into lines.
var unwrap = strings.NewReplacer("\n", "", "\r", "")

// modestQuantity keeps out exponents whose comparison would take minutes.
var modestQuantity = regexp.MustCompile(`^[+-]?[0-9.]{1,40}([eE][+-]?[0-9]{1,2}|[a-zA-Z]{0,2})$`)

func sameQuantity(a, b string) bool {
	if !modestQuantity.MatchString(a) || !modestQuantity.MatchString(b) {
		return false
	}
	x, errX := resource.ParseQuantity(a)
	y, errY := resource.ParseQuantity(b)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
