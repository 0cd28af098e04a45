package objects

import (
	"context"
	"fmt"
	"strings"
	"time"

	"terraform-provider-readiness/internal/wait"
)

const (
	// MaxMatches is the most objects that a selector may match.
	MaxMatches = 50_000
	// ListTimeout is the time to allow a check that may read that many.
	ListTimeout = time.Minute
	// pausePerPolledBatch is added to the pause between checks for each batch that has no watch. That keeps a
	// gate below about 100 requests a second.
	pausePerPolledBatch = 10 * time.Millisecond
)

// Observer is the probe for one wait on Kubernetes objects. Making one starts nothing.
// Its methods must not be called concurrently.
type Observer[T any] struct {
	tracker *tracker
	// check updates the tracker, and returns the outputs, the verdict and the summary behind it.
	check func(context.Context) (T, wait.Verdict, summary)
	// explain returns more lines for the error, and may make requests to find them.
	explain func(context.Context, summary) []string

	last      summary
	recheckAt time.Time
}

// Wake fires when it is worth checking again.
func (o *Observer[T]) Wake() <-chan struct{} { return o.tracker.wake }

// WakeThrough makes the Observer signal a channel of the caller's, which needs a buffer of one.
// Call it before the first check.
func (o *Observer[T]) WakeThrough(wake chan struct{}) { o.tracker.wake = wake }

// Close ends the watches.
func (o *Observer[T]) Close() { o.tracker.close() }

// Refresh reads the objects once, and starts no watch.
func (o *Observer[T]) Refresh(ctx context.Context) (T, wait.Verdict) {
	o.tracker.watching = false
	value, verdict, _ := o.check(ctx)
	return value, verdict
}

// Check judges the objects, and keeps watching them unless the wait is over.
func (o *Observer[T]) Check(ctx context.Context) (T, wait.Verdict) {
	o.tracker.cached = false
	return o.watch(ctx)
}

// CheckCached is Check, but may answer from watch events.
func (o *Observer[T]) CheckCached(ctx context.Context) (T, wait.Verdict) {
	o.tracker.cached = true
	return o.watch(ctx)
}

func (o *Observer[T]) watch(ctx context.Context) (T, wait.Verdict) {
	t, policy := o.tracker, wait.PolicyOf(ctx)
	t.watching = true
	t.checkWasRequested = t.takePodEvents() || (!o.recheckAt.IsZero() && !time.Now().Before(o.recheckAt))
	value, verdict, found := o.check(ctx)
	if ctx.Err() == nil {
		// A check that was cut off is not kept, because the error describes the one before it.
		o.last = found
	}
	if verdict.State == wait.Ready && t.wasReady && t.brieflyUnready != nil && policy.StableFor > 0 {
		verdict = wait.Pendingf("for a moment, %s", t.brieflyUnready)
		verdict.Pacing.RecheckAfter = time.Millisecond
	}
	t.wasReady, t.brieflyUnready = verdict.State == wait.Ready, nil
	verdict.Identity += fmt.Sprint("/", t.restarts.Load())

	if (verdict.State != wait.Ready || policy.StableFor > 0) && !found.incomplete && ctx.Err() == nil {
		t.startWatches(ctx)
		polled := len(t.batches(needsPolling))
		verdict.Pacing.Watched = t.watchRegistrations(ctx) && polled == 0
		verdict.Pacing.MinInterval = time.Duration(polled) * pausePerPolledBatch
	}
	o.recheckAt = time.Time{}
	if verdict.Pacing.RecheckAfter > 0 {
		o.recheckAt = time.Now().Add(verdict.Pacing.RecheckAfter)
	}
	return value, verdict
}

// Explain says more about the last verdict, once the wait has given up.
func (o *Observer[T]) Explain(ctx context.Context) string {
	return strings.Join(o.explain(ctx, o.last), "\n")
}

// observeReadiness returns an Observer that waits for objects to be ready. conclude turns a
// summary of them into the outputs and the verdict.
func observeReadiness[T any](t *tracker, conclude func(summary) (T, wait.Verdict)) *Observer[T] {
	check := func(ctx context.Context) (T, wait.Verdict, summary) {
		var found summary
		err := t.update(ctx)
		if err == nil {
			found = t.summarize()
			if _, verdict := conclude(found); verdict.State == wait.Ready {
				err = t.confirm(ctx)
				found = t.summarize()
			}
		}
		if err != nil {
			var none T
			return none, errorVerdict(err), summary{incomplete: true}
		}
		t.addCauses(ctx, &found)
		value, verdict := conclude(found)
		return value, verdict, found
	}
	explain := func(ctx context.Context, found summary) []string { return explainObjects(ctx, t.client, found) }
	return &Observer[T]{tracker: t, check: check, explain: explain}
}
