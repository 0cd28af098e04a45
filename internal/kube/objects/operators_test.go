//go:build acceptance

package objects

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// These tests play the operators' part on a real API server, with small CRDs under the operators' names.

const readyCondition = `conditions: [{type: Ready, status: "True"}]`

// define installs a kind with a status subresource.
func define(c *controlplane.Cluster, group, kind string) kubetest.CustomKind {
	custom := kubetest.CustomKind{Group: group, Kind: kind}
	c.Apply(custom.Definition(kubetest.WithStatus))
	return custom
}

func TestAKustomizationIsAsCurrentAsItsSource(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	repositories := define(c, "source.toolkit.fluxcd.io", "GitRepository")
	kustomizations := define(c, "kustomize.toolkit.fluxcd.io", "Kustomization")
	refs := c.Apply(repositories.Object("shop", `spec: {ref: {tag: v1}}
status: {observedGeneration: 1, artifact: {revision: "v1@sha1:a"}, `+readyCondition+`}`) + kustomizations.Object("shop", `spec: {sourceRef: {kind: GitRepository, name: shop}}
status: {observedGeneration: 1, lastAppliedRevision: "v1@sha1:a", `+readyCondition+`}`))
	observe := func(server controlplane.Connection) *Observer[ObjectValues] {
		return observeObject(t, server, c.Namespace, kustomizations.String(), "shop")
	}
	kubetest.Eventually(t, observe(c.Connection).Refresh, wait.Ready)

	c.Patch(refs[0], "{spec: {ref: {tag: v2}}}")
	waittest.Want(t, kubetest.CheckWith(t, observe(c.Connection).Refresh), wait.Pending, "its source, GitRepository")
	limited := kubetest.UserWith(t, c, "{apiGroups: ["+kustomizations.Group+"], resources: ['*'], verbs: [get]}")
	waittest.Want(t, kubetest.CheckWith(t, observe(limited).Check), wait.Ready, "Permission to read GitRepository")

	w := startWaiting(t, observe(c.Connection), neverPolling)
	w.watches("status describes generation 1")
	c.PatchStatus(refs[0], `{observedGeneration: 2, artifact: {revision: "v2@sha1:b"}}`)
	w.watches("is at v2@sha1:b")
	c.PatchStatus(refs[1], `{lastAppliedRevision: "v2@sha1:b"}`)
	w.passes()
}

func TestAClusterExternalSecretIsAsReadyAsItsChildren(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	children := define(c, "external-secrets.io", "ExternalSecret")
	parents := kubetest.CustomKind{Group: children.Group, Kind: "ClusterExternalSecret"}
	c.Apply(strings.Replace(parents.Definition(kubetest.WithStatus), "Namespaced", "Cluster", 1))
	name := c.Namespace
	child := c.Apply(children.Object(name, "spec: {key: old}\nstatus: {syncedResourceVersion: 1-a, "+readyCondition+"}"))[0]
	c.Apply(parents.Object(name, "spec: {externalSecretSpec: {key: new}}\nstatus: {provisionedNamespaces: ["+c.Namespace+"], "+readyCondition+"}"))

	parent := startWaiting(t, observeObject(t, c.Connection, "", parents.String(), name), neverPolling)
	parent.watches("does not have the new spec yet")
	c.Patch(child, "{spec: {key: new}}")
	alone := startWaiting(t, observeObject(t, c.Connection, c.Namespace, children.String(), name), neverPolling)
	alone.watches("generation 1")
	parent.watches("generation 1")
	c.PatchStatus(child, "{syncedResourceVersion: 2-b}")
	alone.passes()
	parent.passes()
}

func TestAStatusWithNoGenerationMustBeNewerThanTheSpec(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Cache")
	cache := c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("a", "spec: {size: 1}\nstatus: {size: 1, "+readyCondition+"}"))[1]
	observe := func() *Observer[ObjectValues] { return observeObject(t, c.Connection, c.Namespace, kind.String(), "a") }
	time.Sleep(time.Second) // The server records whole seconds.
	c.Patch(cache, "{spec: {size: 2}}")

	kubetest.Eventually(t, observe().Refresh, wait.Ready)
	waittest.Want(t, kubetest.CheckWith(t, observe().Check), wait.Ready)
	w := startWaiting(t, observe(), neverPolling)
	if verdict := w.watches("written before the last change"); verdict.Pacing.RecheckAfter == 0 {
		t.Error("nothing would end the wait if the controller wrote no status")
	}
	c.PatchStatus(cache, "{size: 2}")
	w.passes()
}

