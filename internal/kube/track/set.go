package track

import (
	"cmp"
	"context"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/kube"
)

// Set keeps a value for each of some objects. Its methods must not be called concurrently. They return an
// error only for an outage. Any other error is in the items of the objects that it concerns.
type Set[V Value] struct {
	client        *kube.Client
	wake          func()
	kinds         []*trackedKind[V]
	registrations *registrations

	// cluster is the kube.Client.Cluster that the values come from.
	cluster string
	history History[V]
	// active holds the streams that have had an event since the last update began.
	active     map[*stream]bool
	lastResync time.Time
	// silentWatches counts the times that an open watch did not deliver a change.
	silentWatches int
}

// NewSet returns a Set that calls wake, from any goroutine, when it is worth updating. It starts nothing.
func NewSet[V Value](client *kube.Client, kinds []Kind[V], wake func()) *Set[V] {
	s := &Set[V]{client: client, wake: wake, lastResync: time.Now()}
	groups := map[string]bool{}
	for _, kind := range kinds {
		s.kinds = append(s.kinds, &trackedKind[V]{Kind: kind, client: client, wake: wake})
		groups[kind.Group] = true
	}
	s.registrations = newRegistrations(client, groups, wake)
	return s
}

// Update applies the watch events that have come, and reads only what no watch covers. The values may then
// be out of date: see Verify.
func (s *Set[V]) Update(ctx context.Context) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	s.noticeSilentWatches()
	if err := s.noticeLowerVersion(ctx); err != nil {
		return err
	}
	s.resumeWatches(ctx)
	for _, k := range s.kinds {
		if err := k.prepareClusterWatch(ctx); err != nil {
			return err
		}
	}
	return s.read(ctx, s.batches(func(b *batch[V]) bool { return b.needsRead || b.isPolled() || b.wantsRefetch(OnUpdate) }))
}

// Read is an update that reads every object.
func (s *Set[V]) Read(ctx context.Context) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	return s.Verify(ctx)
}

// All yields the objects as of the last update, in the order of the kinds and their queries.
func (s *Set[V]) All() iter.Seq[Item[V]] {
	return func(yield func(Item[V]) bool) {
		for _, k := range s.kinds {
			for _, b := range k.batches {
				if !b.items(yield) {
					return
				}
			}
		}
	}
}

// TakeHistory returns what has happened since it was last called.
func (s *Set[V]) TakeHistory() History[V] {
	history := s.history
	s.history = History[V]{}
	return history
}

// Close ends the watches.
func (s *Set[V]) Close() {
	for _, k := range s.kinds {
		k.close()
	}
	s.registrations.close()
}

// begin starts an update.
func (s *Set[V]) begin(ctx context.Context) error {
	s.active = map[*stream]bool{}
	for _, k := range s.kinds {
		k.resolve(ctx)
		if kube.IsOutage(k.err) {
			return k.err
		}
	}
	s.noticeOtherCluster()
	s.applyEvents(ctx)
	return nil
}

func (s *Set[V]) applyEvents(ctx context.Context) {
	for _, k := range s.kinds {
		for _, stream := range k.streams {
			for _, event := range stream.take() {
				s.active[stream] = true
				k.batchOf(event.Object).apply(ctx, event, &s.history)
			}
		}
	}
}

// batches returns the batches that pass a test, leaving out those of kinds that are not served.
func (s *Set[V]) batches(test func(*batch[V]) bool) []*batch[V] {
	var batches []*batch[V]
	for _, k := range s.kinds {
		for _, b := range k.batches {
			if k.err == nil && test(b) {
				batches = append(batches, b)
			}
		}
	}
	return batches
}

// read reads batches in parallel, and stops at the first outage.
func (s *Set[V]) read(ctx context.Context, batches []*batch[V]) error {
	outcomes := make([]readOutcome, len(batches))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(kube.ParallelReads)
	for i, b := range batches {
		group.Go(func() error {
			outcomes[i] = b.read(groupCtx)
			if kube.IsOutage(b.err) {
				return b.err
			}
			return nil
		})
	}
	err := group.Wait()
	for _, outcome := range outcomes {
		if outcome.wentBack {
			s.startAfresh(versionWentBack)
			return s.Verify(ctx)
		}
		s.history.Gap = cmp.Or(s.history.Gap, outcome.gap)
	}
	if err != nil {
		return err
	}
	for _, b := range batches {
		b.stream.objectsWereRead()
	}
	return nil
}
