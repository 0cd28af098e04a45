package status_test

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

func seed(f *testing.F, kind, fields string) []byte {
	text, err := json.Marshal(object(f, kind, fields))
	if err != nil {
		f.Fatal(err)
	}
	return text
}

// wantStable judges twice, since a reason that changes each time would flood the timeline.
func wantStable(t *testing.T, judge func() wait.Verdict) {
	t.Helper()
	verdict := judge()
	if verdict.State == wait.Denied || verdict.Reason == "" || strings.ContainsAny(verdict.Reason, "\r\n") {
		t.Errorf("malformed verdict %+v", verdict)
	}
	if again := judge(); !reflect.DeepEqual(verdict, again) {
		t.Errorf("first %+v, then %+v", verdict, again)
	}
}

func FuzzJudge(f *testing.F) {
	for _, rows := range []table{kubernetesKinds, conventions, operators} {
		for kind, rows := range rows {
			for _, r := range rows {
				f.Add(seed(f, kind, r.fields))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var content map[string]any
		if json.Unmarshal(text, &content) != nil {
			return
		}
		status.Address(content)
		schema := status.SchemaOf(content, "v1")
		wantStable(t, func() wait.Verdict { return status.Judge(content, schema) })
		wantStable(t, func() wait.Verdict { return status.JudgeByConvention(content) })
		wantStable(t, func() wait.Verdict { return evaluate(t, status.UserRule{}, content, content) })
		if !status.NeedsSchema(content) && status.Judge(content, status.SchemaWithoutStatus).State != status.Judge(content, status.SchemaUnknown).State {
			t.Error("the schema matters, and NeedsSchema says that it does not")
		}
	})
}

func FuzzExpression(f *testing.F) {
	for _, test := range rules {
		if source := test.readyWhen + test.failedWhen; source != costly {
			f.Add(source, seed(f, widget, test.fields))
		}
	}
	f.Fuzz(func(t *testing.T, source string, text []byte) {
		var content map[string]any
		e, err := expr.Object.Compile(source)
		if err != nil || json.Unmarshal(text, &content) != nil {
			return
		}
		_, output := expr.Outputs(t.Context(), status.Input(content), map[string]*expr.Expression{"x": e})
		for _, verdict := range []wait.Verdict{output, e.Ready(t.Context(), status.Input(content)), judgeAlone(t.Context(), status.UserRule{FailedWhen: e}, content)} {
			if verdict.State != ready && verdict.Reason == "" {
				t.Errorf("no reason in %+v", verdict)
			}
		}
	})
}
