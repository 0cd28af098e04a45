package gate

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/wait"
)

func TestOnlyTargetsCountAsAChange(t *testing.T) {
	block := door(wait.Verdict{}).fullSchema(asResource)
	const via = `{"via": {"host": "h", "token": "t"}}`
	for name, tc := range map[string]struct {
		before, after, changed string
		knownness              schema.Knownness
	}{
		"nothing":            {via, via, "", schema.Known},
		"tuning":             {`{}`, `{"stable_for": "?", "timeouts": {"create": "1m"}}`, "", schema.Known},
		"credential":         {via, `{"via": {"host": "h", "token": "u"}}`, "", schema.Known},
		"unknown credential": {via, `{"via": {"host": "h", "token": "?"}}`, "", schema.CredentialsUnknown},
		"credential block":   {via, `{"via": {"host": "h", "exec": {"command": "?"}}}`, "", schema.CredentialsUnknown},
		"nested target":      {via, `{"via": {"host": "g", "token": "t"}}`, "via", schema.Known},
		"unknown target":     {via, `{"via": {"host": "?", "token": "?"}}`, "via", schema.TargetUnknown},
		"block added":        {`{}`, `{"via": {"token": "t"}}`, "via", schema.Known},
		"no blocks twice":    {`{}`, `{"rule": []}`, "", schema.Known},
		"repeated block":     {`{"rule": [{"kind": "good"}]}`, `{"rule": [{"kind": "fine"}]}`, "rule", schema.Known},
		"part of a map":      {`{"labels": {"a": "on"}}`, `{"labels": {"a": "?"}}`, "labels", schema.TargetUnknown},
		"trigger's type":     {`{"triggers": {"type": "string", "value": "1"}}`, `{"triggers": {"type": "number", "value": 1}}`, "triggers", schema.Known},
		"null of some type":  {`{}`, `{"triggers": {"type": "string", "value": null}}`, "", schema.Known},
	} {
		t.Run(name, func(t *testing.T) {
			after := configOf(t, block, tc.after)
			changed := strings.Join(block.ChangedTargets(configOf(t, block, tc.before), after), " ")
			if knownness := block.Knownness(after); changed != tc.changed || knownness != tc.knownness {
				t.Errorf("got %q and knownness %d, want %q and %d", changed, knownness, tc.changed, tc.knownness)
			}
		})
	}
}
