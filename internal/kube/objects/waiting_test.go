//go:build acceptance

package objects

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	waitLimit = 2 * time.Minute
	// polling suits a test of faults. With neverPolling, only a watch can end a wait in time.
	polling      = 50 * time.Millisecond
	neverPolling = time.Hour
)

// waiting is the real loop, running in the background on an Observer.
type waiting[T any] struct {
	t        *testing.T
	observer *Observer[T]
	cancel   context.CancelFunc
	done     chan struct{}
	result   wait.Result[T]
	err      error

	mu     sync.Mutex
	checks []wait.Verdict
	next   int
}

func startWaiting[T any](t *testing.T, observer *Observer[T], interval time.Duration) *waiting[T] {
	ctx, cancel := context.WithCancel(t.Context())
	w := &waiting[T]{t: t, observer: observer, cancel: cancel, done: make(chan struct{})}
	subject := wait.Probes[T]{Wake: observer.Wake(), CheckTimeout: ListTimeout, Probe: func(ctx context.Context) (T, wait.Verdict) {
		value, verdict := observer.Check(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.checks = append(w.checks, verdict)
		return value, verdict
	}}
	go func() {
		defer close(w.done)
		policy := wait.Policy{Timeout: waitLimit, PollInterval: interval, DenialGrace: waitLimit, FailFast: true}
		w.result, w.err = wait.Until(ctx, policy, subject, func(wait.Change) {})
	}()
	t.Cleanup(func() {
		cancel()
		<-w.done
		observer.Close()
	})
	return w
}

// await returns the next check that matches.
func (w *waiting[T]) await(what string, matches func(wait.Verdict) bool) wait.Verdict {
	w.t.Helper()
	for ended := false; ; {
		w.mu.Lock()
		checks := w.checks
		w.mu.Unlock()
		if i := slices.IndexFunc(checks[w.next:], matches); i >= 0 {
			w.next += i + 1
			return checks[w.next-1]
		}
		if ended {
			w.t.Fatalf("the wait ended (%v) with no check that was %s; the last was %+v", w.err, what, checks[len(checks)-1])
		}
		select {
		case <-w.done:
			ended = true
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (w *waiting[T]) sees(part string) wait.Verdict {
	w.t.Helper()
	return w.await(part, func(v wait.Verdict) bool { return strings.Contains(v.Reason, part) })
}

// watches waits for a check that saw something and left the rest to its watches.
func (w *waiting[T]) watches(part string) wait.Verdict {
	w.t.Helper()
	return w.await("watched and "+part, func(v wait.Verdict) bool { return v.Pacing.Watched && strings.Contains(v.Reason, part) })
}

func (w *waiting[T]) passes() wait.Result[T] {
	w.t.Helper()
	if <-w.done; w.err != nil {
		w.t.Fatal(w.err)
	}
	return w.result
}

func (w *waiting[T]) fails(parts ...string) {
	w.t.Helper()
	<-w.done
	gaveUp, ok := errors.AsType[*wait.Error](w.err)
	if !ok || gaveUp.StopReason != wait.StopFailed {
		w.t.Fatalf("got %v, want a failure", w.err)
	}
	kubetest.WantText(w.t, waittest.Text(gaveUp.Last), parts...)
}

// giveUp ends the wait, and returns all that its error would say.
func (w *waiting[T]) giveUp() string {
	w.t.Helper()
	w.cancel()
	<-w.done
	gaveUp, ok := errors.AsType[*wait.Error](w.err)
	if !ok {
		w.t.Fatalf("it passed: %s", w.result.Verdict.Reason)
	}
	return waittest.Text(gaveUp.Last) + "\n" + w.observer.Explain(w.t.Context())
}
