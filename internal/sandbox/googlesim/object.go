package googlesim

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// object is a JSON object. It is untyped because Google hands back whatever a
// client stored, which is far more than the simulator understands.
type object map[string]any

// prune leaves out zero values and empty lists, as Google does. Empty objects stay.
func prune(o object) object {
	pruned := object{}
	for key, value := range o {
		v := reflect.ValueOf(value)
		if !v.IsValid() || v.IsZero() || (v.Kind() == reflect.Slice && v.Len() == 0) {
			continue
		}
		switch value := value.(type) {
		case object:
			pruned[key] = prune(value)
		case []object:
			pruned[key] = each(value, prune)
		default:
			pruned[key] = value
		}
	}
	return pruned
}

// always keeps a value that Google sends even when it is zero.
func always[T bool | int](value T) json.RawMessage {
	return fmt.Append(nil, value)
}

// when returns o, or nothing.
func when(condition bool, o object) object {
	if condition {
		return o
	}
	return nil
}

// text returns a field as a filter would compare it, or "" if it is absent.
func (o object) text(key string) string {
	switch value := o[key].(type) {
	case nil:
		return ""
	case json.RawMessage:
		return string(value)
	default:
		return fmt.Sprint(value)
	}
}
