//go:build acceptance

package release

import (
	"maps"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

const coreGates = `
variable "generation" { default = 1 }

resource "readiness_network_peering" "main" {
  network       = "main"
  poll_interval = "100ms"
}
resource "readiness_gke_cluster" "main" {
  cluster    = %q
  stable_for = "0s"
  triggers   = [var.generation]
}
resource "readiness_kube_endpoint" "main" {
  %s
  stable_for = "0s"
}

data "readiness_network_peering" "main" {
  network    = "main"
  depends_on = [readiness_network_peering.main]
}
data "readiness_gke_cluster" "main" {
  cluster    = readiness_gke_cluster.main.id
  stable_for = "0s"
}
data "readiness_kube_endpoint" "main" {
  %[2]s
  stable_for = "0s"
  depends_on = [readiness_kube_endpoint.main]
}`

func TestCoreGatesOnTheOldestCLIs(t *testing.T) {
	t.Parallel()
	for _, c := range []cli.CLI{cli.OldTerraform, cli.OldOpenTofu} {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			server, google := controlplane.Shared(t), googlesim.New(t)
			server.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount)
			front := server.Front()
			front.Down()
			cluster := googlesim.Cluster{Name: "main", Status: "PROVISIONING", Endpoint: front.Address, CA: front.CAPEM}
			google.Put(cluster, googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{State: "INACTIVE"}}})
			w := c.Workspace(t)
			maps.Copy(w.Env, google.Env())
			w.Configf(coreGates, cluster.ID(), front.Block())

			apply := w.Plan().StartApply()
			apply.AwaitProgress("readiness_network_peering", "INACTIVE")
			apply.AwaitProgress("readiness_gke_cluster", "PROVISIONING")
			apply.AwaitProgress("readiness_kube_endpoint", "refused")
			apply.WantRunning()
			cluster.Status = "RUNNING"
			google.Put(cluster, googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}})
			check(t, front.Up())
			apply.Wait().WantSuccess().WantNoWarnings()
			for _, form := range []string{"", "data."} {
				w.WantAttribute(form+"readiness_network_peering.main", "peering_name", googlesim.ServicesPeering)
				w.WantAttribute(form+"readiness_gke_cluster.main", "uid", google.UID(cluster))
				w.WantAttribute(form+"readiness_kube_endpoint.main", "ready", "true")
			}

			w.Plan().WantNoChanges().WantNoWarnings()
			w.Plan("-var=generation=2").WantChanges(map[string]string{
				"readiness_gke_cluster.main": "replace", "data.readiness_gke_cluster.main": "read",
			})
			w.Destroy()
			if left := w.State().Addresses(); len(left) > 0 {
				t.Errorf("destroy left %v", left)
			}
		})
	}
}
