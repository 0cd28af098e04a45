package status_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

func compiled(t *testing.T, source string) *status.Expression {
	t.Helper()
	if source == "" {
		return nil
	}
	expression, err := status.Compile(source)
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
	{conditions: map[string]string{"Ready": "True"}, readyWhen: "false", row: row{only("Ready=True"), pending, "ready_when is false: false"}},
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
		rule := status.Rule{Conditions: test.conditions, ReadyWhen: compiled(t, test.readyWhen), FailedWhen: compiled(t, test.failedWhen)}
		content := object(t, widget, test.fields)
		wantVerdict(t, fmt.Sprintf("%+v", test), rule.Judge(t.Context(), content, status.SchemaUnknown), test.state, test.reason)
	}
}

func TestOnlyBuiltInRulesNeedTheSchema(t *testing.T) {
	content := object(t, widget, ``)
	if !(status.Rule{FailedWhen: compiled(t, "false")}).NeedsSchema(content) || (status.Rule{ReadyWhen: compiled(t, "true")}).NeedsSchema(content) {
		t.Error("want the schema to matter with failed_when alone, and not with ready_when")
	}
}

func TestAnInterruptedExpressionIsPending(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rule := status.Rule{FailedWhen: compiled(t, costly)}
	wantVerdict(t, costly, rule.Judge(ctx, object(t, "v1 ConfigMap", ``), status.SchemaUnknown), pending, "interrupted")
}

func TestExpressionsCannotGrowWithoutBound(t *testing.T) {
	for _, source := range []string{
		`'aaaaaaaaaa'` + strings.Repeat(`.replace('a', 'aaaaaaaaaa')`, 12) + ` == ''`,
		`['aaaaaaaaaa']` + strings.Repeat(`.map(s, s+s+s+s+s+s+s+s+s+s)`, 12) + `.size() == 0`,
		`['` + strings.Repeat("a", 500) + `'].map(s, s.replace('', s)).map(s, s.replace('', s)).size() == 0`,
		`['` + strings.Repeat("a", 500) + `'].map(s, s.replace('', s)).map(s, lists.range(9000).map(i, s).join()).size() == 0`,
		`lists.range(2000000000).size() == 0`,
	} {
		if got := compiled(t, source).Holds(t.Context(), nil); got.State == ready || strings.Contains(got.Reason, "is false") {
			t.Errorf("%s ran to its end: %+v", source, got)
		}
	}
}

func TestCompileTestRefuses(t *testing.T) {
	for source, want := range map[string]string{
		" ":                        "empty",
		"object.a ==":              "Syntax error",
		"status.phase == 'a'":      "undeclared reference to 'status'",
		"1 + 1":                    "its type is int",
		"object.a.matches('(')":    "invalid matches argument",
		strings.Repeat("(", 5000):  "recursion",
		strings.Repeat("1", 16385): "the limit is 16 KiB",
	} {
		if _, err := status.CompileTest(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %.200v, want %q", source, err, want)
		}
	}
	if _, err := status.CompileTest("true" + strings.Repeat(" ", status.MaxExpressionBytes-4)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestOutputs(t *testing.T) {
	content := object(t, widget, `status: {text: a<b, count: 12345678901, ratio: 0.5, up: true, none: null, blank: "", list: [1, a, null], key: aGk=}`)
	for source, want := range map[string]string{
		"object.status.text":               "a<b",
		"object.status.blank":              "",
		"object.status.count":              "12345678901",
		"object.status.ratio":              "0.5",
		"object.status.up":                 "true",
		"object.status.list":               `[1,"a",null]`,
		"{'b': object.status.text, 1: []}": `{"1":[],"b":"a<b"}`,
		"base64.decode(object.status.key)": "hi",
		"object.?status.?text":             "a<b",
		"object.?spec.port.orValue(80)":    "80",
		"'a.b.c'.replace('.', '-') + 'a.b.c'.replace('.', '', 1) + 'ab'.replace('', '_', -1)": "a-b-cab.c_a_b_",
		"['a', 'b'].join() + ['c', object.status.text].join(', ')":                            "abc, a<b",
		"duration('90s')":                   "90s",
		"timestamp('2030-01-01T00:00:00Z')": "2030-01-01T00:00:00Z",
	} {
		values, verdict := status.Outputs(t.Context(), content, map[string]*status.Expression{"x": compiled(t, source)})
		if got, ok := values["x"]; !ok || got != want || verdict.State != ready {
			t.Errorf("%s: got %q, %+v; want %q", source, got, verdict, want)
		}
	}
	for source, want := range map[string]wait.State{
		"object.status.none": pending, "object.spec.port": pending, "1.0 / 0.0": pending, `b'\xff'`: failed, "type(1)": failed,
		"[lists.range(2000)].map(l, l.map(x, l))": failed,
	} {
		_, verdict := status.Outputs(t.Context(), content, map[string]*status.Expression{"a": compiled(t, "1"), "x": compiled(t, source)})
		wantVerdict(t, source, verdict, want, `output "x"`)
	}
}

func TestNoExpressionLeaksASecret(t *testing.T) {
	content := object(t, "v1 Secret", `data: {key: hunter2(}`)
	for _, source := range []string{
		"object.data[object.data.key]", "timestamp(object.data.key)", "int(object.data.key)", "duration(object.data.key)",
		"'a'.matches(object.data.key)", "object.data.key.format([1])", "{object.data.key: 1, object.data.key + '': 2}[1]",
		"[1][object.data.key]", "timestamp(0).getHours(object.data.key)", "object.data.key",
	} {
		e := compiled(t, source)
		_, output := status.Outputs(t.Context(), content, map[string]*status.Expression{"x": e})
		verdicts := fmt.Sprint(output, e.Holds(t.Context(), content), status.Rule{FailedWhen: e}.Judge(t.Context(), content, status.SchemaUnknown))
		if strings.Contains(verdicts, "hunter2") {
			t.Errorf("%s: %s", source, verdicts)
		}
	}
}

func TestAFalseExpressionShowsTheStatesThatItRead(t *testing.T) {
	content := object(t, widget, `spec: {size: 7}, status: {phase: Running, shards: {ready: 2}, token: hunter2}`)
	source := `object.status.phase == 'running' && object.?status.shards.ready.orValue(0) > 0 && object.status.shards.ready == object.spec.size && object.status.token != ''`
	if got, want := compiled(t, source).Holds(t.Context(), content).Detail, "status.phase is \"Running\"\nstatus.shards.ready is 2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
