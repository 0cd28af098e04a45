package expr

import (
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// cachingAdapter turns each map and list of decoded JSON into a CEL value only once. The memory limit measures
// a value whenever an expression reads it, and a CEL value remembers its size. Without the cache, reading
// a list inside a loop would measure the whole list on every step. It serves one evaluation.
type cachingAdapter map[container]ref.Val

// container identifies a map or a slice.
type container struct {
	address uintptr
	length  int
}

func (a cachingAdapter) NativeToValue(value any) ref.Val {
	switch value := value.(type) {
	case map[string]any:
		return a.cached(reflect.ValueOf(value), func() ref.Val { return types.NewStringInterfaceMap(a, value) })
	case []any:
		return a.cached(reflect.ValueOf(value), func() ref.Val { return types.NewDynamicList(a, value) })
	default:
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
}

func (a cachingAdapter) cached(value reflect.Value, convert func() ref.Val) ref.Val {
	// An empty map and an empty slice may have the same address.
	if value.Len() == 0 {
		return convert()
	}
	key := container{address: value.Pointer(), length: value.Len()}
	if a[key] == nil {
		a[key] = convert()
	}
	return a[key]
}

// celVariables returns the variables for one evaluation.
func (in Input) celVariables() map[string]any {
	adapter := cachingAdapter{}
	variables := make(map[string]any, len(in.Variables))
	for name, value := range in.Variables {
		variables[name] = adapter.NativeToValue(value)
	}
	return variables
}
