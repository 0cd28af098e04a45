package schema

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/tfvalue"
)

// ChangedTargets names the attributes and blocks of b whose targets differ or are unknown.
func (b Block) ChangedTargets(before, after tftypes.Value) []string {
	var changed []string
	was, is := tfvalue.FieldsOf(before), tfvalue.FieldsOf(after)
	for _, a := range b.Attributes {
		bothNull := was[a.Name].IsNull() && is[a.Name].IsNull()
		if a.Role == Target && !bothNull && (!is[a.Name].IsFullyKnown() || !tfvalue.SameInState(is[a.Name], was[a.Name])) {
			changed = append(changed, a.Name)
		}
	}
	for _, nested := range b.Blocks {
		same := func(x, y tftypes.Value) bool { return y.IsKnown() && len(nested.ChangedTargets(x, y)) == 0 }
		if nested.Role == Target &&
			(!is[nested.Name].IsKnown() || !slices.EqualFunc(nested.Instances(was[nested.Name]), nested.Instances(is[nested.Name]), same)) {
			changed = append(changed, nested.Name)
		}
	}
	return changed
}
