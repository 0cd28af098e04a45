package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp/resource"
)

// override is a written rule. It replaces the derived rule of the kinds that it covers.
type override struct {
	api string
	// collections are the last parts of the kinds' names, without the id: "jobs/*/executions". A kind that
	// has no id, such as "dataConnector", is named in the same way.
	collections []string
	// version, if set, limits the rule to the versions that start with it.
	version string
	// checks and causes make the rule. With no checks, the kind is ready when it exists and is not deleted.
	checks []resource.Check
	causes []string
	// alsoReady keeps the derived rule instead, and adds these values to the ready ones of its state.
	alsoReady []string
	// alsoCheck keeps the derived rule instead, and adds these checks and the causes to it.
	alsoCheck []resource.Check
	// noRule leaves the kind to the user's ready_when.
	noRule bool
}

func (o override) covers(r read) bool {
	return slices.ContainsFunc(o.collections, func(collection string) bool { return o.coversCollection(r, collection) })
}

func (o override) coversCollection(r read, collection string) bool {
	return r.doc.api() == o.api && strings.HasPrefix(r.version(), o.version) &&
		(strings.HasSuffix("/"+r.pattern, "/"+collection+"/*") || (r.isKind() && strings.HasSuffix(r.pattern, "/*/"+collection)))
}

func (o override) apply(r read) *resource.Criteria {
	switch {
	case o.noRule:
		return nil
	case o.checks != nil:
		return &resource.Criteria{Checks: o.checks, Causes: o.causes}
	case o.alsoReady == nil && o.alsoCheck == nil:
		return &resource.Criteria{Checks: deletionChecks(r), Causes: o.causes}
	}
	rule := deriveFromState(r)
	if rule != nil {
		for i, check := range rule.Checks {
			if slices.Contains(stateFields, check.Field) {
				rule.Checks[i].Ready = append(check.Ready, o.alsoReady...)
			}
		}
		rule.Checks = append(rule.Checks, o.alsoCheck...)
		rule.Causes = append(rule.Causes, o.causes...)
	}
	return rule
}

// verify compares the rule with the best version of each kind that it covers. reads is sorted with
// that version first.
func (o override) verify(reads []read) error {
	var problems []error
	for _, collection := range o.collections {
		seen := map[string]bool{}
		for _, r := range reads {
			if !o.coversCollection(r, collection) || seen[r.pattern] {
				continue
			}
			seen[r.pattern] = true
			if o.noRule {
				continue
			}
			if rule := o.apply(r); rule == nil || (o.alsoReady != nil && len(rule.Checks) == 0) {
				problems = append(problems, fmt.Errorf("%s %s/%s: there is no state to add values to", o.api, r.prefix, r.pattern))
			} else if err := verify(*rule, r); err != nil {
				problems = append(problems, fmt.Errorf("%s %s/%s: %w", o.api, r.prefix, r.pattern, err))
			}
		}
		if len(seen) == 0 {
			problems = append(problems, fmt.Errorf("%s has no collection %s", o.api, collection))
		}
	}
	return errors.Join(problems...)
}

// is makes a check that passes on the given values.
func is(field string, ready ...string) resource.Check {
	return resource.Check{Field: field, Ready: ready}
}

// failsIfSet makes a check that fails if the field has any value.
func failsIfSet(field string) resource.Check {
	return resource.Check{Field: field, Ready: []string{resource.Unset}, Failed: []string{resource.Set}}
}

// ends makes a check that passes on the ready values and fails on the others given.
func ends(field string, ready []string, failed ...string) resource.Check {
	return resource.Check{Field: field, Ready: ready, Failed: failed}
}
