package gate

import (
	"context"
	"maps"
	"math/big"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/input"
)

// fields are the attributes of an object, or the entries of a map. A name that is not there reads as null.
type fields map[string]tftypes.Value

// fieldsOf returns the fields of an object or a map. One that is null or unknown has no fields.
func fieldsOf(value tftypes.Value) fields {
	var inside map[string]tftypes.Value
	if !isSet(value) || value.As(&inside) != nil {
		return nil
	}
	return inside
}

// elementsOf returns the elements of a list. One that is null or unknown has no elements.
func elementsOf(value tftypes.Value) []tftypes.Value {
	var inside []tftypes.Value
	if !isSet(value) || value.As(&inside) != nil {
		return nil
	}
	return inside
}

// textOf returns a string, or "" for one that is null or unknown.
func textOf(value tftypes.Value) string {
	var text string
	if !isSet(value) || value.As(&text) != nil {
		return ""
	}
	return text
}

func isSet(value tftypes.Value) bool { return value.IsKnown() && !value.IsNull() }

func text(s string) tftypes.Value  { return tftypes.NewValue(tftypes.String, s) }
func boolean(b bool) tftypes.Value { return tftypes.NewValue(tftypes.Bool, b) }

// seconds returns a duration as a number of seconds, to the millisecond.
func seconds(d time.Duration) tftypes.Value {
	// Decimal text always parses, and keeps 0.1 from being saved with a long tail of digits.
	exact, _, _ := big.ParseFloat(strconv.FormatFloat(d.Seconds(), 'f', 3, 64), 10, numberPrecision, big.ToNearestEven)
	return tftypes.NewValue(tftypes.Number, exact)
}

func unknownLike(value tftypes.Value) tftypes.Value {
	return tftypes.NewValue(value.Type(), tftypes.UnknownValue)
}

// sameInState reports whether two known values would be saved alike. State holds a number as its
// shortest decimal text, so a fraction such as 0.1 may be read back with a slightly different value.
func sameInState(a, b tftypes.Value) bool {
	if a.Equal(b) {
		return true
	}
	a, errA := tftypes.Transform(a, asSaved)
	b, errB := tftypes.Transform(b, asSaved)
	return errA == nil && errB == nil && a.Equal(b)
}

// numberPrecision is the precision, in bits, with which the CLIs read a decimal number.
const numberPrecision = 512

func asSaved(_ *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
	if !isSet(value) || !value.Type().Is(tftypes.Number) {
		return value, nil
	}
	var exact big.Float
	if err := value.As(&exact); err != nil {
		return value, err
	}
	saved, _, err := big.ParseFloat(exact.Text('f', -1), 10, numberPrecision, big.ToNearestEven)
	return tftypes.NewValue(tftypes.Number, saved), err
}

// with returns object with some of its attributes replaced.
func with(object tftypes.Value, changes ...fields) tftypes.Value {
	all := maps.Clone(fieldsOf(object))
	for _, change := range changes {
		maps.Copy(all, change)
	}
	return tftypes.NewValue(object.Type(), map[string]tftypes.Value(all))
}

// instances returns each occurrence of the nested block b, given the value of that block in its parent.
func (b Block) instances(value tftypes.Value) []tftypes.Value {
	switch {
	case b.Repeated:
		return elementsOf(value)
	case isSet(value):
		return []tftypes.Value{value}
	default:
		return nil
	}
}

// Decode reads the arguments of block from value into a struct with `tfsdk` tags. Null and
// unknown read as the zero value. Attributes that block does not list, and outputs, are left out.
func Decode[T any](ctx context.Context, block Block, value tftypes.Value) (T, diag.Diagnostics) {
	var (
		decoded    T
		diags      diag.Diagnostics
		objectType = block.objectType(isArgument)
		given      = fieldsOf(value)
		picked     = map[string]tftypes.Value{}
	)
	for name, attrType := range objectType.AttrTypes {
		field, ok := given[name]
		if !ok {
			field = tftypes.NewValue(attrType.TerraformType(ctx), nil)
		}
		picked[name] = field
	}
	converted, err := objectType.ValueFromTerraform(ctx, tftypes.NewValue(objectType.TerraformType(ctx), picked))
	object, ok := converted.(types.Object)
	if err != nil || !ok {
		diags.AddError("Could not read the configuration", "This is a bug in the provider. Please report it.")
		return decoded, diags
	}
	diags = object.As(ctx, &decoded, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})
	return decoded, diags
}

// WithOutputs returns value with the outputs of block taken from a struct with `tfsdk` tags.
func WithOutputs[Out any](ctx context.Context, block Block, value tftypes.Value, out Out) (tftypes.Value, diag.Diagnostics) {
	outputType := Block{Attributes: block.Attributes}.objectType(isOutput)
	object, diags := types.ObjectValueFrom(ctx, outputType.AttrTypes, out)
	if diags.HasError() {
		return value, diags
	}
	outputs, err := object.ToTerraformValue(ctx)
	if err != nil {
		diags.AddError("Could not save the outputs", "This is a bug in the provider. Please report it: "+err.Error())
		return value, diags
	}
	return with(value, fieldsOf(outputs)), diags
}

// AddSecrets registers the sensitive arguments in value, so that later messages redact them.
func (b Block) AddSecrets(value tftypes.Value) {
	given := fieldsOf(value)
	for _, a := range b.Attributes {
		if !a.Sensitive || !isArgument(a) {
			continue
		}
		for _, leaf := range a.leaves(given[a.Name]) {
			switch text := textOf(leaf.value); {
			case a.SecretParts != nil:
				for _, part := range a.SecretParts(text) {
					input.AddSecret(part)
				}
			case a.Kind != StringMap || input.MayBeSecret(leaf.key, text):
				input.AddSecret(text)
			}
		}
	}
	for _, nested := range b.Blocks {
		for _, instance := range nested.instances(given[nested.Name]) {
			nested.AddSecrets(instance)
		}
	}
}
