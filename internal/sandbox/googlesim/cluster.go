package googlesim

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"
)

const (
	containerRoot = "https://container.googleapis.com/v1/"
	gkeVersion    = "1.34.3-gke.1000"
)

// Cluster is a GKE cluster. Its pools and operations are resources of their own.
type Cluster struct {
	Project string
	// Location is a zone or a region, DefaultZone if empty.
	Location string
	Name     string
	// Status is RUNNING if empty. One that GKE does not have is sent to clients
	// that ask for numbers as 99.
	Status        string
	StatusMessage string
	Conditions    []Condition
	Autopilot     bool
	Network       string
	Subnetwork    string

	// Endpoint is the public address, as a loopback host:port. If it is empty
	// the public endpoint is off; if PrivateEndpoint is too, all IP endpoints are.
	Endpoint        string
	PrivateEndpoint string
	// DNSEndpoint, if set, takes outside traffic. If not, a name is still
	// listed, as GKE does.
	DNSEndpoint string
	// CA is the cluster's certificate authority, as PEM.
	CA string
	// Membership is the id of the cluster's fleet membership, if it has one.
	Membership string
	// OlderEndpoints leaves out controlPlaneEndpointsConfig.
	OlderEndpoints bool
	// Created is when it was first put, if zero.
	Created time.Time
}

// Condition is GKE's explanation of what is wrong with a cluster or a pool.
type Condition struct {
	// Code is as in GCE_STOCKOUT, and CanonicalCode as in RESOURCE_EXHAUSTED.
	Code, CanonicalCode, Message string
}

// ID implements Resource.
func (k Cluster) ID() string {
	return projectPath(k.Project) + "/locations/" + k.location() + "/clusters/" + k.Name
}

func (k Cluster) location() string { return cmp.Or(k.Location, DefaultZone) }

// UID returns the unique id of a cluster, or "" if there is no such cluster.
func (s *Sim) UID(k Cluster) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.world.entries[k.ID()]; e != nil {
		return e.uid()
	}
	return ""
}

// Settle dates a cluster, and the operations that it has had so far, an hour back.
func (s *Sim) Settle(k Cluster) {
	s.mu.Lock()
	defer s.mu.Unlock()
	past := time.Now().Add(-time.Hour)
	change(&s.world, k.ID(), func(k *Cluster) { k.Created = past })
	for _, o := range all[ClusterOperation](&s.world, "") {
		if strings.HasPrefix(clusterID(o.Target)+"/", k.ID()+"/") {
			o.Started = past
			o.Ended = past
			s.world.put(o)
		}
	}
}

// NodePool is a pool of a cluster.
type NodePool struct {
	// Cluster is the cluster's id, or its name if it is in the default place.
	Cluster string
	Name    string
	// Status is RUNNING if empty.
	Status        string
	StatusMessage string
	Conditions    []Condition
	// Autoprovisioned marks a pool that GKE created by itself.
	Autoprovisioned bool
	// Groups are the ids of its instance groups.
	Groups []string
}

// ID implements Resource.
func (p NodePool) ID() string { return clusterID(p.Cluster) + "/nodePools/" + p.Name }

func clusterID(ref string) string {
	if strings.Contains(ref, "/") {
		return ref
	}
	return Cluster{Name: ref}.ID()
}

// ClusterOperation is a GKE operation.
type ClusterOperation struct {
	Name string
	// Target is the id of a cluster or a pool.
	Target string
	// Type is as in UPGRADE_MASTER.
	Type string
	// Status is DONE if empty.
	Status string
	Error  string
	// Started is when it was first put, if zero.
	Started time.Time
	// Ended is Started, if zero. It is sent once the operation is DONE.
	Ended time.Time
}

// ID implements Resource.
func (o ClusterOperation) ID() string {
	target := clusterID(o.Target)
	return projectPath(segment(target, "projects")) + "/locations/" + segment(target, "locations") + "/operations/" + o.Name
}

// gkeLink is a link as GKE writes it, with zones/ for a zonal location.
func gkeLink(id string) string {
	if isZone(segment(id, "locations")) {
		id = strings.Replace(id, "/locations/", "/zones/", 1)
	}
	return containerRoot + id
}

