//go:build acceptance

package objects

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func configMaps(count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(kubetest.ConfigMap(fmt.Sprint("map-", i), "ready"))
	}
	return text.String()
}

func TestAManifestArrivesPieceByPiece(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Flywheel")
	role := fmt.Sprintf("\n---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}}\n", c.Namespace)
	scaler := func(version string) string {
		return "\n---\n{apiVersion: autoscaling/" + version + ", kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}\n"
	}
	text := kind.Definition("") + kind.Object("a", "") + kubetest.Deployment("web", kubetest.RollingOut) + configMaps(5) + role + scaler("v1")
	repeats := strings.Replace(role, "{name", "{namespace: ignored, name", 1) + scaler("v2") +
		strings.Replace(kubetest.ConfigMap("map-0", ""), "{name", "{namespace: "+c.Namespace+", name", 1)
	wanted := manifestOf(t, c.Namespace, text+repeats)
	wanted.Rules = []ManifestRule{
		{Kind: schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}, UserRule: status.UserRule{ReadyWhen: mustTest(t, "true")}},
		{Kind: schema.GroupKind{Kind: "Pod"}, UserRule: status.UserRule{ReadyWhen: mustTest(t, "false")}},
	}

	w := startWaiting(t, wanted.Observe(kubetest.ClientFor(t, c.Connection)), 10*polling)
	waittest.Want(t, w.watches("0 of 10 objects are ready"), wait.Pending,
		`no matches for kind "Flywheel"`, "ConfigMap "+c.Namespace+"/map-4: it does not exist", "ClusterRole "+c.Namespace+": it does not exist")
	web := c.Apply(text)[2]
	w.watches("9 of 10 objects are ready; Deployment")
	c.PatchStatus(web, kubetest.RolledOut)
	waittest.Want(t, w.passes().Verdict, wait.Ready, "the manifest has no Pod")
}

func TestAManifestSaysWhereReadyWhenGoes(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Mute")
	c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("a", ""))
	w := startWaiting(t, manifestOf(t, c.Namespace, kind.Object("a", "")).Observe(kubetest.ClientFor(t, c.Connection)), polling)
	waittest.Want(t, w.sees("status"), wait.Pending, `ready_when = "true"`, "in a rule block")
}

func TestAManifestIsReadByKindAndNamespaceUnlessListsAreForbidden(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	text := configMaps(20)
	c.Apply(text)
	wanted := manifestOf(t, c.Namespace, text+kubetest.ConfigMap("absent", ""))

	front := c.Front()
	waittest.Want(t, kubetest.CheckWith(t, wanted.Observe(kubetest.ClientFor(t, front.Connection)).Refresh), wait.Pending, "20 of 21", "absent")
	if len(front.Requests()) != 3 {
		t.Errorf("want discovery, a list of metadata and one of objects, got %v", front.Requests())
	}
	getter := kubetest.UserWith(t, c, `{apiGroups: [""], resources: [configmaps], verbs: [get]}`)
	waittest.Want(t, kubetest.CheckWith(t, wanted.Observe(kubetest.ClientFor(t, getter)).Refresh), wait.Pending, "20 of 21", "absent")

	withSecret := manifestOf(t, c.Namespace, text+"---\n{apiVersion: v1, kind: Secret, metadata: {name: a}}")
	waittest.Want(t, kubetest.CheckWith(t, withSecret.Observe(kubetest.ClientFor(t, getter)).Refresh), wait.Denied, "20 of 21", `cannot get resource "secrets"`)

	front.Down()
	verdict := kubetest.CheckWith(t, wanted.Observe(kubetest.ClientFor(t, front.Connection)).Refresh)
	waittest.Want(t, verdict, wait.Pending, "connection refused")
	kubetest.WantNoText(t, waittest.Text(verdict), "map-0")
}

func TestMatchFieldsNamesTheFieldButNoSecretData(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	secret := func(password string) string {
		return "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: " + password + "}}\n"
	}
	c.Apply(secret("old-hunter2"))
	wanted := manifestOf(t, c.Namespace, secret("first-hunter2")+secret("new-hunter2"))
	waittest.Want(t, kubetest.CheckWith(t, wanted.Observe(kubetest.ClientFor(t, c.Connection)).Refresh), wait.Ready)

	wanted.MatchFields = manifest.AppliedFields
	w := startWaiting(t, wanted.Observe(kubetest.ClientFor(t, c.Connection)), neverPolling)
	w.watches("password")
	kubetest.WantNoText(t, w.giveUp(), "hunter2", "aHVudGVy", "bnRlcj")
	c.Apply(secret("new-hunter2"))
	waittest.Want(t, kubetest.CheckWith(t, wanted.Observe(kubetest.ClientFor(t, c.Connection)).Refresh), wait.Ready)
}

func TestAMissingHelmHookIsCalledOne(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	wanted := manifestOf(t, c.Namespace, "{apiVersion: v1, kind: Pod, metadata: {name: smoke, annotations: {helm.sh/hook: test}}}")
	waittest.Want(t, kubetest.CheckWith(t, wanted.Observe(kubetest.ClientFor(t, c.Connection)).Refresh), wait.Pending, "--no-hooks")
}

func TestARuleWithANamespaceForAClusterScopedKindIsNotUsed(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	objects, err := ReadManifest("{apiVersion: v1, kind: Namespace, metadata: {name: " + c.Namespace + "}}")
	if err != nil {
		t.Fatal(err)
	}
	rule := ManifestRule{Kind: schema.GroupKind{Kind: "Namespace"}, Namespace: "default"}
	rule.ReadyWhen = mustTest(t, "false")
	observer := Manifest{Objects: objects, Rules: []ManifestRule{rule}}.Observe(kubetest.ClientFor(t, c.Connection))
	waittest.Want(t, kubetest.CheckWith(t, observer.Refresh), wait.Ready, "A rule was not used", "has no namespaces")
}
