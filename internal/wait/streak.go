package wait

import "time"

// stallMargin is how much slower than usual an answer may be before the server counts as stalled. It
// allows for a fast server's ordinary variation.
const stallMargin = time.Second

// streak is the current run of consecutive checks in one state.
type streak struct {
	policy   Policy
	state    State
	identity string
	since    time.Time

	// The previous check ended at lastEnded, and waited at most lastSilence for an answer.
	lastEnded   time.Time
	lastSilence time.Duration
}

// add records a check. silence is the longest time that it went without an answer.
//
// If that is more than twice as long as in the previous check, the server has stalled, and the
// time since the previous check does not count toward the stable window. Comparing the two lets
// a server that is always slow pass.
func (s *streak) add(ended time.Time, silence time.Duration, v Verdict) {
	switch {
	case s.since.IsZero(), v.State != s.state:
		s.state = v.State
		s.identity = v.Identity
		s.since = ended
	case v.State == Ready && silence > 2*s.lastSilence+stallMargin:
		s.since = s.since.Add(ended.Sub(s.lastEnded))
	}
	s.lastEnded = ended
	s.lastSilence = silence
}

// due returns the time at which the streak ends the wait: after StableFor if it is Ready, and after
// DenialGrace if it is Denied. For other states it returns the zero time.
func (s *streak) due() time.Time {
	switch s.state {
	case Ready:
		return s.since.Add(s.policy.StableFor)
	case Denied:
		return s.since.Add(s.policy.DenialGrace)
	default:
		return time.Time{}
	}
}

// held reports whether the streak had reached its due time at the given time. If StableFor or DenialGrace
// is zero, its first check is enough.
func (s *streak) held(at time.Time) bool {
	due := s.due()
	return due.Equal(s.since) || !at.Before(due)
}

// canPass reports whether a Ready check that begins at the given time would end the wait.
func (s *streak) canPass(at time.Time) bool {
	return s.policy.StableFor == 0 || (s.state == Ready && s.held(at))
}

// isReplaced reports whether v is Ready, but about another target than the Ready check before it.
func (s *streak) isReplaced(v Verdict) bool {
	return s.state == Ready && v.State == Ready && v.Identity != s.identity
}
