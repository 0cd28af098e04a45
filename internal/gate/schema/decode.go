package schema

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
)

// Instances returns each occurrence of the nested block b, given the value of that block in its parent.
func (b Block) Instances(value tftypes.Value) []tftypes.Value {
	switch {
	case b.Repeated:
		return tfvalue.ElementsOf(value)
	case tfvalue.IsSet(value):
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
		objectType = block.objectType(Attribute.IsArgument)
		given      = tfvalue.FieldsOf(value)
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
	outputType := Block{Attributes: block.Attributes}.objectType(Attribute.IsOutput)
	object, diags := types.ObjectValueFrom(ctx, outputType.AttrTypes, out)
	if diags.HasError() {
		return value, diags
	}
	outputs, err := object.ToTerraformValue(ctx)
	if err != nil {
		diags.AddError("Could not save the outputs", "This is a bug in the provider. Please report it: "+err.Error())
		return value, diags
	}
	return tfvalue.With(value, tfvalue.FieldsOf(outputs)), diags
}

// AddSecrets registers the sensitive arguments in value, so that later messages redact them.
func (b Block) AddSecrets(value tftypes.Value) {
	given := tfvalue.FieldsOf(value)
	for _, a := range b.Attributes {
		if !a.Sensitive || !a.IsArgument() {
			continue
		}
		for _, leaf := range a.leaves(given[a.Name]) {
			switch text := tfvalue.TextOf(leaf.value); {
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
		for _, instance := range nested.Instances(given[nested.Name]) {
			nested.AddSecrets(instance)
		}
	}
}

// Encode is the reverse of Decode. An empty string becomes null.
func Encode[T any](ctx context.Context, block Block, arguments T) (tftypes.Value, error) {
	object, diags := types.ObjectValueFrom(ctx, block.objectType(Attribute.IsArgument).AttrTypes, arguments)
	if diags.HasError() {
		return tftypes.Value{}, errors.New(diags[0].Detail())
	}
	value, err := object.ToTerraformValue(ctx)
	if err != nil {
		return value, err
	}
	return tftypes.Transform(value, func(_ *tftypes.AttributePath, part tftypes.Value) (tftypes.Value, error) {
		if part.Equal(tfvalue.Text("")) {
			return tfvalue.NullLike(part), nil
		}
		return part, nil
	})
}
