package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const second = time.Second

var usual = Policy{Timeout: 10 * time.Minute, PollInterval: second, DenialGrace: time.Minute, FailFast: true}

// phase is what the world answers from a moment on, and how long it takes to answer.
type phase struct {
	from    time.Duration
	verdict Verdict
	takes   time.Duration
}

type seen struct {
	began, ended time.Duration
	verdict      Verdict
}

// world plays phases on fake time and records each check. A check's value is its number.
type world struct {
	phases  []phase
	wake    chan struct{}
	checks  []seen
	changes []Change
	elapsed time.Duration
}

func (w *world) until(ctx context.Context, policy Policy) (Result[int], *Error) {
	start := time.Now()
	probe := func(ctx context.Context) (int, Verdict) {
		began := time.Since(start)
		var now phase
		for _, p := range w.phases {
			if p.from <= began {
				now = p
			}
		}
		if now.takes > 0 {
			sleep(ctx, now.takes, nil)
		}
		if ctx.Err() != nil {
			now.verdict = Pendingf("no answer")
		}
		w.checks = append(w.checks, seen{began, time.Since(start), now.verdict})
		return len(w.checks), now.verdict
	}
	result, err := Until(ctx, policy, Probes[int]{Probe: probe, Wake: w.wake}, func(c Change) { w.changes = append(w.changes, c) })
	w.elapsed = time.Since(start)
	gaveUp, _ := errors.AsType[*Error](err)
	return result, gaveUp
}

func (w *world) notify() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func TestHowAWaitEnds(t *testing.T) {
	const passes StopReason = -1
	ready, pending, denied, failed := Readyf("up"), Pendingf("down"), Deniedf("401"), Failedf("broken")
	recreated := Verdict{State: Ready, Reason: "up", Identity: "new"}
	window := func(p *Policy) { p.StableFor = 20 * second }
	for name, tc := range map[string]struct {
		tune     func(*Policy)
		phases   []phase
		reason   StopReason
		from, to time.Duration
	}{
		"ready at once":               {nil, []phase{{0, ready, 0}}, passes, 0, 0},
		"ready later":                 {nil, []phase{{0, pending, 0}, {30 * second, ready, 0}}, passes, 30 * second, 31 * second},
		"window to the instant":       {window, []phase{{0, ready, 0}}, passes, 20 * second, 20 * second},
		"window beats a long poll":    {func(p *Policy) { window(p); p.PollInterval = time.Hour }, []phase{{0, ready, 0}}, passes, 20 * second, 20 * second},
		"flap restarts window":        {window, []phase{{0, ready, 0}, {15 * second, pending, 0}, {17 * second, ready, 0}}, passes, 37 * second, 38 * second},
		"refusal restarts window":     {window, []phase{{0, ready, 0}, {15 * second, denied, 0}, {17 * second, ready, 0}}, passes, 37 * second, 38 * second},
		"re-creation restarts window": {window, []phase{{0, ready, 0}, {15 * second, recreated, 0}}, passes, 35 * second, 36 * second},
		"stall does not count":        {window, []phase{{0, ready, 0}, {15 * second, ready, 7 * second}, {17 * second, ready, 0}}, passes, 27 * second, 28 * second},
		"last check stalls":           {func(p *Policy) { window(p); p.PollInterval = time.Hour }, []phase{{0, ready, 0}, {second, ready, 7 * second}, {21 * second, ready, 0}}, passes, 47 * second, 47 * second},
		"always slow":                 {window, []phase{{0, ready, 7 * second}}, passes, 34 * second, 42 * second},
		"slow from now on":            {window, []phase{{0, ready, 0}, {5 * second, ready, 7 * second}}, passes, 34 * second, 44 * second},
		"hung check is cut":           {nil, []phase{{0, pending, time.Hour}, {second, ready, 0}}, passes, 15 * second, 16 * second},
		"timeout":                     {nil, []phase{{0, pending, 0}}, StopTimeout, usual.Timeout, usual.Timeout},
		"fail fast":                   {nil, []phase{{0, failed, 0}}, StopFailed, 0, 0},
		"failure may recover":         {func(p *Policy) { p.FailFast = false }, []phase{{0, failed, 0}, {5 * second, ready, 0}}, passes, 5 * second, 6 * second},
		"grace runs out":              {nil, []phase{{0, denied, 0}}, StopDenied, time.Minute, time.Minute},
		"grace without fail fast":     {func(p *Policy) { p.FailFast = false }, []phase{{0, denied, 0}}, StopDenied, time.Minute, time.Minute},
		"no grace":                    {func(p *Policy) { p.DenialGrace = 0 }, []phase{{0, denied, 0}}, StopDenied, 0, 0},
		"break restarts grace":        {nil, []phase{{0, denied, 0}, {50 * second, pending, 0}, {52 * second, denied, 0}}, StopDenied, 112 * second, 113 * second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				policy, w := usual, world{phases: tc.phases}
				if tc.tune != nil {
					tc.tune(&policy)
				}
				result, err := w.until(t.Context(), policy)
				reason := passes
				if err != nil {
					reason = err.StopReason
				} else if result.Value != len(w.checks) {
					t.Errorf("got the value of check %d, want that of the last, %d", result.Value, len(w.checks))
				}
				if reason != tc.reason || w.elapsed < tc.from || w.elapsed > tc.to {
					t.Errorf("ended %d after %s, want %d after %s to %s", reason, w.elapsed, tc.reason, tc.from, tc.to)
				}
			})
		})
	}
}

