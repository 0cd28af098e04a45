package objects

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func manifestWith(t *testing.T, text string, rules ...ManifestRule) Manifest {
	t.Helper()
	objects, err := ReadManifest(text)
	if err != nil {
		t.Fatal(err)
	}
	return Manifest{Objects: objects, Rules: rules}
}

func TestTheMostSpecificRuleWins(t *testing.T) {
	pod := schema.GroupKind{Kind: "Pod"}
	rule := func(label, name, namespace string) ManifestRule {
		return ManifestRule{Kind: pod, Name: name, Namespace: namespace, UserRule: status.UserRule{Conditions: map[string]string{"label": label}}}
	}
	v := manifestWith(t, `[{apiVersion: v1, kind: Pod, metadata: {name: a}}, {apiVersion: v1, kind: Pod, metadata: {name: b}}]`,
		rule("both", "a", "x"), rule("name", "a", ""), rule("namespace", "", "y"), rule("kind", "", ""),
		ManifestRule{Kind: pod, Name: "b", IgnoreFields: []string{"spec"}})
	for namespace, want := range map[string][2]string{"x": {"both", "kind"}, "y": {"name", "namespace"}} {
		for i, object := range v.Objects {
			if got := v.ruleFor(object, namespace).Conditions["label"]; got != want[i] {
				t.Errorf("%s/%s: got the rule for the %s, want %s", namespace, object.Name, got, want[i])
			}
		}
	}
	waittest.Want(t, v.annotate(wait.Readyf("ready")), wait.Ready, "has no Pod a in namespace x, Pod in namespace y.", "ignore_fields has no effect")
}

func TestOnlyACertainMistakeInARuleIsAnError(t *testing.T) {
	v := manifestWith(t, `[{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}, {apiVersion: traefik.io/v1, kind: IngressRouteUDP, metadata: {name: a}}]`,
		ManifestRule{Kind: schema.ParseGroupKind("Deployment.apps"), Name: "a"})
	for kind, want := range map[string]string{
		"Deployment.apps": "", "IngressRouteTCP.traefik.io": "", "Pod": "",
		"Deployment": `write "Deployment.apps"`, "Deploymnet.apps": `write "Deployment.apps"`,
		"ingressrouteudps.traefik.io": `write "IngressRouteUDP.traefik.io"`,
	} {
		err := v.CheckRule(ManifestRule{Kind: schema.ParseGroupKind(kind)})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", kind, err, want)
		}
	}
	if v.CheckRule(v.Rules[0]) == nil {
		t.Error("a second rule for one object was accepted")
	}
}

func TestALateBindingClaimIsReadyUntilAPodNeedsIt(t *testing.T) {
	answers := http.NewServeMux()
	answers.Handle("/", kubetest.Healthy())
	for name, mode := range map[string]string{"late": "WaitForFirstConsumer", "eager": "Immediate"} {
		answers.Handle("/apis/storage.k8s.io/v1/storageclasses/"+name, kubetest.Answering(http.StatusOK,
			`{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "`+name+`"}, "volumeBindingMode": "`+mode+`"}`))
	}
	const volumes = `{"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}`
	cronJob := `{"metadata": {"name": "a"}, "spec": {"jobTemplate": {"spec": {"template": {"spec": ` + volumes + `}}}}}`
	for path, item := range map[string]string{
		"/apis/batch/v1/namespaces/unused/cronjobs":  "",
		"/apis/batch/v1/namespaces/idle/cronjobs":    cronJob,
		"/apis/batch/v1/namespaces/running/cronjobs": cronJob,
		"/api/v1/namespaces/unused/pods":             "",
		"/api/v1/namespaces/idle/pods":               "",
		"/api/v1/namespaces/running/pods":            `{"metadata": {"name": "a"}, "spec": ` + volumes + `}`,
	} {
		answers.Handle(path, kubetest.Answering(http.StatusOK, `{"kind": "List", "metadata": {}, "items": [`+item+`]}`))
	}
	client := kubetest.ClientFor(t, kubetest.FakeServer(t, answers).Connection)
	for namespace, want := range map[string]wait.State{"idle": wait.Ready, "running": wait.Pending, "unused": wait.Pending} {
		claim := manifestWith(t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: "+namespace+"}, "+
			"spec: {storageClassName: late}, status: {phase: Pending}}").Objects[0].Content
		waittest.Want(t, Objects{}.adjust(t.Context(), client, &unstructured.Unstructured{Object: claim}, status.Judge(claim, status.SchemaUnknown)), want)
	}

	const template = `template: {spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}`
	for _, test := range []struct {
		class, metadata, kind, spec string
		want                        wait.State
	}{
		{"late", "", "CronJob", "jobTemplate: {spec: {" + template + "}}", wait.Ready},
		{"late", "", "Deployment", "replicas: 0, " + template, wait.Ready},
		{"late", "", "Job", "suspend: true, " + template, wait.Ready},
		{"late", "", "Deployment", template, wait.Pending},
		{"late", "annotations: {volume.kubernetes.io/selected-node: a}", "CronJob", "", wait.Pending},
		{"late", "deletionTimestamp: '2030-01-01T00:00:00Z'", "CronJob", "", wait.Pending},
		{"eager", "", "CronJob", "", wait.Pending},
		{"absent", "", "CronJob", "", wait.Pending},
	} {
		v := manifestWith(t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default, "+test.metadata+"}, "+
			"spec: {storageClassName: "+test.class+"}, status: {phase: Pending}}\n---\n"+
			"{apiVersion: batch/v1, kind: "+test.kind+", metadata: {name: user}, spec: {"+test.spec+"}}")
		claim := v.Objects[0]
		live := &unstructured.Unstructured{Object: claim.Content}
		if got := v.adjust(t.Context(), client, claim, "default", live, status.Judge(claim.Content, status.SchemaUnknown)); got.State != test.want {
			t.Errorf("%+v: got %s: %s", test, got.State, got.Reason)
		}
	}
}
