// Package tfvalue reads and builds Terraform's values, any of which may be null or unknown.
package tfvalue

import (
	"maps"
	"math/big"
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
