package expr_test

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestACompileErrorDoesNotQuoteTheExpression(t *testing.T) {
	for source, want := range map[string]string{
		`object.a == hunter2`:                    "put it in quotes (line 1, column 13)",
		"true &&\n  object.a == 'hunter2":        "Syntax error (line 2, column 15)",
		`object.a == 'it's hunter2'`:             "Syntax error",
		`object.a == 'hunter2' &&`:               "Syntax error",
		`object.a == '\hunter2'`:                 "Syntax error",
		`object.hunter2()`:                       "not a variable or a function",
		`'hunter2' == 1`:                         "no matching overload for '_==_' applied to '(string, int)'",
		`object.a.matches('(hunter2')`:           "invalid matches argument",
		`timestamp('hunter2') > object.a`:        "invalid timestamp argument",
		`hunter2{a: 1} == object.a`:              "line 1",
		`'%hunter2'.format([1]) == object.a`:     "line 1",
		`object.a.exists('hunter2', true)`:       "simple name",
		`object.a == 99999999999999999999999999`: "invalid int literal",
	} {
		_, err := expr.Object.CompileBool(source)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "unter2") || strings.Contains(err.Error(), "9999") {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestAVerdictShowsNeitherTheExpressionNorASecretValue(t *testing.T) {
	in := object(t, `up: false, code: hunter2, pin: 471147, token: hunter2, note: "has hunter2-long", state: "bad hunter2-long", phase: Failed,
		url: "postgres://app:hunter2@db/shop", tenants: {hunter2: {size: 3}}, labels: {app: web}`)
	for source, want := range map[string]string{
		`object.labels.app == 'hunter2'`:                  `labels.app is "web"`,
		`object.labels['app'] == 'hunter2'`:               `labels.app is "web"`,
		`object.code == 'hunter2' && object.up`:           "code is the value in the expression; up is false",
		`object.code == 'hunter2'`:                        "failed_when is true: code is the value in the expression",
		`object.code in ['hunter2']`:                      "code is text that is not shown",
		`object.pin == 471147`:                            "pin is the value in the expression",
		`object.up == '471147'`:                           "up is false",
		`object.phase == 'Failed'`:                        `phase is "Failed"`,
		`object.note == 'hunter2-long'`:                   `note is "has (sensitive)"`,
		`object.state.contains('hunter2-long')`:           `state is "bad (sensitive)"`,
		`object.tenants['hunter2'].size > 3`:              "tenants[…].size is 3",
		`object.labels.app['hunter2'] == 'a'`:             "ready_when",
		`object['hunter2'] == 'a'`:                        "a field that is not there yet (line 1",
		`object.labels[object.token] == 'hunter2'`:        "a field that is not there yet",
		`object.url == 'x'`:                               `url is "postgres://app:(sensitive)@db/shop"`,
		`timestamp(object.token) > timestamp(0)`:          "invalid RFC 3339 timestamp (line 1, column 10)",
		`int(object.token) > 1`:                           "type conversion error from 'string' to 'int'",
		`duration(object.token) > duration('1s')`:         "could not be evaluated",
		`'a'.matches('(' + object.token)`:                 "error parsing regexp",
		`timestamp(0).getHours(object.token) > 1`:         "could not be evaluated",
		`dyn('%d'.format([object.token])) == object.pin1`: "ready_when",
	} {
		e := compiled(t, source)
		_, failing := expr.Expressions{FailedWhen: e, ReadyWhen: compiled(t, "false")}.Judge(t.Context(), in, nil)
		_, output := expr.Outputs(t.Context(), in, map[string]*expr.Expression{"x": e})
		shown := waittest.Text(e.Ready(t.Context(), in)) + waittest.Text(failing) + waittest.Text(output)
		if !strings.Contains(shown, want) || strings.Contains(shown, "hunter2") || strings.Contains(shown, "471147") {
			t.Errorf("%s: want %q and no secret in:\n%s", source, want, shown)
		}
	}
}

func TestAReasonHasAFewFieldsAndTheDetailHasAll(t *testing.T) {
	got := compiled(t, `object.a + object.b + object.c + object.d + object.e == 0`).Ready(t.Context(), object(t, `a: 1, b: 2, c: 3, d: 4, e: 5`))
	if got.Reason != "ready_when is false: a is 1; b is 2; c is 3; d is 4; …" || !strings.HasSuffix(got.Detail, "d is 4\ne is 5") {
		t.Errorf("got %+v", got)
	}
}
