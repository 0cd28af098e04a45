package objects

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/wait"
)

const (
	// resyncInterval is how often objects that are not ready are read again, even while other events keep
	// arriving.
	resyncInterval = 25 * time.Second
	// catchUpTimeout is how long a watch has to deliver a change that a read has already seen.
	catchUpTimeout = 2 * time.Second
)

// tracker keeps a result for each object of one wait. It reads an object once, and from then on
// judges its watch events. What cannot be watched is read on every check.
type tracker struct {
	client *kube.Client
	kinds  []*trackedKind
	wake   chan struct{}
	// watching is false during a refresh, which is one check with no watch.
	watching bool
	cached   bool

	// updated says that the objects have been read at least once.
	updated bool
	// wasReady says that the last check was ready.
	wasReady bool
	// restarts counts the changes that must restart stable_for although every object is ready. It is part of
	// Verdict.Identity.
	restarts atomic.Int64
	// brieflyUnready is the first object that a watch event has shown as not ready since the last check.
	brieflyUnready *result
	// active holds the streams that have had an event during the current check.
	active map[*stream]bool
	// checkWasRequested is true if a Pod's event or Pacing.RecheckAfter started the current check, and not
	// the poll interval.
	checkWasRequested bool
	lastResync        time.Time
	// silentWatches counts the watches that were open but did not deliver a change.
	silentWatches int

	// schemas holds a schemaRead for each custom kind whose CRD the current check has read.
	schemas sync.Map
	// served holds the CRDs whose kind has answered during this wait.
	served sync.Map

	registrations     []*stream
	pollsAfterNewKind int
	causes            map[string]*cause
}

func newTracker(client *kube.Client) *tracker {
	return &tracker{client: client, wake: make(chan struct{}, 1), lastResync: time.Now()}
}

func (t *tracker) signal() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// batches returns the batches that pass a test, leaving out those of kinds that are not served.
func (t *tracker) batches(test func(*batch) bool) []*batch {
	var batches []*batch
	for _, k := range t.kinds {
		for _, b := range k.batches {
			if k.err == nil && test(b) {
				batches = append(batches, b)
			}
		}
	}
	return batches
}

// needsPolling reports whether a batch has to be read on every check.
func needsPolling(b *batch) bool {
	return b.err != nil || b.stream.open == nil || b.has(func(r *result) bool { return r.needsPolling })
}

// update brings the results up to date with as few requests as it can. It returns an error only for an
// outage. Any other error becomes the result of the objects that it concerns.
func (t *tracker) update(ctx context.Context) error {
	t.schemas.Clear()
	t.active = map[*stream]bool{}
	for _, k := range t.kinds {
		if k.resolve(ctx, t.client); isOutage(k.err) {
			return k.err
		}
		for _, b := range k.batches {
			b.readThisCheck, b.needsRead = false, b.needsRead || !t.watching
		}
	}
	t.applyEvents(ctx)
	if t.watching {
		t.resumeWatches(ctx)
		for _, k := range t.kinds {
			if err := k.prepareClusterWatch(ctx, t.client); err != nil {
				return err
			}
		}
	}
	outdated := t.batches(func(b *batch) bool {
		return b.needsRead || needsPolling(b) || b.has(func(r *result) bool { return r.dependsOnOthers })
	})
	if err := t.read(ctx, outdated); err != nil {
		return err
	}
	t.updated = true
	return t.resync(ctx)
}

func (t *tracker) applyEvents(ctx context.Context) {
	for _, k := range t.kinds {
		for _, s := range k.streams {
			for _, event := range s.take() {
				t.active[s] = true
				r, restartWindow := k.batchOf(event.Object).apply(ctx, event)
				if restartWindow {
					t.restarts.Add(1)
				}
				if r != nil && r.verdict.State != wait.Ready && t.brieflyUnready == nil {
					t.brieflyUnready = r
				}
			}
		}
	}
}

