package resource

import (
	"regexp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// Special entries in the Ready and Failed lists of a Check.
const (
	// Unset matches a field that is absent, empty, false or zero. Google leaves such fields out, but some APIs send
	// the zero of an enum, such as STATE_UNSPECIFIED, so it matches that too.
	Unset = ""
	// Set matches every other value.
	Set = "*"
)

// Criteria say when one kind of resource is ready. With no checks, it is ready when it exists.
type Criteria struct {
	// Checks must all pass. The first check that does not pass determines whether the verdict is pending or failed.
	Checks []Check `json:"checks,omitempty"`
	// Causes are the fields in which Google explains a state. They are quoted when a check does not pass.
	Causes []string `json:"causes,omitempty"`
	// WarnIfTrue are booleans, such as "disabled", with which the resource is ready but does nothing.
	WarnIfTrue []string `json:"warnIfTrue,omitempty"`
}

// Check compares one field with the values that mean ready and failed. Any other value is pending.
type Check struct {
	// Field is a path with dots. A step "*" visits every entry of a list or map, and a step such as
	// "type=Ready" visits the entries of a list that have that value.
	Field  string   `json:"field"`
	Ready  []string `json:"ready,omitempty"`
	Failed []string `json:"failed,omitempty"`
	// Equals names a field that must have the same value. It takes the place of Ready and Failed.
	Equals string `json:"equals,omitempty"`
	// If and Unless limit the check to some resources of the kind.
	If     *Condition `json:"if,omitempty"`
	Unless *Condition `json:"unless,omitempty"`
}

// Condition holds if a field is present and its value matches a regular expression, which may be empty.
type Condition struct {
	Field   string `json:"field"`
	Pattern string `json:"pattern,omitempty"`
}

func (c *Condition) holds(object map[string]any) bool {
	return slices.ContainsFunc(entriesAt(object, c.Field), func(found entry) bool {
		return found.value != nil && regexp.MustCompile(c.Pattern).MatchString(valueText(found.value))
	})
}

func (c Check) appliesTo(object map[string]any) bool {
	return (c.If == nil || c.If.holds(object)) && (c.Unless == nil || !c.Unless.holds(object))
}

// judge returns the check's result, and the field's value that led to that result.
func (c Check) judge(object map[string]any) (wait.State, string) {
	if c.Equals != "" {
		if textAt(object, c.Field) == textAt(object, c.Equals) {
			return wait.Ready, Unset
		}
		return wait.Pending, Unset
	}
	values := textsAt(object, c.Field)
	for _, value := range values {
		if !matchesAny(c.Ready, value) && matchesAny(c.Failed, value) {
			return wait.Failed, value
		}
	}
	for _, value := range values {
		if !matchesAny(c.Ready, value) {
			return wait.Pending, value
		}
	}
	return wait.Ready, values[0]
}

func matchesAny(values []string, value string) bool {
	if value == Unset || strings.HasSuffix(value, "_UNSPECIFIED") {
		return slices.Contains(values, value) || slices.Contains(values, Unset)
	}
	return slices.Contains(values, value) || slices.Contains(values, Set)
}

// stateName matches values that look like a state, and so are safe to quote. Other text could be a secret.
var stateName = input.LazyRegexp(`^([A-Z][A-Z0-9_]{0,63}|[A-Za-z]{1,16})$`)

// deletedReference matches what Pub/Sub puts in place of the name of a deleted topic or schema.
var deletedReference = input.LazyRegexp(`^_deleted-[a-z]+_$`)

var conditionPath = input.LazyRegexp(`^.*conditions\.type=(\w+)\.\w+$`)

// what names the field in a message.
func (c Check) what() string { return conditionPath().ReplaceAllString(c.Field, "condition $1") }

func (c Check) describe(value string) string {
	switch {
	case c.Equals != "":
		return c.what() + " is behind " + c.Equals
	case value == Unset && slices.Contains(c.Ready, "true"):
		return c.what() + " is false"
	case value == Unset:
		return c.what() + " is not set"
	case stateName().MatchString(value), deletedReference().MatchString(value):
		return c.what() + " is " + value
	default:
		return c.what() + " is set"
	}
}

// Judge applies the rule to a response. If the verdict is Ready, it also returns the value of the state field, which
// is empty for a kind that only has to exist.
func (r Criteria) Judge(object map[string]any) (string, wait.Verdict) {
	verdict := wait.Readyf("it exists")
	var (
		readyValue string
		problems   []string
	)
	for _, check := range r.Checks {
		if !check.appliesTo(object) {
			continue
		}
		state, value := check.judge(object)
		switch {
		case state == wait.Ready && readyValue == Unset && stateName().MatchString(value) && slices.Contains(check.Ready, value):
			readyValue, verdict.Reason = value, check.describe(value)
		case state != wait.Ready && problems == nil:
			verdict.State, verdict.Hint = state, check.hint(state)
			fallthrough
		case state != wait.Ready:
			problems = append(problems, check.describe(value))
		}
	}
	if problems == nil {
		for _, field := range r.WarnIfTrue {
			if textAt(object, field) == "true" {
				verdict = verdict.Warnf("The resource is %s. It is ready as configured, but has no effect until that changes.", field)
			}
		}
		return readyValue, verdict
	}
	verdict.Reason = strings.Join(slices.Compact(problems), ", and ")
	if cause := causeText(object, r.Causes); cause != "" {
		verdict.Reason += ": " + cause
	}
	return "", verdict
}

func (c Check) hint(state wait.State) string {
	if state == wait.Failed || len(c.Ready) == 0 || c.Ready[0] == Set {
		return ""
	}
	if c.Ready[0] == Unset {
		return "If that is as it should be, set ready_when to say what to wait for."
	}
	wanted := slices.DeleteFunc(slices.Clone(c.Ready), func(value string) bool { return value == Unset || strings.HasSuffix(value, "_UNSPECIFIED") })
	return "The built-in rule waits until " + c.what() + " is " + strings.Join(wanted, " or ") + ". Set ready_when to wait for something else."
}
