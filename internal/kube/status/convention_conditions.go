package status

import (
	"slices"
	"strings"
)

var (
	// summaries are the condition types that speak for the whole object, in order of preference.
	summaries = []string{"Ready", "Available", "Healthy", "Succeeded", "Complete", "Completed"}
	// essentials must not be other than True, whatever the summary says.
	essentials = set(`ready available healthy synced reconciled installed accepted admitted programmed valid`)
)

func (e *evidence) readConditions(o object, all conditions) {
	all = all.current()
	summary := all.summary(o.kind)
	if summary.present {
		e.summarised = true
		e.readSummary(o, summary)
	}
	for i, c := range all {
		switch {
		case c.kind == summary.kind, c.advisory:
		case strings.EqualFold(c.kind, "Stalled") && c.isTrue() && !c.olderThan(o.generation):
			e.fail(c.String())
		case c.kind == "Progressing":
			e.readProgressing(o, c, all.outgrown(i))
		case !all.outgrown(i):
			e.readCondition(o, c, summary)
		}
	}
}

// current drops the entries of a history that a later one of the same type replaces.
func (all conditions) current() conditions {
	latest := make(map[string]int, len(all))
	for i, c := range all {
		if before, seen := latest[c.kind]; !seen || c.changed >= all[before].changed {
			latest[c.kind] = i
		}
	}
	if len(latest) == len(all) {
		return all
	}
	kept := make(conditions, 0, len(latest))
	for i, c := range all {
		if latest[c.kind] == i {
			kept = append(kept, c)
		}
	}
	return kept
}

// outgrown recognises a step in a log of steps, which stays True when the last one is reached.
func (all conditions) outgrown(i int) bool {
	step, last := all[i], all[len(all)-1]
	return step.isTrue() && last.isTrue() && step.changed != "" && step.changed < last.changed &&
		slices.Contains([]string{"pending", "initializing", "creating", "installing", "provisioning", "starting"}, strings.ToLower(step.kind)) &&
		meaningOf(last.kind) == good && len(words(last.kind)) == 1
}

func (all conditions) summary(kind string) condition {
	for _, name := range summaries {
		for _, name := range []string{name, kind + name} {
			if c := all.find(name); c.present {
				return c
			}
		}
	}
	return condition{}
}

func (e *evidence) readSummary(o object, c condition) {
	switch {
	case c.olderThan(o.generation):
		e.object(c.expect(isTrue, o.generation).Reason)
	case c.kind == "Succeeded" && c.isFalse() && o.ended():
		e.fail(c.String())
	case !c.affirmed(), meaningOf(c.reason) == bad:
		e.object(c.String())
	default:
		e.affirm(c.brief())
	}
}

// affirmed also accepts a status such as Healthy, from controllers that do not write True.
func (c condition) affirmed() bool {
	return c.isTrue() || (!c.isFalse() && meaningOf(c.status) == good)
}

// readProgressing goes by the reason, since a Deployment and its imitators leave Progressing True
// when they are done, while other controllers turn it False.
func (e *evidence) readProgressing(o object, c condition, outgrown bool) {
	switch m := meaningOf(c.reason); {
	case c.reason == "ProgressDeadlineExceeded" && !c.olderThan(o.generation):
		e.fail(c.String())
	case m == bad, c.isTrue() && m != good && !outgrown:
		e.object(c.String())
	case !c.isTrue() && !c.isFalse() && c.message != "":
		e.object(c.String())
	}
}

func (e *evidence) readCondition(o object, c, summary condition) {
	m := meaningOf(c.kind)
	if c.kind == "Running" && c.isTrue() {
		// Ansible operators are Running while they reconcile, and say in the reason when they are done.
		if meaningOf(c.reason) == good {
			e.affirm(c.String())
		}
		return
	}
	switch {
	case m == bad || m == busy || (m == idle && len(words(c.kind)) == 1):
		if !c.isTrue() {
			return
		}
		if c.kind == "Failed" && o.ended() && !c.olderThan(o.generation) {
			e.fail(c.String())
		}
		e.object(c.String())
	case c.affirmed():
		switch {
		case summary.present:
		case meaningOf(c.reason) == bad:
			e.object(c.String())
		case m != good:
		case c.olderThan(o.generation):
			e.object(c.expect(isTrue, o.generation).Reason)
		default:
			e.affirm(c.brief())
		}
	case c.holdsBack(m, summary):
		e.object(c.String())
	}
}

// holdsBack says whether a condition that is not True counts against the object. Under a Ready
// condition most do not: they are about optional parts, and the controller has weighed them.
func (c condition) holdsBack(m meaning, summary condition) bool {
	reason := meaningOf(c.reason)
	switch {
	case essentials[strings.ToLower(c.kind)]:
		return true
	case reason == idle && c.isFalse():
		return false
	case strings.HasSuffix(summary.kind, "Ready"):
		return c.isFalse() && slices.ContainsFunc(words(c.reason), func(word string) bool {
			return word == "failed" || word == "failure" || word == "error"
		})
	case summary.present:
		return c.isFalse() && m == good
	default:
		return m == good || (c.isFalse() && (reason == bad || reason == busy))
	}
}
