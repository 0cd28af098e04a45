//go:build acceptance

package provider

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/sandbox/pki"
)

var readsOfMain = googlesim.Match{Service: "container", Path: "/clusters/main$"}

// gkeControlPlane returns a front of the real API server that takes the simulator's tokens, as
// GKE's does, and a running cluster that has it as its public endpoint.
func gkeControlPlane(t *testing.T, sim *googlesim.Sim, name string) (*controlplane.Front, googlesim.Cluster) {
	t.Helper()
	front := controlplane.Shared(t).Front()
	front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := sim.Authenticate(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); ok {
			r.Header.Set("Authorization", "Bearer "+front.Token)
		}
		front.Upstream.ServeHTTP(w, r)
	}))
	return front, googlesim.Cluster{Name: name, Endpoint: front.Address, CA: front.CAPEM}
}

func inStatus(cluster googlesim.Cluster, status string) googlesim.Cluster {
	cluster.Status = status
	return cluster
}

func TestAGKEClusterIsRunningBetweenOperations(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		front, cluster := gkeControlPlane(t, sim, "main")
		pool := googlesim.NodePool{Cluster: cluster.ID(), Name: "web"}
		operation := func(kind, target, status string) googlesim.ClusterOperation {
			return googlesim.ClusterOperation{Name: strings.ToLower(kind), Type: kind, Target: target, Status: status}
		}
		sim.Put(googlesim.Cluster{Name: "main-2"}, operation("UPDATE_CLUSTER", cluster.ID()+"-2", "RUNNING"))
		steps := []func(){
			putting(sim, inStatus(cluster, "PROVISIONING")),
			putting(sim, cluster),
			putting(sim, inStatus(cluster, "RECONCILING")),
			putting(sim, cluster, operation("CREATE_NODE_POOL", pool.ID(), "PENDING")),
			putting(sim, pool, operation("CREATE_NODE_POOL", pool.ID(), "DONE")),
			func() {
				front.Down()
				sim.Put(operation("UPGRADE_MASTER", cluster.ID(), "RUNNING"))
			},
			putting(sim, operation("UPGRADE_MASTER", cluster.ID(), "DONE")),
			func() {
				if err := front.Up(); err != nil {
					t.Error(err)
				}
			},
		}
		sim.Script(readsOfMain, steps...)
		w.Configf(`resource "readiness_gke_cluster" "main" {
  cluster    = %q
  stable_for = "1s"
  %s
}`, cluster.ID(), fastPolling)

		result := w.Apply().WantNoWarnings()
		wantInTurn(t, result.Progress, "PROVISIONING", "ready:", "RECONCILING", `CREATE_NODE_POOL on node pool "web"`, "ready:", "UPGRADE_MASTER", "connection refused", "ready:")
		wantHeld(t, sim, readsOfMain, len(steps)-1, time.Second)
		w.WantAttribute("readiness_gke_cluster.main", "id", cluster.ID())
		w.WantAttribute("readiness_gke_cluster.main", "uid", sim.UID(cluster))

		// A refresh ignores an upgrade, as long as the cluster serves.
		sim.Put(inStatus(cluster, "RECONCILING"), operation("UPGRADE_MASTER", cluster.ID(), "RUNNING"))
		w.Plan().WantNoChanges().WantNoWarnings()
		front.Down()
		w.Plan().WantNoChanges().WantWarning("is not ready now", "connection refused")
	})
}

func TestAGKEClusterRecreatedInsideTheWindowStartsItAgain(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		cluster := googlesim.Cluster{Name: "main"}
		sim.Put(cluster)
		// Every check finds a running cluster: only the unique id tells the two apart.
		sim.Script(readsOfMain, nil, func() {
			sim.Delete(cluster)
			sim.Put(cluster)
		})
		w.Config(`data "readiness_gke_cluster" "main" {
  cluster       = "main"
  endpoint      = "none"
  stable_for    = "1s"
  poll_interval = "900ms"
}`)
		w.Apply()
		wantHeld(t, sim, readsOfMain, 1, time.Second)
		w.WantAttribute("data.readiness_gke_cluster.main", "uid", sim.UID(cluster))
	})
}

