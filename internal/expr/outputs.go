package expr

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"terraform-provider-readiness/internal/wait"
)

// Outputs evaluates each expression to a string: text as it is, a number or boolean as written,
// and a list or map as JSON. The verdict is Ready when all have a value; null does not count as one.
func Outputs(ctx context.Context, in Input, outputs map[string]*Expression) (map[string]string, wait.Verdict) {
	values := make(map[string]string, len(outputs))
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		value, err := outputs[name].eval(ctx, in)
		if err == nil {
			values[name], err = outputText(value)
		}
		if err != nil {
			return nil, outputs[name].errorVerdict(fmt.Sprintf("output %q", name), err, in)
		}
	}
	return values, wait.Verdict{State: wait.Ready}
}

func outputText(value ref.Val) (string, *evalError) {
	plain, err := plainValue(value)
	if err != nil {
		return "", err
	}
	if text, ok := plain.(string); ok {
		return text, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(plain) != nil {
		return "", &evalError{text: "is not a finite number"}
	}
	return strings.TrimSuffix(text.String(), "\n"), nil
}

// plainValue turns a CEL value into one that encoding/json takes.
func plainValue(value ref.Val) (any, *evalError) {
	switch value := value.(type) {
	case types.Null:
		return nil, nil
	case types.String, types.Bool, types.Int, types.Uint, types.Double:
		return value.Value(), nil
	case types.Bytes:
		if !utf8.Valid(value) {
			return nil, &evalError{text: "gives bytes that are not text; leave them in base64", permanent: true}
		}
		return string(value), nil
	case types.Timestamp, types.Duration:
		return value.ConvertToType(types.StringType).Value(), nil
	case traits.Mapper:
		entries := map[string]any{}
		for keys := value.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			entry, err := plainValue(value.Get(key))
			if err != nil {
				return nil, err
			}
			entries[fmt.Sprint(key.Value())] = entry
		}
		return entries, nil
	case traits.Lister:
		items := []any{}
		for all := value.Iterator(); all.HasNext() == types.True; {
			item, err := plainValue(all.Next())
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	default:
		return nil, &evalError{text: "has the type " + value.Type().TypeName() + ", which cannot be written as a string", permanent: true}
	}
}
