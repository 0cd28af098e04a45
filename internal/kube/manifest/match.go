package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// Comparison says which of a manifest's fields a live object must have.
type Comparison int

const (
	// NoFields means that Match is not called.
	NoFields Comparison = iota
	// AppliedFields leaves out containers' resources, which GKE Autopilot rewrites, and the fields that a
	// controller has taken over.
	AppliedFields
	// AllFields compares every field.
	AllFields
)

// Match is Ready if live has the fields that want, an object of a manifest, sets, except for the
// ignored paths. It allows for what the API server adds, drops and normalizes. Its reason gives the
// path of the first difference, and values only where they cannot be secret: numbers, booleans and
// images outside a Secret.
func (c Comparison) Match(want, live map[string]any, ignored []string) wait.Verdict {
	kind := (&unstructured.Unstructured{Object: want}).GroupVersionKind()
	m := matcher{custom: !status.IsBuiltInGroup(kind.Group), secret: kind.Group == "" && kind.Kind == "Secret"}
	stored := storedFields(want, m.secret)
	if c == AppliedFields && m.mapping(stored, live, "") != nil {
		stored = asMap(withoutContainerResources(withoutTakenOver(stored, live)))
	}
	for _, path := range ignored {
		path = "." + strings.TrimPrefix(path, ".")
		if rest, ok := strings.CutPrefix(path, ".stringData"); ok && m.secret {
			path = ".data" + rest
		}
		stored = asMap(without(stored, path))
	}
	if d := m.mapping(stored, live, ""); d != nil {
		return wait.Pendingf("%s %s", wait.OneLine(strings.TrimPrefix(d.path, ".")), d.text).
			Hintf("The object differs from the manifest. Check that this version was applied. " +
				"If a mutating webhook or a controller changes the field, or the API server drops it as unknown, list it in a rule's ignore_fields.")
	}
	return wait.Readyf("its fields match")
}

// matcher compares one object. The server stores a custom resource as it is given, so for one of
// those no field may be dropped or defaulted.
type matcher struct{ custom, secret bool }

type difference struct{ path, text string }

func (d *difference) under(step string) *difference {
	d.path = step + d.path
	return d
}

// value compares one field. name is its key, and parent is the key of the mapping that holds it.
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
		return m.mapping(want, asMap(live), name)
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

// mapping compares each key of want. Of several differences it returns the first in alphabetical order, so
// that the reason is always the same.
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
	if len(want) == 0 && assigned[name] {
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

// listKey returns the field that identifies an item of the list, and whether there is one. "" means that
// items are identified by their whole value.
func listKey(items []any, name string) (string, bool) {
	if name == "finalizers" || name == "tolerations" {
		return "", true
	}
	for _, key := range listKeys {
		lacksKey := func(item any) bool { return item != nil && itemKey(item, key) == "" }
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
	return scalarText(asMap(item)[key])
}

// keyedList compares items that have the same key. live may have more items, such as an injected
// container, and another order.
func (m matcher) keyedList(want, live []any, key, name string) *difference {
	byKey := make(map[string][]any, len(live))
	for _, item := range live {
		id := itemKey(item, key)
		byKey[id] = append(byKey[id], item)
	}
	for i, item := range want {
		if item == nil {
			continue
		}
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
	case unset && (name == "caBundle" || !m.custom && (assigned[name] || slices.Contains(defaults[name], b))):
		return nil
	case live == nil && unset && !m.custom && (droppedWhenZero[name] || (wantText && !keptWhenEmpty[name])):
		return nil
	case live == nil:
		return &difference{text: "is missing"}
	case a == b && wantText == liveText:
		return nil
	case (quantityMaps[parent] || quantityFields[name] || parent == "target" && name == "value") && sameQuantity(a, b, !m.custom && quantityMaps[parent]):
		return nil
	case (m.secret && parent == "data" || parent == "binaryData" || name == "caBundle") && liveText && unwrap.Replace(a) == b:
		return nil
	case a == b && a != "":
		return &difference{text: "differs only in its type: one is a string, and the other is not"}
	case !m.secret && b != "" && (name == "image" && !stringMaps[parent] || !wantText && !liveText):
		return &difference{text: fmt.Sprintf("is %s, the manifest has %s", wait.OneLine(b), wait.OneLine(a))}
	default:
		return &difference{text: "differs from the manifest"}
	}
}

// unwrap joins base64 that was broken into lines.
var unwrap = strings.NewReplacer("\n", "", "\r", "")

// shortQuantity excludes exponents so large that a comparison would take minutes.
var shortQuantity = input.LazyRegexp(`^[+-]?[0-9.]{1,40}([eE][+-]?[0-9]{1,2}|[a-zA-Z]{0,2})$`)

// sameQuantity reports whether two quantities have the same value. If rounded is set, it also accepts a
// live value b that is the wanted value a rounded up to a thousandth.
func sameQuantity(a, b string, rounded bool) bool {
	if !shortQuantity().MatchString(a) || !shortQuantity().MatchString(b) {
		return false
	}
	x, errX := resource.ParseQuantity(a)
	y, errY := resource.ParseQuantity(b)
	if errX != nil || errY != nil {
		return false
	}
	if rounded && x.Cmp(y) != 0 {
		x.RoundUp(resource.Milli)
	}
	return x.Cmp(y) == 0
}

// scalarText writes a JSON number, boolean or string, and nothing for any other value.
func scalarText(value any) string {
	switch value := value.(type) {
	case string, bool, int64:
		return fmt.Sprint(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return ""
	}
}
