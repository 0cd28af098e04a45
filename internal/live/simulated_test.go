//go:build acceptance

package live

import (
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestStackOnTheSimulator(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.Shared(t)
		cluster.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount, controlplane.AdminGroup)
		cluster.Apply(`{apiVersion: v1, kind: Node, metadata: {name: ` + cluster.Namespace + `}, status: {conditions: [{type: Ready, status: "True"}]}}`)
		sim := googlesim.New(t)
		sim.HostClusters(func(c *googlesim.Cluster) error {
			c.Endpoint, c.CA = cluster.Address, cluster.CAPEM
			return nil
		}, nil)

		testStack(t, c, sim.Env())
		if strays := sim.Strays(); len(strays) > 0 {
			t.Errorf("requests would have left loopback: %q", strays)
		}
	})
}
