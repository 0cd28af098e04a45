package status_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/kube/status"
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
		{`spec: {a: "1"}`, `spec: {a: 1}`, "spec.a differs"},
		{`spec: {a: {b: 1}}`, `spec: {a: [1]}`, "spec.a has another type"},
		{`spec: {a: [1]}`, `spec: {a: 1}`, "spec.a has another type"},

		{`spec: {limits: {cpu: 0.5, memory: 1024Mi, gpu: 1}}`, `spec: {limits: {cpu: 500m, memory: 1Gi, gpu: "1"}}`, ""},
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
	widget: {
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

func TestMatch(t *testing.T) {
	for kind, rows := range matches {
		for _, r := range rows {
			want := object(t, kind, r[0])
			before := fmt.Sprint(want)
			got := status.Match(want, object(t, kind, r[1]))
			state := pending
			if r[2] == "" {
				state = ready
			}
			wantVerdict(t, r[0]+" against "+r[1], got, state, r[2])
			if text := fmt.Sprint(got); strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVy") || fmt.Sprint(want) != before {
				t.Errorf("%s: a secret is quoted, or the manifest was changed: %s", r[0], text)
			}
		}
	}
}
