//go:build acceptance

package objects

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func observeGone(t *testing.T, c *controlplane.Cluster, namespace, kind, name string) *Observer[struct{}] {
	return Gone{targetIn(t, namespace, kind, name)}.Observe(kubetest.ClientFor(t, c.Connection))
}

func TestANamespaceStuckTerminating(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Bucket")
	held := c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("data, finalizers: [example.com/cleanup]", ""))[1]
	service := kubetest.DeadAPIService(c, "usage."+c.Namespace+".example.com")
	defer c.Delete(service)
	kubetest.Eventually(t, observeObject(t, c.Connection, "", kube.KindName(kube.APIServices.GroupVersionKind), service.Name).Refresh, wait.Pending, "ServiceNotFound")
	kubetest.Eventually(t, observeGone(t, c, c.Namespace, kind.Group+"/v2/Bucket", "data").Refresh, wait.Pending, "it exists")
	namespace := c.Ref("v1", "Namespace", c.Namespace)

	w := startWaiting(t, observeGone(t, c, "", "v1/Namespace", c.Namespace), polling)
	w.watches("is not being deleted")
	c.Delete(namespace)
	c.Delete(held)
	c.PatchStatus(namespace, fmt.Sprintf(`{conditions: [
  {type: NamespaceDeletionDiscoveryFailure, status: "True", message: "Discovery failed for some groups"},
  {type: NamespaceDeletionContentFailure, status: "False", message: "All content successfully deleted"},
  {type: NamespaceContentRemaining, status: "True", message: "Some resources are remaining: buckets.%s has 1 resource instances"}]}`, kind.Group))
	w.sees("it is being deleted (NamespaceDeletionDiscoveryFailure")
	said := w.giveUp()
	kubetest.WantText(t, said, "Discovery failed for some groups", "APIService "+service.Name+" is not available (ServiceNotFound)",
		"Bucket."+kind.Group+" "+c.Namespace+"/data has finalizers: example.com/cleanup", "Destroy namespaces before node pools")
	kubetest.WantNoText(t, said, "successfully")

	// None of that is final.
	w = startWaiting(t, observeGone(t, c, "", "v1/Namespace", c.Namespace), polling)
	w.watches("being deleted")
	c.Patch(held, "{metadata: {finalizers: null}}")
	finalized := fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}, "spec": {"finalizers": []}, "status": {"phase": "Terminating"}}`, c.Namespace)
	if _, err := c.Client.Do(t.Context(), http.MethodPut, "/api/v1/namespaces/"+c.Namespace+"/finalize", "application/json", finalized); err != nil {
		t.Fatal(err)
	}
	w.passes()
}

func TestFinalizersAreFoundInANamespaceThatReportsNothing(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	c.Patch(c.Apply(kubetest.ConfigMap("held", ""))[0], "{metadata: {finalizers: [example.com/cleanup]}}")
	c.Delete(c.Ref("v1", "Namespace", c.Namespace))
	target := Target{Kind: kube.Namespaces.GroupVersionKind, Selection: kube.Selection{Fields: "metadata.name=" + c.Namespace}}
	w := startWaiting(t, Gone{target}.Observe(kubetest.ClientFor(t, c.Connection)), polling)
	w.sees("being deleted")
	kubetest.WantText(t, w.giveUp(), "ConfigMap "+c.Namespace+"/held has finalizers: example.com/cleanup")
}

func TestSelectedObjectsGoOneByOne(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	refs := c.Apply(kubetest.Deployment("a", "{}") + kubetest.Deployment("b", "{}") + strings.Replace(kubetest.Deployment("stays", "{}"), "tier: web", "tier: db", 1))
	c.Patch(refs[1], "{metadata: {finalizers: [example.com/cleanup]}}")
	target := targetIn(t, c.Namespace, "apps/v1/Deployment", "")
	target.Labels = "tier=web"
	w := startWaiting(t, Gone{target}.Observe(kubetest.ClientFor(t, c.Connection)), neverPolling)
	w.watches("2 left")
	c.Delete(refs[0])
	c.Delete(refs[1])
	w.sees("1 left; Deployment " + c.Namespace + "/b: it is being deleted, and waits for finalizers: example.com/cleanup")
	c.Patch(refs[1], "{metadata: {finalizers: null}}")
	w.passes()
}

func TestAnObjectThatGoesBetweenTheReadAndTheWatchIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	object := c.Apply(kubetest.ConfigMap("a", ""))[0]
	front := c.Front()
	var once sync.Once
	front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isWatch(r) {
			once.Do(func() { c.Delete(object) })
		}
		front.Upstream.ServeHTTP(w, r)
	}))
	startWaiting(t, Gone{targetIn(t, c.Namespace, "v1/ConfigMap", "a")}.Observe(kubetest.ClientFor(t, front.Connection)), neverPolling).passes()
}

func TestAKindThatIsNotServedIsGoneUnlessItIsMisspelled(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Turbine")
	refs := c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("a", ""))
	for _, wrong := range []string{kind.Group + "/v1/turbine", kind.Group + "/v1/turbines"} {
		kubetest.Eventually(t, observeGone(t, c, c.Namespace, wrong, "a").Refresh, wait.Failed, "does serve "+kind.String())
	}
	oldVersion := observeGone(t, c, c.Namespace, kind.Group+"/v1beta1/Turbine", "a")
	waittest.Want(t, kubetest.Eventually(t, oldVersion.Refresh, wait.Pending, "it exists"), wait.Pending, "read as "+kind.String())
	// These could be other kinds whose CRDs are gone.
	for _, similar := range []string{kind.Group + "/v1/Turbnie", kind.Group + "m/v1/Turbine"} {
		waittest.Want(t, kubetest.Eventually(t, observeGone(t, c, c.Namespace, similar, "a").Refresh, wait.Ready), wait.Ready, "does serve "+kind.String())
	}
	waittest.Want(t, kubetest.CheckWith(t, observeGone(t, c, c.Namespace, "v1/Deployment", "a").Refresh), wait.Failed, "apps/v1/Deployment")
	waittest.Want(t, kubetest.CheckWith(t, observeGone(t, c, "", kind.String(), "a").Refresh), wait.Ready, `looked for in "default" only`)

	observer := observeGone(t, c, c.Namespace, kind.String(), "a")
	w := startWaiting(t, observer, polling)
	w.watches("it exists")
	c.Delete(refs[0])
	w.passes()
	kubetest.WantText(t, waittest.Text(kubetest.Eventually(t, observer.Refresh, wait.Ready, "not served")), "does not serve "+kind.String())
}

func TestObjectsOfACRDThatServesNoVersionAreNotGone(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Vault")
	refs := c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("a", ""))
	c.Patch(refs[0], "{spec: {versions: [{name: v1, served: false, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}")
	kubetest.Eventually(t, observeGone(t, c, c.Namespace, kind.String(), "a").Refresh, wait.Pending, "is still there and may hold objects")
	kubetest.Eventually(t, observeGone(t, c, c.Namespace, kind.Group+"/v1/Other", "a").Refresh, wait.Ready, "not served")
}
