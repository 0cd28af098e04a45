package objects

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

const (
	namedInReason = 3
	maxWarnings   = 5
	// An error lists maxListed objects, of which maxListedAlike may have the same reason.
	maxListed      = 50
	maxListedAlike = 10
)

// summary is the state of all of a wait's objects at one moment.
type summary struct {
	total, ready int
	// first is the first object in the manifest's or the server's order.
	first *result
	// unready holds the objects that are not ready, worst first, up to maxListed.
	unready []*unready
	// awaitPods holds all the Pods and workloads that are pending.
	awaitPods []workload.Object
	// unlisted counts the missing Jobs that are left out of unready because they hold nothing up.
	unlisted int
	// err is why a selector's objects could not be listed.
	err error
	// readErr is why a named object could not be read.
	readErr error
	// incomplete is true if an error ended the check early.
	incomplete bool

	identity     uint64
	warnings     []string
	recheckAfter time.Duration
}

// unready is an object that is not ready at the moment of a summary.
type unready struct {
	*result
	// current is the verdict at that moment. Its reason includes cause, if one was found.
	current wait.Verdict
	cause   workload.Explanation
}

func (u *unready) String() string { return u.Ref.String() + ": " + u.current.Reason }

func (o *observation) summarize(mode checkMode) summary {
	var (
		s        summary
		now      = time.Now()
		byState  = map[wait.State][]*unready{}
		alike    = map[string]int{}
		optional []*unready
	)
	for item := range o.set.All() {
		r := item.Value
		if item.Err != nil && item.Name == "" {
			return summary{err: item.Err}
		}
		if item.Err != nil {
			r = &result{Object: workload.Object{Ref: item.Ref}, verdict: errorVerdict(item.Err)}
			s.readErr = item.Err
		}
		if r.replaced {
			continue
		}
		verdict := r.verdictAt(o.checkBegan, now, mode)
		if verdict.State == wait.Pending && verdict.Has(wait.AwaitsPods) {
			s.awaitPods = append(s.awaitPods, r.Object)
			verdict = o.unlessStuck(r, verdict)
		}
		s.add(r, verdict)
		switch state := verdict.State; {
		case state == wait.Ready:
		case r.optional:
			optional = append(optional, &unready{result: r, current: verdict})
		case len(byState[state]) < maxListed && alike[verdict.Reason] < maxListedAlike:
			alike[verdict.Reason]++
			byState[state] = append(byState[state], &unready{result: r, current: verdict})
		}
	}
	if s.ready > 0 && s.ready+len(optional) == s.total {
		s.assumeFinished(optional)
		return s
	}
	s.unready = slices.Concat(byState[wait.Failed], byState[wait.Denied], byState[wait.Pending])
	if len(s.unready) > 0 {
		// These Jobs count as finished once the rest is ready, so naming them would only mislead.
		s.unlisted = len(optional)
	} else {
		s.unready = optional
	}
	s.unready = s.unready[:min(len(s.unready), maxListed)]
	return s
}

func (s *summary) add(r *result, verdict wait.Verdict) {
	s.first = cmp.Or(s.first, r)
	s.total++
	if verdict.State == wait.Ready {
		s.ready++
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(r.UID))
	s.identity += hash.Sum64()
	s.recheckIn(verdict.Pacing.RecheckAfter)
	for _, warning := range verdict.Warnings {
		if len(s.warnings) < maxWarnings && !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

// recheckIn schedules the next check after a pause. It does nothing if pause is zero, or an earlier check
// is scheduled.
func (s *summary) recheckIn(pause time.Duration) {
	if pause > 0 && (s.recheckAfter == 0 || pause < s.recheckAfter) {
		s.recheckAfter = pause
	}
}

// assumeFinished counts as ready the Jobs that delete themselves and were never seen.
func (s *summary) assumeFinished(jobs []*unready) {
	var names []string
	for _, job := range jobs {
		names = append(names, job.Ref.String())
	}
	s.ready += len(jobs)
	if len(jobs) > 0 {
		s.warnings = append(s.warnings, fmt.Sprintf("The gate never saw %s. A Job with ttlSecondsAfterFinished deletes itself, "+
			"so it is assumed to have run, and whether it succeeded is not known.", wait.SomeOf(names, maxWarnings)))
	}
}

// named returns the objects that the reason mentions, which are the first few in the worst state.
func (s summary) named() []*unready {
	count := 0
	for count < min(len(s.unready), namedInReason) && s.unready[count].current.State == s.unready[0].current.State {
		count++
	}
	return s.unready[:count]
}

// single returns the verdict of a wait for one named object.
func (s summary) single() wait.Verdict {
	verdict := s.first.verdict
	verdict.Warnings = s.warnings
	if len(s.unready) > 0 {
		verdict = s.unready[0].current
	}
	verdict.Identity = s.first.UID
	verdict.Pacing.RecheckAfter = s.recheckAfter
	return verdict
}

// verdict is Ready if every object is. Otherwise its reason is the heading and the named objects,
// and its detail lists the others too.
func (s summary) verdict(heading string) wait.Verdict {
	if s.err != nil {
		return errorVerdict(s.err)
	}
	verdict := wait.Verdict{State: wait.Ready, Reason: heading, Warnings: s.warnings, Identity: fmt.Sprint(s.identity)}
	verdict.Pacing.RecheckAfter = s.recheckAfter
	var hints, lines []string
	for _, u := range s.named() {
		verdict.State = u.current.State
		verdict.Cause |= u.current.Cause
		verdict.Pacing.RetryAfter = max(verdict.Pacing.RetryAfter, u.current.Pacing.RetryAfter)
		verdict.Reason += "; " + u.String()
		if hint := u.current.Hint; hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	for _, u := range s.unready {
		lines = append(lines, u.String())
		if u.current.Detail != "" {
			lines = append(lines, "  "+strings.ReplaceAll(u.current.Detail, "\n", "\n  "))
		}
	}
	if more := s.total - s.ready - s.unlisted - len(s.unready); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	verdict.Hint = strings.Join(hints, " ")
	if len(lines) > 1 { // A single line would only repeat the reason.
		verdict.Detail = strings.Join(lines, "\n")
	}
	return verdict
}
