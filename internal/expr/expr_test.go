package expr_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	ready   = wait.Ready
	pending = wait.Pending
	failed  = wait.Failed
)

// object reads fields in YAML's flow style.
func object(t *testing.T, fields string) expr.Input {
	t.Helper()
	var content map[string]any
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &content); err != nil {
		t.Fatalf("%s: %v", fields, err)
	}
	return expr.ObjectInput(content)
}

func compiled(t *testing.T, source string) *expr.Expression {
	t.Helper()
	expression, err := expr.Object.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return expression
}

// wantVerdict checks one row of a table, in a subtest. The phrase must be in the reason itself.
func wantVerdict(t *testing.T, row string, got wait.Verdict, state wait.State, phrase string) {
	t.Helper()
	t.Run(row, func(t *testing.T) {
		waittest.Want(t, wait.Verdict{State: got.State, Reason: got.Reason}, state, phrase)
	})
}

func TestCompileBoolRefuses(t *testing.T) {
	for source, want := range map[string]string{
		" ":                        "empty",
		"object.a ==":              "Syntax error",
		"status.phase == 'a'":      "put it in quotes (line 1, column 1)",
		"1 + 1":                    "its type is int",
		"object.a.matches('(')":    "invalid matches argument",
		strings.Repeat("(", 5000):  "recursion",
		strings.Repeat("1", 16385): "the limit is 16 KiB",
	} {
		if _, err := expr.Object.CompileBool(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %.200v, want %q", source, err, want)
		}
	}
	if _, err := expr.Object.CompileBool("true" + strings.Repeat(" ", expr.MaxBytes-4)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestOutputs(t *testing.T) {
	content := object(t, `status: {text: a<b, count: 12345678901, ratio: 0.5, up: true, none: null, blank: "", list: [1, a, null], key: aGk=}`)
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
		values, verdict := expr.Outputs(t.Context(), content, map[string]*expr.Expression{"x": compiled(t, source)})
		if got, ok := values["x"]; !ok || got != want || verdict.State != ready {
			t.Errorf("%s: got %q, %+v; want %q", source, got, verdict, want)
		}
	}
	for source, want := range map[string]wait.State{
		"object.status.none": pending, "object.spec.port": pending, "1.0 / 0.0": pending, `b'\xff'`: failed, "type(1)": failed,
		"[lists.range(2000)].map(l, l.map(x, l))": failed,
	} {
		_, verdict := expr.Outputs(t.Context(), content, map[string]*expr.Expression{"a": compiled(t, "1"), "x": compiled(t, source)})
		wantVerdict(t, source, verdict, want, `output "x"`)
	}
}

func TestAFalseExpressionShowsTheFieldsThatItNames(t *testing.T) {
	in := object(t, `spec: {size: 7, image: a, key: hunter2}, status: {phase: Running, shards: {ready: 2}, token: hunter2, note: hunter2, `+with+`}`)
	for source, want := range map[string]string{
		`object.status.phase == 'running' && object.?status.shards.ready.orValue(0) > 0`: "status.phase is \"Running\"\nstatus.shards.ready is 2",
		`object.status.shards.ready == object.?spec.size`:                                "spec.size is 7\nstatus.shards.ready is 2",
		`object.spec.image == 'b' || has(object.spec.tag)`:                               "spec.image is \"a\"\nspec.tag is not set",
		`object.status.conditions.all(c, c.status == 'True')`:                            `status.conditions[*].status is "True", "False"`,
		`object.status.conditions[1].status == 'True'`:                                   `status.conditions[1].status is "False"`,
		`object.status.token == 'a' || object.status.note == ''`:                         "status.note is text that is not shown\nstatus.token is text that is not shown",
		`size(object.status.conditions) > 2`:                                             "status.conditions is a list of 2",
	} {
		if got := compiled(t, source).Ready(t.Context(), in); got.State != pending || got.Reason != "ready_when is false: "+strings.ReplaceAll(want, "\n", "; ") {
			t.Errorf("%s: got %+v, want %q", source, got, want)
		}
	}
	in.Sensitive = true
	if got := compiled(t, `object.spec.image == 'b' || object.spec.size == '7'`).Ready(t.Context(), in); got.Reason != "ready_when is false" {
		t.Errorf("a sensitive input shows %q", got.Reason)
	}
}

const with = `conditions: [{type: A, status: "True"}, {type: B, status: "False"}]`

func TestWrongQuotesAreNamed(t *testing.T) {
	in := object(t, `count: 1, up: true, size: "3", port: http, `+with)
	for _, test := range []struct {
		source string
		state  wait.State
		reason string
	}{
		{`object.count == '1'`, failed, "count is not a string, so compare it with a value without quotes"},
		{`object.up && '2' <= object.count`, failed, "without quotes"},
		{`object.?count.orValue(0) == '1'`, failed, "without quotes"},
		{`object.up == 'True'`, failed, "without quotes"},
		{`object.size == 3`, failed, "size is a string, so put the number in quotes"},
		{`object.conditions.exists(c, c.status == true)`, pending, "write 'True' or 'False' in quotes"},
		{`object.count == '2' || object.count == 2`, pending, "without quotes"},
		{`object.count == '1' || object.count == 1`, ready, ""},
		{`object.port == 80`, pending, "is false"},
	} {
		wantVerdict(t, test.source, compiled(t, test.source).Ready(t.Context(), in), test.state, test.reason)
	}
	_, verdict := expr.Expressions{ReadyWhen: compiled(t, "true"), FailedWhen: compiled(t, `object.count == '1'`)}.Judge(t.Context(), in, nil)
	if verdict.State != ready || len(verdict.Warnings) != 1 {
		t.Errorf("want a warning about failed_when, got %+v", verdict)
	}
}

func TestARuleOverSeveralVariables(t *testing.T) {
	scope := expr.NewScope("status == 200", map[string]expr.Type{"status": expr.Int, "headers": expr.StringMap, "body": expr.String, "json": expr.JSON})
	compile := func(source string) *expr.Expression {
		e, err := scope.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	rule := expr.Expressions{
		ReadyWhen:  compile(`status == 200 && headers['x-mode'] == 'live' && json.up`),
		FailedWhen: compile(`json.broken`),
		Outputs:    map[string]*expr.Expression{"id": compile(`json.id`)},
	}
	for _, test := range []struct {
		json             map[string]any
		state            wait.State
		reason, seen, id string
	}{
		{nil, pending, "reads json, which has no value yet", "", ""},
		{map[string]any{"up": false}, pending, "is false", "headers.x-mode is the value in the expression; json.up is false; status is 200", ""},
		{map[string]any{"up": true}, pending, `output "id"`, "", ""},
		{map[string]any{"up": true, "id": 7.0}, ready, "", "", "7"},
		{map[string]any{"up": true, "broken": true}, failed, "failed_when is true", "json.broken is true", ""},
	} {
		in := expr.Input{Variables: map[string]any{"status": 200, "headers": map[string]string{"x-mode": "live"}}}
		if test.json != nil {
			in.Variables["json"] = test.json
		}
		values, verdict := rule.Judge(t.Context(), in, nil)
		wantVerdict(t, test.reason, verdict, test.state, test.reason)
		if !strings.HasSuffix(verdict.Reason, test.seen) || values["id"] != test.id {
			t.Errorf("%v: got %q and %v", test.json, verdict.Reason, values)
		}
	}
}
