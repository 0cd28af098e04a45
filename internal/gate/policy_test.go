package gate

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/wait"
)

func TestPollIntervalSpacesTheChecks(t *testing.T) {
	r := door(wait.Verdict{}).runner(asResource)
	for config, want := range map[string]time.Duration{`{"name": "a"}`: time.Second, `{"name": "a", "poll_interval": "7s"}`: 7 * time.Second} {
		if got := r.policy(configOf(t, r.fullSchema(asResource), config), opCreate).PollInterval; got != want {
			t.Errorf("%s: got %s, want %s", config, got, want)
		}
	}
}

func TestTheTimeoutOfAnUpdateDefaultsToThatOfACreate(t *testing.T) {
	r := door(wait.Verdict{}).runner(asResource)
	for timeouts, want := range map[string]time.Duration{
		`null`:                             20 * time.Minute,
		`{"create": "1m"}`:                 time.Minute,
		`{"create": "1m", "update": "2m"}`: 2 * time.Minute,
	} {
		if got := r.policy(configOf(t, r.fullSchema(asResource), `{"name": "a", "timeouts": `+timeouts+`}`), opUpdate).Timeout; got != want {
			t.Errorf("%s: got %s, want %s", timeouts, got, want)
		}
	}
}

func TestARefreshEndsWithItsOwnTimeout(t *testing.T) {
	hung := door(wait.Verdict{})
	hung.Bind = func(fixedEnv, doorArgs) (Subject[doorOut], error) {
		return Subject[doorOut]{Probe: func(ctx context.Context) (doorOut, wait.Verdict) {
			<-ctx.Done()
			return doorOut{}, wait.Pendingf("no answer")
		}}, nil
	}
	r := gateResource[fixedEnv, doorArgs, doorOut]{hung.runner(asResource)}
	r.configure(&Host[fixedEnv]{NewEnv: func() fixedEnv { return 0 }, Progress: &progress.Log{}})
	for timeouts, want := range map[string]time.Duration{`{"create": "1m"}`: 10 * time.Second, `{"read": "3s"}`: 3 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			state := configOf(t, r.fullSchema(asResource), `{"name": "a", "on_refresh": "warn", "timeouts": `+timeouts+`}`)
			start := time.Now()
			diags := r.refresh(t.Context(), state, record{}).diags
			if took := time.Since(start); took != want || len(diags) != 1 || diags.HasError() {
				t.Errorf("%s: got %v after %s, want one warning after %s", timeouts, diags, took, want)
			}
		})
	}
}
