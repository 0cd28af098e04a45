package gate

import (
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/wait"
)

func TestADefaultAppliesOnlyWhereTheGateSetsNothing(t *testing.T) {
	r := door(wait.Verdict{}).runner(asResource)
	r.configure(hostWith(Defaults{Timeout: "1h", DenialGrace: "7s", OnRefresh: modeWarn}))
	plain := configOf(t, r.fullSchema(asResource), `{"name": "a"}`)
	tuned := configOf(t, r.fullSchema(asResource), `{"name": "a", "denial_grace": "9s", "on_refresh": "skip", "timeouts": {"create": "1m"}}`)
	for _, op := range []operation{opCreate, opUpdate} {
		if got := r.policy(plain, op); got.Timeout != time.Hour || got.DenialGrace != 7*time.Second {
			t.Errorf("%s with no tuning: got %+v", op, got)
		}
		if got := r.policy(tuned, op); got.Timeout != time.Minute || got.DenialGrace != 9*time.Second {
			t.Errorf("%s with tuning: got %+v", op, got)
		}
	}
	modes := []string{r.onRefresh(plain, false), r.onRefresh(tuned, false), r.onRefresh(plain, true)}
	r.OnDestroy = true
	if got := strings.Join(append(modes, r.onRefresh(plain, false)), " "); got != "warn skip skip skip" {
		t.Errorf("on_refresh of a plain, a tuned, a write-only and a destroy gate: got %s", got)
	}
}

func TestTheWindowMustFitTheDefaultTimeoutOnceThatIsKnown(t *testing.T) {
	for name, tc := range map[string]struct {
		timeout string
		unknown bool
		want    string
	}{
		"longer":  {timeout: "1h"},
		"unknown": {unknown: true},
		"shorter": {timeout: "25m", want: "defaults.timeout (25m)"},
		"none":    {want: "timeouts.create (20m)"},
	} {
		r := door(wait.Verdict{}).runner(asResource)
		config := configOf(t, r.fullSchema(asResource), `{"name": "a", "stable_for": "30m"}`)
		if diags := r.validate(t.Context(), config); diags.HasError() {
			t.Fatalf("before the provider is configured: %v", diags)
		}
		host := hostWith(Defaults{Timeout: tc.timeout})
		host.DefaultsUnknown = tc.unknown
		r.configure(host)
		diags := r.preview(t.Context(), config).diags
		if diags.HasError() != (tc.want != "") || (diags.HasError() && !strings.Contains(diags[0].Detail(), tc.want)) {
			t.Errorf("%s: got %v, want %q", name, diags, tc.want)
		}
	}
}

func TestStateWithNoMarkMayHaveAWriteOnlyArgument(t *testing.T) {
	g := gateResource[fixedEnv, doorArgs, doorOut]{door(wait.Verdict{}).runner(asResource)}
	for mark, want := range map[*bool]bool{nil: true, new(true): true, new(false): false} {
		if got := g.mayHaveWriteOnly(record{writeOnly: mark}); got != want {
			t.Errorf("%v: got %t", mark, got)
		}
	}
	if g.Attributes = nil; g.mayHaveWriteOnly(record{}) {
		t.Error("a type with no write-only argument cannot have one")
	}
}

func TestAnErrorAdvisesTheSettingThatDecidesTheTimeLimit(t *testing.T) {
	for _, tc := range []struct {
		timeouts, defaults, variable string
		limit                        time.Duration
		advice                       string
	}{
		{`null`, "", "", 20 * time.Minute, "with READINESS_TIMEOUT or the provider's defaults.timeout"},
		{`null`, "", "3m", 3 * time.Minute, "with READINESS_TIMEOUT or"},
		{`null`, "2m", "3m", 2 * time.Minute, "raise the provider's defaults.timeout"},
		{`{"create": "1m"}`, "2m", "3m", time.Minute, "raise timeouts.create"},
	} {
		r := door(wait.Verdict{}).runner(asResource)
		r.configure(hostWith(Defaults{Timeout: tc.defaults}))
		r.host.Variables.Timeout = tc.variable
		config := configOf(t, r.fullSchema(asResource), `{"name": "a", "timeouts": `+tc.timeouts+`}`)
		if limit, advice := r.policy(config, opCreate).Timeout, r.howToWaitLonger(config, opCreate); limit != tc.limit || !strings.Contains(advice, tc.advice) {
			t.Errorf("%+v: got %s and %q", tc, limit, advice)
		}
	}
}
