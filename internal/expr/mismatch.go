package expr

import (
	"fmt"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// typeMismatch finds a field that is compared with a constant of the wrong type, as in readyReplicas ==
// '1', and says what to write. required is true if the expression cannot be true unless that comparison
// is.
func (e *Expression) typeMismatch(in Input) (advice string, required bool) {
	if in.Sensitive {
		return "", false
	}
	for _, f := range e.fields {
		if f.literal == nil {
			continue
		}
		for _, value := range f.values(in) {
			switch {
			case isQuoted(f.literal, value):
				return fmt.Sprintf("%s is not a string, so compare it with a value without quotes", f.name), f.required
			case isQuoted(value, f.literal):
				return fmt.Sprintf("%s is a string, so %s", f.name, stringAdvice(value, f.literal)), f.required
			}
		}
	}
	return "", false
}

// isQuoted reports whether other is a number or a boolean, and text is a string that holds the same type
// of value, such as "1" or "true".
func isQuoted(text, other ref.Val) bool {
	spelled, _ := text.Value().(string)
	switch other.(type) {
	case types.Int, types.Uint, types.Double:
		_, err := strconv.ParseFloat(spelled, 64)
		return err == nil
	case types.Bool:
		return strings.EqualFold(spelled, "true") || strings.EqualFold(spelled, "false")
	default:
		return false
	}
}

func stringAdvice(value, literal ref.Val) string {
	switch {
	case literal.Type() != types.BoolType:
		return "put the number in quotes, or convert the field with int() or double()"
	case value == types.String("True"), value == types.String("False"):
		return "write 'True' or 'False' in quotes"
	default:
		return "write 'true' or 'false' in quotes"
	}
}
