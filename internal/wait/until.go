package wait

import (
	"cmp"
	"context"
	"time"
)

const (
	defaultCheckTimeout = 15 * time.Second
	// minCheckTimeout keeps a short wait from cutting off every check at a slow server.
	minCheckTimeout = 5 * time.Second
)

// Policy says how long and how often to check.
type Policy struct {
	// Timeout bounds the whole wait. Zero makes a single check, which ignores StableFor.
	Timeout time.Duration
	// StableFor is how long the target must stay ready.
	StableFor time.Duration
	// DefaultStableFor says that the user has not chosen StableFor, so that a Settled verdict need not last that long.
	DefaultStableFor bool
	// PollInterval is the longest pause between two checks, unless a watch replaces
	// polling or the server asks for fewer requests.
	PollInterval time.Duration
	// AdaptiveInterval lets Pacing.MinInterval lengthen a pause, as it may when the user has not chosen the interval.
	AdaptiveInterval bool
	// DenialGrace is how long consecutive Denied checks are retried.
	DenialGrace time.Duration
	// FailFast ends the wait at the first Failed check. Without it, Failed is treated as Pending.
	FailFast bool
}

// Probes are the ways in which a wait checks its target.
type Probes[T any] struct {
	// Probe reads the target afresh. Only its verdict can pass the wait.
	Probe Probe[T]
	// Cached, if set, takes Probe's place while StableFor has yet to pass. It may answer from what a watch
	// has reported, because the wait never passes on it.
	Cached Probe[T]
	// Wake, if set, asks for a check before the pause is over. Give it a buffer of one, send
	// without blocking, never close it, and send when a watch ends as well as on a change.
	Wake <-chan struct{}
	// CheckTimeout bounds one check, so that a hung request cannot use up the wait. Zero means 15s.
	CheckTimeout time.Duration
}

// Result is what a successful wait found in its last check.
type Result[T any] struct {
	Value   T
	Verdict Verdict
	Elapsed time.Duration
}

// Until checks at once, then repeatedly, and succeeds on a Ready check by probes.Probe that began at least
// policy.StableFor after the first Ready check ended. Only a verdict other than Ready restarts that period,
// so each restart has its reason in the timeline. Time in which the server stopped answering does not count.
// It calls onChange whenever the
// state or the reason changes. Every error is an *Error; if ctx ended, it wraps the cause.
func Until[T any](ctx context.Context, policy Policy, probes Probes[T], onChange func(Change)) (Result[T], error) {
	if policy.Timeout == 0 {
		return once(ctx, probes, onChange)
	}
	start := time.Now()
	waitCtx, cancel := context.WithDeadline(ctx, start.Add(policy.Timeout))
	defer cancel()
	checkTimeout := min(cmp.Or(probes.CheckTimeout, defaultCheckTimeout), max(policy.Timeout/2, minCheckTimeout))

	var (
		history = history{start: start}
		streak  = streak{policy: policy}
		pacer   = pacer{interval: policy.PollInterval, adaptive: policy.AdaptiveInterval, stableFor: policy.StableFor}
	)
	record := func(at time.Time, silence time.Duration, verdict Verdict, settled bool) {
		if history.add(at, verdict) {
			onChange(Change{At: at.Sub(start), State: verdict.State, Reason: verdict.Reason, Settled: settled})
		}
		streak.add(at, silence, verdict)
	}
	for waitCtx.Err() == nil {
		began := time.Now()
		fresh := probes.Cached == nil || streak.canPass(began)
		probe := probes.Cached
		if fresh {
			probe = probes.Probe
		}
		check := &runningCheck{policy: policy, lastAnswer: began}
		value, verdict := Check(context.WithValue(waitCtx, checkKey{}, check), checkTimeout, probe)
		ended := time.Now()
		if over(waitCtx) {
			// A check that was cut off is less informative than the one before it.
			if history.empty() && verdict.State != Ready {
				history.add(ended, verdict)
			}
			break
		}
		silence := check.answered()
		if streak.isReplaced(verdict) {
			record(ended, silence, Pendingf("it has been replaced, in whole or in part, since the last check"), false)
		}
		settled := verdict.State == Ready && fresh && verdict.Settled && policy.DefaultStableFor
		record(ended, silence, verdict, settled)

		switch {
		case settled, verdict.State == Ready && fresh && streak.held(began):
			return Result[T]{Value: value, Verdict: verdict, Elapsed: ended.Sub(start)}, nil
		case verdict.State == Failed && policy.FailFast:
			return Result[T]{}, history.giveUp(StopFailed, nil)
		case verdict.State == Denied && streak.held(ended):
			return Result[T]{}, history.giveUp(StopDenied, nil)
		}
		pacer.pause(waitCtx, verdict, ended.Sub(began), streak.due(), probes.Wake)
	}
	if ctx.Err() != nil {
		return Result[T]{}, history.giveUp(StopInterrupted, context.Cause(ctx))
	}
	return Result[T]{}, history.giveUp(StopTimeout, nil)
}

// once is Until with no time to wait: the first check decides.
func once[T any](ctx context.Context, probes Probes[T], onChange func(Change)) (Result[T], error) {
	history := history{start: time.Now()}
	value, verdict := Check(ctx, cmp.Or(probes.CheckTimeout, defaultCheckTimeout), probes.Probe)
	elapsed := time.Since(history.start)
	history.add(time.Now(), verdict)
	onChange(Change{At: elapsed, State: verdict.State, Reason: verdict.Reason})
	switch {
	case ctx.Err() != nil:
		return Result[T]{}, history.giveUp(StopInterrupted, context.Cause(ctx))
	case verdict.State != Ready:
		return Result[T]{}, history.giveUp(StopTimeout, nil)
	default:
		return Result[T]{Value: value, Verdict: verdict, Elapsed: elapsed}, nil
	}
}

// Check runs the probe once, bounded by timeout.
func Check[T any](ctx context.Context, timeout time.Duration, probe Probe[T]) (T, Verdict) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	value, verdict := probe(ctx)
	if verdict.Reason == "" {
		verdict.Reason = verdict.State.String()
	}
	return value, withPauseReason(verdict)
}

// over reports whether ctx has ended or its deadline has passed. A socket's deadline can fire just before
// the context's own timer.
func over(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return ctx.Err() != nil || !time.Now().Before(deadline)
}
