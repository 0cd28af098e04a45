package manifest

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/input"
)

var fieldPath = input.LazyRegexp(`^[^\s.\[\]"']+(?:\.[^\s.\[\]"']+|\[(?:\*|\d+|\w+=[^\]"']+)\])*$`)

// CheckFieldPath refuses what is not a path that Match can ignore. A path is field names joined
// by dots. It goes through every item of a list, unless it selects items as Match's reasons do.
func CheckFieldPath(path string) error {
	if !fieldPath().MatchString(strings.TrimPrefix(path, ".")) {
		return fmt.Errorf(`%q is not a path such as "spec.replicas" or "spec.template.spec.containers[name=web].image"`, path)
	}
	return nil
}

// without returns value with the fields at path set to null, which matches anything. It copies
// what it changes. The path starts with a dot or a bracket.
func without(value any, path string) any {
	if path == "" {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		copied := maps.Clone(value)
		for key, field := range value {
			// Keys are compared as prefixes, because those of labels and annotations have dots.
			if rest, ok := strings.CutPrefix(path, "."+key); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				copied[key] = without(field, rest)
			}
		}
		return copied
	case []any:
		selector, rest := "*", path
		if path[0] == '[' {
			selector, rest, _ = strings.Cut(path[1:], "]")
		}
		key, id, byKey := strings.Cut(selector, "=")
		items := make([]any, len(value))
		for i, item := range value {
			if selector == "*" || selector == strconv.Itoa(i) || byKey && itemKey(item, key) == id {
				item = without(item, rest)
			}
			items[i] = item
		}
		return items
	default:
		return value
	}
}