func TestAnInterruptEndsTheWaitAtOnce(t *testing.T) {
	for _, takes := range []time.Duration{0, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			cause := errors.New("ctrl-c")
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(3*second, func() { cancel(cause) })
			w := world{phases: []phase{{0, Pendingf("down"), takes}}}
			if _, err := w.until(ctx, usual); err.StopReason != StopInterrupted || !errors.Is(err, cause) || w.elapsed != 3*second {
				t.Errorf("got %v after %s", err, w.elapsed)
			}
		})
	}
}

func TestACheckCutByTheTimeoutDoesNotHideTheReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := world{phases: []phase{{0, Pendingf("2 of 3 replicas"), 0}, {usual.Timeout - 2*second, Pendingf("slow"), time.Hour}}}
		if _, err := w.until(t.Context(), usual); err.Last.Reason != "2 of 3 replicas" || err.Unchanged != usual.Timeout {
			t.Errorf("got %q, unchanged for %s", err.Last.Reason, err.Unchanged)
		}
	})
}

func TestTheTimelineFoldsAndStaysShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w world
		for i, reason := range []string{"a", "b", "a", "b", "a"} {
			w.phases = append(w.phases, phase{time.Duration(i) * 5 * second, Pendingf("%s", reason), 0})
		}
		for i := range 20 {
			w.phases = append(w.phases, phase{time.Minute + time.Duration(i)*5*second, Pendingf("n%d", i), 0})
		}
		_, err := w.until(t.Context(), usual)

		var got []string
		for _, entry := range err.Timeline {
			got = append(got, fmt.Sprint(entry.Reason, "+", entry.Returns))
		}
		want := []string{"a+2", "b+1", "n0+0", "n13+0", "n14+0", "n15+0", "n16+0", "n17+0", "n18+0", "n19+0"}
		if !slices.Equal(got, want) || err.Omitted != 12 || len(w.changes) != 25 {
			t.Errorf("got %v with %d omitted and %d changes", got, err.Omitted, len(w.changes))
		}
	})
}

func TestASettledTargetSkipsOnlyADefaultWindow(t *testing.T) {
	settled := Verdict{State: Ready, Settled: true}
	for name, tc := range map[string]struct {
		verdict   Verdict
		isDefault bool
		want      time.Duration
	}{
		"default window":   {settled, true, 0},
		"chosen window":    {settled, false, 15 * second},
		"not settled":      {Readyf("up"), true, 15 * second},
		"one part settled": {All(settled, Readyf("up")), true, 15 * second},
	} {
		synctest.Test(t, func(t *testing.T) {
			policy := usual
			policy.StableFor = 15 * second
			policy.DefaultStableFor = tc.isDefault
			w := world{phases: []phase{{0, tc.verdict, 0}}}
			if result, err := w.until(t.Context(), policy); err != nil || result.Elapsed != tc.want {
				t.Errorf("%s: got %v after %s, want a pass after %s", name, err, result.Elapsed, tc.want)
			}
		})
	}
}
