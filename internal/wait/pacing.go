package wait

import "time"

// Pacing is what a check tells the loop about when to check next. The zero value polls as usual.
type Pacing struct {
	// Throttled says that a rate limit was hit, so the loop backs off.
	Throttled bool
	// RetryAfter is the pause that the server asked for, if any. The next check begins no sooner.
	RetryAfter time.Duration
	// MinInterval is the pause that keeps checks as costly as this one inside a quota. It counts if it
	// is longer than the poll interval and Policy.AdaptiveInterval is set.
	MinInterval time.Duration
	// Watched says that Probes.Wake will fire when this verdict can change, so the loop
	// need not poll.
	Watched bool
	// RecheckAfter, if set, is when the verdict can change through time alone. The next check
	// begins no later than that.
	RecheckAfter time.Duration
}

// And returns the pacing that suits both of two checks.
func (p Pacing) And(other Pacing) Pacing {
	both := Pacing{
		Throttled:    p.Throttled || other.Throttled,
		RetryAfter:   max(p.RetryAfter, other.RetryAfter),
		MinInterval:  max(p.MinInterval, other.MinInterval),
		Watched:      p.Watched && other.Watched,
		RecheckAfter: min(p.RecheckAfter, other.RecheckAfter),
	}
	if both.RecheckAfter == 0 {
		both.RecheckAfter = max(p.RecheckAfter, other.RecheckAfter)
	}
	return both
}
