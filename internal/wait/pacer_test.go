package wait

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var watched = Verdict{Reason: "rolling out", Pacing: Pacing{Watched: true}}

func TestAWatchReplacesPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const turnsReady = 5*time.Minute + 7*time.Millisecond
		w := world{phases: []phase{{0, watched, 0}, {turnsReady, Readyf("up"), 0}}, wake: make(chan struct{}, 1)}
		time.AfterFunc(turnsReady, w.notify)
		if _, err := w.until(t.Context(), usual); err != nil || w.elapsed != turnsReady {
			t.Errorf("got %v after %s, want a pass the instant it changed", err, w.elapsed)
		}
		if len(w.checks) < 10 || len(w.checks) > 14 {
			t.Errorf("%d checks in five idle minutes, want about two a minute", len(w.checks))
		}
	})
}

func TestAWatchIsNotTrustedJustAfterAnOutage(t *testing.T) {
	for turnsReady, latest := range map[time.Duration]time.Duration{time.Minute + 7*second: second, 5 * time.Minute: 30 * second} {
		synctest.Test(t, func(t *testing.T) {
			w := world{wake: make(chan struct{}, 1), phases: []phase{
				{0, Pendingf("refused"), 0}, {time.Minute, watched, 0}, {turnsReady, Readyf("up"), 0},
			}}
			if _, err := w.until(t.Context(), usual); err != nil || w.elapsed > turnsReady+latest || len(w.checks) > 90 {
				t.Errorf("ready at %s with a silent watch: got %v after %s and %d checks", turnsReady, err, w.elapsed, len(w.checks))
			}
		})
	}
}

func TestABurstOfChangesIsCoalesced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := world{phases: []phase{{0, watched, time.Millisecond}, {time.Minute, Readyf("up"), 0}}, wake: make(chan struct{}, 1)}
		done := make(chan struct{})
		go func() {
			defer close(done)
			for range 6000 {
				time.Sleep(10 * time.Millisecond)
				w.notify()
			}
		}()
		_, err := w.until(t.Context(), usual)
		<-done
		if err != nil || w.elapsed > time.Minute+usual.PollInterval || len(w.checks) > 100 {
			t.Errorf("got %v after %s and %d checks, want about one check a poll interval", err, w.elapsed, len(w.checks))
		}
	})
}

func TestARateLimitBacksOffAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := world{phases: []phase{{0, Verdict{Reason: "quota", Pacing: Pacing{Throttled: true}}, 0}, {5 * time.Minute, Pendingf("down"), 0}}}
		_, _ = w.until(t.Context(), usual)
		want := usual.PollInterval
		for i, check := range w.checks[:len(w.checks)-1] {
			if want = min(2*want, time.Minute); !check.verdict.Pacing.Throttled {
				want = usual.PollInterval
			}
			if pause := w.checks[i+1].began - check.ended; pause > want || pause < want*9/10 {
				t.Fatalf("pause %d is %s, want about %s", i, pause, want)
			}
		}
	})
}

func TestACostlyCheckPausesLongerUnlessTheIntervalWasChosen(t *testing.T) {
	for _, c := range []struct {
		adaptive          bool
		minInterval, want time.Duration
	}{{true, 20 * second, 20 * second}, {false, 20 * second, second}, {true, time.Millisecond, second}} {
		synctest.Test(t, func(t *testing.T) {
			policy := usual
			policy.AdaptiveInterval, policy.StableFor = c.adaptive, 25*second
			w := world{phases: []phase{{0, All(Readyf("up"), Verdict{State: Ready, Pacing: Pacing{MinInterval: c.minInterval}}), 0}}}
			_, err := w.until(t.Context(), policy)
			if pause := w.checks[1].began; err != nil || pause > c.want || pause < c.want*9/10 || w.elapsed != policy.StableFor {
				t.Errorf("%+v: got %v after %s, with a pause of %s", c, err, w.elapsed, pause)
			}
		})
	}
}

