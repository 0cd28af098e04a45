package main

import (
	"regexp"
	"slices"
	"strings"
)

// readyValues are tried in order, and the first group that an enum has a value of decides. So in an
// enum with SUCCEEDED, which is a job's, neither ACTIVE nor RUNNING is ready.
var readyValues = [][]string{
	{"SUCCEEDED", "SUCCESS", "SUCCESSFUL", "COMPLETED", "COMPLETE", "DONE", "FINISHED", "APPLIED", "RECONCILED", "CACHED", "PASSED"},
	{"ACTIVE", "ACTIVE_ROTATING", "READY", "READY_OPTIMIZING", "READY_TO_USE", "READY_FOR_USE", "ENABLED", "AVAILABLE", "RUNNABLE", "IN_USE"},
	{
		"RUNNING", "SERVING", "STABLE", "LIVE", "DEPLOYED", "PROVISIONED", "PROGRAMMED", "ESTABLISHED", "CONNECTED", "ACCEPTED",
		"HEALTHY", "VALID", "UP", "OK", "PUBLISHED", "FINALIZED", "APPROVED", "PARTNER_ATTACHED",
	},
	{"CREATED"},
}

var (
	// enumPrefix matches the part of JOB_STATE_RUNNING that only names the enum.
	enumPrefix = regexp.MustCompile(`^([A-Z_]+_)?STATE_`)
	// failedValue matches the states that no resource leaves by itself.
	failedValue = regexp.MustCompile(`^(ERROR|FAILURE|INTERNAL_(ERROR|FAILURE)|INVALID|EXPIRED|REJECTED|DEFUNCT|CANCELL?ED|ABORTED|` +
		`DELETING|DELETED|DELETE_REQUESTED|(DELETE|DELETION|DELETING)_IN_PROGRESS|PENDING_DELETE|SOFT_DELETED|PURGING|` +
		`DESTROYED|DESTROY_SCHEDULED|(.+_)?FAILED(_.+)?)$`)
	// failedJobValue matches the other ways in which a job ends without success.
	failedJobValue = regexp.MustCompile(`^(TIMEOUT|TIMED_OUT|TERMINATED|INFEASIBLE|APPROVAL_REJECTED|PARTIALLY_SUCCEEDED|.+_WITH_ERRORS)$`)
)

// classify picks from an enum the values that mean ready and those that mean failed.
func classify(enum []string) (ready, failed []string) {
	plain := func(value string) string { return enumPrefix.ReplaceAllString(strings.ToUpper(value), "") }
	isJob := false
	for i, group := range readyValues {
		ready = filter(enum, func(value string) bool { return slices.Contains(group, plain(value)) })
		if ready != nil {
			isJob = i == 0
			break
		}
	}
	failed = filter(enum, func(value string) bool {
		return !strings.Contains(value, "RETRYING") && (failedValue.MatchString(plain(value)) || (isJob && failedJobValue.MatchString(plain(value))))
	})
	return ready, failed
}

// filter returns the values to keep, sorted so that versions of an API give equal rules.
func filter(values []string, keep func(string) bool) []string {
	var kept []string
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	slices.Sort(kept)
	return kept
}
