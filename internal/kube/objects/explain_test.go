//go:build acceptance

package objects

import (
	"testing"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestAbsenceThatMayBeATypoGivesAWarning(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	for _, tc := range []struct{ namespace, kind, name, want string }{
		{"no-such", "v1/ConfigMap", "a", "Namespace no-such does not exist"},
		{"no-such", "v1/ConfigMap", "", "Namespace no-such does not exist"},
		{c.Namespace, "v1/ConfigMap", "web-*", "label_selector"},
		{c.Namespace, "v1/ConfigMap", "Web", `"Web"`},
		{c.Namespace, "v1/ConfigMap", "web\n", `"web\n"`},
		{c.Namespace, "v1/ConfigMap", "a", ""},
		{c.Namespace, "rbac.authorization.k8s.io/v1/Role", "Web", ""},
		{"no-such", "v1/PersistentVolume", "a", ""},
	} {
		verdict := kubetest.CheckWith(t, observeGone(t, c, tc.namespace, tc.kind, tc.name).Refresh)
		waittest.Want(t, verdict, wait.Ready, tc.want)
		if (len(verdict.Warnings) == 0) != (tc.want == "") {
			t.Errorf("%+v: the warnings are %q", tc, verdict.Warnings)
		}
	}
}

func TestAnObjectThatWasSeenToGoGivesNoWarning(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	object := c.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: " + c.Namespace + "}}")[0]
	observer := observeGone(t, c, "", "v1/ConfigMap", c.Namespace)
	waittest.Want(t, kubetest.CheckWith(t, observer.Refresh), wait.Pending, "it exists")
	c.Delete(object)
	if verdict := kubetest.CheckWith(t, observer.Refresh); verdict.State != wait.Ready || len(verdict.Warnings) > 0 {
		t.Errorf("got %+v", verdict)
	}
}

func TestGivingUpOnAMissingObjectPointsToItsNamespace(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	c.Apply(kubetest.ConfigMap(c.Namespace, ""))
	client := kubetest.ClientFor(t, c.Connection)
	noNamespace, sameName := "Namespace no-such does not exist", "one of that name in namespace "+c.Namespace

	named := startWaiting(t, Objects{Target: targetIn(t, "no-such", "v1/ConfigMap", c.Namespace)}.Observe(client), polling)
	named.sees("does not exist")
	kubetest.WantText(t, named.giveUp(), noNamespace, sameName)

	selected := startWaiting(t, Objects{Target: targetIn(t, "no-such", "v1/ConfigMap", ""), MinCount: 1}.Observe(client), polling)
	selected.sees("0 objects match")
	kubetest.WantText(t, selected.giveUp(), noNamespace)

	objects, err := ReadManifest(kubetest.ConfigMap(c.Namespace, ""))
	if err != nil {
		t.Fatal(err)
	}
	listed := startWaiting(t, Manifest{Objects: objects}.Observe(client), polling)
	listed.sees("does not exist")
	said := listed.giveUp()
	kubetest.WantText(t, said, sameName)
	kubetest.WantNoText(t, said, "Namespace default does not exist")
}
