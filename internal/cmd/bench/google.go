package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

const googleGates = 10

// readQuotas are the default reads a minute of each API, as far as they are known. An API that is
// not here gets the smallest quota.
var readQuotas = map[string]int{"sqladmin": 180, "serviceusage": 240, "cloudresourcemanager": 600, "compute": 1500, "container": 3000}

func quotaOf(service string) int {
	if quota, ok := readQuotas[service]; ok {
		return quota
	}
	return slices.Min(slices.Collect(maps.Values(readQuotas)))
}

// usage is the requests to one API in its busiest minute.
type usage struct {
	service  string
	requests int
}

func (u usage) share() float64 { return float64(u.requests) / float64(quotaOf(u.service)) }

func googleQuota(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("the busiest minute of %d gates of one kind, for the API nearest its quota, against the simulator", googleGates),
		Target:  "at most half of each API's default read quota",
		Met:     true,
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	c.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount, controlplane.AdminGroup)
	if err := c.put("default", negService); err != nil {
		return row, err
	}
	usages, err := forEach(googleLoads, func(load googleLoad) (usage, error) { return load.busiest(c) })
	for i, u := range usages {
		row.Add(googleLoads[i].gate+", "+googleLoads[i].state,
			fmt.Sprintf("%d of %d to %s", u.requests, quotaOf(u.service), u.service), fmt.Sprintf("%.0f%%", 100*u.share()))
		row.Met = row.Met && u.share() <= 0.5
	}
	return row, err
}

func (g googleLoad) busiest(c *cluster) (most usage, err error) {
	sim, err := googlesim.Start()
	if err != nil {
		return most, err
	}
	c.lab.atClose(sim.Close)
	for index := range googleGates {
		sim.Put(g.resources(fmt.Sprint("object-", index), c)...)
	}
	shell, err := c.lab.shell(fmt.Sprintf("data %q \"wait\" {\ncount = %d\n%s\n}", "readiness_"+g.gate, googleGates, g.arguments), "readiness")
	if err != nil {
		return most, err
	}
	maps.Copy(shell.Env, sim.Env())
	r, err := c.lab.apply(shell)
	if err != nil {
		return most, err
	}
	defer r.Kill()
	if _, err := r.awaitEvent(started, googleGates-1); err != nil {
		return most, err
	}
	c.lab.sleep(65 * time.Second)
	if r.Ended() || c.lab.ctx.Err() != nil || progressLines(shell, g.wantProgress) < googleGates {
		return most, r.failure(fmt.Sprintf("the %s gates did not all wait with %q:\n%s", g.gate, g.wantProgress, progressOf(shell)))
	}
	if strays := sim.Strays(); len(strays) > 0 {
		return most, fmt.Errorf("requests would have left loopback: %q", strays)
	}

	times := map[string][]time.Time{}
	for _, request := range sim.Requests(googlesim.Match{}) {
		times[request.Service] = append(times[request.Service], request.Time)
	}
	for _, service := range slices.Sorted(maps.Keys(times)) {
		if u := (usage{service, report.Busiest(times[service], time.Minute)}); u.share() > most.share() {
			most = u
		}
	}
	return most, nil
}

// googleLoad is one kind of gate in a costly state. A gate stops at the first thing that is not
// ready, so most kinds make the most requests during a long stable window.
type googleLoad struct {
	gate, state string
	arguments   string
	// wantProgress is text in the progress line of a gate that is in that state.
	wantProgress string
	// resources returns the resources that the gate for that name reads.
	resources func(name string, c *cluster) []googlesim.Resource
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
		gate: "gke_cluster", state: "in its stable window", wantProgress: inWindow,
		arguments: window + "cluster = " + ownName + "\nlocation = \"" + googlesim.DefaultZone + `"`,
		resources: gkeCluster,
	},
	{
		gate: "network_peering", state: "across projects, in a stable window", wantProgress: inWindow,
		arguments: window + "network = " + ownName + "\nname = \"peer\"",
		resources: func(name string, _ *cluster) []googlesim.Resource {
			peer := googlesim.Network{Project: "other-project", Name: name}
			return []googlesim.Resource{peer, googlesim.Network{Name: name, Peerings: []googlesim.Peering{{Name: "peer", Network: peer.ID()}}}}
		},
	},
	{
		gate: "network_peering", state: "with reserved ranges, in a stable window", wantProgress: inWindow,
		arguments: window + "network = " + ownName + "\nreserved_ranges = [\"range\"]",
		resources: func(name string, _ *cluster) []googlesim.Resource {
			return []googlesim.Resource{servicesNetwork(name), googlesim.Connection{Network: name, Ranges: []string{"range"}}}
		},
	},
	{
		gate: "sql_instance", state: "behind an operation", wantProgress: "BACKUP_VOLUME",
		arguments: "instance = " + ownName,
		resources: func(name string, _ *cluster) []googlesim.Resource {
			return []googlesim.Resource{googlesim.SQLInstance{Name: name}, googlesim.SQLOperation{Name: name, Instance: name, Type: "BACKUP_VOLUME", Status: "RUNNING"}}
		},
	},
	{
		gate: "sql_instance", state: "in a stable window", wantProgress: inWindow,
		arguments: window + "instance = " + ownName,
		resources: func(name string, _ *cluster) []googlesim.Resource {
			return []googlesim.Resource{googlesim.SQLInstance{Name: name}}
		},
	},
	{
		gate: "gke_neg", state: fmt.Sprintf("%d zones, in a stable window", len(negZones)), wantProgress: inWindow,
		arguments: window + "namespace = \"default\"\nservice = \"web\"\nport = 80\n" +
			"kubernetes {\ngke {\ncluster = " + ownName + "\nlocation = \"" + googlesim.DefaultZone + "\"\n}\n}",
		resources: func(name string, c *cluster) []googlesim.Resource {
			resources := gkeCluster(name, c)
			for _, zone := range negZones {
				resources = append(resources, googlesim.NEG{Zone: zone, Name: negName})
			}
			return resources
		},
	},
	{
		gate: "backend_service", state: fmt.Sprintf("%d unhealthy groups", groupsPer), wantProgress: fmt.Sprintf("0 of %d endpoints healthy", groupsPer),
		arguments: "backend_service = " + ownName,
		resources: func(name string, _ *cluster) (resources []googlesim.Resource) {
			service := googlesim.BackendService{Name: name}
			for i := range groupsPer {
				group := googlesim.InstanceGroup{Name: fmt.Sprint(name, "-", i), Size: 1}
				resources, service.Backends = append(resources, group), append(service.Backends, googlesim.Backend{Group: group.ID(), Unhealthy: 1})
			}
			return append(resources, service)
		},
	},
	{
		gate: "google_access", state: "6 APIs and a permission, in its stable window", wantProgress: inWindow,
		arguments: window + `permissions = ["container.clusters.get"]
services = formatlist("%s.googleapis.com", ["compute", "container", "sqladmin", "servicenetworking", "iam", "cloudresourcemanager"])`,
		resources: func(string, *cluster) []googlesim.Resource { return nil },
	},
	{
		gate: "compute_unused", state: "a network that is held", wantProgress: "leftover",
		arguments: `resources = ["projects/` + googlesim.DefaultProject + `/global/networks/object-${count.index}"]`,
		resources: func(name string, _ *cluster) []googlesim.Resource {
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
