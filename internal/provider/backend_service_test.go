//go:build acceptance

package provider

import (
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestBackendServiceTurnsHealthy(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		blue, green := googlesim.InstanceGroup{Project: "edge", Name: "blue"}, googlesim.InstanceGroup{Project: "edge", Name: "green"}
		regional := func(healthy int) googlesim.BackendService {
			return googlesim.BackendService{Project: "edge", Region: "europe-west1", Name: "web", Backends: []googlesim.Backend{
				{Group: blue.ID(), Healthy: 5}, {Group: green.ID(), Healthy: healthy, Unhealthy: 2 - healthy},
			}}
		}
		global := googlesim.BackendService{Name: "site", Backends: []googlesim.Backend{{Group: blue.ID(), Unhealthy: 1}}}
		w, sim := workspaceAtGoogle(t, c, green, green.Manager(), global)
		w.Configf(`
			resource "readiness_backend_service" "green" {
			  backend_service = "web"
			  project         = "edge"
			  region          = "europe-west1"
			  groups          = [%q]
			  min_healthy     = 2
			  poll_interval   = "50ms"
			}
			resource "readiness_backend_service" "site" {
			  backend_service = "site"
			  poll_interval   = "50ms"
			}`, green.Manager().ID())

		apply := w.StartApply()
		apply.AwaitProgress(`backend service "web" in europe-west1 was not found`)
		sim.Put(regional(1))
		apply.AwaitProgress("1 of 2 endpoints healthy, want 2")
		apply.AwaitProgress("0 of 1 endpoints healthy, want 1")
		global.Backends = []googlesim.Backend{{Group: blue.ID(), Healthy: 1}}
		sim.Put(regional(2), global)
		apply.Wait().WantSuccess()
		w.WantAttribute("readiness_backend_service.green", "id", regional(2).ID())
		w.WantAttribute("readiness_backend_service.site", "id", global.ID())
	})
}
