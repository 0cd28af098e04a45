package wait

import (
	"context"
	"flag"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func duration(t *rapid.T, label string, least, most time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(least.Milliseconds(), most.Milliseconds()).Draw(t, label)) * time.Millisecond
}

func drawWorld(t *rapid.T) *world {
	w := &world{wake: make(chan struct{}, 1)}
	var from time.Duration
	for range rapid.IntRange(1, 12).Draw(t, "phases") {
		verdict := Verdict{
			State:    rapid.SampledFrom([]State{Ready, Pending, Ready, Denied, Ready, Failed}).Draw(t, "state"),
			Reason:   rapid.SampledFrom([]string{"a", "b"}).Draw(t, "reason"),
			Identity: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "identity"),
			Pacing:   Pacing{Watched: rapid.Bool().Draw(t, "watched")},
		}
		verdict.Pacing.Throttled = verdict.State == Pending && rapid.Bool().Draw(t, "throttled")
		takes := rapid.SampledFrom([]time.Duration{0, time.Millisecond, 3 * second, time.Hour}).Draw(t, "takes")
		w.phases = append(w.phases, phase{from, verdict, takes})
		from += duration(t, "lasts", time.Millisecond, 40*second)
	}
	return w
}

// lastRun returns the checks at the end that share the last one's state and, if Ready, its identity.
func lastRun(checks []seen) []seen {
	last := checks[len(checks)-1].verdict
	start := len(checks)
	for ; start > 0; start-- {
		if v := checks[start-1].verdict; v.State != last.State || (v.State == Ready && v.Identity != last.Identity) {
			break
		}
	}
	return checks[start:]
}

// The bubble of fake time fails the test if a goroutine is left in it.
func TestPropertiesOfTheLoop(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	reasons := map[StopReason]int{}
	passes := 0
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		policy := Policy{
			Timeout:      duration(t, "timeout", second, 5*time.Minute),
			StableFor:    duration(t, "stable", 0, 30*second),
			PollInterval: duration(t, "poll", 500*time.Millisecond, 20*second),
			DenialGrace:  duration(t, "grace", 0, 30*second),
			FailFast:     rapid.Bool().Draw(t, "fail fast"),
		}
		interruptAt := duration(t, "interrupt", time.Millisecond, 20*time.Minute)

		rapid.SyncTest(t, func(t *rapid.T) {
			w.wake = make(chan struct{}, 1)
			for _, p := range w.phases {
				defer time.AfterFunc(p.from, w.notify).Stop()
			}
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			defer time.AfterFunc(interruptAt, cancel).Stop()

			_, err := w.until(ctx, policy)
			checkStopReason(t, w, policy, interruptAt, err)
			checkPauses(t, w, policy)
			if err == nil {
				passes++
			} else {
				reasons[err.StopReason]++
			}
		})
	})
	if passes == 0 || len(reasons) != 4 {
		t.Errorf("the cases miss a stop reason: %d passes, %v", passes, reasons)
	}
}

func checkStopReason(t *rapid.T, w *world, policy Policy, interruptAt time.Duration, err *Error) {
	if w.elapsed > min(policy.Timeout, interruptAt) {
		t.Fatalf("ran for %s, past its end", w.elapsed)
	}
	run := lastRun(w.checks)
	first, last := run[0], run[len(run)-1]
	switch {
	case err == nil:
		if last.verdict.State != Ready || (policy.StableFor > 0 && last.began-first.ended < policy.StableFor) {
			t.Fatalf("passed before the window had held: %+v", run)
		}
		stalled := slices.ContainsFunc(run, func(c seen) bool { return c.ended-c.began > stallMargin })
		if len(run) > 1 && !stalled && run[len(run)-2].began-first.ended >= policy.StableFor {
			t.Fatalf("checked again after the window had held: %+v", run)
		}
	case err.StopReason == StopFailed && (!policy.FailFast || last.verdict.State != Failed),
		err.StopReason == StopDenied && (last.verdict.State != Denied || last.ended-first.ended < policy.DenialGrace),
		err.StopReason == StopTimeout && w.elapsed != policy.Timeout,
		err.StopReason == StopInterrupted && w.elapsed != interruptAt:
		t.Fatalf("gave up without cause (%d) after %s: %+v", err.StopReason, w.elapsed, run)
	}
}

func checkPauses(t *rapid.T, w *world, policy Policy) {
	for i, check := range w.checks[:len(w.checks)-1] {
		polls := !check.verdict.Pacing.Throttled && (!check.verdict.Pacing.Watched || check.verdict.State == Ready)
		if pause := w.checks[i+1].began - check.ended; polls && pause > policy.PollInterval {
			t.Fatalf("paused %s after %+v", pause, check)
		}
	}
}
