package main

import (
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp/resource"
)

// stateFields are where kinds keep their state. The first one that is an enum is used.
var stateFields = []string{
	"state", "status", "lifecycleState", "status.state", "state.code", "state.state",
	"properties.state", "properties.lifecycleState", "resourceStatus.state", "corpusStatus.state", "fileStatus.state",
	"jobState", "executionState", "runtimeState", "rolloutState", "renderState", "reportGenerationState", "encryptionState", "testState",
	"servingStatus", "servingState", "indexingStatus", "certificateStatus", "installationState.stage", "latestStatusDetail.state",
	"resource.state", "resource.status", "image.status", "operationalState.state",
}

// causeFields are where Google explains a state, at the top level or beside the state.
var causeFields = []string{
	"error", "errors", "errorMessage", "errorDetail", "errorStatus", "errorCode", "stateError", "provisioningError",
	"failureInfo", "failureMessage", "failureReason", "failureStatus", "deployFailureCause", "rolloutFailureReason",
	"generationFailureReason", "importFailureReason", "registerFailureReason", "transferFailureReason",
	"stateMessage", "stateMessages", "stateDetail", "stateDetails", "stateDescription", "stateReason",
	"statusMessage", "statusDetail", "statusDetails", "detailedStatus",
	"inactiveReason", "disabledReason", "suspensionReason", "suspensionReasons", "blockingReasons", "conditions",
}

// nestedCauseFields explain a state only when they are beside a nested one.
var nestedCauseFields = []string{"message", "description", "detail", "details"}

// unexplainedFields show that a kind has a state or an end, so that existing is not enough.
var unexplainedFields = []string{"state", "status", "endTime", "completionTime", "completeTime", "finishTime"}

// derive makes a rule from the schema of a kind. It returns nil if the schema is not enough to go by.
func derive(r read) *resource.Criteria {
	rule := deriveFromState(r)
	if rule != nil && len(rule.Checks) == len(deletionChecks(r)) && r.showsProgress() {
		return nil
	}
	return rule
}

// deletionChecks fail a resource that is only kept so that it can be restored.
func deletionChecks(r read) []resource.Check {
	var checks []resource.Check
	if r.has("deleteTime") {
		checks = append(checks, failsIfSet("deleteTime"))
	}
	if r.isBool("deleted") {
		checks = append(checks, failsIfSet("deleted"))
	}
	return checks
}

// deriveFromState makes a rule from the kind's state field. It returns nil if that field cannot be understood.
func deriveFromState(r read) *resource.Criteria {
	rule := &resource.Criteria{Checks: deletionChecks(r)}
	index := slices.IndexFunc(stateFields, func(field string) bool { return r.has(field) && r.field(field).Enum != nil })
	switch {
	case index >= 0:
		field := stateFields[index]
		ready, failed := classify(r.field(field))
		if ready == nil {
			return nil
		}
		rule.Checks = append(rule.Checks, resource.Check{Field: field, Ready: ready, Failed: failed})
		// DONE says that a job has ended, and not how.
		if slices.Contains(ready, "DONE") && r.has("error") {
			rule.Checks = append(rule.Checks, failsIfSet("error"))
		}
		rule.Causes = causes(r, field)
	case r.isBool("done") && r.has("error"):
		rule.Checks = append(rule.Checks, is("done", "true"), failsIfSet("error"))
		rule.Causes = []string{"error"}
	case slices.ContainsFunc(unexplainedFields, r.has):
		return nil
	}
	return rule
}

func causes(r read, stateField string) []string {
	fields := slices.Clone(causeFields)
	if parent, _, nested := strings.Cut(stateField, "."); nested {
		for _, field := range slices.Concat(causeFields, nestedCauseFields) {
			fields = append(fields, parent+"."+field)
		}
	}
	return slices.DeleteFunc(fields, func(field string) bool { return !r.has(field) })
}
