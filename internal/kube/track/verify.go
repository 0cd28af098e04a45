package track

import (
	"context"
	"net/http"
	"slices"
	"time"

	"terraform-provider-readiness/internal/kube"
)

// This file has what keeps a watch that has died silently from misleading the caller.

const (
	// ResyncInterval is how often awaited objects are read again, even while other events keep arriving.
	ResyncInterval = 25 * time.Second
	// catchUpTimeout is how long a watch has to deliver a change that a read has already seen.
	catchUpTimeout = 2 * time.Second
	// pausePerMatch is how long Ping leaves a selector unread for each of its matches.
	pausePerMatch = 10 * time.Millisecond
	catchUpPause  = 5 * time.Millisecond
	// maxSilentWatches is how often watches may stay silent before they are given up. Behind a proxy that
	// buffers every watch, there would otherwise be one gap after another.
	maxSilentWatches = 2
)

// Verify reads every object that has not been read since the last update began. After it, no value rests on
// a watch.
func (s *Set[V]) Verify(ctx context.Context) error {
	return s.read(ctx, s.batches(func(b *batch[V]) bool { return !b.fresh }))
}

// CatchUp waits until the watches have delivered every change that a read has already seen, so that the history
// has each state between two reads. If they do not in time, the history gets a gap and those watches are closed.
func (s *Set[V]) CatchUp(ctx context.Context) {
	isBehind := func(b *batch[V]) bool { return b.has((*entry[V]).isAheadOfWatch) }
	deadline := time.Now().Add(catchUpTimeout)
	for {
		s.applyEvents(ctx)
		behind := s.batches(isBehind)
		if len(behind) == 0 {
			return
		}
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			s.dropSilentWatches(behind)
			return
		}
		time.Sleep(catchUpPause)
	}
}

// noticeSilentWatches closes the watches that have had catchUpTimeout to deliver a change and have sent nothing. The gap
// is then reported at once, and not only by CatchUp.
func (s *Set[V]) noticeSilentWatches() {
	isOverdue := func(e *entry[V]) bool { return e.isAheadOfWatch() && time.Since(e.aheadSince) >= catchUpTimeout }
	behind := s.batches(func(b *batch[V]) bool { return b.stream.state == watching && !s.active[b.stream] && b.has(isOverdue) })
	if len(behind) > 0 {
		s.dropSilentWatches(behind)
	}
}

func (s *Set[V]) dropSilentWatches(behind []*batch[V]) {
	s.silentWatches++
	for _, b := range behind {
		for _, e := range b.entries {
			if e.isAheadOfWatch() {
				s.history.Gap = e.ref.String() + " changed, and its watch did not report how"
			}
			e.watchedVersion = e.version
		}
		if s.silentWatches < maxSilentWatches {
			b.stream.abandon()
		} else {
			b.stream.disable()
		}
	}
}

// Ping makes one request, unless the last update made one. It shows that the server still answers, which an
// open watch does not. A selector is read again, as often as its size allows, because a match that comes and goes
// while the watch is silent leaves no version for CatchUp to compare.
func (s *Set[V]) Ping(ctx context.Context) error {
	all := s.batches(func(*batch[V]) bool { return true })
	if len(all) == 0 || slices.ContainsFunc(all, func(b *batch[V]) bool { return b.fresh }) {
		return nil
	}
	first := all[0]
	selectorIsDue := first.isSelector() && time.Since(first.readAt) >= time.Duration(len(first.entries))*pausePerMatch
	if !first.isSingle() && !selectorIsDue {
		_, err := s.client.CurrentVersion(ctx, first.resource, first.Namespace)
		if kube.StatusOf(err).Code != http.StatusForbidden {
			return err
		}
	}
	return s.read(ctx, all[:1])
}

// Resync reads again the objects that the caller is waiting on, if their watches have been quiet. It stops at the
// first for which mustWait is still true. isIdle says that only the caller's timer led to the last update. After any
// other update, or one with events, Resync reads only once in ResyncInterval.
func (s *Set[V]) Resync(ctx context.Context, isIdle bool, mustWait func(V) bool) error {
	if (!isIdle || len(s.active) > 0) && time.Since(s.lastResync) < ResyncInterval {
		return nil
	}
	s.lastResync = time.Now()
	// The caller may also be waiting for a selector to match more objects.
	for _, b := range s.batches(func(b *batch[V]) bool { return b.isSelector() || b.wantsRefetch(OnResync) }) {
		if !b.fresh && !s.active[b.stream] {
			if err := s.read(ctx, []*batch[V]{b}); err != nil {
				return err
			}
		}
		if b.has(func(e *entry[V]) bool { return e.err != nil || mustWait(e.value) }) {
			break
		}
	}
	return nil
}
