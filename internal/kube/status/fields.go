package status

import (
	"iter"
	"math"
	"strconv"
	"time"

	"terraform-provider-readiness/internal/wait"
)

// fields is a view of a JSON object. A field that is missing or has an unexpected type reads as
// its zero value, so no rule can panic on what a controller wrote.
type fields map[string]any

func (f fields) get(path ...string) any {
	var value any = map[string]any(f)
	for _, name := range path {
		parent, _ := value.(map[string]any)
		value = parent[name]
	}
	return value
}

func (f fields) has(path ...string) bool { return f.get(path...) != nil }

func (f fields) child(path ...string) fields {
	child, _ := f.get(path...).(map[string]any)
	return child
}

func (f fields) list(path ...string) []any {
	list, _ := f.get(path...).([]any)
	return list
}

// each yields the objects in a list.
func (f fields) each(path ...string) iter.Seq[fields] {
	return func(yield func(fields) bool) {
		for _, item := range f.list(path...) {
			if item, ok := item.(map[string]any); ok && !yield(item) {
				return
			}
		}
	}
}

func (f fields) text(path ...string) string {
	text, _ := f.get(path...).(string)
	return text
}

func (f fields) flag(path ...string) bool {
	flag, _ := f.get(path...).(bool)
	return flag
}

// number also reads a number in a string, which is how some controllers write generations.
func (f fields) number(path ...string) (int64, bool) {
	switch value := f.get(path...).(type) {
	case int64:
		return value, true
	case int:
		return int64(value), true
	case float64:
		return int64(value), math.Abs(value) < math.MaxInt64
	case string:
		number, err := strconv.ParseInt(value, 10, 64)
		return number, err == nil
	default:
		return 0, false
	}
}

func (f fields) count(path ...string) int64 { return f.countOr(0, path...) }

func (f fields) countOr(fallback int64, path ...string) int64 {
	if number, ok := f.number(path...); ok {
		return number
	}
	return fallback
}

// because formats a reason and a message, either of which may be empty, to follow a statement.
func because(reason, message string) string {
	var text string
	if reason != "" {
		text = " (" + wait.OneLine(reason) + ")"
	}
	if message != "" && message != reason {
		text += ": " + wait.OneLine(message)
	}
	return text
}

// scalarText writes a JSON number, boolean or string, and nothing for any other value.
func scalarText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return ""
	}
}

// timeAt returns the zero time for a field that is missing.
func timeAt(f fields, path ...string) time.Time {
	at, _ := time.Parse(time.RFC3339, f.text(path...))
	return at
}
