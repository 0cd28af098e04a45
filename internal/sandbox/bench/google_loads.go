package main

import (
	"fmt"

	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// googleLoad is one kind of gate in a costly state. A gate makes each call only once those before
// it look ready, so for most kinds the costliest state is a long stable window.
type googleLoad struct {
	gate, state string
	arguments   string
	// says is in each gate's progress line if it is in that state.
	says string
	// world returns what the gate on that name looks at.
	world func(name string, c *cluster) []googlesim.Resource
}

const (
	window    = "stable_for = \"10m\"\n"
	inWindow  = "] ready"
	ownName   = `"object-${count.index}"`
	negName   = "web-80"
	groupsPer = 10
)

var negZones = []string{"us-central1-a", "us-central1-b", "us-central1-c", "us-central1-f"}

const negService = `
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    cloud.google.com/neg: '{"exposed_ports":{"80":{}}}'
    cloud.google.com/neg-status: '{"network_endpoint_groups":{"80":"` + negName + `"},"zones":["us-central1-a","us-central1-b","us-central1-c","us-central1-f"]}'
spec: {ports: [{port: 80}]}
`

var googleLoads = []googleLoad{
	{
		gate: "gke_cluster", state: "in its stable window", says: inWindow,
		arguments: window + "cluster = " + ownName + "\nlocation = \"" + googlesim.DefaultZone + `"`,
		world:     gkeCluster,
	},
	{
		gate: "network_peering", state: "across projects, in a stable window", says: inWindow,
		arguments: window + "network = " + ownName + "\nname = \"peer\"",
		world: func(name string, _ *cluster) []googlesim.Resource {
			peer := googlesim.Network{Project: "other-project", Name: name}
			return []googlesim.Resource{peer, googlesim.Network{Name: name, Peerings: []googlesim.Peering{{Name: "peer", Network: peer.ID()}}}}
		},
	},
	{
		gate: "network_peering", state: "with reserved ranges, in a stable window", says: inWindow,
		arguments: window + "network = " + ownName + "\nreserved_ranges = [\"range\"]",
		world: func(name string, _ *cluster) []googlesim.Resource {
			return []googlesim.Resource{servicesNetwork(name), googlesim.Connection{Network: name, Ranges: []string{"range"}}}
		},
	},
	{
		gate: "sql_instance", state: "behind an operation", says: "BACKUP_VOLUME",
		arguments: "instance = " + ownName,
		world: func(name string, _ *cluster) []googlesim.Resource {
			return []googlesim.Resource{googlesim.SQLInstance{Name: name}, googlesim.SQLOperation{Name: name, Instance: name, Type: "BACKUP_VOLUME", Status: "RUNNING"}}
		},
	},
	{
		gate: "sql_instance", state: "in a stable window", says: inWindow,
		arguments: window + "instance = " + ownName,
		world: func(name string, _ *cluster) []googlesim.Resource {
			return []googlesim.Resource{googlesim.SQLInstance{Name: name}}
		},
	},
	{
		gate: "gke_neg", state: fmt.Sprintf("%d zones, in a stable window", len(negZones)), says: inWindow,
		arguments: window + "namespace = \"default\"\nservice = \"web\"\nport = 80\n" +
			"kubernetes {\ngke {\ncluster = " + ownName + "\nlocation = \"" + googlesim.DefaultZone + "\"\n}\n}",
		world: func(name string, c *cluster) []googlesim.Resource {
			world := gkeCluster(name, c)
			for _, zone := range negZones {
				world = append(world, googlesim.NEG{Zone: zone, Name: negName})
			}
			return world
		},
	},
	{
		gate: "backend_service", state: fmt.Sprintf("%d unhealthy groups", groupsPer), says: fmt.Sprintf("0 of %d endpoints healthy", groupsPer),
		arguments: "backend_service = " + ownName,
		world: func(name string, _ *cluster) (world []googlesim.Resource) {
			service := googlesim.BackendService{Name: name}
			for i := range groupsPer {
				group := googlesim.InstanceGroup{Name: fmt.Sprint(name, "-", i), Size: 1}
				world, service.Backends = append(world, group), append(service.Backends, googlesim.Backend{Group: group.ID(), Unhealthy: 1})
			}
			return append(world, service)
		},
	},
	{
		gate: "google_access", state: "6 APIs and a permission, in its stable window", says: inWindow,
		arguments: window + `permissions = ["container.clusters.get"]
services = formatlist("%s.googleapis.com", ["compute", "container", "sqladmin", "servicenetworking", "iam", "cloudresourcemanager"])`,
		world: func(string, *cluster) []googlesim.Resource { return nil },
	},
	{
		gate: "compute_unused", state: "a network that is held", says: "leftover",
		arguments: `resources = ["projects/` + googlesim.DefaultProject + `/global/networks/object-${count.index}"]`,
		world: func(name string, _ *cluster) []googlesim.Resource {
			return []googlesim.Resource{servicesNetwork(name), googlesim.Firewall{Name: name + "-leftover", Network: name}}
		},
	},
}

func gkeCluster(name string, c *cluster) []googlesim.Resource {
	return []googlesim.Resource{googlesim.Cluster{Name: name, Endpoint: c.Address, CA: c.CAPEM}, googlesim.NodePool{Cluster: name, Name: "pool"}}
}

func servicesNetwork(name string) googlesim.Network {
	return googlesim.Network{Name: name, Peerings: []googlesim.Peering{{}}}
}
