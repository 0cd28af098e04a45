//go:build acceptance

package scenario

import (
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// What GKE puts in the network of the clean-teardown stack.
var (
	previewNEG      = googlesim.NEG{Name: "preview-web", Network: "preview", Subnetwork: "preview-nodes"}
	previewFirewall = googlesim.Firewall{Name: "k8s-fw-abc", Network: "preview"}
)

func TestTeardownOrphansANEGWithoutTheGates(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "clean-teardown")
		s.hostClusters()
		s.hurry("readiness_gke_cluster.main")
		s.without("readiness_compute_unused.network", "readiness_compute_unused.neg")
		s.Apply()
		s.sim.Put(previewNEG)

		s.TryDestroy().WantError("is already being used by", previewNEG.ID())
		wantNone[googlesim.Cluster](s, "with the NEG left behind")
	})
}

func TestGatesMakeReplacementAndTeardownWaitForGKE(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "clean-teardown")
		cluster := s.hostClusters()
		s.hurry("readiness_gke_cluster.main", "readiness_compute_unused.network", "readiness_compute_unused.neg")
		s.Apply()
		service := cluster.Ref("v1", "Service", "web")
		wantTheClusterKeptForItsNEG := func(run *cli.Run) {
			run.AwaitProgress("preview-web")
			if cluster.Exists(service) {
				t.Error("the gate waits for the NEG while its Service still exists")
			}
			theOnly[googlesim.Cluster](s)
			s.sim.Delete(previewNEG)
		}

		s.sim.Put(previewNEG)
		replacement := s.StartApply("-replace=google_container_cluster.main")
		wantTheClusterKeptForItsNEG(replacement)
		replacement.Wait().WantSuccess().WantChanges(map[string]string{
			"google_container_cluster.main": "replace", "readiness_gke_cluster.main": "replace",
			"readiness_compute_unused.neg": "replace", "kubernetes_service_v1.web": "replace",
		})

		s.sim.Put(previewNEG, previewFirewall)
		destroy := s.StartDestroy()
		wantTheClusterKeptForItsNEG(destroy)

		destroy.AwaitProgress("k8s-fw-abc")
		wantNone[googlesim.Cluster](s, "while the network's gate waits")
		theOnly[googlesim.Subnetwork](s)
		s.sim.Delete(previewFirewall)

		destroy.Wait().WantSuccess()
		wantNone[googlesim.Network](s, "after the destroy")
	})
}
