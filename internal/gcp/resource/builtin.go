package resource

import (
	"slices"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

var (
	// jobCollection matches the collections in which ACTIVE may mean "not done yet".
	jobCollection = input.LazyRegexp(`(?i)(jobs|executions|runs|builds|operations|tasks|batches|rollouts|invocations|attempts|` +
		`migrations|imports|exports|restores|transfers|scans|evaluations|analyses|upgrades|trials|sessions|requests)$`)
	// serverCollection matches the collections in which RUNNING means "serving".
	serverCollection = input.LazyRegexp(`(?i)(instances|clusters|pools|nodes|servers|gateways)$`)

	notReconciling = Check{Field: "reconciling", Ready: []string{Unset}}
	commonCauses   = []string{"error", "stateMessage", "stateDetails", "stateReason", "statusMessage"}
)

// Judge applies the built-in rules to a response for the target. If the verdict is Ready, it also returns the value of
// the state field, such as ACTIVE.
func (t Target) Judge(object map[string]any) (string, wait.Verdict) {
	guess, hasState := guessRule(t.collection(), object)
	rule := t.kind.rule
	switch {
	case rule == nil && !hasState:
		return "", wait.Pendingf("it exists, but there is no built-in rule for its kind: set ready_when").Because(wait.NoRule | wait.NeedsFix).
			Hintf(`If it only has to exist, set ready_when = "true".`)
	case rule == nil:
		rule = &guess
	case hasState && !rule.hasState(guess.Checks[0].Field):
		// The API has added a state to this kind since the table was generated.
		rule = &Criteria{Checks: slices.Concat(rule.Checks, guess.Checks), Causes: guess.Causes, WarnIfTrue: rule.WarnIfTrue}
	}
	// While Google is reconciling, a failure may be left over from the previous change.
	criteria := *rule
	criteria.Checks = slices.Concat([]Check{notReconciling}, rule.Checks)
	return criteria.Judge(object)
}

// hasState reports whether the criteria read the given state field, or need some other field to have a value.
func (r Criteria) hasState(field string) bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Field == field || !slices.Contains(c.Ready, Unset) })
}

// guessRule builds a rule for a kind that has no built-in rule, using only states that mean the same in every API. It
// returns false if the response has no state field.
func guessRule(collection string, object map[string]any) (Criteria, bool) {
	noError := Check{Field: "error", Ready: []string{Unset}, Failed: []string{Set}}
	state := Check{
		Ready:  []string{"SUCCEEDED", "COMPLETED", "DONE"},
		Failed: []string{"FAILED", "ERROR", "CANCELLED", "DELETING", "DELETED"},
	}
	if !jobCollection().MatchString(collection) {
		state.Ready = append(state.Ready, "READY", "ACTIVE", "STATE_ACTIVE", "AVAILABLE", "ENABLED")
	}
	if serverCollection().MatchString(collection) {
		state.Ready = append(state.Ready, "RUNNING")
	}
	for _, field := range []string{"state", "status", "lifecycleState", "status.state", "state.code"} {
		if stateName().MatchString(textAt(object, field)) {
			state.Field = field
			return Criteria{Checks: []Check{state, noError}, Causes: commonCauses}, true
		}
	}
	if _, hasDone := object["done"].(bool); hasDone || collection == "operations" {
		return Criteria{Checks: []Check{{Field: "done", Ready: []string{"true"}}, noError}, Causes: commonCauses}, true
	}
	return Criteria{}, false
}
