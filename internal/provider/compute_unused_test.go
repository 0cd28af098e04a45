//go:build acceptance

package provider

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// networkTeardown has a gate between a network and a cluster, with more arguments.
func networkTeardown(arguments string) string {
	return fmt.Sprintf(`
		resource "terraform_data" "network" { input = "projects/demo-project/global/networks/net-a" }
		resource "readiness_compute_unused" "network" {
		  resources     = [terraform_data.network.output]
		  poll_interval = "100ms"
		  %s
		}
		resource "terraform_data" "cluster" { depends_on = [readiness_compute_unused.network] }`, arguments)
}

func TestNEGsOutliveTheirCluster(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		inA := googlesim.NEG{Name: "web", Network: "net-a", Description: `{"namespace":"shop","service-name":"front","port":"80"}`}
		inB, elsewhere := inA, inA
		inB.Zone, elsewhere.Zone, elsewhere.Network = "us-central1-b", "us-central1-c", "net-b"
		w, sim := workspaceAtGoogle(t, c, googlesim.Network{Name: "net-a"}, inA, inB, elsewhere)
		sim.Set(func(s *googlesim.Settings) { s.PageSize, s.EmptyPages = 1, true })
		w.Config(networkTeardown(""))
		w.Apply()
		if requests := sim.Requests(googlesim.Match{}); len(requests) > 0 {
			t.Errorf("create made %d requests", len(requests))
		}

		destroy := w.StartDestroy()
		destroy.AwaitNextProgress("still used by "+inA.ID(), inB.ID())
		sim.Delete(inA)
		destroy.AwaitNextProgress("still used by " + inB.ID())
		sim.Fail(googlesim.Match{Path: "networkEndpointGroups"}, googlesim.Status(http.StatusServiceUnavailable), 1)
		destroy.AwaitNextProgress("pending", "503")
		sim.Set(func(s *googlesim.Settings) { s.Unreachable = []string{"zones/us-central1-b"} })
		destroy.AwaitNextProgress("pending: the listing", "zones/us-central1-b could not be reached")
		sim.Set(func(s *googlesim.Settings) { s.Unreachable = nil })
		destroy.AwaitNextProgress("still used by " + inB.ID())
		sim.Delete(inB)
		destroy.Wait().WantSuccess().WantNoWarnings().
			WantOrder("terraform_data.cluster", "readiness_compute_unused.network", "terraform_data.network")
	})
}

func TestOrphansAreNamedAndTheGateStays(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		network := googlesim.Network{Name: "net-a", Peerings: []googlesim.Peering{{}}}
		neg := googlesim.NEG{Name: "web", Zone: "us-central1-b", Network: "net-a", Description: `{"namespace":"shop","service-name":"web"}`}
		rule := googlesim.Firewall{Name: "k8s-fw-abc", Network: "net-a", Description: `{"kubernetes.io/service-name":"shop/front"}`}
		vm := googlesim.Instance{Project: "service-project", Name: "vm", Network: network.ID()}
		w, sim := workspaceAtGoogle(t, c, network, neg, rule, vm,
			googlesim.Firewall{Name: "allow-ssh", Network: "net-a"}, googlesim.Subnetwork{Name: "nodes", Network: "net-a"})
		const settings = `
			holder_projects = ["service-project"]
			timeouts { delete = "8s" }`
		w.Config(networkTeardown(settings))
		w.Apply()

		// A holder that is ignored by an id not known yet must not start the wait.
		w.Config(networkTeardown(`ignore = [terraform_data.rule.output]`+settings) + `
			resource "terraform_data" "rule" { input = "firewalls/allow-*" }`)
		w.Apply().WantChanges(map[string]string{"terraform_data.rule": "create", "readiness_compute_unused.network": "update"})

		result := w.TryDestroy()
		result.WantError(`network "net-a" was not released`, rule.ID()+" (from Service shop/front)", "looks orphaned", "delete it by hand",
			neg.ID(), "while the cluster still exists", vm.ID())
		if first, _, _ := strings.Cut(result.Progress, "\n"); !strings.Contains(first, "k8s-fw-abc (from Service shop/front)") {
			t.Errorf("the first check does not name the rule: %s", first)
		}
		if state := w.State(); !state.Has("readiness_compute_unused.network") || !state.Has("terraform_data.network") {
			t.Errorf("the state has only %v", state.Addresses())
		}

		sim.Delete(neg, rule, vm)
		w.Destroy().WantWarning("No visible instance", "for days", "deletion_policy")
		for _, request := range sim.Requests(googlesim.Match{}) {
			if request.Method != http.MethodGet {
				t.Errorf("the gate sent %s %s", request.Method, request.Path)
			}
		}
	})
}

func TestUnusedAndGoneAsDataSources(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		group, neg := googlesim.InstanceGroup{Name: "pool-grp"}, googlesim.NEG{Name: "web"}
		service := googlesim.BackendService{Name: "lb", Backends: []googlesim.Backend{{Group: group.ID()}}}
		w, sim := workspaceAtGoogle(t, c, group, group.Manager(), neg, service)
		w.Configf(`
			data "readiness_compute_unused" "pool" {
			  resources     = ["https://www.googleapis.com/compute/v1/%s"]
			  poll_interval = "50ms"
			}
			data "readiness_compute_unused" "neg" {
			  resources     = [%q]
			  until         = "gone"
			  poll_interval = "50ms"
			}`, group.Manager().ID(), neg.ID())
		apply := w.StartApply()
		apply.AwaitProgress("still used by " + service.ID())
		apply.AwaitProgress("not deleted yet: " + neg.ID())
		sim.Delete(service, neg)
		apply.Wait().WantSuccess().WantNoWarnings()
		w.WantAttribute("data.readiness_compute_unused.pool", "id", group.Manager().ID())
	})
}

// The error's advice must work: with it, the backend service is updated before the old gate waits.
func TestCreateBeforeDestroyUpdatesTheBackendServiceFirst(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		blue, green := googlesim.InstanceGroup{Name: "blue"}, googlesim.InstanceGroup{Name: "green"}
		service := googlesim.BackendService{Name: "lb", Backends: []googlesim.Backend{{Group: blue.ID()}}}
		w, sim := workspaceAtGoogle(t, c, blue, green, service)
		const config = `
			resource "terraform_data" "pool" {
			  input            = %[1]q
			  triggers_replace = %[1]q
			  lifecycle { create_before_destroy = true }
			}
			resource "readiness_compute_unused" "pool" {
			  resources     = [terraform_data.pool.output]
			  poll_interval = "50ms"
			  lifecycle { create_before_destroy = true }
			}
			resource "terraform_data" "backend_service" {
			  input      = terraform_data.pool.output
			  depends_on = [readiness_compute_unused.pool]
			}`
		w.Configf(config, blue.ID())
		w.Apply()

		w.Configf(config, green.ID())
		apply := w.StartApply()
		apply.AwaitEvent("apply_complete", "terraform_data.backend_service")
		apply.AwaitProgress(blue.ID(), "still used by "+service.ID())
		service.Backends = []googlesim.Backend{{Group: green.ID()}}
		sim.Put(service)
		apply.Wait().WantSuccess()
		w.WantAttribute("readiness_compute_unused.pool", "id", green.ID())
	})
}
