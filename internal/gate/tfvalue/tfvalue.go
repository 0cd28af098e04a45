// Package tfvalue reads and builds Terraform's values, any of which may be null or unknown.
package tfvalue

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Fields are the attributes of an object, or the entries of a map. A name that is not there reads as null.
type Fields map[string]tftypes.Value

// FieldsOf returns the fields of an object or a map. One that is null or unknown has no fields.
func FieldsOf(value tftypes.Value) Fields {
	var inside map[string]tftypes.Value
	if !IsSet(value) || value.As(&inside) != nil {
		return nil
	}
	return inside
}

// ElementsOf returns the elements of a list. One that is null or unknown has no elements.
func ElementsOf(value tftypes.Value) []tftypes.Value {
	var inside []tftypes.Value
	if !IsSet(value) || value.As(&inside) != nil {
		return nil
	}
	return inside
}

// TextOf returns a string, or "" for one that is null or unknown.
func TextOf(value tftypes.Value) string {
	var text string
	if !IsSet(value) || value.As(&text) != nil {
		return ""
	}
	return text
}

// IsSet reports whether value is known and not null.
func IsSet(value tftypes.Value) bool { return value.IsKnown() && !value.IsNull() }

// Text returns s as a value.
func Text(s string) tftypes.Value { return tftypes.NewValue(tftypes.String, s) }

// Bool returns b as a value.
func Bool(b bool) tftypes.Value { return tftypes.NewValue(tftypes.Bool, b) }

// Seconds returns a duration as a number of seconds, to the millisecond.
func Seconds(d time.Duration) tftypes.Value {
	// Decimal text always parses, and keeps 0.1 from being saved with a long tail of digits.
	exact, _, _ := big.ParseFloat(strconv.FormatFloat(d.Seconds(), 'f', 3, 64), 10, numberPrecision, big.ToNearestEven)
	return tftypes.NewValue(tftypes.Number, exact)
}

// UnknownLike returns the unknown value of value's type.
func UnknownLike(value tftypes.Value) tftypes.Value {
	return tftypes.NewValue(value.Type(), tftypes.UnknownValue)
}

// SameInState reports whether two known values would be saved alike. State holds a number as its
// shortest decimal text, so a fraction such as 0.1 may be read back with a slightly different value.
func SameInState(a, b tftypes.Value) bool {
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
	if !IsSet(value) || !value.Type().Is(tftypes.Number) {
		return value, nil
	}
	var exact big.Float
	if err := value.As(&exact); err != nil {
		return value, err
	}
	saved, _, err := big.ParseFloat(exact.Text('f', -1), 10, numberPrecision, big.ToNearestEven)
	return tftypes.NewValue(tftypes.Number, saved), err
}

// NullLike returns the null value of value's type.
func NullLike(value tftypes.Value) tftypes.Value { return tftypes.NewValue(value.Type(), nil) }

// With returns object with some of its attributes replaced.
func With(object tftypes.Value, changes ...Fields) tftypes.Value {
	all := maps.Clone(FieldsOf(object))
	for _, change := range changes {
		maps.Copy(all, change)
	}
	return tftypes.NewValue(object.Type(), map[string]tftypes.Value(all))
}

// Literal returns a string, a number or a boolean as text, and "" for anything else.
func Literal(value tftypes.Value) string {
	var (
		number big.Float
		flag   bool
	)
	switch {
	case !IsSet(value):
		return ""
	case value.As(&number) == nil:
		return number.Text('f', -1)
	case value.As(&flag) == nil:
		return strconv.FormatBool(flag)
	default:
		return TextOf(value)
	}
}

// IsEmpty reports whether value holds nothing but nulls, empty texts and zeros.
func IsEmpty(value tftypes.Value) bool {
	for _, inside := range slices.Concat(ElementsOf(value), slices.Collect(maps.Values(FieldsOf(value)))) {
		if !IsEmpty(inside) {
			return false
		}
	}
	return Literal(value) == "" || value.Equal(tftypes.NewValue(tftypes.Number, 0))
}

// JSON encodes a known value.
func JSON(value tftypes.Value) json.RawMessage {
	var encoded []byte // Marshal cannot fail on strings and valid JSON.
	switch {
	case value.IsNull():
		encoded = []byte("null")
	case value.Type().Is(tftypes.String):
		encoded, _ = json.Marshal(TextOf(value))
	case value.Type().Is(tftypes.List{}):
		elements := []json.RawMessage{}
		for _, element := range ElementsOf(value) {
			elements = append(elements, JSON(element))
		}
		encoded, _ = json.Marshal(elements)
	case value.Type().Is(tftypes.Map{}):
		entries := map[string]json.RawMessage{}
		for key, entry := range FieldsOf(value) {
			entries[key] = JSON(entry)
		}
		encoded, _ = json.Marshal(entries)
	default:
		encoded = []byte(Literal(value))
	}
	return encoded
}
