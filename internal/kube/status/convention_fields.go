package status

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

var (
	// stateNames are the fields that hold a state as text. Names that end in one of them count too.
	stateNames = []string{"phase", "state", "status", "health", "stage", "result", "compliant"}
	// readyFlags are the fields that hold it as a boolean.
	readyFlags = []string{"ready", "isReady", "readyToUse", "healthy", "available", "synced", "succeeded"}
	// stepFlags are booleans about one step of the work. They count only if there is no summary condition.
	stepFlags = []string{"valid", "applied", "created", "enforced", "accepted", "deployed", "installed", "provisioned", "reconciled"}
	// partFlags are the booleans that are read in a component.
	partFlags = []string{"ready", "healthy", "valid", "applied", "created", "enforced"}
	// errorNames are the fields that are empty unless something is wrong.
	errorNames = []string{"error", "errors", "errorMessage", "failureMessage", "failureReason"}
)

func isStateName(name string) bool {
	return slices.ContainsFunc(stateNames, func(end string) bool {
		return len(name) >= len(end) && strings.EqualFold(name[len(name)-len(end):], end)
	})
}

// isHistoryName is true of fields that describe a past or desired state, such as lastBackupStatus.
func isHistoryName(name string) bool {
	return strings.HasPrefix(name, "last") || strings.HasPrefix(name, "prev") || strings.HasPrefix(name, "desired") ||
		strings.Contains(name, "istory") || strings.Contains(name, "Transitions") || strings.HasSuffix(name, "Timestamps")
}

func isPartName(name string) bool { return !strings.HasSuffix(name, "onditions") }

// names returns the sorted field names that pass the test and describe the current state.
func (f fields) names(test func(string) bool) []string {
	var names []string
	for name := range f {
		if test(name) && !isHistoryName(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// readFields reads the top level of a status.
func (e *evidence) readFields(o object) {
	for _, name := range o.status.names(isStateName) {
		e.readState(o, name, o.status.text(name))
		for _, inner := range stateNames {
			if value := o.status.text(name, inner); value != "" {
				e.readState(o, name+"."+inner, value)
			}
		}
	}
	// The last operation can show that the object is not ready. Its success proves nothing, since
	// it may be from before the last change.
	for _, value := range []string{o.status.text("lastOperation", "state"), o.status.text("lastOperationStatus")} {
		if m := meaningOf(value); m == negative || m == inProgress {
			e.notReady("its last operation is " + wait.OneLine(value) + o.explanation())
		}
	}
	for _, name := range readyFlags {
		e.readFlag(o, name)
		e.hasOverallState = e.hasOverallState || conditionStatus(o.status[name]) == isTrue
	}
	if !e.hasSummary {
		for _, name := range stepFlags {
			e.readFlag(o, name)
		}
		if name, found := errorIn(o.status); found {
			e.notReady("status." + name + " is set" + o.explanation())
		}
	}
	e.readCounts("", o.status)
	want, hasWant := o.spec.number("replicas")
	for _, name := range []string{"readyReplicas", "availableReplicas"} {
		if have, hasCount := o.status.number(name); hasWant && hasCount {
			e.readCount(name, have, want)
		}
	}
	if count := o.status.count("unavailableReplicas"); count > 0 {
		e.notReady(fmt.Sprintf("unavailableReplicas is %d", count))
	}
}

func (e *evidence) readFlag(o object, name string) {
	switch conditionStatus(o.status[name]) {
	case isTrue:
		// A one-off task that was created or accepted has yet to run.
		if !o.isOneOff() || slices.Contains(readyFlags, name) {
			e.ready(name + " is true")
		}
	case isFalse:
		e.notReady(name + " is false" + o.explanation())
	}
}

// errorIn names a field that reports an error.
func errorIn(f fields) (string, bool) {
	for _, name := range errorNames {
		if f.text(name) != "" || len(f.list(name)) > 0 || len(f.child(name)) > 0 {
			return name, true
		}
	}
	return "", false
}

func (e *evidence) readState(o object, name, value string) {
	if value == "" {
		return
	}
	reason := wait.OneLine(name) + " is " + wait.OneLine(value)
	// A field such as tlsState describes one feature, which may be disabled or have unfamiliar values.
	overall := slices.Contains(stateNames, name)
	switch m := o.resolveRunning(meaningOf(value)); {
	case m == positive:
		e.ready(reason)
		e.hasOverallState = e.hasOverallState || overall
	case overall && strings.EqualFold(value, "Failed") && o.hasEndTime():
		e.failed(reason + o.explanation())
	case m == negative, m == inProgress, m == inactive && overall, overall && strings.HasSuffix(strings.ToLower(value), "ing"):
		e.notReady(reason + o.explanation())
	case m == neutral && overall && !e.hasSummary:
		e.notReady(reason + ", which the built-in rules do not know; if that means ready, set ready_when")
		e.cause = wait.NoRule
	}
}

// explanation returns the error or message that the status has outside its conditions.
func (o object) explanation() string { return explanationOf(o.status) }

func explanationOf(f fields) string {
	for _, path := range [][]string{{"error"}, {"error", "message"}, {"errorMessage"}, {"failureMessage"}, {"failureReason"}, {"message"}, {"reason"}} {
		if text := f.text(path...); text != "" {
			return because("", text)
		}
	}
	for problem := range f.each("errors") {
		return because("", problem.text("message"))
	}
	return ""
}
