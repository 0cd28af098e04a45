package status

import (
	"slices"
	"strings"
)

var (
	// summaryTypes are the condition types that describe the whole object, in order of preference.
	summaryTypes = []string{"Ready", "Available", "Healthy", "Succeeded", "Complete", "Completed"}
	// requiredTypes must be True if they are present, whatever the summary condition says.
	requiredTypes = set(`ready available healthy synced reconciled installed accepted admitted programmed valid`)
)

func (e *evidence) readConditions(o object, all conditions) {
	all = all.current()
	summary := all.summary(o.kind)
	if summary.present {
		e.hasSummary = true
		e.readSummary(o, summary)
	}
	for i, c := range all {
		switch {
		case c.Type == summary.Type, c.advisory:
		case strings.EqualFold(c.Type, "Stalled") && c.isTrue() && !c.olderThan(o.generation):
			e.failed(c.String())
		case c.Type == "Progressing":
			e.readProgressing(o, c, all.isCompletedStep(i))
		case !all.isCompletedStep(i):
			e.readCondition(o, c, summary)
		}
	}
}

// current returns the latest condition of each type. Some controllers keep the earlier ones as a history.
func (all conditions) current() conditions {
	latest := make(map[string]int, len(all))
	for i, c := range all {
		if before, seen := latest[c.Type]; !seen || c.changed >= all[before].changed {
			latest[c.Type] = i
		}
	}
	if len(latest) == len(all) {
		return all
	}
	kept := make(conditions, 0, len(latest))
	for i, c := range all {
		if latest[c.Type] == i {
			kept = append(kept, c)
		}
	}
	return kept
}

// isCompletedStep is for controllers that add a condition for each step, and leave it True. It
// reports whether the condition at i is such a step, and a later one says that the work is done.
func (all conditions) isCompletedStep(i int) bool {
	step, last := all[i], all[len(all)-1]
	return step.isTrue() && last.isTrue() && step.changed != "" && step.changed < last.changed &&
		slices.Contains([]string{"pending", "initializing", "creating", "installing", "provisioning", "starting"}, strings.ToLower(step.Type)) &&
		meaningOf(last.Type) == positive && len(words(last.Type)) == 1
}

func (all conditions) summary(kind string) Condition {
	for _, name := range summaryTypes {
		for _, name := range []string{name, kind + name} {
			if c := all.find(name); c.present {
				return c
			}
		}
	}
	return Condition{}
}

func (e *evidence) readSummary(o object, c Condition) {
	switch {
	case c.olderThan(o.generation):
		e.notReady(c.expect(isTrue, o.generation).Reason)
	case c.Type == "Succeeded" && c.isFalse() && o.hasEndTime():
		e.failed(c.String())
	case !c.isPositive(), meaningOf(c.Reason) == negative:
		e.notReady(c.String())
	default:
		e.ready(c.brief())
	}
}

// isPositive also accepts a status such as Healthy, from controllers that do not write True.
func (c Condition) isPositive() bool {
	return c.isTrue() || (!c.isFalse() && meaningOf(c.Status) == positive)
}

// readProgressing judges the Progressing condition by its reason. Deployments and kinds modelled on them
// leave it True when they are done, while other controllers turn it False.
func (e *evidence) readProgressing(o object, c Condition, completedStep bool) {
	switch m := meaningOf(c.Reason); {
	case c.Reason == "ProgressDeadlineExceeded" && !c.olderThan(o.generation):
		e.failed(c.String())
	case m == negative, c.isTrue() && m != positive && !completedStep:
		e.notReady(c.String())
	case !c.isTrue() && !c.isFalse() && c.Message != "":
		e.notReady(c.String())
	}
}

func (e *evidence) readCondition(o object, c, summary Condition) {
	m := meaningOf(c.Type)
	if c.Type == "Running" && c.isTrue() {
		// Ansible operators are Running while they reconcile, and say in the reason when they are done.
		if meaningOf(c.Reason) == positive {
			e.ready(c.String())
		}
		return
	}
	switch {
	case m == negative || m == inProgress || (m == inactive && len(words(c.Type)) == 1):
		if !c.isTrue() {
			return
		}
		if c.Type == "Failed" && o.hasEndTime() && !c.olderThan(o.generation) {
			e.failed(c.String())
		}
		e.notReady(c.String())
	case c.isPositive():
		switch {
		case c.olderThan(o.generation) && (c.Type == "Synced" || c.Type == "Reconciled"):
			// These say whether the spec was applied, while the summary may say only that something runs.
			e.notReady(c.expect(isTrue, o.generation).Reason)
		case summary.present:
		case meaningOf(c.Reason) == negative:
			e.notReady(c.String())
		case m != positive:
		case c.olderThan(o.generation):
			e.notReady(c.expect(isTrue, o.generation).Reason)
		default:
			e.ready(c.brief())
		}
	case c.blocksReadiness(m, summary):
		e.notReady(c.String())
	}
}

// blocksReadiness reports whether a condition that is not True makes the object not ready. If there
// is a Ready condition, most do not, because the controller has already taken them into account.
func (c Condition) blocksReadiness(m meaning, summary Condition) bool {
	reason := meaningOf(c.Reason)
	switch {
	case requiredTypes[strings.ToLower(c.Type)]:
		return true
	case reason == inactive && c.isFalse():
		return false
	case strings.HasSuffix(summary.Type, "Ready"):
		return c.isFalse() && slices.ContainsFunc(words(c.Reason), func(word string) bool {
			return word == "failed" || word == "failure" || word == "error"
		})
	case summary.present:
		return c.isFalse() && m == positive
	default:
		return m == positive || (c.isFalse() && (reason == negative || reason == inProgress))
	}
}