// read reads batches in parallel, and stops at the first outage.
func (t *tracker) read(ctx context.Context, batches []*batch) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.ParallelReads)
	for _, b := range batches {
		group.Go(func() error {
			if b.read(ctx) {
				t.restarts.Add(1)
			}
			if isOutage(b.err) {
				return b.err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, b := range batches {
		b.stream.interrupted = false
	}
	return nil
}

// resync reads again the batches that are not ready, in case their watch has silently stopped. It stops at
// the first batch that is still not ready, since the wait has to go on anyway.
func (t *tracker) resync(ctx context.Context) error {
	if t.wasReady || ((t.checkWasRequested || len(t.active) > 0) && time.Since(t.lastResync) < resyncInterval) {
		return nil
	}
	t.lastResync = time.Now()
	notReady := func(r *result) bool { return r.verdict.State != wait.Ready }
	// A selector can also hold up the wait by having too few matches.
	for _, b := range t.batches(func(b *batch) bool { return len(b.names) == 0 || b.has(notReady) }) {
		if !b.readThisCheck && !t.active[b.stream] {
			if err := t.read(ctx, []*batch{b}); err != nil {
				return err
			}
		}
		if b.has(func(r *result) bool { return notReady(r) && !r.optional }) {
			break
		}
	}
	return nil
}

// confirm verifies that every object is ready, once all results say so. If the check can end the wait,
// confirm reads every object again, so that watch events alone never pass a gate.
func (t *tracker) confirm(ctx context.Context) error {
	if t.cached {
		if err := t.ping(ctx); err != nil {
			return err
		}
		return t.checkPods(ctx, false)
	}
	if err := t.read(ctx, t.batches(func(b *batch) bool { return !b.readThisCheck })); err != nil {
		return err
	}
	if wait.PolicyOf(ctx).StableFor > 0 {
		t.catchUp(ctx)
	}
	return t.checkPods(ctx, true)
}

// ping makes one small request, unless the check has already made one. Time counts toward stable_for only
// while the server answers, and an open watch does not show that it does.
func (t *tracker) ping(ctx context.Context) error {
	all := t.batches(func(*batch) bool { return true })
	if len(all) == 0 || slices.ContainsFunc(all, func(b *batch) bool { return b.readThisCheck }) {
		return nil
	}
	if len(all[0].names) != 1 {
		if _, err := t.client.CurrentVersion(ctx, all[0].resource, all[0].selection.Namespace); kube.StatusOf(err).Code != http.StatusForbidden {
			return err
		}
	}
	return t.read(ctx, all[:1])
}

// catchUp waits until the watches have delivered every change that a read has already seen, because an
// object may have been not ready between two reads. If a watch does not deliver them in time, stable_for
// restarts.
func (t *tracker) catchUp(ctx context.Context) {
	isBehind := func(b *batch) bool {
		return (b.stream.continuous || b.stream.interrupted) && b.has(func(r *result) bool { return r.version != "" && isNewer(r.version, r.watchedVersion) })
	}
	for deadline := time.Now().Add(catchUpTimeout); ; time.Sleep(5 * time.Millisecond) {
		t.applyEvents(ctx)
		behind := t.batches(isBehind)
		if len(behind) == 0 {
			return
		}
		if ctx.Err() == nil && time.Now().Before(deadline) {
			continue
		}
		t.restarts.Add(1)
		t.silentWatches++
		for _, b := range behind {
			for _, r := range b.results {
				r.watchedVersion = r.version
			}
			b.stream.reset()
			// After the second time, poll. Behind a proxy that buffers every watch, stable_for would otherwise restart
			// forever.
			b.stream.disabled = t.silentWatches > 1
		}
		return
	}
}

func (t *tracker) close() {
	for _, k := range t.kinds {
		k.stop()
	}
	for _, s := range t.registrations {
		s.stop()
	}
	for _, c := range t.causes {
		c.stop()
	}
}
