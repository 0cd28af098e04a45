package status

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"terraform-provider-readiness/internal/wait"
)

// valueBytes is what each value in an output counts toward maxTextBytes, besides its text.
const valueBytes = 16

// Outputs evaluates each expression to a string: text as it is, a number or boolean as written,
// and a list or map as JSON. The verdict is Ready when all have a value; null is none.
func Outputs(ctx context.Context, content map[string]any, outputs map[string]*Expression) (map[string]string, wait.Verdict) {
	o := view(content)
	values := make(map[string]string, len(outputs))
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		value, t := outputs[name].evaluate(ctx, o)
		if t == nil {
			values[name], t = outputText(value)
		}
		if t != nil {
			return nil, t.verdict(fmt.Sprintf("output %q", name))
		}
	}
	return values, wait.Verdict{State: wait.Ready}
}

func outputText(value ref.Val) (string, *trouble) {
	budget := maxTextBytes
	plain, t := plainValue(value, &budget)
	if t != nil {
		return "", t
	}
	if text, ok := plain.(string); ok {
		return text, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(plain) != nil {
		return "", &trouble{text: "is not a finite number"}
	}
	return strings.TrimSuffix(text.String(), "\n"), nil
}

// plainValue turns a CEL value into one that encoding/json takes.
func plainValue(value ref.Val, budget *int) (any, *trouble) {
	text, _ := value.(types.String)
	if *budget -= valueBytes + len(text); *budget < 0 {
		return nil, &trouble{text: textTooLong, final: true}
	}
	switch value := value.(type) {
	case types.Null:
		return nil, nil
	case types.String, types.Bool, types.Int, types.Uint, types.Double:
		return value.Value(), nil
	case types.Bytes:
		if !utf8.Valid(value) {
			return nil, &trouble{text: "gives bytes that are not text; leave them in base64", final: true}
		}
		return string(value), nil
	case types.Timestamp, types.Duration:
		return value.ConvertToType(types.StringType).Value(), nil
	case traits.Mapper:
		entries := map[string]any{}
		for keys := value.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			entry, t := plainValue(value.Get(key), budget)
			if t != nil {
				return nil, t
			}
			entries[fmt.Sprint(key.Value())] = entry
		}
		return entries, nil
	case traits.Lister:
		items := []any{}
		for all := value.Iterator(); all.HasNext() == types.True; {
			item, t := plainValue(all.Next(), budget)
			if t != nil {
				return nil, t
			}
			items = append(items, item)
		}
		return items, nil
	default:
		return nil, &trouble{text: "has the type " + value.Type().TypeName() + ", which cannot be written as a string", final: true}
	}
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