func TestAKindWhoseStatusCanHoldNothingIsReadyWhenItExists(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Advertisement")
	c.Apply(strings.Replace(kind.Definition(kubetest.WithStatus), "x-kubernetes-preserve-unknown-fields: true", "properties: {status: {type: object}}", 1) + kind.Object("a", ""))
	kubetest.Eventually(t, observeObject(t, c.Connection, c.Namespace, kind.String(), "a").Refresh, wait.Ready)
}

// ownedBy returns the YAML of an object with an owner added.
func ownedBy(c *controlplane.Cluster, owner controlplane.Ref, object string) string {
	live := c.Get(owner)
	reference := fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s}", live.GetAPIVersion(), live.GetKind(), live.GetName(), live.GetUID())
	return strings.Replace(object, "metadata: {", "metadata: {ownerReferences: ["+reference+"], ", 1)
}

func TestTheCauseComesFromWhatAnObjectOwns(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	certificates := define(c, "cert-manager.io", "Certificate")
	requests := define(c, "cert-manager.io", "CertificateRequest")
	orders := define(c, "acme.cert-manager.io", "Order")
	challenges := define(c, "acme.cert-manager.io", "Challenge")
	notReady := func(message string) string {
		return fmt.Sprintf(`status: {conditions: [{type: Ready, status: "False", reason: Pending, message: %q}]}`, message)
	}
	certificate := c.Apply(certificates.Object("web", notReady("the Secret does not exist")))[0]
	c.Apply(requests.Object("other-1", notReady("a stranger's problem")))
	request := c.Apply(ownedBy(c, certificate, requests.Object("web-1", notReady("waiting for the order"))))[0]
	observe := func() *Observer[ObjectValues] {
		return observeObject(t, c.Connection, c.Namespace, certificates.String(), "web")
	}
	kubetest.Eventually(t, observe().Refresh, wait.Pending, "CertificateRequest "+c.Namespace+"/web-1", "waiting for the order")

	order := c.Apply(ownedBy(c, request, orders.Object("web-1-a", "status: {state: pending}")))[0]
	c.Apply(ownedBy(c, order, challenges.Object("web-1-a-b", `status: {state: pending, presented: true, processing: true, reason: "wrong status code '404'"}`)))
	w := startWaiting(t, observe(), polling)
	w.sees("wrong status code '404'")
	said := w.giveUp()
	t.Log(said)
	kubetest.WantText(t, said, "Challenge "+c.Namespace+"/web-1-a-b", "waiting for the order")
	kubetest.WantNoText(t, said, "stranger")
}

func TestTheCauseComesFromThePodsOfAnOwnedWorkload(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Broker")
	broker := c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("a", "status: {phase: Pending}"))[1]
	c.Apply(ownedBy(c, broker, kubetest.Deployment("web", kubetest.RollingOut)) + `
---
{apiVersion: v1, kind: Pod, metadata: {name: web-1, labels: {app: web}}, spec: {containers: [{name: main, image: "web:1"}]},
  status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient cpu}]}}`)
	observer := observeObject(t, c.Connection, c.Namespace, kind.String(), "a")
	kubetest.Eventually(t, observer.Refresh, wait.Pending, "Pod "+c.Namespace+"/web-1: Unschedulable: Insufficient cpu")
	kubetest.WantText(t, observer.Explain(t.Context()), "Deployment "+c.Namespace+"/web: 0 of 1")
}

func TestADaemonSetThatWantsNoPodWaitsForItsNodes(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	refs := c.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: Node, metadata: {name: %[1]s, labels: {pool: %[1]s}}, spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {nodeSelector: {pool: %[1]s}, containers: [{name: main, image: agent}]}}
status: {observedGeneration: 1}`, c.Namespace))
	w := startWaiting(t, observeObject(t, c.Connection, c.Namespace, "apps/v1/DaemonSet", "agent"), neverPolling)
	w.watches("still has the taint node.kubernetes.io/not-ready")
	c.Delete(refs[0])
	waittest.Want(t, w.passes().Verdict, wait.Ready, "no node matches")
}
