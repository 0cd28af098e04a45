//go:build acceptance

package scenario

import (
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestLoadBalancerUsesTheNEGsOfANewService(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "neg-load-balancer")
		s.hurry("readiness_gke_neg.web", "readiness_backend_service.web")
		cluster := s.hostClusters()
		s.sim.Put(
			googlesim.Network{Name: "default"},
			googlesim.Cluster{Name: "main", Location: "us-central1", Endpoint: cluster.Address, CA: cluster.CAPEM},
		)
		s.Setenv("TF_VAR_cluster", "main")
		s.Setenv("TF_VAR_location", "us-central1")

		apply := s.StartApply()
		apply.AwaitEvent("apply_start", "readiness_gke_neg.web")
		s.sim.Put(googlesim.NEG{Name: "web-80", Zone: "us-central1-a", Size: 1})
		cluster.Patch(cluster.Ref("v1", "Service", "web"), `{metadata: {annotations: {cloud.google.com/neg-status:
  '{"network_endpoint_groups": {"80": "web-80"}, "zones": ["us-central1-a", "us-central1-b"]}'}}}`)
		apply.AwaitProgress("us-central1-b")
		wantNone[googlesim.BackendService](s, "while one zone has no NEG")
		s.sim.Put(googlesim.NEG{Name: "web-80", Zone: "us-central1-b"})

		apply.Await("two looks at health", func() bool { return len(s.sim.Requests(googlesim.Match{Path: "/getHealth$"})) >= 4 })
		apply.WantRunning()
		service := theOnly[googlesim.BackendService](s)
		if len(service.Backends) != 2 {
			t.Fatalf("the backends are %+v, want the NEGs of both zones", service.Backends)
		}
		service.Backends = []googlesim.Backend{{Group: service.Backends[0].Group, Healthy: 1}, {Group: service.Backends[1].Group}}
		s.sim.Put(service)
		apply.Wait().WantSuccess().WantNoWarnings()

		s.WantOutput("address", "127.0.4.1")
		s.Plan().WantNoChanges()
		if change := s.Plan("-replace=kubernetes_service_v1.web").Changes["readiness_backend_service.web"]; change != "replace" {
			t.Errorf("with new NEGs the plan has %q for the health gate, so it would not wait again", change)
		}
	})
}
