//go:build acceptance

package scenario

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// googleStack is an example under examples/stacks, with hashicorp/google pointed at a simulator
// of its own. Its files stay as they are: tests vary it through override files.
type googleStack struct {
	*cli.Workspace
	sim *googlesim.Sim
	t   *testing.T
}

func newGoogleStack(t *testing.T, c cli.CLI, name string) *googleStack {
	t.Helper()
	s := &googleStack{Workspace: c.Workspace(t), sim: googlesim.New(t), t: t}
	maps.Copy(s.Env, s.sim.Env())
	s.Setenv("TF_VAR_project", googlesim.DefaultProject)
	s.Copy("examples/stacks/"+name, ".")
	t.Cleanup(func() {
		if strays := s.sim.Strays(); len(strays) > 0 {
			t.Errorf("requests would have left loopback: %q", strays)
		}
		if polls := s.sim.Requests(googlesim.Match{Method: "GET", Path: "/operations/[^/]+$"}); len(polls) == 0 {
			t.Error("hashicorp/google never polled an operation")
		}
	})
	return s
}

// override replaces arguments of a resource, such as "modules/net/readiness_tcp.db", in place of
// any earlier override of it.
func (s *googleStack) override(resource, arguments string) {
	s.t.Helper()
	kind, name, _ := strings.Cut(resource[strings.LastIndex(resource, "/")+1:], ".")
	s.Write(resource+"_override.tf", fmt.Sprintf("resource %q %q {\n%s\n}\n", kind, name, arguments))
}

// hurry scales the gates' times down.
func (s *googleStack) hurry(gates ...string) {
	s.t.Helper()
	for _, gate := range gates {
		s.override(gate, "poll_interval = \"200ms\"\nstable_for = \"0s\"")
	}
}

// without takes gates out.
func (s *googleStack) without(gates ...string) {
	s.t.Helper()
	for _, gate := range gates {
		s.override(gate, "count = 0")
	}
}

// hostClusters puts the shared control plane behind every cluster, and the stack's objects in the
// test's namespace there.
func (s *googleStack) hostClusters() *controlplane.Cluster {
	s.t.Helper()
	cluster := controlplane.Shared(s.t)
	cluster.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount, controlplane.AdminGroup)
	s.sim.HostClusters(func(c *googlesim.Cluster) error {
		c.Endpoint, c.CA = cluster.Address, cluster.CAPEM
		return nil
	}, nil)
	s.Setenv("TF_VAR_namespace", cluster.Namespace)
	return cluster
}

// peerLate has the private services peering of a network start out INACTIVE.
func (s *googleStack) peerLate(network string) (activate func()) {
	set := func(state string) {
		googlesim.Edit(s.sim, googlesim.Network{Name: network}, func(n *googlesim.Network) {
			n.Peerings = []googlesim.Peering{{State: state}}
		})
	}
	s.sim.After(googlesim.Match{Service: "servicenetworking", Method: "POST", Path: "/connections$"}, func(googlesim.Request) { set("INACTIVE") })
	return func() { set("ACTIVE") }
}

// wantNone fails the test if the simulator has a resource of a type.
func wantNone[T googlesim.Resource](s *googleStack, when string) {
	s.t.Helper()
	if found := googlesim.List[T](s.sim); len(found) > 0 {
		s.t.Errorf("%s there is %+v, want none", when, found)
	}
}

// theOnly returns the simulator's one resource of a type.
func theOnly[T googlesim.Resource](s *googleStack) T {
	s.t.Helper()
	found := googlesim.List[T](s.sim)
	if len(found) != 1 {
		s.t.Fatalf("there are %d of %T, want 1: %+v", len(found), found, found)
	}
	return found[0]
}
