package gate

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
)

// The names of package schema that the gates' definitions use.
type (
	Attribute = schema.Attribute
	Block     = schema.Block
	Knownness = schema.Knownness
)

// Its constants.
const (
	Target             = schema.Target
	Tuning             = schema.Tuning
	Credential         = schema.Credential
	Output             = schema.Output
	String             = schema.String
	Bool               = schema.Bool
	Int                = schema.Int
	Strings            = schema.Strings
	Ints               = schema.Ints
	StringMap          = schema.StringMap
	Known              = schema.Known
	CredentialsUnknown = schema.CredentialsUnknown
	TargetUnknown      = schema.TargetUnknown
)

// Its functions.
var (
	On              = schema.On
	Invalid         = schema.Invalid
	OneOf           = schema.OneOf
	DurationAtLeast = schema.DurationAtLeast
	DurationOr      = schema.DurationOr
	AtLeast         = schema.AtLeast
	Between         = schema.Between
)

// NewRule is schema.NewRule.
func NewRule[T any](check func(T) error) schema.Rule { return schema.NewRule(check) }

// Parses is schema.Parses.
func Parses[T any](parse func(string) (T, error)) func(string) error { return schema.Parses(parse) }

// Or is schema.Or.
func Or[T any](value *T, fallback T) T { return schema.Or(value, fallback) }

// Decode is schema.Decode.
func Decode[T any](ctx context.Context, block Block, value tftypes.Value) (T, diag.Diagnostics) {
	return schema.Decode[T](ctx, block, value)
}

// WithOutputs is schema.WithOutputs.
func WithOutputs[T any](ctx context.Context, block Block, value tftypes.Value, out T) (tftypes.Value, diag.Diagnostics) {
	return schema.WithOutputs(ctx, block, value, out)
}
