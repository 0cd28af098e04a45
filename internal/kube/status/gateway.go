package status

import (
	"cmp"
	"slices"
	"strconv"

	"terraform-provider-readiness/internal/wait"
)

// The Gateway API's refusals are all pending: each ends when a class, Secret, Service or
// ReferenceGrant arrives, often later in the same apply.

func gateway(o object) wait.Verdict {
	verdict := gatewayConditions(o.conditions(), o.generation, "Accepted", "Programmed")
	if verdict.State != wait.Ready {
		return verdict
	}
	for listener := range o.status.each("listeners") {
		if v := gatewayConditions(conditionsOf(listener), o.generation); v.State != wait.Ready {
			return about("listener "+listener.text("name"), v)
		}
	}
	return verdict
}

// gatewayConditions needs the required conditions, and the other standard ones where they are given.
func gatewayConditions(all conditions, generation int64, required ...string) wait.Verdict {
	verdict := wait.Verdict{State: wait.Ready}
	for _, kind := range []string{"Accepted", "ResolvedRefs", "Programmed"} {
		if c := all.find(kind); c.present || slices.Contains(required, kind) {
			if verdict = c.expect(isTrue, generation); verdict.State != wait.Ready {
				return verdict
			}
		}
	}
	for _, kind := range []string{"Conflicted", "PartiallyInvalid"} {
		if c := all.find(kind); c.isTrue() {
			return c.verdict(wait.Pending)
		}
	}
	return verdict
}

func about(part string, verdict wait.Verdict) wait.Verdict {
	verdict.Reason = wait.OneLine(part) + ": " + verdict.Reason
	return verdict
}

// route needs every parent that the spec names to have accepted it. The status may also hold
// parents that it once named, which do not count.
func route(o object) wait.Verdict {
	reports := map[string][]fields{}
	for report := range o.status.each("parents") {
		name := parentName(o, report.child("parentRef"))
		reports[name] = append(reports[name], report)
	}
	if len(o.spec.list("parentRefs")) == 0 {
		return acceptedByAll(o, "parents", "parentRef")
	}
	verdict := noStatus()
	for ref := range o.spec.each("parentRefs") {
		name := parentName(o, ref)
		if len(reports[name]) == 0 {
			return wait.Pendingf("%s has not reported on it yet", wait.OneLine(name)).
				Hintf("Check that the parent exists, and that the controller of its class is running.")
		}
		for _, report := range reports[name] {
			if verdict = gatewayConditions(conditionsOf(report), o.generation, "Accepted"); verdict.State != wait.Ready {
				return about(name, verdict)
			}
		}
	}
	return verdict
}

func attachedPolicy(o object) wait.Verdict { return acceptedByAll(o, "ancestors", "ancestorRef") }

func acceptedByAll(o object, list, ref string) wait.Verdict {
	verdict := noStatus()
	for report := range o.status.each(list) {
		if verdict = gatewayConditions(conditionsOf(report), o.generation, "Accepted"); verdict.State != wait.Ready {
			return about(parentName(o, report.child(ref)), verdict)
		}
	}
	return verdict
}

// parentName spells a reference with its defaults filled in, so that equal ones compare equal.
func parentName(o object, ref fields) string {
	name := cmp.Or(ref.text("kind"), "Gateway") + " "
	if namespace := cmp.Or(ref.text("namespace"), o.text("metadata", "namespace")); namespace != "" {
		name += namespace + "/"
	}
	name += ref.text("name")
	if section := ref.text("sectionName"); section != "" {
		name += " section " + section
	}
	if port, ok := ref.number("port"); ok {
		name += " port " + strconv.FormatInt(port, 10)
	}
	return name
}
