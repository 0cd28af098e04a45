package gate

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-readiness/internal/wait"
)

func TestProgressSaysWhyASettledTargetNeedNotHold(t *testing.T) {
	settled := func(context.Context) (int, wait.Verdict) {
		return 0, wait.Verdict{State: wait.Ready, Reason: "up", Settled: true}
	}
	for byDefault, want := range map[bool]string{
		true:  "up (nothing has changed recently, so it need not hold for 15s)",
		false: "up (must hold for 15s)",
	} {
		synctest.Test(t, func(t *testing.T) {
			policy := wait.Policy{Timeout: time.Minute, PollInterval: time.Second, StableFor: 15 * time.Second, DefaultStableFor: byDefault}
			var got string
			_, err := wait.Until(t.Context(), policy, wait.Probes[int]{Probe: settled}, func(change wait.Change) { got = describeChange(change, policy) })
			if err != nil || got != want {
				t.Errorf("got %q (%v), want %q", got, err, want)
			}
		})
	}
}
