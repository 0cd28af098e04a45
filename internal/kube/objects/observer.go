package objects

import (
	"context"
	"strings"
	"time"

	"terraform-provider-readiness/internal/kube/track"
	"terraform-provider-readiness/internal/wait"
)

const (
	// MaxMatches is the most objects that a selector may match.
	MaxMatches = track.MaxMatches
	// ListTimeout is the time to allow a check that may read that many.
	ListTimeout = time.Minute
	// pausePerPolledQuery is added to the pause between checks for each query that has no watch. That keeps a
	// gate below about 100 requests a second.
	pausePerPolledQuery = 10 * time.Millisecond
)

// Observer has the probes for one wait on Kubernetes objects. Making one starts nothing.
// Its methods must not be called concurrently.
type Observer[T any] struct {
	*observation
	// check returns the outputs, the verdict and the summary behind it.
	check func(context.Context, checkMode) (T, wait.Verdict, summary)
	// explain returns more lines for the error, and may make requests to find them.
	explain func(context.Context, summary) []string

	last summary
}

// Check is Ready only if it has just read every object. It keeps watching them unless the wait is over.
func (o *Observer[T]) Check(ctx context.Context) (T, wait.Verdict) {
	return o.checkAndWatch(ctx, freshCheck)
}

// CheckCached is Check, but may be Ready on what the watches have reported. It must not end a wait.
func (o *Observer[T]) CheckCached(ctx context.Context) (T, wait.Verdict) {
	return o.checkAndWatch(ctx, cachedCheck)
}

// Refresh reads the objects once, and starts no watch.
func (o *Observer[T]) Refresh(ctx context.Context) (T, wait.Verdict) {
	value, verdict, found := o.check(ctx, refreshCheck)
	o.last = found
	return value, verdict
}

// Explain says more about the last verdict, once the wait has given up.
func (o *Observer[T]) Explain(ctx context.Context) string {
	return strings.Join(o.explain(ctx, o.last), "\n")
}

// Wake fires when it is worth checking again.
func (o *Observer[T]) Wake() <-chan struct{} { return o.wake }

// WakeThrough makes the Observer signal a channel of the caller's, which needs a buffer of one.
// Call it before the first check.
func (o *Observer[T]) WakeThrough(wake chan struct{}) { o.wake = wake }

// Close ends the watches.
func (o *Observer[T]) Close() { o.close() }

func (o *Observer[T]) checkAndWatch(ctx context.Context, mode checkMode) (T, wait.Verdict) {
	value, verdict, found := o.check(ctx, mode)
	if ctx.Err() == nil {
		// A check that was cut off is not kept, because the error describes the one before it.
		o.last = found
	}
	hasWindow := wait.PolicyOf(ctx).StableFor > 0
	history := o.set.TakeHistory()
	if hasWindow && o.wasReady && verdict.State == wait.Ready {
		verdict = unlessInterrupted(verdict, history)
	}
	o.wasReady = verdict.State == wait.Ready

	if (verdict.State != wait.Ready || hasWindow) && !found.incomplete && ctx.Err() == nil {
		o.judge.related.watch(ctx, o.set)
		coverage := o.set.Watch(ctx)
		verdict.Pacing.Watched = coverage.Complete
		verdict.Pacing.MinInterval = time.Duration(coverage.Polled) * pausePerPolledQuery
	}
	o.recheckAt = time.Time{}
	if verdict.Pacing.RecheckAfter > 0 {
		o.recheckAt = time.Now().Add(verdict.Pacing.RecheckAfter)
	}
	return value, verdict
}

// unlessInterrupted returns ready if the objects are known to have stayed ready since the last check. Otherwise
// it returns a Pending verdict that says why not, which restarts stable_for.
func unlessInterrupted(ready wait.Verdict, history track.History[*result]) wait.Verdict {
	reason := interruption(history)
	if reason == "" {
		return ready
	}
	verdict := wait.Pendingf("%s", reason)
	verdict.Pacing.RecheckAfter = time.Millisecond
	return verdict
}

func interruption(history track.History[*result]) string {
	for _, event := range history.Events {
		switch {
		case event.Value == nil:
			return event.String() + " is no longer among the matches"
		case event.Value.verdict.State != wait.Ready:
			return "for a moment, " + event.Value.String()
		}
	}
	return history.Gap
}

// observeReadiness returns an Observer that waits for objects to be ready. conclude turns a
// summary of them into the outputs and the verdict.
func observeReadiness[T any](o *observation, conclude func(summary) (T, wait.Verdict)) *Observer[T] {
	check := func(ctx context.Context, mode checkMode) (T, wait.Verdict, summary) {
		found, err := o.update(ctx, mode)
		if err == nil {
			if _, verdict := conclude(found); verdict.State == wait.Ready {
				found, err = o.confirm(ctx, mode)
			}
		}
		if err != nil {
			var none T
			return none, errorVerdict(err), summary{incomplete: true}
		}
		found = o.findStuckPods(ctx, mode, found)
		o.addCauses(ctx, mode, &found)
		value, verdict := conclude(found)
		return value, verdict, found
	}
	explain := func(ctx context.Context, found summary) []string { return explainObjects(ctx, o.client, found) }
	return &Observer[T]{observation: o, check: check, explain: explain}
}
