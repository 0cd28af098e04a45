//go:build acceptance

package provider

import (
	"net/url"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func peeredNetwork(project, name, peer, state, details string) googlesim.Network {
	return googlesim.Network{Project: project, Name: name, Peerings: []googlesim.Peering{{Name: "to-peer", Network: peer, State: state, Details: details}}}
}

func TestAPeeringIsActiveWhileItsPeerIsStillBusy(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		peer := googlesim.Network{Project: "partner", Name: "b"}
		operation := googlesim.ComputeOperation{Name: "op", Type: "addPeering", Target: peer.ID(), Status: "RUNNING"}
		inactive := peeredNetwork("", "a", peer.ID(), "INACTIVE", "Waiting for peer network to connect.")
		active := peeredNetwork("", "a", peer.ID(), "ACTIVE", "")
		checks := googlesim.Match{Path: "/networks/a$"}
		sim.Script(checks, putting(sim, inactive, peer), putting(sim, active, operation), nil, func() { sim.Delete(operation) })
		w.Configf(`resource "readiness_network_peering" "a" {
  network      = "a"
  peer_network = %q
  stable_for   = "500ms"
  %s
}`, peer.ID(), fastPolling)

		result := w.Apply().WantNoWarnings()
		wantInTurn(t, result.Progress, "INACTIVE: Waiting for peer network", `addPeering on network "b"`, "ready:")
		wantHeld(t, sim, checks, 3, 500*time.Millisecond)
		w.WantAttribute("readiness_network_peering.a", "peering_name", "to-peer")
		w.WantAttribute("readiness_network_peering.a", "peer_network_id", peer.ID())

		sim.Put(operation)
		w.Plan().WantNoChanges().WantNoWarnings()
		sim.Put(inactive)
		w.Plan().WantNoChanges().WantWarning("is not ready now", "INACTIVE")
	})
}

func TestAPeeringWhosePeerNeverAnswers(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		const peer = "projects/partner/global/networks/b"
		sim.Put(
			peeredNetwork("", "lonely", peer, "INACTIVE", "Waiting for peer network to connect."),
			peeredNetwork("", "unseen", peer, "ACTIVE", ""),
			googlesim.Project{Name: "partner"},
			googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"* on projects/partner"}},
		)
		w.Config(`
data "readiness_network_peering" "lonely" {
  network = "lonely"
  name    = "to-peer"
  timeouts { read = "0s" }
  depends_on = [readiness_network_peering.unseen]
}
resource "readiness_network_peering" "unseen" { network = "unseen/to-peer" }`)

		result := w.TryApply()
		result.WantError("readiness_network_peering.lonely", "is not ready", "INACTIVE: Waiting for peer network to connect", peer+" exists and has a peering back")
		result.WantWarning("readiness_network_peering.unseen", peer+" could not be checked", "compute.globalOperations.list")
		w.WantAttribute("readiness_network_peering.unseen", "ready", "true")
	})
}

func TestAPrivateServicesConnectionGetsItsRangeLate(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		network := servicesNetwork("main", "ACTIVE")
		network.Project = "host"
		connection := googlesim.Connection{Network: network.ID(), Ranges: []string{"first"}}
		sim.Put(network, connection, googlesim.ComputeOperation{Name: "op", Type: "updatePeering", Target: network.ID(), Status: "RUNNING"})
		connection.Ranges = []string{"first", "second"}
		sim.Script(googlesim.Match{Service: "servicenetworking"}, nil, putting(sim, connection))
		w.Configf(`
resource "readiness_network_peering" "by_name" {
  network             = "main"
  project             = "host"
  reserved_ranges     = ["first", "projects/host/global/addresses/second"]
  wait_for_operations = false
  %s
}
data "readiness_network_peering" "by_connection" {
  network             = "%s:servicenetworking.googleapis.com"
  wait_for_operations = false
}`, fastPolling, url.QueryEscape(network.ID()))

		wantInTurn(t, w.Apply().WantNoWarnings().Progress, "does not list second", "lists the ranges")
		for _, address := range []string{"readiness_network_peering.by_name", "data.readiness_network_peering.by_connection"} {
			w.WantAttribute(address, "peering_name", googlesim.ServicesPeering)
			w.WantAttribute(address, "peer_network_id", googlesim.ProducerNetwork)
		}
	})
}

func TestANetworkThatIsItsOwnPeerIsRefused(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, _ := workspaceAtGoogle(t, c)
		w.Config(`resource "readiness_network_peering" "a" {
  network      = "projects/host/global/networks/a"
  peer_network = "a"
  timeouts { create = "1s" }
}`)
		w.TryApply().WantError("Invalid peer_network", "cannot peer with itself")
	})
}
