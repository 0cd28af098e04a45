package objects

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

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
	// unready holds copies of the results that are not ready, worst first, up to maxListed.
	unready []result
	// unlisted counts the missing Jobs that are left out of unready because they hold nothing up.
	unlisted int
	// err is why a selector's objects could not be listed.
	err error
	// incomplete is true if an error ended the check early.
	incomplete bool

	identity     uint64
	warnings     []string
	recheckAfter time.Duration
}

func (t *tracker) summarize() summary {
	var (
		s        summary
		now      = time.Now()
		byState  = map[wait.State][]result{}
		alike    = map[string]int{}
		optional []result
	)
	for _, k := range t.kinds {
		for _, b := range k.batches {
			if len(b.names) == 0 && b.err != nil {
				return summary{err: b.err}
			}
			for _, r := range b.ordered() {
				current := *r
				current.original = r
				if t.watching || r.verdict.State == wait.Ready { // A refresh cannot wait for a stalled rollout to move.
					current.verdict = r.verdictNow(now)
				}
				s.add(r, current.verdict)
				switch state := current.verdict.State; {
				case state == wait.Ready:
				case r.optional:
					optional = append(optional, current)
				case len(byState[state]) < maxListed && alike[current.verdict.Reason] < maxListedAlike:
					alike[current.verdict.Reason]++
					byState[state] = append(byState[state], current)
				}
			}
		}
	}
	if s.ready > 0 && s.ready+len(optional) == s.total {
		s.assumeFinished(optional)
		return s
	}
	if s.unready = slices.Concat(byState[wait.Failed], byState[wait.Denied], byState[wait.Pending]); len(s.unready) > 0 {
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
	_, _ = hash.Write([]byte(r.uid))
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
func (s *summary) assumeFinished(jobs []result) {
	var names []string
	for _, job := range jobs {
		names = append(names, job.ref.String())
	}
	if s.ready += len(jobs); len(jobs) > 0 {
		s.warnings = append(s.warnings, fmt.Sprintf("The gate never saw %s. A Job with ttlSecondsAfterFinished deletes itself, "+
			"so it is assumed to have run, and whether it succeeded is not known.", wait.SomeOf(names, maxWarnings)))
	}
}

// named returns the objects that the reason mentions, which are the first few in the worst state.
func (s summary) named() []result {
	count := 0
	for count < min(len(s.unready), namedInReason) && s.unready[count].verdict.State == s.unready[0].verdict.State {
		count++
	}
	return s.unready[:count]
}

// single returns the verdict of a wait for one named object.
func (s summary) single() wait.Verdict {
	verdict := s.first.verdict
	if len(s.unready) > 0 {
		verdict = s.unready[0].verdict
	}
	verdict.Identity, verdict.Pacing.RecheckAfter = s.first.uid, s.recheckAfter
	return verdict
}

// verdict is Ready if every object is. Otherwise its reason is the heading and the named objects,
// and its detail lists the others too.
func (s summary) verdict(heading string) wait.Verdict {
	if s.err != nil {
		return errorVerdict(s.err)
	}
	verdict := wait.Verdict{State: wait.Ready, Reason: heading, Warnings: s.warnings, Identity: fmt.Sprint(s.identity), Pacing: wait.Pacing{RecheckAfter: s.recheckAfter}}
	var hints, lines []string
	for _, r := range s.named() {
		verdict.State, verdict.Cause = r.verdict.State, verdict.Cause|r.verdict.Cause
		verdict.Pacing.RetryAfter = max(verdict.Pacing.RetryAfter, r.verdict.Pacing.RetryAfter)
		verdict.Reason += "; " + r.String()
		if hint := r.verdict.Hint; hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	for _, r := range s.unready {
		lines = append(lines, r.String())
		if r.verdict.Detail != "" {
			lines = append(lines, "  "+strings.ReplaceAll(r.verdict.Detail, "\n", "\n  "))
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
