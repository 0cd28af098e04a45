package main

import (
	"fmt"
	"maps"
	"time"

	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// settled times a gate with no tuning, on a cluster to which nothing has happened for an hour.
func settled(l *lab) ([]figure, error) {
	c, err := l.cluster()
	if err != nil {
		return nil, err
	}
	c.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount, controlplane.AdminGroup)
	sim, err := googlesim.Start()
	if err != nil {
		return nil, err
	}
	l.atClose(sim.Close)
	gke := googlesim.Cluster{Name: "main", Endpoint: c.Address, CA: c.CAPEM}
	sim.Put(gke, googlesim.NodePool{Cluster: gke.Name, Name: "pool"})
	sim.Settle(gke)

	times, err := alternate(l.rounds(5), func() (time.Duration, error) {
		shell, err := l.shell(fmt.Sprintf(`resource "readiness_gke_cluster" "main" { cluster = %q }`, gke.ID()), "readiness")
		if err != nil {
			return 0, err
		}
		maps.Copy(shell.Env, sim.Env())
		r, err := l.apply(shell)
		if err != nil {
			return 0, err
		}
		return r.span("readiness_gke_cluster.")
	})
	if err != nil {
		return nil, err
	}
	return []figure{{"settled", median(times[0]).Seconds(), "against the simulator"}}, nil
}
