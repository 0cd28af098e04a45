package status

import (
	"cmp"

	"terraform-provider-readiness/internal/wait"
)

// evidence collects what the fields of a status say. An object is ready when at least one field
// says so and none says otherwise. The first reason of each sort is kept.
type evidence struct {
	failedReason, notReadyReason, readyReason string
	// hasSummary means that the controller gave its own overall result, as in a Ready condition.
	hasSummary bool
	// hasOverallState means that a phase or a flag says that the whole object is ready.
	hasOverallState bool
	// cause is wait.NoRule if the status has a state that the conventions do not know.
	cause wait.Cause
}

func (e *evidence) failed(reason string)   { e.failedReason = cmp.Or(e.failedReason, reason) }
func (e *evidence) notReady(reason string) { e.notReadyReason = cmp.Or(e.notReadyReason, reason) }
func (e *evidence) ready(reason string)    { e.readyReason = cmp.Or(e.readyReason, reason) }

// byConvention judges a kind that has a status and no rule of its own.
func byConvention(o object) wait.Verdict {
	if rule := ruleForFramework(o); rule != nil {
		return rule(o)
	}
	var e evidence
	e.readConditions(o, o.conditions())
	e.readFields(o)
	e.readParts(o)
	e.readTargets(o)
	switch {
	case e.failedReason != "":
		return wait.Verdict{State: wait.Failed, Reason: e.failedReason}
	case e.notReadyReason != "":
		return wait.Verdict{Reason: e.notReadyReason, Cause: e.cause}
	case e.readyReason != "":
		return wait.Verdict{State: wait.Ready, Reason: e.readyReason}
	default:
		return wait.Pendingf("nothing in its status says that it is ready%s; if nothing will, set conditions or ready_when", stateExample(o)).
			Hintf("Look at the status of such an object that works, and describe it in conditions or ready_when.").Because(wait.NoRule)
	}
}

// stateExample quotes a part of the status that the user could base a rule on.
func stateExample(o object) string {
	for _, name := range []string{"phase", "state", "status"} {
		if value := o.status.text(name); value != "" {
			return " (" + name + " is " + wait.OneLine(value) + ")"
		}
	}
	if all := o.conditions(); len(all) > 0 {
		return " (" + all[len(all)-1].String() + ")"
	}
	return ""
}

// ruleForFramework recognizes Crossplane and Gateway API objects by their fields, since their
// kinds can be in any API group.
func ruleForFramework(o object) kindRule {
	switch {
	case o.isCrossplaneResource():
		return crossplaneResource
	case o.hasReports("ancestors", "ancestorRef"):
		return attachedPolicy
	case o.hasReports("parents", "parentRef"):
		return route
	default:
		return nil
	}
}

// hasReports reports whether the status has a list of reports in the Gateway API's form.
func (o object) hasReports(list, ref string) bool {
	for report := range o.status.each(list) {
		if report.has(ref) {
			return true
		}
	}
	return false
}

// hasEndTime reports whether the status says when a run finished, which means that it will not be retried.
func (o object) hasEndTime() bool {
	for _, name := range []string{"completionTime", "completionTimestamp", "completedAt", "finishedAt", "finishTime", "endTime", "terminationTime"} {
		if o.status.text(name) != "" {
			return true
		}
	}
	return false
}
