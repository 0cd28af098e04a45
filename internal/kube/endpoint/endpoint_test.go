//go:build acceptance

package endpoint_test

import (
	"context"
	"fmt"
	"testing"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/kube/endpoint"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestCredentialsOnARealServer(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	settings := connection.Settings{Host: &c.Address, ClusterCACertificate: c.CAPEM}
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Denied, "system:anonymous", "No credentials were sent")
	settings.Token = "dead"
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Denied, "rejected the credentials")
	settings.Token, settings.ClientCertificate, settings.ClientKey = "", c.AdminCertificate.CertPEM, c.AdminCertificate.KeyPEM
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Ready)
	waittest.Want(t, kubetest.CheckWith(t, kubetest.ServingProbe(t, c.User("nobody"), "apps/v1/Deployment")), wait.Ready)
}

func TestAnAPIResourceAppearsMidWait(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Sprocket")
	probe := kubetest.ServingProbe(t, c.Connection, kind.String())
	waittest.Want(t, kubetest.CheckWith(t, probe), wait.Pending, `no matches for kind "Sprocket"`)
	definition := c.Apply(kind.Definition(kubetest.WithStatus))[0]
	kubetest.Eventually(t, probe, wait.Ready)
	kubetest.Eventually(t, kubetest.ServingProbe(t, c.Connection, kind.Group+"/v1alpha2/Sprocket"), wait.Pending, "does serve "+kind.String())
	c.Delete(definition)
	kubetest.Eventually(t, probe, wait.Pending, "no matches")
}

func TestEveryPartOfAPermissionCounts(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	source := kubetest.MustSource(t, kubetest.SettingsFor(kubetest.UserWith(t, c, "{apiGroups: [apps], resources: [deployments/scale], verbs: [update]}")))
	for permission, want := range map[endpoint.Permission]wait.State{
		{Verb: "update", Group: "apps", Resource: "deployments/scale", Namespace: c.Namespace}: wait.Ready,
		{Verb: "delete", Group: "apps", Resource: "deployments/scale", Namespace: c.Namespace}: wait.Pending,
		{Verb: "update", Group: "", Resource: "deployments/scale", Namespace: c.Namespace}:     wait.Pending,
		{Verb: "update", Group: "apps", Resource: "deployments", Namespace: c.Namespace}:       wait.Pending,
		{Verb: "update", Group: "apps", Resource: "deployments/scale", Namespace: ""}:          wait.Pending,
	} {
		waittest.Want(t, kubetest.CheckWith(t, endpoint.Endpoint{Permissions: []endpoint.Permission{permission}}.Probe(source).Check), want, "allowed to "+permission.String())
	}
}

func TestOnlyNodesThatTakePodsCount(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	node := func(name, spec, ready string) controlplane.Ref {
		ref := c.Apply(fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: %s}, spec: %s, status: {conditions: [{type: Ready, status: %q}]}}", name, spec, ready))[0]
		t.Cleanup(func() { _ = c.Client.Delete(context.Background(), ref) })
		return ref
	}
	probe := endpoint.Endpoint{MinReadyNodes: 2}.Probe(kubetest.MustSource(t, kubetest.SettingsFor(c.Connection))).Check
	up := node("up", "{}", "True")
	node("lost", "{}", "Unknown")
	cordoned := node("cordoned", "{unschedulable: true}", "True")
	waittest.Want(t, kubetest.CheckWith(t, probe), wait.Pending, "1 of 2", "cordoned (cordoned), lost (not Ready)")
	c.Patch(cordoned, "{spec: {unschedulable: false}}")
	waittest.Want(t, kubetest.CheckWith(t, probe), wait.Ready)

	pools := endpoint.Endpoint{MinReadyNodes: 1, NodePools: []string{"web", "batch"}, NodePoolLabel: "pool"}
	eachPool := pools.Probe(kubetest.MustSource(t, kubetest.SettingsFor(c.Connection))).Check
	c.Patch(cordoned, "{metadata: {labels: {pool: batch}}}")
	waittest.Want(t, kubetest.CheckWith(t, eachPool), wait.Pending, `0 of 1 wanted nodes are ready in node pool "web"`, "!batch")
	c.Patch(up, "{metadata: {labels: {pool: web}}}")
	waittest.Want(t, kubetest.CheckWith(t, eachPool), wait.Ready)
	c.PatchStatus(up, `{conditions: [{type: Ready, status: "True"}, {type: NetworkUnavailable, status: "True"}]}`)
	waittest.Want(t, kubetest.CheckWith(t, eachPool), wait.Pending, "up (NetworkUnavailable)")
}