func TestRetryAfterIsHonouredEvenWhenAWatchFires(t *testing.T) {
	for throttled, longest := range map[bool]time.Duration{true: 5 * time.Minute, false: 30 * second} {
		for asked, want := range map[time.Duration]time.Duration{7 * second: 7 * second, 24 * time.Hour: longest} {
			synctest.Test(t, func(t *testing.T) {
				busy := Verdict{Reason: "busy", Pacing: Pacing{Throttled: throttled, RetryAfter: asked}}
				w := world{phases: []phase{{0, busy, 0}, {second, Readyf("up"), 0}}, wake: make(chan struct{}, 1)}
				w.notify()
				if _, err := w.until(t.Context(), usual); err != nil || w.elapsed != want {
					t.Errorf("%+v: got %v after %s, want a pass after %s", busy, err, w.elapsed, want)
				}
			})
		}
	}
}

func TestNoPauseOutlastsTheWait(t *testing.T) {
	for name, c := range map[string]struct {
		pacing                       Pacing
		interval, stableFor, timeout time.Duration
	}{
		"unavailable":   {Pacing{RetryAfter: time.Hour}, second, 0, 20 * second},
		"rate limited":  {Pacing{RetryAfter: time.Hour, Throttled: true}, second, 0, 40 * second},
		"stable_for":    {Pacing{RetryAfter: time.Hour}, second, 15 * second, 40 * second},
		"poll_interval": {Pacing{}, time.Minute, 0, 40 * second},
	} {
		synctest.Test(t, func(t *testing.T) {
			policy := Policy{Timeout: c.timeout, PollInterval: c.interval, StableFor: c.stableFor}
			w := world{phases: []phase{{0, Verdict{Reason: "busy", Pacing: c.pacing}, 0}, {7 * second, Readyf("up"), 0}}}
			if _, err := w.until(t.Context(), policy); err != nil || w.checks[1].began < 7*second {
				t.Errorf("%s: got %v after %d checks, want a pass after one long pause", name, err, len(w.checks))
			}
		})
	}
}

func TestAWaitShorterThanItsPollIntervalMakesALastCheckAfterAPause(t *testing.T) {
	for _, pacing := range []Pacing{{RetryAfter: time.Hour}, {RetryAfter: time.Hour, Throttled: true}, {Throttled: true}} {
		synctest.Test(t, func(t *testing.T) {
			w := world{phases: []phase{{0, Verdict{Reason: "busy", Pacing: pacing}, 0}, {second, Readyf("up"), 0}}}
			if _, err := w.until(t.Context(), Policy{Timeout: 4 * second, PollInterval: 5 * second}); err != nil || w.elapsed != 3*second {
				t.Errorf("%+v: got %v after %s, want a pass after 3s", pacing, err, w.elapsed)
			}
		})
	}
}

func TestTheReasonSaysHowLongThePauseIs(t *testing.T) {
	for pacing, want := range map[Pacing]string{
		{RetryAfter: 7 * second}:                 "Retry-After header asks for a pause of 7s)",
		{RetryAfter: time.Hour - second}:         "pause of 1h; the gate pauses for 30s at most)",
		{RetryAfter: time.Hour, Throttled: true}: "pause of 1h; the gate pauses for 5m at most)",
	} {
		busy := func(context.Context) (int, Verdict) { return 0, Verdict{Reason: "busy", Pacing: pacing} }
		if _, verdict := Check(t.Context(), second, busy); !strings.HasSuffix(verdict.Reason, want) {
			t.Errorf("got %q, want it to end in %q", verdict.Reason, want)
		}
	}
}

func TestRecheckAfterShortensTheWaitForAWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		soon := watched
		soon.Pacing.RecheckAfter = 5 * second
		w := world{phases: []phase{{0, All(watched, soon), 0}, {second, Readyf("up"), 0}}, wake: make(chan struct{}, 1)}
		if _, err := w.until(t.Context(), usual); err != nil || w.elapsed != 5*second {
			t.Errorf("got %v after %s", err, w.elapsed)
		}
	})
}
