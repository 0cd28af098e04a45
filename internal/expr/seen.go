package expr

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

const (
	// maxFieldsInReason is how many fields a reason has. The detail lists them all.
	maxFieldsInReason = 4
	// maxValuesShown is how many values of a field inside a list are shown.
	maxValuesShown = 10
	// minSecretNumber is the least constant that could be a secret, such as a PIN or an account's number.
	minSecretNumber = 1000

	// sameAsConstant replaces a value that would give a constant of the expression away.
	sameAsConstant = "the value in the expression"
)

var (
	stateName = input.LazyRegexp(`(?i)(?:phase|state|status|health|reason|version)$`)
	// stateText is what a state or a version looks like.
	stateText = input.LazyRegexp(`^(?:[A-Za-z_ ]*|v?\d{1,3}(?:\.\d+)*)$`)
)

// WithValues adds to a verdict what the fields that the expression names hold. The expression itself is
// never shown, since it may hold a sensitive variable.
func (e *Expression) WithValues(verdict wait.Verdict, in Input) wait.Verdict {
	var lines []string
	for _, f := range e.fields {
		if held := e.describeField(f, in); held != "" {
			lines = append(lines, f.name+" is "+held)
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if len(lines) > maxFieldsInReason {
		verdict.Detail = strings.Join(lines, "\n")
		lines = append(lines[:maxFieldsInReason], "…")
	}
	if len(lines) > 0 {
		verdict.Reason += ": " + strings.Join(lines, "; ")
	}
	return verdict
}

// describeField says what a field holds. It is empty if there is nothing to say.
func (e *Expression) describeField(f field, in Input) string {
	values := f.values(in)
	if len(values) == 0 && !slices.Contains(f.path, nil) {
		return "not set"
	}
	if in.Sensitive {
		return ""
	}
	var shown []string
	for _, value := range values[:min(len(values), maxValuesShown)] {
		if text := e.describeValue(f, value); text != "" {
			shown = append(shown, text)
		}
	}
	if len(shown) > 0 && len(values) > maxValuesShown {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(values)-maxValuesShown)
	}
	return strings.Join(shown, ", ")
}

func (e *Expression) describeValue(f field, value ref.Val) string {
	switch value := value.(type) {
	case types.Null:
		return "null"
	case types.Bool:
		return fmt.Sprint(value)
	case types.Int, types.Uint, types.Double:
		return e.describeNumber(value)
	case types.String:
		return e.describeText(f, string(value))
	case traits.Lister:
		if f.iterated {
			return ""
		}
		return fmt.Sprintf("a list of %d", value.Size())
	default:
		return ""
	}
}

func (e *Expression) describeNumber(value ref.Val) string {
	number, _ := value.ConvertToType(types.DoubleType).(types.Double)
	isValue := func(constant ref.Val) bool { return value.Equal(constant) == types.True }
	if math.Abs(float64(number)) >= minSecretNumber && slices.ContainsFunc(e.constants, isValue) {
		return sameAsConstant
	}
	if value.Type() == types.DoubleType {
		return strconv.FormatFloat(float64(number), 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// describeText quotes a field's text if that is safe. Any text could be a secret, unless the field's name
// says that it is a state, or the user has written what it should be.
func (e *Expression) describeText(f field, text string) string {
	isState := stateName().MatchString(f.name)
	expected, _ := f.literal.(types.String)
	switch {
	case text == "":
		return `""`
	case len(f.path) == 1, !isState && (expected == "" || input.IsSecretName(f.name)):
		return "text that is not shown"
	}
	for _, constant := range e.constants {
		written, _ := constant.(types.String)
		if written == "" || (isState && stateText().MatchString(string(written))) {
			continue
		}
		if text == string(written) {
			return sameAsConstant
		}
		text = input.RedactText(text, string(written))
	}
	return strconv.Quote(input.Redact(wait.OneLine(text)))
}
