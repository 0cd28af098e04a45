package expr

import (
	"maps"
	"slices"

	"cel.dev/cel-go/common/types"
)

// Reads reports whether the expression names the variable. A nil expression reads nothing.
func (e *Expression) Reads(variable string) bool {
	return e != nil && slices.ContainsFunc(e.fields, func(f field) bool { return f.path[0] == types.String(variable) })
}

// Reads reports whether any expression of the rule names the variable.
func (r Expressions) Reads(variable string) bool {
	all := append(slices.Collect(maps.Values(r.Outputs)), r.ReadyWhen, r.FailedWhen)
	return slices.ContainsFunc(all, func(e *Expression) bool { return e.Reads(variable) })
}
