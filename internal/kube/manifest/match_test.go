package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// matches holds a manifest's fields, the stored ones, and the difference, if there is one.
var matches = map[string][][3]string{
	"v1 Pod": {
		{`spec: {a: 1, b: null}, status: {phase: Running}`, `spec: {a: 1, b: 2, c: 3}`, ""},
		{`metadata: {uid: a, resourceVersion: "1", annotations: {deployment.kubernetes.io/revision: "1"}}`, `metadata: {uid: b}`, ""},
		{`metadata: {labels: {v: "1.10"}}`, `metadata: {labels: {v: "1.1"}}`, "metadata.labels.v differs"},
		{`metadata: {labels: {type: ""}}`, `metadata: {}`, "metadata.labels.type is missing"},
		{`metadata: {finalizers: [b]}`, `metadata: {finalizers: [a, b]}`, ""},
		{`spec: {b: 1, a: 2}`, `spec: {b: 3, a: 4}`, "spec.a is 4, the manifest has 2"},
		{`spec: {a: "1"}`, `spec: {a: 1}`, "spec.a differs only in its type"},
		{`spec: {a: {b: 1}}`, `spec: {a: [1]}`, "spec.a has another type"},
		{`spec: {a: [1]}`, `spec: {a: 1}`, "spec.a has another type"},

		{`spec: {limits: {cpu: 0.5, memory: 1024Mi, gpu: 1}}`, `spec: {limits: {cpu: 500m, memory: 1Gi, gpu: "1"}}`, ""},
		{`spec: {limits: {cpu: 0.0625, memory: 0.0001}}`, `spec: {limits: {cpu: 63m, memory: 1m}}`, ""},
		{`spec: {limits: {cpu: 0.0625}}`, `spec: {limits: {cpu: 62m}}`, "differs"},
		{`spec: {concurrencyPolicy: "", periodSeconds: 0}`, `spec: {concurrencyPolicy: Allow, periodSeconds: 10}`, ""},
		{`spec: {concurrencyPolicy: ""}`, `spec: {concurrencyPolicy: Forbid}`, "differs"},
		{`spec: {type: ""}`, `spec: {type: Recreate}`, "differs"},
		{`spec: {limits: {memory: 1G}}`, `spec: {limits: {memory: 1Gi}}`, "spec.limits.memory differs"},
		{`spec: {limits: {memory: "1e999999999"}}`, `spec: {limits: {memory: "1"}}`, "differs"},

		{`spec: {containers: [{name: a, image: "x:2"}]}`, `spec: {containers: [{name: proxy}, {name: a, image: "x:2"}]}`, ""},
		{`spec: {containers: [{name: a, image: "x:2"}]}`, `spec: {containers: [{name: a, image: "x:1"}]}`, "spec.containers[name=a].image is x:1, the manifest has x:2"},
		{`spec: {containers: [{name: a}]}`, `spec: {containers: [{name: b}]}`, "spec.containers[name=a] is missing"},
		{`spec: {env: [{name: A, value: hunter2}]}`, `spec: {env: [{name: A, value: hunter22}]}`, "spec.env[name=A].value differs"},
		{`spec: {env: [{name: A, value: ""}]}`, `spec: {env: [{name: A, value: hunter2}]}`, "differs"},
		{`spec: {ports: [{port: 53, protocol: UDP}]}`, `spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}`, ""},
		{`spec: {tolerations: [{key: a}]}`, `spec: {tolerations: [{key: added}, {key: a}]}`, ""},
		{`spec: {args: [a, b]}`, `spec: {args: [b, a]}`, "spec.args[0] differs"},
		{`spec: {args: []}`, `spec: {args: [a]}`, "spec.args has 1 items, the manifest has 0"},

		{`spec: {hostNetwork: false, minReadySeconds: 0, subdomain: "", args: [], resources: {}}`, `spec: {}`, ""},
		{`spec: {automountServiceAccountToken: false}`, `spec: {}`, "is missing"},
		{`spec: {runAsUser: 0}`, `spec: {}`, "is missing"},
		{`spec: {storageClassName: ""}`, `spec: {}`, "is missing"},
		{`spec: {emptyDir: {}}`, `spec: {}`, "is missing"},
		{`spec: {hostNetwork: false}`, `spec: {hostNetwork: true}`, "is true, the manifest has false"},
		{`spec: {clusterIP: "", caBundle: "", nodePort: 0}`, `spec: {clusterIP: 192.0.2.1, caBundle: YQ==, nodePort: 30000}`, ""},
	},
	"rbac.authorization.k8s.io/v1 ClusterRole": {
		{`aggregationRule: {}, rules: []`, `rules: [{verbs: [get]}]`, ""},
		{`rules: [{apiGroups: [""]}]`, `rules: [{apiGroups: [apps]}]`, "rules[0].apiGroups[0] differs"},
	},
	"v1 Secret": {
		{`data: {a: b2xk}, stringData: {a: hunter2, b: ""}`, `data: {a: aHVudGVyMg==, b: ""}`, ""},
		{`data: {a: "aHVudGVy\nMg==\n"}`, `data: {a: aHVudGVyMg==}`, ""},
		{`stringData: {image: hunter2}`, `data: {image: aHVudGVyMjI=}`, "data.image differs"},
		{`stringData: {a: ""}`, ``, "data.a is missing"},
	},
	"example.com/v1 Widget": {
		{`spec: {limits: {cpu: 0.0625}}`, `spec: {limits: {cpu: 63m}}`, "differs"},
		{`spec: {concurrencyPolicy: ""}`, `spec: {concurrencyPolicy: Allow}`, "differs"},
		{`spec: {suspend: true}`, `spec: {}`, "spec.suspend is missing"},
		{`spec: {suspend: false}`, `spec: {}`, "spec.suspend is missing"},
		{`spec: {replicas: 0}`, `spec: {}`, "spec.replicas is missing"},
		{`spec: {class: ""}`, `spec: {}`, "spec.class is missing"},
		{`spec: {selfSigned: {}}`, `spec: {}`, "spec.selfSigned is missing"},
		{`spec: {hosts: []}`, `spec: {}`, "spec.hosts is missing"},
		{`spec: {suspend: false, replicas: 0, class: "", selfSigned: {}, hosts: []}`, `spec: {suspend: false, replicas: 0, class: "", selfSigned: {}, hosts: []}`, ""},
		{`metadata: {labels: {}, annotations: {}, finalizers: []}, spec: {left: null}`, `spec: {}`, ""},
	},
}