func TestGKEClusterArguments(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		_, served := gkeControlPlane(t, sim, "served")
		elsewhere := googlesim.Cluster{Project: "other", Location: "europe-west1", Name: "elsewhere"}
		busy := googlesim.Cluster{Name: "busy"}
		sim.Put(
			served, elsewhere, busy,
			googlesim.ClusterOperation{Name: "op", Type: "UPGRADE_NODES", Target: busy.ID(), Status: "RUNNING"},
			googlesim.Cluster{Name: "pools"},
			googlesim.NodePool{Cluster: "pools", Name: "good"},
			googlesim.NodePool{Cluster: "pools", Name: "bad", Status: "RUNNING_WITH_ERROR"},
			googlesim.Cluster{Name: "broken", Status: "ERROR", Conditions: []googlesim.Condition{{Code: "GCE_STOCKOUT", Message: "The zone is full."}}},
		)
		w.Config(`
locals {
  gates = {
    place      = { cluster = "elsewhere", project = "other", location = "europe-west1" }
    operations = { cluster = "busy", wait_for_operations = false }
    one_pool   = { cluster = "pools", node_pools = ["projects/demo-project/locations/us-central1-a/clusters/pools/nodePools/good"] }
    no_pools   = { cluster = "pools", node_pools = [] }
    statuses   = { cluster = "pools", statuses = ["RUNNING", "RUNNING_WITH_ERROR"] }

    all_pools = { cluster = "pools" }
    broken    = { cluster = "broken" }
    dns       = { cluster = "served", endpoint = "dns" }
    proxy     = { cluster = "served", endpoint = "public", proxy_url = "` + sim.URL + `" }
  }
}
resource "readiness_gke_cluster" "each" {
  for_each            = local.gates
  cluster             = each.value.cluster
  project             = try(each.value.project, null)
  location            = try(each.value.location, null)
  node_pools          = try(each.value.node_pools, null)
  statuses            = try(each.value.statuses, null)
  wait_for_operations = try(each.value.wait_for_operations, null)
  endpoint            = try(each.value.endpoint, "none")
  proxy_url           = try(each.value.proxy_url, null)
  stable_for          = "0s"
  denial_grace        = "0s"
}
resource "readiness_gke_cluster" "nodes" {
  cluster         = "served"
  min_ready_nodes = 1000
  stable_for      = "0s"
  ` + fastPolling + `
}`)
		apply := w.StartApply()
		apply.AwaitProgress("of 1000 wanted nodes are ready")
		apply.AwaitEvent("apply_errored", `readiness_gke_cluster.each["dns"]`)
		apply.AwaitEvent("apply_errored", `readiness_gke_cluster.each["proxy"]`)
		sim.Put(inStatus(served, "DEGRADED"))

		result := apply.Wait()
		result.WantError("readiness_gke_cluster.nodes", "DEGRADED")
		result.WantError(`"all_pools"`, `node pool "bad" is RUNNING_WITH_ERROR`, "statuses")
		result.WantError(`"broken"`, "will not be ready", "The zone is full. (GCE_STOCKOUT)")
		result.WantError(`"dns"`, "dns endpoint turned off", "allow_external_traffic")
		result.WantError(`"proxy"`, "does not allow a connection to "+served.Endpoint)
		want := []string{"no_pools", "one_pool", "operations", "place", "statuses"}
		for i, key := range want {
			want[i] = `readiness_gke_cluster.each["` + key + `"]`
		}
		if got := w.State().Passed(); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		w.WantAttribute(`readiness_gke_cluster.each["place"]`, "id", elsewhere.ID())
	})
}

func TestTrustFollowsTheGKEEndpointThatIsUsed(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		publicCA := pki.NewCA("public authority")
		w.Setenv("SSL_CERT_FILE", w.Write("roots.pem", publicCA.PEM))
		private, cluster := gkeControlPlane(t, sim, "main")
		named, _ := gkeControlPlane(t, sim, "main")
		named.Present(publicCA.Server("localhost", "127.0.0.1"))
		cluster.Project, cluster.Location = "other", "europe-west1"
		cluster.PrivateEndpoint = private.Address
		cluster.DNSEndpoint = strings.Replace(named.Address, "127.0.0.1", "localhost", 1)
		// At an IP address, the certificate that suits the DNS endpoint must not be trusted.
		cluster.Endpoint = named.Address
		sim.Put(cluster)
		w.Configf(`
resource "readiness_gke_cluster" "by" {
  for_each     = toset(["dns", "private", "auto"])
  cluster      = %q
  endpoint     = each.key
  stable_for   = "0s"
  denial_grace = "0s"
}
resource "readiness_kube_endpoint" "by" {
  for_each = toset(["dns", "private", "public"])
  kubernetes {
    gke {
      cluster  = "main"
      project  = "other"
      location = "europe-west1"
      endpoint = each.key
    }
  }
  stable_for   = "0s"
  denial_grace = "0s"
}`, cluster.ID())

		result := w.TryApply()
		result.WantError(`readiness_gke_cluster.by["auto"]`, named.Address, "public authority", "unknown authority")
		result.WantError(`readiness_kube_endpoint.by["public"]`, named.Address, "public authority", "unknown authority")
		if passed := w.State().Passed(); len(passed) != 4 || len(named.Requests()) == 0 || len(private.Requests()) == 0 {
			t.Errorf("%v passed, after %d requests by name and %d in private", passed, len(named.Requests()), len(private.Requests()))
		}
	})
}

func TestASettledClusterSkipsOnlyTheDefaultStableWindow(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		for _, name := range []string{"main", "other"} {
			_, cluster := gkeControlPlane(t, sim, name)
			sim.Put(cluster)
			sim.Settle(cluster)
		}
		w.Config(`
resource "readiness_gke_cluster" "default" { cluster = "main" }
resource "readiness_gke_cluster" "configured" {
  cluster    = "other"
  stable_for = "500ms"
  ` + fastPolling + `
}`)
		w.Apply().WantNoWarnings()
		if lists := len(sim.Requests(readsOfMain)); lists != 1 {
			t.Errorf("the cluster was read %d times, want once", lists)
		}
		wantHeld(t, sim, googlesim.Match{Service: "container", Path: "/clusters/other$"}, 0, 500*time.Millisecond)
	})
}
