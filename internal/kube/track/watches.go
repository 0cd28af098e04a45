package track

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/kube"
)

// Coverage says how much of a Set its watches cover.
type Coverage struct {
	// Complete is true if every change will call wake, unless a watch dies silently.
	Complete bool
	// Polled is how many queries each update will read for lack of a watch.
	Polled int
}

// Watch opens a watch for the objects that have been read since the last update began, and that have none.
func (s *Set[V]) Watch(ctx context.Context) Coverage {
	var starts []func() error
	for _, k := range s.kinds {
		if k.err != nil {
			continue
		}
		k.openClusterWatch(ctx)
		for _, b := range k.batches {
			if k.clusterWide || !b.fresh || b.err != nil || !b.stream.canOpen() {
				continue
			}
			if version, ok := s.startingVersion(b); ok {
				starts = append(starts, func() error { return b.stream.open(ctx, version) })
			}
		}
	}
	StartAll(ctx, starts)
	polled := len(s.batches((*batch[V]).isPolled))
	return Coverage{Complete: s.watchRegistrations(ctx) && polled == 0, Polled: polled}
}

// startingVersion returns the version at which the batch's own watch starts, and whether it can start.
func (s *Set[V]) startingVersion(b *batch[V]) (string, bool) {
	if !b.isSingle() {
		return b.version, b.version != ""
	}
	if b.stream.hasExpired(b.version) {
		// The object's own version is too old to watch from, so the watch starts with no version. Such a watch
		// would not report a deletion since the last read, so the object is read once more.
		b.needsRead = true
		s.wake()
		return "", true
	}
	return b.version, true
}

// resumeWatches reopens the watches that ended without losing an event.
func (s *Set[V]) resumeWatches(ctx context.Context) {
	var starts []func() error
	for _, k := range s.kinds {
		for _, stream := range k.streams {
			if k.err == nil && stream.canResume() {
				starts = append(starts, func() error { return stream.resume(ctx) })
			}
		}
	}
	StartAll(ctx, starts)
}

// StartAll opens watches in parallel. It stops at the first one that gets no answer, so that a server
// that is down costs only one timeout.
func StartAll(ctx context.Context, starts []func() error) {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(kube.ParallelReads)
	for _, start := range starts {
		group.Go(func() error {
			if failed.Err() != nil {
				return nil
			}
			if err := start(); err != nil && kube.StatusOf(err).Code == 0 {
				return err
			}
			return nil
		})
	}
	_ = group.Wait() // What has no watch is polled.
}

// watchRegistrations watches for new CRDs and APIServices while a kind is not served. It returns false if
// discovery has to be polled all the same.
func (s *Set[V]) watchRegistrations(ctx context.Context) bool {
	otherError := slices.ContainsFunc(s.kinds, func(k *trackedKind[V]) bool { return k.err != nil && !k.mayComeToBeServed() })
	if !slices.ContainsFunc(s.kinds, (*trackedKind[V]).mayComeToBeServed) {
		s.registrations.close()
		return !otherError
	}
	return s.registrations.watch(ctx) && !otherError
}
