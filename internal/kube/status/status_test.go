package status_test

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	ready   = wait.Ready
	pending = wait.Pending
	failed  = wait.Failed
)

// row is the fields of an object in YAML's flow style, and the verdict with a part of its reason.
type row struct {
	fields string
	state  wait.State
	reason string
}

// table maps "apiVersion Kind" to its rows.
type table map[string][]row

func object(t testing.TB, kind, fields string) map[string]any {
	t.Helper()
	var content map[string]any
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &content); err != nil {
		t.Fatalf("%s: %v", fields, err)
	}
	content["apiVersion"], content["kind"], _ = strings.Cut(kind, " ")
	return content
}

// with writes conditions given as "Type=Status" or "Type=Status:Reason".
func with(conditions ...string) string {
	for i, text := range conditions {
		kind, rest, _ := strings.Cut(text, "=")
		value, reason, _ := strings.Cut(rest, ":")
		conditions[i] = `{type: "` + kind + `", status: "` + value + `", reason: "` + reason + `"}`
	}
	return "conditions: [" + strings.Join(conditions, ", ") + "]"
}

// only is an object whose status has these conditions and no more.
func only(conditions ...string) string { return "status: {" + with(conditions...) + "}" }

// wantVerdict checks one row of a table, in a subtest. The phrase must be in the reason itself.
func wantVerdict(t *testing.T, row string, got wait.Verdict, state wait.State, phrase string) {
	t.Helper()
	t.Run(row, func(t *testing.T) {
		waittest.Want(t, wait.Verdict{State: got.State, Reason: got.Reason}, state, phrase)
	})
}

func (rows table) run(t *testing.T) {
	for kind, rows := range rows {
		t.Run(kind, func(t *testing.T) {
			for _, r := range rows {
				content := object(t, kind, r.fields)
				before := runtime.DeepCopyJSON(content)
				wantVerdict(t, r.fields, status.Judge(content, status.SchemaUnknown), r.state, r.reason)
				if !reflect.DeepEqual(content, before) {
					t.Errorf("%s: the object was changed", r.fields)
				}
			}
		})
	}
}

// Whatever a row says, it no longer counts once the object is going or has a newer spec.
func TestDeletionAndStaleStatusComeFirst(t *testing.T) {
	for _, rows := range []table{kubernetesKinds, conventions, operators} {
		for kind, rows := range rows {
			for _, r := range rows {
				content := object(t, kind, r.fields)
				content["metadata"] = map[string]any{"deletionTimestamp": "2030-01-01T00:00:00Z"}
				wantVerdict(t, r.fields, status.Judge(content, status.SchemaUnknown), pending, "being deleted")

				content["metadata"] = map[string]any{"generation": int64(9)}
				if fields, ok := content["status"].(map[string]any); ok {
					for _, observed := range []any{int64(8), "8", 8.0} {
						fields["observedGeneration"] = observed
						wantVerdict(t, r.fields, status.Judge(content, status.SchemaUnknown), pending, "status describes generation 8, the object is at 9")
					}
				}
			}
		}
	}
}

func TestAGenerationThatIsNoNumberIsWarnedOf(t *testing.T) {
	content := object(t, widget, `metadata: {generation: 2}, status: {observedGeneration: 7bcd, phase: Ready}`)
	if got := status.Judge(content, status.SchemaUnknown); got.State != ready || len(got.Warnings) != 1 {
		t.Errorf("got %+v, want ready with a warning", got)
	}
}

func TestSchemaMattersOnlyWithoutStatusOrRule(t *testing.T) {
	for _, test := range []struct {
		kind, fields  string
		needs         bool
		withoutStatus wait.State
	}{
		{widget, ``, true, ready},
		{widget, `status: null`, true, ready},
		{widget, `status: {}`, true, pending},
		{widget, `status: {phase: Pending}`, false, pending},
		{"argoproj.io/v1alpha1 Application", ``, false, pending},
		{"v1 ConfigMap", ``, false, ready},
	} {
		content := object(t, test.kind, test.fields)
		if got := status.NeedsSchema(content); got != test.needs {
			t.Errorf("%+v: NeedsSchema is %t", test, got)
		}
		wantVerdict(t, test.kind+test.fields, status.Judge(content, status.SchemaWithoutStatus), test.withoutStatus, "")
	}
	wantVerdict(t, "with", status.Judge(object(t, widget, ``), status.SchemaWithStatus), pending, "no status yet")
	wantVerdict(t, "unknown", status.Judge(object(t, widget, ``), status.SchemaUnknown), pending, "set ready_when")
	wantVerdict(t, "no kind", status.Judge(nil, status.SchemaWithoutStatus), pending, "no apiVersion")
}

func TestJudgeByConventionIgnoresTheKind(t *testing.T) {
	content := object(t, "pkg.crossplane.io/v1 Provider", only("Healthy=True"))
	wantVerdict(t, "its rule", status.Judge(content, status.SchemaUnknown), pending, "Installed")
	wantVerdict(t, "convention", status.JudgeByConvention(content), ready, "Healthy")
}

func TestAddress(t *testing.T) {
	for _, test := range []struct{ kind, fields, ip, hostname string }{
		{"v1 Service", `status: {loadBalancer: {}}`, "", ""},
		{"v1 Service", `status: {loadBalancer: {ingress: [{}, {hostname: a.example}, {ip: 192.0.2.1}, {ip: 192.0.2.2}]}}`, "192.0.2.1", "a.example"},
		{"networking.k8s.io/v1 Ingress", `status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`, "192.0.2.1", ""},
		{gateway, `status: {addresses: [{type: NamedAddress, value: x}, {type: Hostname, value: a.example}, {value: "2001:db8::1"}]}`, "2001:db8::1", "a.example"},
		{"v1 Node", `status: {addresses: [{type: Hostname, address: node}]}`, "", ""},
	} {
		if ip, hostname := status.Address(object(t, test.kind, test.fields)); ip != test.ip || hostname != test.hostname {
			t.Errorf("%+v: got %q, %q", test, ip, hostname)
		}
	}
}
