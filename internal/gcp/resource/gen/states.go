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
	failedJobValue = regexp.MustCompile(`^(TIMEOUT|TIMED_OUT|TERMINATED|INFEASIBLE|APPROVAL_REJECTED|PARTIALLY_SUCCEEDED|.+_WITH_ERRORS|` +
		`ROLLED_BACK|UNEXECUTED|SKIPPED|INCOMPATIBLE_.+|UNSUPPORTED_ENVIRONMENT)$`)
	// mayRecover matches the description of a failure that is not the end.
	mayRecover = regexp.MustCompile(`(?i)will be retried|will retry|non-terminal|usable yet|still serving`)
)

// jobGroup is the index in readyValues of the ways in which a job succeeds.
const jobGroup = 0

// classify picks from an enum the values that mean ready and those that mean failed.
func classify(s *schema) (ready, failed []string) {
	isJob := false
	for i, group := range readyValues {
		ready = filter(s.Enum, func(value string) bool { return slices.Contains(group, plain(value)) })
		if ready != nil {
			isJob = i == jobGroup
			break
		}
	}
	// What can be INACTIVE is not a job, even if it can come to an end. It is ready while it is ACTIVE.
	if isJob && slices.ContainsFunc(s.Enum, func(value string) bool { return plain(value) == "INACTIVE" }) {
		ready = filter(s.Enum, func(value string) bool { return slices.Contains(ready, value) || plain(value) == "ACTIVE" })
	}
	failed = filter(s.Enum, func(value string) bool {
		isFailure := failedValue.MatchString(plain(value)) || (isJob && failedJobValue.MatchString(plain(value)))
		return isFailure && !s.isRetried(value)
	})
	return ready, failed
}

func plain(value string) string { return enumPrefix.ReplaceAllString(strings.ToUpper(value), "") }

// isRetried reports whether a failure may pass. Its name or description says so, or the enum has a permanent form of it.
func (s *schema) isRetried(value string) bool {
	i := slices.Index(s.Enum, value)
	return strings.Contains(value, "RETRYING") ||
		(i < len(s.EnumDescriptions) && mayRecover.MatchString(s.EnumDescriptions[i])) ||
		slices.ContainsFunc(s.Enum, func(other string) bool { return strings.HasPrefix(other, value+"_PERMANENT") })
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
