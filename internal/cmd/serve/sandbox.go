package main

import (
	"context"
	"slices"

	"terraform-provider-readiness/internal/sandbox/child"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/sandbox/tools"
)

type sandbox struct {
	dir     string
	cluster *controlplane.ControlPlane
	google  *googlesim.Sim
	closers []func()
}

func start(ctx context.Context) (_ *sandbox, err error) {
	s := &sandbox{}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	dir, remove, err := child.TempDir("readiness-sandbox-")
	if err != nil {
		return nil, err
	}
	s.dir, s.closers = dir, append(s.closers, remove)

	if s.cluster, err = controlplane.New(controlplane.Options{Controllers: tools.HasControllers}); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.cluster.Close)
	if err := s.cluster.Start(ctx); err != nil {
		return nil, err
	}
	if !tools.HasControllers {
		if err := s.cluster.AddNode(ctx); err != nil {
			return nil, err
		}
	}

	if s.google, err = googlesim.Start(); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.google.Close)
	s.fillGoogle()
	return s, s.writeFiles(ctx)
}

func (s *sandbox) fillGoogle() {
	// The simulator's usual token is no secret, and other users of this machine can reach the
	// API server, so the two share the cluster's own random one.
	s.google.Put(googlesim.Token{Value: s.cluster.Token})
	membership := googlesim.Membership{Name: "main"}
	s.google.Put(
		googlesim.Network{Name: "default", Auto: true},
		googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}},
		googlesim.Address{Name: "main", Network: "main", Purpose: "VPC_PEERING", Address: "127.78.0.0", PrefixLength: 16},
		googlesim.Connection{Network: "main", Ranges: []string{"main"}},
		googlesim.SQLInstance{Name: "main", Network: "main", PrivateIP: "127.78.0.3"},
		googlesim.Cluster{Name: "main", Network: "main", Endpoint: s.cluster.Address, CA: s.cluster.CAPEM},
		googlesim.NodePool{Cluster: "main", Name: "main"},
		membership,
		googlesim.Feature{Name: "servicemesh", MembershipStates: map[string]string{membership.ID(): googlesim.MeshState("ACTIVE")}},
		googlesim.Document{
			Service: "redis", Path: "v1/projects/demo-project/locations/us-central1/instances/main",
			Body: `{"state": "READY", "host": "127.78.0.4", "port": 6379}`,
		},
	)
	// Any cluster that a configuration creates is the same API server.
	s.google.HostClusters(func(c *googlesim.Cluster) error {
		c.Endpoint, c.CA = s.cluster.Address, s.cluster.CAPEM
		return nil
	}, func(googlesim.Cluster) {})
}

func (s *sandbox) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
