//go:build acceptance

package scenario

import (
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestExportedGatesOrderModulesAndDeferNoDataSource(t *testing.T) {
	const rolledOut = `{observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}`
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "module-chain")
		cluster := s.hostClusters()
		s.hurry("modules/network/readiness_network_peering.services", "modules/cluster/readiness_gke_cluster.main")
		activate := s.peerLate("shop")
		upgrade := googlesim.ClusterOperation{
			Name: "upgrade", Type: "UPGRADE_MASTER", Status: "RUNNING", Target: googlesim.Cluster{Name: "shop", Location: "us-central1"}.ID(),
		}
		s.sim.After(googlesim.Match{Method: "POST", Path: "/nodePools$"}, func(googlesim.Request) { s.sim.Put(upgrade) })
		cache, web := cluster.Ref("apps/v1", "Deployment", "cache"), cluster.Ref("apps/v1", "Deployment", "web")

		plan := s.Plan()
		for address, change := range plan.Changes {
			if change != "create" {
				t.Errorf("the plan has %s for %s, want creates alone", change, address)
			}
		}
		apply := plan.StartApply()

		apply.AwaitProgress("INACTIVE")
		wantNone[googlesim.Cluster](s, "while the peering is INACTIVE")
		activate()

		apply.AwaitProgress("UPGRADE_MASTER")
		if cluster.Exists(cache) {
			t.Error("the add-on was created during the upgrade")
		}
		s.sim.Delete(upgrade)

		apply.AwaitEvent("apply_start", "module.add_ons.readiness_kube_object.cache")
		cluster.PatchStatus(cache, rolledOut)
		apply.AwaitEvent("apply_start", "module.application.readiness_kube_object.web")
		cluster.PatchStatus(web, rolledOut)

		apply.Wait().WantSuccess().WantOrder(
			"module.network.readiness_network_peering.services", "module.cluster.google_container_cluster.main",
			"module.cluster.readiness_gke_cluster.main", "module.add_ons.kubernetes_deployment_v1.cache",
			"module.add_ons.readiness_kube_object.cache", "module.application.kubernetes_deployment_v1.web",
		)

		replacement := s.Plan("-replace=module.cluster.google_container_cluster.main")
		for _, address := range []string{"module.add_ons.kubernetes_deployment_v1.cache", "module.application.kubernetes_deployment_v1.web"} {
			if change := replacement.Changes[address]; change != "replace" {
				t.Errorf("with a new cluster the plan has %q for %s, so its gate would wait in vain", change, address)
			}
		}

		s.Destroy()
		wantNone[googlesim.Network](s, "after the destroy")
	})
}
