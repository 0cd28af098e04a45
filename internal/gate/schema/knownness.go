package schema

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/tfvalue"
)

// Knownness says how much of a configuration is known yet.
type Knownness int

// The values run from best to worst, so that max combines them.
const (
	// Known means that every value needed for a check is known.
	Known Knownness = iota
	// CredentialsUnknown means that the target is known, but the credentials to check it with are not.
	CredentialsUnknown
	// TargetUnknown means that the target is not known, and may differ from the one in state.
	TargetUnknown
)

// Knownness says how much of the arguments in value, one instance of b, is known.
func (b Block) Knownness(value tftypes.Value) Knownness {
	if value.IsFullyKnown() {
		return Known
	}
	if b.Role != Target || !value.IsKnown() {
		return b.Role.whenUnknown()
	}
	knownness, given := Known, tfvalue.FieldsOf(value)
	for _, a := range b.Attributes {
		if !given[a.Name].IsFullyKnown() {
			knownness = max(knownness, a.Role.whenUnknown())
		}
	}
	for _, nested := range b.Blocks {
		knownness = max(knownness, nested.KnownnessIn(value))
	}
	return knownness
}

// KnownnessIn is Knownness for the nested block b within its parent's value.
func (b Block) KnownnessIn(parent tftypes.Value) Knownness {
	value := tfvalue.FieldsOf(parent)[b.Name]
	if !parent.IsKnown() || !value.IsKnown() {
		return b.Role.whenUnknown()
	}
	knownness := Known
	for _, instance := range b.Instances(value) {
		knownness = max(knownness, b.Knownness(instance))
	}
	return knownness
}

// FullyKnownIn reports whether all of the nested block b is known within its parent's value, whatever its role.
func (b Block) FullyKnownIn(parent tftypes.Value) bool {
	return parent.IsKnown() && tfvalue.FieldsOf(parent)[b.Name].IsFullyKnown()
}

func (r Role) whenUnknown() Knownness {
	switch r {
	case Target:
		return TargetUnknown
	case Credential:
		return CredentialsUnknown
	default:
		return Known
	}
}
