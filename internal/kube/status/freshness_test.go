package status_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func readyWhen(t *testing.T, source string) status.UserRule {
	t.Helper()
	e, err := expr.Object.CompileBool(source)
	if err != nil {
		t.Fatal(err)
	}
	return status.UserRule{ReadyWhen: e}
}

func second(n int) time.Time { return time.Date(2030, 1, 1, 0, 0, n, 0, time.UTC) }

// wrote is an entry of managedFields that owns these top-level fields.
func wrote(at int, owned ...string) string {
	return fmt.Sprintf(`{time: %q, fieldsV1: {"f:%s": {}}}`, second(at).Format(time.RFC3339), strings.Join(owned, `": {}, "f:`))
}

func written(generation int, entries ...string) string {
	return fmt.Sprintf(`metadata: {generation: %d, managedFields: [%s]}, `, generation, strings.Join(entries, ", "))
}

func TestAStatusWrittenBeforeTheSpecIsHeldBack(t *testing.T) {
	statusAt := func(at int) string { return strings.Replace(wrote(at, "status"), "{", "{subresource: status, ", 1) }
	changed := written(2, statusAt(0), wrote(10, "spec"))
	good := only("Ready=True")
	// conditionAt is an entry that owns one field of the Ready condition.
	conditionAt := func(at int, field string) string {
		return strings.Replace(statusAt(at), `"f:status": {}`, `"f:status": {"f:conditions": {'k:{"type":"Ready"}': {"f:`+field+`": {}}}}`, 1)
	}
	for name, test := range map[string]struct {
		kind, fields string
		rule         status.UserRule
		now          time.Time
		state        wait.State
		recheck      time.Duration
	}{
		"just changed":             {widget, changed + good, status.UserRule{}, second(12), pending, 28 * time.Second},
		"an old failure":           {widget, changed + only("Stalled=True"), status.UserRule{}, second(12), pending, 28 * time.Second},
		"the user's rule":          {widget, changed + `status: {phase: Up}`, readyWhen(t, `object.status.phase == "Up"`), second(12), pending, 28 * time.Second},
		"no status subresource":    {widget, written(3, wrote(0, "status"), wrote(10, "rules")) + good, status.UserRule{}, second(12), pending, 28 * time.Second},
		"a clock that is behind":   {widget, changed + good, status.UserRule{}, second(0), pending, 30 * time.Second},
		"no write came":            {widget, changed + good, status.UserRule{}, second(40), ready, 0},
		"written again":            {widget, written(2, statusAt(0), statusAt(11), wrote(10, "spec")) + good, status.UserRule{}, second(12), ready, 0},
		"a new manager's Ready":    {widget, written(2, conditionAt(0, "type"), conditionAt(11, "status"), wrote(10, "spec")) + good, status.UserRule{}, second(12), ready, 0},
		"only a new message":       {widget, written(2, conditionAt(0, "status"), conditionAt(11, "message"), wrote(10, "spec")) + good, status.UserRule{}, second(12), pending, 28 * time.Second},
		"in the same second":       {widget, written(2, statusAt(10), wrote(10, "spec")) + good, status.UserRule{}, second(12), ready, 0},
		"only a finalizer":         {widget, written(2, statusAt(5), wrote(0, "spec"), wrote(10, "metadata")) + good, status.UserRule{}, second(12), ready, 0},
		"one entry owns both":      {widget, written(2, statusAt(0), wrote(10, "spec", "status")) + good, status.UserRule{}, second(12), ready, 0},
		"generation 1":             {widget, written(1, statusAt(0), wrote(10, "spec")) + good, status.UserRule{}, second(12), ready, 0},
		"a single check":           {widget, changed + good, status.UserRule{}, time.Time{}, ready, 0},
		"it names the generation":  {widget, changed + isReady + `observedGeneration: 2}`, status.UserRule{}, second(12), ready, 0},
		"its condition does":       {widget, changed + `status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, status.UserRule{}, second(12), ready, 0},
		"existence is enough":      {widget, changed + good, readyWhen(t, "true"), second(12), ready, 0},
		"its status is not judged": {"gcp.upbound.io/v1beta1 ProviderConfig", changed + `status: {users: 1}`, status.UserRule{}, second(12), ready, 0},
		"Kubernetes' own kind":     {"networking.k8s.io/v1 Ingress", changed + `status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`, status.UserRule{}, second(12), ready, 0},
	} {
		got, _ := test.rule.Evaluate(t.Context(), object(t, test.kind, test.fields), status.Facts{Now: test.now})
		if got.State != test.state || got.Pacing.RecheckAfter != test.recheck {
			t.Errorf("%s: got %+v, want %v and a check after %s", name, got, test.state, test.recheck)
		}
	}
}

func TestAnExternalSecretMustHaveSyncedItsSpec(t *testing.T) {
	judge := func(rule status.UserRule, spec, fields string) wait.Verdict {
		return evaluate(t, rule, object(t, "external-secrets.io/v1 ExternalSecret", named+`spec: {`+spec+`}, status: {`+fields+`}`))
	}
	old := `syncedResourceVersion: 1-f47, ` + with("Ready=True")
	waittest.Want(t, judge(status.UserRule{}, ``, `syncedResourceVersion: 2-f47, `+with("Ready=True")), ready, "!only once")
	waittest.Want(t, judge(status.UserRule{}, `refreshInterval: 1h`, old), pending, "generation 1")
	waittest.Want(t, judge(status.UserRule{Conditions: map[string]string{"Ready": "True"}}, ``, old), pending, "generation 1")
	waittest.Want(t, judge(status.UserRule{}, ``, `syncedResourceVersion: 1-f47, `+with("Ready=False:SecretSyncedError")), pending, "SecretSyncedError")
	waittest.Want(t, judge(status.UserRule{}, `refreshPolicy: OnChange, refreshInterval: 0s`, old), pending, "generation 1")
	waittest.Want(t, judge(status.UserRule{}, `refreshPolicy: CreatedOnce`, old), ready, "ExternalSecret shop/app syncs only once")
	waittest.Want(t, judge(status.UserRule{}, `refreshInterval: "0"`, old), ready, "only once")
}

func TestSuspendingAFluxObjectKeepsItReady(t *testing.T) {
	judge := func(generation int, suspend bool) wait.Verdict {
		return status.Judge(object(t, kustomization, fmt.Sprintf(`metadata: {name: app, generation: %d}, spec: {suspend: %t},
			status: {observedGeneration: 5, conditions: [{type: Ready, status: "True", observedGeneration: 5}]}`, generation, suspend)), status.SchemaUnknown)
	}
	waittest.Want(t, judge(6, true), ready, "Kustomization app is suspended")
	waittest.Want(t, judge(7, true), pending)
	waittest.Want(t, judge(6, false), pending)
}