func object(t testing.TB, kind, fields string) map[string]any {
	t.Helper()
	var content map[string]any
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &content); err != nil {
		t.Fatalf("%s: %v", fields, err)
	}
	content["apiVersion"], content["kind"], _ = strings.Cut(kind, " ")
	return content
}

// wantMatch expects a match if difference is empty.
func wantMatch(t *testing.T, kind, wantFields, liveFields, difference string, ignored ...string) {
	t.Run(wantFields, func(t *testing.T) {
		want := object(t, kind, wantFields)
		before := fmt.Sprint(want)
		state := wait.Pending
		if difference == "" {
			state = wait.Ready
		}
		waittest.Want(t, manifest.AllFields.Match(want, object(t, kind, liveFields), ignored), state, difference, "!hunter2", "!aHVudGVy")
		if fmt.Sprint(want) != before {
			t.Error("the manifest was changed")
		}
	})
}

func TestMatch(t *testing.T) {
	for kind, rows := range matches {
		for _, r := range rows {
			wantMatch(t, kind, r[0], r[1], r[2])
		}
	}
}

func TestMatchSkipsIgnoredFields(t *testing.T) {
	const (
		want = `webhooks: [{name: a.b, policy: Ignore}, {name: c, policy: Ignore}]`
		live = `webhooks: [{name: c, policy: Fail}, {name: a.b, policy: Fail}]`
	)
	for _, test := range []struct{ path, want, live, difference string }{
		{"webhooks.policy", want, live, ""},
		{".webhooks[*].policy", want, live, ""},
		{"webhooks", want, ``, ""},
		{"webhooks[name=a.b].policy", want, live, "webhooks[name=c].policy differs"},
		{"webhooks[0]", want, live, "webhooks[name=c].policy differs"},
		{"webhooks.policy", want, `webhooks: [{name: c}]`, "webhooks[name=a.b] is missing"},
		{"webhooks.pol", want, live, "webhooks[name=a.b].policy differs"},
		{"policy", want, live, "webhooks[name=a.b].policy differs"},
		{"args[1]", `args: [a, b]`, `args: [a, c]`, ""},
		{"args[1]", `args: [a, b]`, `args: [c, c]`, "args[0] differs"},
		{"metadata.annotations.example.com/at", `metadata: {annotations: {example.com/at: a}}`, ``, ""},
		{"stringData.key", `stringData: {key: a}`, `data: {key: Yg==}`, ""},
		{"data.key", `stringData: {key: a, other: a}`, `data: {key: Yg==}`, "data.other is missing"},
	} {
		if err := manifest.CheckFieldPath(test.path); err != nil {
			t.Error(err)
		}
		wantMatch(t, "v1 Secret", test.want, test.live, strings.NewReplacer("name=a.b", "0", "name=c", "1").Replace(test.difference), test.path)
		if !strings.Contains(test.want, "stringData") {
			wantMatch(t, "v1 Pod", test.want, test.live, test.difference, test.path)
		}
	}
	for _, path := range []string{"", "a..b", "a.", "a[", "a[]", "a b", `a["b"]`} {
		if manifest.CheckFieldPath(path) == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}

func FuzzMatch(f *testing.F) {
	for kind, rows := range matches {
		for _, r := range rows {
			want, _ := json.Marshal(object(f, kind, r[0]))
			live, _ := json.Marshal(object(f, kind, r[1]))
			f.Add(want, live, "spec.containers[name=a].image")
		}
	}
	f.Fuzz(func(t *testing.T, wantText, liveText []byte, path string) {
		var want, live map[string]any
		if json.Unmarshal(wantText, &want) != nil || json.Unmarshal(liveText, &live) != nil || manifest.CheckFieldPath(path) != nil {
			return
		}
		first := manifest.AppliedFields.Match(want, live, []string{path})
		again := manifest.AppliedFields.Match(want, live, []string{path})
		if first.State == wait.Denied || first.Reason == "" || strings.ContainsAny(first.Reason, "\r\n") || fmt.Sprint(first) != fmt.Sprint(again) {
			t.Errorf("first %+v, then %+v", first, again)
		}
	})
}
