//go:build acceptance

package scenario

import (
	"fmt"
	"maps"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// flappingStack has terraform_data in place of a google_container_cluster that has just returned.
// Like that resource, it has the same id each time it is re-created.
const flappingStack = `
variable "night" { default = 1 }

provider "kubernetes" {
  %s
}

resource "terraform_data" "cluster" {
  input            = %q
  triggers_replace = var.night
}

resource "kubernetes_config_map_v1" "app" {
  metadata {
    name      = "app"
    namespace = %q
  }
  depends_on = [%s]
  lifecycle { replace_triggered_by = [terraform_data.cluster] }
}`

const flappingGate = `
resource "readiness_gke_cluster" "main" {
  cluster       = terraform_data.cluster.output
  stable_for    = "500ms"
  poll_interval = "100ms"
}`

func TestAKubernetesResourceAfterASlowFlappingCluster(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim, server := c.Workspace(t), googlesim.New(t), controlplane.Shared(t)
		front := server.Front()
		maps.Copy(w.Env, sim.Env())
		w.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", front.Token)
		sim.Put(googlesim.Token{Value: front.Token})
		cluster := googlesim.Cluster{Name: "main", Endpoint: front.Address, CA: front.CAPEM}
		app := server.Ref("v1", "ConfigMap", "app")

		// The cluster moves on by one stage for each look, and nothing may have been written to it before the last.
		stage := func(status string, serving bool) func() {
			return func() {
				next := cluster
				next.Status = status
				sim.Put(next)
				if front.Down(); serving {
					if err := front.Up(); err != nil {
						t.Error(err)
					}
				}
			}
		}
		settled := func() {
			if _, err := server.Client.Get(t.Context(), app); err == nil {
				t.Error("the config map was written while the cluster was still flapping")
			}
			stage("RUNNING", true)()
		}
		looks := googlesim.Match{Service: "container", Path: "/clusters/main$"}
		comeUp := []func(){stage("RUNNING", false), stage("RUNNING", true), stage("RECONCILING", false), stage("RUNNING", false), settled}

		comeUp[0]()
		w.Configf(flappingStack, front.Arguments(), cluster.ID(), server.Namespace, "terraform_data.cluster")
		w.TryApply().WantError("kubernetes_config_map_v1.app", "connection refused")

		sim.Script(looks, comeUp...)
		w.Config(fmt.Sprintf(flappingStack, front.Arguments(), cluster.ID(), server.Namespace, "readiness_gke_cluster.main") + flappingGate)
		w.Apply().WantOrder("readiness_gke_cluster.main", "kubernetes_config_map_v1.app")
		firstUID := w.Attribute("readiness_gke_cluster.main", "uid")
		if seen := len(sim.Requests(looks)); seen <= len(comeUp) || !server.Exists(app) {
			t.Fatalf("the gate passed after %d looks, or the config map is missing", seen)
		}

		// The next night it is re-created under the same name.
		plan := w.Plan("-var=night=2", "-refresh=false")
		sim.Script(looks, append([]func(){stage("STOPPING", true), func() { sim.Delete(cluster) }, stage("PROVISIONING", false)}, comeUp...)...)
		plan.Apply()
		if uid := w.Attribute("readiness_gke_cluster.main", "uid"); uid == firstUID || uid != sim.UID(cluster) || !server.Exists(app) {
			t.Errorf("got uid %s after %s, want %s and the config map", uid, firstUID, sim.UID(cluster))
		}
	})
}
