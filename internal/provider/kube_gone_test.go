//go:build acceptance

package provider

import (
	"fmt"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestKubeGoneWarnsOfAClusterThatDoesNotExist(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		_, cluster := gkeControlPlane(t, sim, "main")
		sim.Put(cluster)
		gone := func(name, cluster string) string {
			return kubeGate("kube_gone", name, fmt.Sprintf(`api_version = "v1"; kind = "PersistentVolume"; name = %q; kubernetes {; gke { cluster = %q }; }`, name, cluster))
		}
		w.Config(gone("right", cluster.ID()) + gone("mistyped", cluster.ID()+"n"))
		w.Apply().WantNoWarnings()

		w.Config(gone("mistyped", cluster.ID()+"n"))
		w.Apply().WantNoWarnings()
		w.Destroy().WantWarning("PersistentVolume mistyped", "clusters/mainn does not exist", "check the cluster's name, project and location")
	})
}
