package compute

import (
	"testing"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
)

func TestAnOutageHoldsOnlyTheResourcesThatItCouldHideAHolderOf(t *testing.T) {
	network := googlesim.Network{Name: "main"}
	subnetwork := googlesim.Subnetwork{Name: "nodes", Network: "main"}
	for _, test := range []struct {
		resource, unreachable string
		want                  wait.State
	}{
		{subnetwork.ID(), "zones/asia-east1-a", wait.Ready},
		{subnetwork.ID(), "regions/asia-east1", wait.Ready},
		{subnetwork.ID(), "zones/us-central1-f", wait.Pending},
		{subnetwork.ID(), "global", wait.Pending},
		{network.ID(), "zones/asia-east1-a", wait.Pending},
	} {
		sim, client := gcptest.New(t, network, subnetwork)
		sim.Set(func(s *googlesim.Settings) { s.Unreachable = []string{test.unreachable} })
		if test.resource == network.ID() {
			sim.Delete(subnetwork)
		}
		name, _ := resourcename.ParseLink(test.resource)
		probe := Unused{Client: client, Resources: []resourcename.Name{name}}
		if _, got := probe.Check(t.Context()); got.State != test.want {
			t.Errorf("%+v: got %s: %s", test, got.State, got.Reason)
		}
	}
}
