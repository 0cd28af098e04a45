package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// Validate reports every error in the known parts of value, each on its attribute.
func (b Block) Validate(ctx context.Context, value tftypes.Value) diag.Diagnostics {
	return b.validate(ctx, path.Empty(), value)
}

func (b Block) validate(ctx context.Context, at path.Path, value tftypes.Value) diag.Diagnostics {
	var diags diag.Diagnostics
	if !tfvalue.IsSet(value) {
		return diags
	}
	given := tfvalue.FieldsOf(value)
	for _, a := range b.Attributes {
		if a.IsArgument() {
			diags.Append(a.validate(at.AtName(a.Name), given[a.Name])...)
			diags.Append(b.conflicts(at, given, a.Name, a.ConflictsWith)...)
		}
	}
	for _, nested := range b.Blocks {
		for i, instance := range nested.Instances(given[nested.Name]) {
			inside := at.AtName(nested.Name)
			if nested.Repeated {
				inside = inside.AtListIndex(i)
			}
			diags.Append(nested.validate(ctx, inside, instance)...)
		}
		diags.Append(b.conflicts(at, given, nested.Name, nested.ConflictsWith)...)
	}
	if !diags.HasError() {
		diags.Append(b.ApplyRule(ctx, at, value)...)
	}
	return diags
}

// ApplyRule runs b's Rule. It does nothing while an argument, or the presence of a nested block, is unknown.
func (b Block) ApplyRule(ctx context.Context, at path.Path, value tftypes.Value) diag.Diagnostics {
	given := tfvalue.FieldsOf(value)
	if b.Rule == nil ||
		slices.ContainsFunc(b.Attributes, func(a Attribute) bool { return a.IsArgument() && !given[a.Name].IsFullyKnown() }) ||
		slices.ContainsFunc(b.Blocks, func(nested Block) bool { return !given[nested.Name].IsKnown() }) {
		return nil
	}
	diags, err := b.Rule(ctx, b, value)
	return append(diags, invalid(at, err)...)
}

func (b Block) conflicts(at path.Path, given tfvalue.Fields, name string, others []string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, other := range others {
		if b.has(given, name) && b.has(given, other) {
			diags.Append(invalid(at.AtName(name), fmt.Errorf("%s and %s cannot be set together: remove one of them", name, other))...)
		}
	}
	return diags
}

// has reports whether the attribute or block called name is known to be set.
func (b Block) has(given tfvalue.Fields, name string) bool {
	if i := slices.IndexFunc(b.Blocks, func(nested Block) bool { return nested.Name == name }); i >= 0 {
		return len(b.Blocks[i].Instances(given[name])) > 0
	}
	return tfvalue.IsSet(given[name])
}

func (a Attribute) validate(at path.Path, value tftypes.Value) diag.Diagnostics {
	switch {
	case !value.IsKnown():
		return nil
	case a.Required && value.IsNull():
		return invalid(at, fmt.Errorf("%s is required", a.Name))
	case a.Required && a.Kind == String && strings.TrimSpace(tfvalue.TextOf(value)) == "":
		return invalid(at, fmt.Errorf("%s is empty: check the value that feeds it", a.Name))
	case value.IsNull():
		return nil
	}
	var diags diag.Diagnostics
	for _, leaf := range a.leaves(value) {
		place := at
		switch a.Kind {
		case Strings, Ints:
			place = at.AtListIndex(leaf.index)
		case StringMap:
			place = at.AtMapKey(leaf.key)
		}
		diags.Append(invalid(place, a.check(leaf))...)
	}
	return diags
}

// leaf is a single value: an attribute's own, or one in its list or map.
type leaf struct {
	index int
	key   string
	value tftypes.Value
}

func (a Attribute) leaves(value tftypes.Value) []leaf {
	var leaves []leaf
	switch a.Kind {
	case Strings, Ints:
		for i, element := range tfvalue.ElementsOf(value) {
			leaves = append(leaves, leaf{index: i, value: element})
		}
	case StringMap:
		entries := tfvalue.FieldsOf(value)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			leaves = append(leaves, leaf{key: key, value: entries[key]})
		}
	default:
		leaves = []leaf{{value: value}}
	}
	return leaves
}

func (a Attribute) check(l leaf) error {
	if a.CheckKey != nil {
		if err := a.CheckKey(l.key); err != nil {
			return err
		}
	}
	switch {
	case !l.value.IsKnown():
		return nil
	case l.value.IsNull():
		return fmt.Errorf("%s contains a null: give it a value or leave it out", a.Name)
	case a.Check != nil:
		return a.Check(tfvalue.TextOf(l.value))
	case a.Kind == Int, a.Kind == Ints:
		var exact big.Float
		if err := l.value.As(&exact); err != nil {
			return fmt.Errorf("not a number: %w", err)
		}
		integer, accuracy := exact.Int64()
		if accuracy != big.Exact {
			return fmt.Errorf("%s is not a whole number, or is too large", exact.String())
		}
		if a.CheckInt == nil {
			return nil
		}
		return a.CheckInt(integer)
	default:
		return nil
	}
}

// On places err on an attribute, given as a dotted path from the block being validated, such as
// "kubernetes.host" or "rule.0.kind". Calls nest, and a nil err stays nil.
func On(attribute string, err error) error {
	if err == nil {
		return nil
	}
	return &attributeError{attribute: attribute, err: err}
}

type attributeError struct {
	attribute string
	err       error
}

func (e *attributeError) Error() string { return e.attribute + ": " + e.err.Error() }
func (e *attributeError) Unwrap() error { return e.err }

// Invalid turns an error in the configuration into diagnostics, on the attribute that On named.
func Invalid(err error) diag.Diagnostics { return invalid(path.Empty(), err) }

func invalid(at path.Path, err error) diag.Diagnostics {
	var diags diag.Diagnostics
	placed, isPlaced := errors.AsType[*attributeError](err)
	joined, isJoined := err.(interface{ Unwrap() []error })
	switch {
	case err == nil:
	case isJoined && isPlaced:
		for _, one := range joined.Unwrap() {
			diags.Append(invalid(at, one)...)
		}
	case isPlaced:
		for step := range strings.SplitSeq(placed.attribute, ".") {
			if index, err := strconv.Atoi(step); err == nil {
				at = at.AtListIndex(index)
			} else {
				at = at.AtName(step)
			}
		}
		return invalid(at, placed.err)
	case len(at.Steps()) == 0:
		diags.AddError("Invalid configuration", wait.Sentence(input.Redact(err.Error())))
	default:
		diags.AddAttributeError(at, "Invalid "+at.String(), wait.Sentence(input.Redact(err.Error())))
	}
	return diags
}
