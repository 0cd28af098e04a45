//go:build acceptance

package provider

import (
	"context"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestMinReadyNodesCountsEachNamedPool(t *testing.T) {
	t.Parallel()
	w, sim := workspaceAtGoogle(t, cli.Selected(t)[0])
	_, cluster := gkeControlPlane(t, sim, "main")
	server := controlplane.Shared(t)
	sim.Put(cluster, googlesim.NodePool{Cluster: "main", Name: "web"}, googlesim.NodePool{Cluster: "main", Name: "batch"})
	node := server.Apply(`{apiVersion: v1, kind: Node, metadata: {name: batch-1, labels: {cloud.google.com/gke-nodepool: batch}},
		status: {conditions: [{type: Ready, status: "True"}]}}`)[0]
	t.Cleanup(func() { _ = server.Client.Delete(context.Background(), node) })
	w.Config(`
resource "readiness_gke_cluster" "each" {
  for_each        = toset(["web", "batch"])
  cluster         = "main"
  node_pools      = [each.key]
  min_ready_nodes = 1
  stable_for      = "0s"
}`)
	apply := w.StartApply()
	apply.AwaitEvent("apply_complete", `readiness_gke_cluster.each["batch"]`)
	apply.AwaitProgress(`0 of 1 wanted nodes are ready in node pool "web"`)
	apply.Interrupt()
	apply.Wait().WantError(`"web"`, "interrupted")
}
