package gate

import (
	"testing"

	"terraform-provider-readiness/internal/wait"
)

func TestAnErrorIsReportedOnItsAttribute(t *testing.T) {
	r := door(wait.Verdict{}).runner(asResource)
	r.configure(hostWith(Defaults{}))
	for config, want := range map[string]string{
		`{"name": "a"}`:                         "",
		`{"name": "?"}`:                         "",
		`{"name": " "}`:                         "name",
		`{"name": "wall"}`:                      "name via.host",
		`{"name": "wall", "stable_for": "?"}`:   "name via.host",
		`{"name": "a", "ports": [80, 0, null]}`: "ports[1] ports[2]",

		`{"name": "a", "labels": {"a": "dim", "b": "?", "c": "?"}}`:        `labels["a"] labels["c"]`,
		`{"name": "a", "labels": {"a": "on"}, "rule": []}`:                 "",
		`{"name": "a", "labels": {"a": "on"}, "rule": [{"kind": "good"}]}`: "labels",
		`{"name": "a", "rule": [{"kind": "?"}, {"kind": "bad"}]}`:          "rule[1].kind",
		`{"name": "a", "via": {}}`:                                         "via.host",

		`{"name": "a", "stable_for": "5"}`:     "stable_for",
		`{"name": "a", "stable_for": "-1s"}`:   "stable_for",
		`{"name": "a", "poll_interval": "0s"}`: "poll_interval",
		`{"name": "a", "denial_grace": "1d"}`:  "denial_grace",
		`{"name": "a", "on_refresh": "Wait"}`:  "on_refresh",

		`{"name": "a", "timeouts": {"read": "0s"}}`:                        "timeouts.read",
		`{"name": "a", "stable_for": "20m"}`:                               "stable_for",
		`{"name": "a", "stable_for": "20m", "timeouts": {"create": "?"}}`:  "",
		`{"name": "a", "stable_for": "30m", "timeouts": {"create": "1h"}}`: "",
		`{"name": "a", "timeouts": {"create": "5s"}}`:                      "timeouts.create",
		`{"name": "a", "timeouts": {"update": "5s"}}`:                      "timeouts.update",
		`{"name": "a", "timeouts": {"read": "1s"}}`:                        "",

		`{"name": "a", "pin_wo": "1"}`:                       "",
		`{"name": "a", "pin_wo": "1", "on_refresh": "warn"}`: "pin_wo",
	} {
		t.Run(config, func(t *testing.T) {
			// A plan validates, and then previews the create.
			value := configOf(t, r.fullSchema(asResource), config)
			diags := r.validate(t.Context(), value)
			if !diags.HasError() {
				diags = r.preview(t.Context(), value).diags
			}
			if got := places(diags); got != want {
				t.Errorf("got errors on %q, want %q: %v", got, want, diags)
			}
		})
	}
}
