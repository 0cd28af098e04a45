package schema

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Role classifies an attribute, and decides whether a change to it replaces the gate.
type Role int

const (
	// Target says what is checked. A change, or a value unknown in the plan, makes the gate wait again.
	Target Role = iota
	// Tuning says how to wait. A change applies in place.
	Tuning
	// Credential says who the gate connects as. A change applies in place.
	Credential
	// Output is set from the result of the check that passed.
	Output
)

// Kind is the type of an attribute. The comments give the Go type of its struct field; use a
// pointer to tell null from the zero value. A nil slice or map is null.
type Kind int

// The kinds of attribute.
const (
	String    Kind = iota // string
	Bool                  // bool
	Int                   // int64
	Strings               // []string
	Ints                  // []int64
	StringMap             // map[string]string
	Number                // only waited_seconds
	Dynamic               // any value; only triggers
)

// Attribute describes one argument or output, for every form in which it appears.
// Defaults belong in Go and in the description, never in the schema.
type Attribute struct {
	Name string
	Kind Kind
	Role Role
	// Description is Markdown, in whole sentences.
	Description string
	// Required refuses null and, for a String, blank text.
	Required bool
	// Sensitive hides the value in plans, and redacts it from every message of the gate.
	Sensitive bool
	// SecretParts, if set, returns the parts of a Sensitive value to redact, in place of the whole.
	SecretParts func(string) []string
	// Public, if set, returns as much of a value as the command in an error may show, which may be nothing. By default
	// that is all of it, and nothing of one that is Sensitive or a Credential.
	Public func(string) string
	// KeysFrom names the map argument whose keys this output has, even before the gate has passed.
	KeysFrom string
	// WriteOnly keeps the value out of state. Such an attribute exists only on the resource,
	// and decodes as null elsewhere.
	WriteOnly bool
	// ConflictsWith names attributes or blocks of the same parent that may not be set with it.
	ConflictsWith []string
	// Check validates each known string: the value, each element of a list, or each value of a map.
	// It runs at validate time and again before each wait, and does no I/O.
	Check func(string) error
	// CheckKey validates each key of a map.
	CheckKey func(string) error
	// CheckInt validates each known number.
	CheckInt func(int64) error
}

// AllPublic is the Public of a Credential that holds no secret, such as the name of a service account.
func AllPublic(value string) string { return value }

// Block is a nested block, or a whole configuration. A single block decodes into a pointer to
// a struct, a repeated one into a slice of structs.
type Block struct {
	Name        string
	Description string
	Repeated    bool
	// Role applies to all attributes of the block. If it is Target, each attribute has its own.
	Role          Role
	ConflictsWith []string
	Attributes    []Attribute
	Blocks        []Block
	// Rule validates the attributes together, once all of them are known. Make one with NewRule.
	Rule BlockRule
}

// BlockRule is a check across the attributes of one block.
type BlockRule func(ctx context.Context, block Block, value tftypes.Value) (diag.Diagnostics, error)

// NewRule makes a BlockRule from a function that validates the block's struct. What is unknown in nested blocks
// decodes as empty. Use On to place an error on an attribute.
func NewRule[T any](check func(T) error) BlockRule {
	return func(ctx context.Context, block Block, value tftypes.Value) (diag.Diagnostics, error) {
		decoded, diags := Decode[T](ctx, block, value)
		if diags.HasError() {
			return diags, nil
		}
		return diags, check(decoded)
	}
}

func (k Kind) attrType() attr.Type {
	switch k {
	case Bool:
		return types.BoolType
	case Int:
		return types.Int64Type
	case Strings:
		return types.ListType{ElemType: types.StringType}
	case Ints:
		return types.ListType{ElemType: types.Int64Type}
	case StringMap:
		return types.MapType{ElemType: types.StringType}
	case Number:
		return types.NumberType
	case Dynamic:
		return types.DynamicType
	default:
		return types.StringType
	}
}

// objectType is the type of one instance of b, with only the attributes that keep accepts.
func (b Block) objectType(keep func(Attribute) bool) types.ObjectType {
	fields := map[string]attr.Type{}
	for _, a := range b.Attributes {
		if keep(a) {
			fields[a.Name] = a.Kind.attrType()
		}
	}
	for _, nested := range b.Blocks {
		fields[nested.Name] = nested.objectType(keep)
		if nested.Repeated {
			fields[nested.Name] = types.ListType{ElemType: fields[nested.Name]}
		}
	}
	return types.ObjectType{AttrTypes: fields}
}

// IsArgument reports whether the user sets a.
func (a Attribute) IsArgument() bool { return a.Role != Output }

// IsOutput reports whether the provider sets a.
func (a Attribute) IsOutput() bool { return a.Role == Output }
