package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"terraform-provider-readiness/internal/gcp/resource"
)

// verify reports each field and enum value of a rule that the kind's schema does not have.
func verify(rule resource.Criteria, r read) error {
	var problems []error
	need := func(field string) *schema {
		s := r.field(field)
		if s == nil {
			problems = append(problems, fmt.Errorf("there is no field %s", field))
			return &schema{}
		}
		return s
	}
	for _, field := range rule.Causes {
		need(field)
	}
	for _, check := range rule.Checks {
		s := need(check.Field)
		for _, value := range slices.Concat(check.Ready, check.Failed) {
			if !s.allows(value) {
				problems = append(problems, fmt.Errorf("%s has no value %s", check.Field, value))
			}
		}
		if check.Equals != "" {
			need(check.Equals)
		}
		for _, condition := range []*resource.Condition{check.If, check.Unless} {
			if condition == nil {
				continue
			}
			pattern, err := regexp.Compile(condition.Pattern)
			if enum := need(condition.Field).Enum; err != nil || (enum != nil && !slices.ContainsFunc(enum, pattern.MatchString)) {
				problems = append(problems, fmt.Errorf("no value of %s matches %s", condition.Field, condition.Pattern))
			}
		}
	}
	return errors.Join(problems...)
}

// allows reports whether a field can have the value. Where a string has no enum, its description
// must name the value.
func (s *schema) allows(value string) bool {
	switch {
	case value == resource.Unset || value == resource.Set:
		return true
	case s.Type == "boolean":
		return value == "true"
	case s.Enum != nil:
		return slices.Contains(s.Enum, value)
	default:
		return s.Type == "string" && regexp.MustCompile(`\b`+regexp.QuoteMeta(value)+`\b`).MatchString(s.Description)
	}
}
