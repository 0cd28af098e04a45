package status

import (
	"fmt"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

const (
	isTrue  = "True"
	isFalse = "False"
)

// condition is one entry of a status's conditions. The zero value, with its kind, stands for
// one that is not there.
type condition struct {
	kind, status, reason, message string
	// generation is the one it was written for, or 0 if it does not say.
	generation int64
	// changed is its last transition in RFC 3339, if it says.
	changed string
	// advisory means that the controller itself does not count it toward readiness.
	advisory bool
	present  bool
}

type conditions []condition

// conditionsOf reads the conditions of a status, or of a part of one.
func conditionsOf(status fields) conditions {
	all := make(conditions, 0, len(status.list("conditions")))
	for entry := range status.each("conditions") {
		all = append(all, conditionOf(entry))
	}
	return all
}

func conditionOf(entry fields) condition {
	return condition{
		kind:       entry.text("type"),
		status:     conditionStatus(entry.get("status")),
		reason:     entry.text("reason"),
		message:    entry.text("message"),
		generation: entry.count("observedGeneration"),
		changed:    entry.text("lastTransitionTime"),
		advisory:   entry.text("severity") == "Info" && entry.text("type") != "Ready",
		present:    true,
	}
}

// conditionStatus spells true and false one way, whatever their case or type.
func conditionStatus(value any) string {
	text, _ := value.(string)
	switch {
	case value == true, strings.EqualFold(text, isTrue):
		return isTrue
	case value == false, strings.EqualFold(text, isFalse):
		return isFalse
	default:
		return text
	}
}

// find returns the condition of a type. Some controllers keep a history, so of several it
// takes the latest.
func (all conditions) find(kind string) condition {
	found := condition{kind: kind}
	for _, c := range all {
		if strings.EqualFold(c.kind, kind) && (!found.present || c.changed >= found.changed) {
			found = c
		}
	}
	return found
}

func (c condition) isTrue() bool  { return c.status == isTrue }
func (c condition) isFalse() bool { return c.status == isFalse }

func (c condition) olderThan(generation int64) bool {
	return c.generation > 0 && c.generation < generation
}

func (c condition) String() string {
	switch {
	case !c.present:
		return "condition " + c.kind + " is not reported yet"
	case c.status == "":
		return "condition " + wait.OneLine(c.kind) + " has no status" + because(c.reason, c.message)
	default:
		return c.brief() + because(c.reason, c.message)
	}
}

func (c condition) brief() string { return wait.OneLine(c.kind) + " is " + wait.OneLine(c.status) }

// verdict gives the condition as the reason for a state.
func (c condition) verdict(state wait.State) wait.Verdict {
	if state == wait.Ready {
		return wait.Verdict{State: state, Reason: c.brief()}
	}
	return wait.Verdict{State: state, Reason: c.String()}
}

// expect is Ready if the condition has that status for this generation of the object.
func (c condition) expect(status string, generation int64) wait.Verdict {
	switch {
	case c.olderThan(generation):
		return stale(fmt.Sprintf("condition %s", wait.OneLine(c.kind)), c.generation, generation)
	case c.present && strings.EqualFold(c.status, status):
		return c.verdict(wait.Ready)
	default:
		return c.verdict(wait.Pending)
	}
}

// allTrue is Ready if each of the conditions is True for this generation of the object.
func (all conditions) allTrue(generation int64, kinds ...string) wait.Verdict {
	verdict := wait.Pendingf("no condition was checked")
	for _, kind := range kinds {
		if verdict = all.find(kind).expect(isTrue, generation); verdict.State != wait.Ready {
			break
		}
	}
	return verdict
}
