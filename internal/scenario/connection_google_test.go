//go:build acceptance

package scenario

import (
	"sync/atomic"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// TestConnectionWithTheGoogleProvider applies the guide's files as they are, with hashicorp/google
// creating and replacing the cluster in the simulator.
func TestConnectionWithTheGoogleProvider(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newRelayStack(t, c)
		s.Write("quick_override.tf", `resource "readiness_gke_cluster" "main" { stable_for = "0s" }`)
		servers := []*controlplane.ControlPlane{s.newServer(""), s.newServer("")}
		var created, deleted atomic.Int32
		s.sim.HostClusters(func(cluster *googlesim.Cluster) error {
			server := servers[created.Add(1)-1]
			cluster.Endpoint, cluster.CA = server.Address, server.CAPEM
			return server.Launch(t.Context())
		}, func(googlesim.Cluster) {
			server := servers[deleted.Add(1)-1]
			if left := countObjects(t, server, recipeObjects("settings", "operator", "first")); left > 0 {
				t.Errorf("the cluster was deleted with %d of the recipe's objects still in it", left)
			}
			server.Close()
		})

		s.Apply().WantNoWarnings()
		s.server = servers[0]
		s.wantRecipeObjects(3)

		s.Setenv("TF_VAR_description", "second")
		s.Apply().WantNoWarnings().WantChanges(map[string]string{
			"google_container_cluster.main": "replace", "readiness_gke_cluster.main": "replace",
			recipeConfigMap: "replace", recipeRelease: "replace", recipeWidget: "replace",
		})
		s.server = servers[1]
		s.wantRecipeObjects(3)
		s.Plan().WantNoChanges()

		s.Destroy().WantNoWarnings()
		if left, strays := s.State().Addresses(), s.sim.Strays(); deleted.Load() != 2 || len(left)+len(strays) > 0 {
			t.Errorf("%d clusters were deleted, the state holds %v, and %v would have left loopback", deleted.Load(), left, strays)
		}
	})
}