func (c *call) renderCluster(k Cluster) object {
	e := c.entries[k.ID()]
	pools := all[NodePool](c.world, k.ID()+"/")
	var groups []string
	for _, p := range pools {
		groups = append(groups, p.Groups...)
	}
	dns := cmp.Or(k.DNSEndpoint, "gke-"+e.uid()[:36]+"."+k.location()+".gke.invalid")
	hasIP := k.Endpoint != "" || k.PrivateEndpoint != ""
	olderPublic := k.Endpoint
	if olderPublic == "" && (hasIP || k.DNSEndpoint != "") {
		olderPublic = "127.0.9.9:1" // GKE goes on listing a public address that is turned off.
	}
	network := networkID(cmp.Or(k.Network, "default"), k.Project)
	subnetwork := subnetworkID(cmp.Or(k.Subnetwork, "default"), k.Project, k.location())
	defaults := object{"currentMasterVersion": gkeVersion, "currentNodeVersion": gkeVersion, "legacyAbac": object{}}
	return merge(defaults, e.sent, object{
		"name": k.Name, "id": e.uid(), "selfLink": gkeLink(k.ID()), "zone": k.location(), "location": k.location(),
		"createTime":    timestamp(cmp.Or(k.Created, e.created)),
		"status":        c.enum(clusterStatuses, cmp.Or(k.Status, "RUNNING")),
		"statusMessage": k.StatusMessage,
		"conditions":    each(k.Conditions, c.renderCondition),
		"autopilot":     object{"enabled": k.Autopilot},
		"network":       lastSegment(network), "subnetwork": lastSegment(subnetwork),
		"networkConfig":     object{"network": network, "subnetwork": subnetwork},
		"nodePools":         each(pools, c.renderPool),
		"instanceGroupUrls": each(groups, managerLink),
		"masterAuth":        object{"clusterCaCertificate": base64.StdEncoding.EncodeToString([]byte(k.CA))},
		"endpoint":          cmp.Or(k.Endpoint, k.PrivateEndpoint, k.DNSEndpoint),
		"fleet":             when(k.Membership != "", object{"membership": "//gkehub.googleapis.com/" + k.Membership}),
		"privateClusterConfig": object{
			"publicEndpoint": olderPublic, "privateEndpoint": k.PrivateEndpoint, "enablePrivateEndpoint": hasIP && k.Endpoint == "",
		},
		"controlPlaneEndpointsConfig": when(!k.OlderEndpoints, object{
			"dnsEndpointConfig": object{"endpoint": dns, "allowExternalTraffic": always(k.DNSEndpoint != "")},
			"ipEndpointsConfig": object{
				"enabled": always(hasIP), "enablePublicEndpoint": always(k.Endpoint != ""),
				"publicEndpoint": k.Endpoint, "privateEndpoint": k.PrivateEndpoint,
			},
		}),
	})
}

func (c *call) renderPool(p NodePool) object {
	return merge(object{"version": gkeVersion}, c.entries[p.ID()].sent, object{
		"name": p.Name, "selfLink": gkeLink(p.ID()),
		"status":            c.enum(poolStatuses, cmp.Or(p.Status, "RUNNING")),
		"statusMessage":     p.StatusMessage,
		"conditions":        each(p.Conditions, c.renderCondition),
		"autoscaling":       when(p.Autoprovisioned, object{"enabled": true, "autoprovisioned": true}),
		"instanceGroupUrls": each(p.Groups, managerLink),
		"locations":         each(p.Groups, func(group string) string { return segment(group, "zones") }),
	})
}

func (c *call) renderCondition(k Condition) object {
	return object{"code": c.enum(conditionCodes, k.Code), "canonicalCode": c.enum(canonicalCodes, k.CanonicalCode), "message": k.Message}
}

// renderClusterOperation names the project by number and has no location, as GKE does.
func (c *call) renderClusterOperation(o ClusterOperation) object {
	project := segment(o.ID(), "projects")
	numbered := func(id string) string {
		return gkeLink(strings.Replace(id, projectPath(project), projectPath(c.numberOf(project)), 1))
	}
	status, started := cmp.Or(o.Status, "DONE"), cmp.Or(o.Started, c.entries[o.ID()].created)
	rendered := object{
		"name": o.Name, "zone": segment(o.ID(), "locations"), "startTime": timestamp(started),
		"operationType": c.enum(operationTypes, o.Type), "status": c.enum(operationStatuses, status),
		"selfLink": numbered(o.ID()), "targetLink": numbered(clusterID(o.Target)),
		"statusMessage": o.Error,
		"error":         when(o.Error != "", object{"code": slices.Index(canonicalCodes, "INTERNAL"), "message": o.Error}),
	}
	if status == "DONE" {
		rendered["endTime"] = timestamp(cmp.Or(o.Ended, started))
	}
	return rendered
}
