package status_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func compiled(t *testing.T, source string) *expr.Expression {
	t.Helper()
	if source == "" {
		return nil
	}
	expression, err := expr.Object.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return expression
}

const (
	staleReady = atTwo + `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`
	readyInCEL = `object.status.conditions.exists(c, c.type == "Ready" && c.status == "True")`
	// costly takes a thousand million steps.
	costly = `lists.range(1000).all(a, lists.range(1000).all(b, lists.range(1000).all(c, true)))`
)

var rules = []struct {
	conditions            map[string]string
	readyWhen, failedWhen string
	row
}{
	{row: row{only("Ready=True"), ready, "Ready is True"}},
	{conditions: map[string]string{"Synced": "true", "Paused": "False"}, row: row{only("Ready=False", "Paused=False", "Synced=True"), ready, ""}},
	{conditions: map[string]string{"Synced": "True", "Paused": "False"}, row: row{only("Synced=True"), pending, "Paused is not reported"}},
	{conditions: map[string]string{"Ready": "True"}, row: row{staleReady, pending, "generation 1"}},
	{conditions: map[string]string{"Ready": "True"}, row: row{only("Stalled=True:BadURL"), pending, "BadURL"}},
	{conditions: map[string]string{"Ready": "True"}, readyWhen: "false", row: row{only("Ready=True"), pending, "ready_when is false"}},
	{conditions: map[string]string{"Ready": "True"}, readyWhen: "true", row: row{only("Ready=False"), pending, "Ready is False"}},

	{readyWhen: "true", row: row{``, ready, ""}},
	{readyWhen: "true", row: row{`metadata: {deletionTimestamp: now}`, pending, "being deleted"}},
	{readyWhen: "true", failedWhen: "true", row: row{atTwo + `status: {observedGeneration: 1}`, pending, "generation 1"}},
	{readyWhen: readyInCEL, row: row{only("Ready=True"), ready, ""}},
	{readyWhen: readyInCEL, row: row{staleReady, pending, "generation 1"}},
	{readyWhen: "object.status.n >= 1.5", row: row{`status: {"n": 2}`, ready, ""}},
	{readyWhen: "object.status.phase == 'Up'", row: row{``, pending, `"status", which is not there yet`}},
	{readyWhen: "object.status.items[0] == 1", row: row{`status: {items: []}`, pending, "not there yet"}},
	{readyWhen: "object.?status.up", row: row{``, pending, "no value yet"}},
	{readyWhen: "object.status.up", row: row{`status: {up: null}`, pending, "no value yet"}},
	{readyWhen: "object.status.up > 1", row: row{`status: {up: a}`, pending, "no such overload"}},
	{readyWhen: "object.status.up", row: row{`status: {up: a}`, failed, "its type is string"}},
	{readyWhen: costly, row: row{``, failed, "which is the limit"}},

	{readyWhen: "true", failedWhen: "object.status.failed > 0", row: row{`status: {failed: 1}`, failed, "failed_when is true"}},
	{readyWhen: "true", failedWhen: "object.status.failed > 0", row: row{`status: {}`, ready, ""}},
	{readyWhen: "true", failedWhen: "object.status.items[1] > 0", row: row{`status: {items: []}`, ready, ""}},
	{readyWhen: "true", failedWhen: "object.status.failed > 0", row: row{`status: {failed: many}`, pending, "failed_when could not be evaluated"}},
	{failedWhen: readyInCEL, row: row{staleReady, pending, "generation 1"}},
	{failedWhen: "false", row: row{only("Ready=False"), pending, "Ready is False"}},
	{failedWhen: "false", row: row{only("Stalled=True"), failed, "Stalled"}},
}

func TestRule(t *testing.T) {
	for _, test := range rules {
		rule := status.UserRule{Conditions: test.conditions, ReadyWhen: compiled(t, test.readyWhen), FailedWhen: compiled(t, test.failedWhen)}
		content := object(t, widget, test.fields)
		wantVerdict(t, fmt.Sprintf("%+v", test), judgeAlone(t.Context(), rule, content), test.state, test.reason)
	}
}

func TestOnlyBuiltInRulesNeedTheSchema(t *testing.T) {
	content := object(t, widget, ``)
	if !(status.UserRule{FailedWhen: compiled(t, "false")}).NeedsSchema(content) || (status.UserRule{ReadyWhen: compiled(t, "true")}).NeedsSchema(content) {
		t.Error("want the schema to matter with failed_when alone, and not with ready_when")
	}
}

func TestAnInterruptedExpressionIsPending(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rule := status.UserRule{FailedWhen: compiled(t, costly)}
	wantVerdict(t, costly, judgeAlone(ctx, rule, object(t, "v1 ConfigMap", ``)), pending, "interrupted")
}

func TestNoExpressionLeaksASecret(t *testing.T) {
	content := object(t, "v1 Secret", `data: {key: hunter2(}`)
	for _, source := range []string{
		"object.data[object.data.key]", "timestamp(object.data.key)", "int(object.data.key)", "duration(object.data.key)",
		"'a'.matches(object.data.key)", "object.data.key.format([1])", "{object.data.key: 1, object.data.key + '': 2}[1]",
		"[1][object.data.key]", "timestamp(0).getHours(object.data.key)", "object.data.key",
	} {
		e := compiled(t, source)
		_, output := expr.Outputs(t.Context(), status.Input(content), map[string]*expr.Expression{"x": e})
		verdicts := fmt.Sprint(output, e.Ready(t.Context(), status.Input(content)), judgeAlone(t.Context(), status.UserRule{FailedWhen: e}, content))
		if strings.Contains(verdicts, "hunter2") {
			t.Errorf("%s: %s", source, verdicts)
		}
	}
}

func TestTheAdviceFitsTheCause(t *testing.T) {
	ended := func(how string) string {
		return `status: {phase: Running, containerStatuses: [{name: main, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {` + how + `}}}]}`
	}
	for _, test := range []struct {
		kind, fields string
		rule         status.UserRule
		phrases      []string
	}{
		{"v1 Pod", ended(`exitCode: 1, message: hunter2`), status.UserRule{}, []string{"Read the container's logs", "!hunter2"}},
		{"v1 Pod", ended(`exitCode: 0`), status.UserRule{}, []string{"use a Job"}},
		{"v1 Pod", ended(`exitCode: 128, reason: StartError, message: no such file`), status.UserRule{}, []string{"could not start: no such file", "!kubectl logs"}},
		{"batch/v1 Job", `spec: {suspend: true, managedBy: kueue.x-k8s.io/multikueue}`, status.UserRule{}, []string{"spec.suspend"}},
		{widget, only("Progressing=True", "Available=True"), status.UserRule{Conditions: map[string]string{"Ready": "True"}}, []string{"has Available, Progressing"}},
	} {
		waittest.Want(t, judgeAlone(t.Context(), test.rule, object(t, test.kind, test.fields)), pending, test.phrases...)
	}
	job := object(t, "batch/v1 Job", `spec: {template: {spec: {restartPolicy: OnFailure}}}, `+only("Failed=True"))
	waittest.Want(t, status.Judge(job, status.SchemaUnknown), failed, "set it to Never", "!kubectl logs")
}

// judgeAlone applies a rule to an object that needs no others.
func judgeAlone(ctx context.Context, rule status.UserRule, content map[string]any) wait.Verdict {
	verdict, _ := rule.Evaluate(ctx, content, status.Facts{})
	return verdict
}
