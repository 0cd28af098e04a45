package wait

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAFreshCheckCanEndTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := usual
		policy.StableFor = 5 * second
		policy.DefaultStableFor = true
		freshChecks := 0
		fresh := func(ctx context.Context) (Policy, Verdict) {
			freshChecks++
			// Many requests with prompt answers are not a stall.
			for range 20 {
				time.Sleep(second / 2)
				Answered(ctx)
			}
			return PolicyOf(ctx), Readyf("up")
		}
		cached := func(context.Context) (Policy, Verdict) { return Policy{}, Verdict{State: Ready, Settled: true} }
		result, err := Until(t.Context(), policy, Probes[Policy]{Probe: fresh, Cached: cached}, func(Change) {})
		if err != nil || freshChecks != 1 || result.Value != policy || result.Elapsed != 15*second {
			t.Errorf("got %+v and %v, with %d fresh checks", result, err, freshChecks)
		}
	})
}

func TestAReplacedTargetRestartsTheWindowWithAReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := usual
		policy.StableFor = 20 * second
		w := world{phases: []phase{{0, Readyf("up"), 0}, {15 * second, Verdict{State: Ready, Reason: "up", Identity: "new"}, 0}}}
		if _, err := w.until(t.Context(), policy); err != nil {
			t.Fatal(err)
		}
		if len(w.changes) != 3 || w.changes[1].State != Pending || !strings.Contains(w.changes[1].Reason, "replaced") {
			t.Errorf("got the changes %+v", w.changes)
		}
	})
}
