package googlesim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// NEG is a network endpoint group.
type NEG struct {
	Project string
	// Zone is DefaultZone if empty. It may also be a region, or "global".
	Zone, Name          string
	Network, Subnetwork string
	Description         string
	// Type is GCE_VM_IP_PORT if empty.
	Type string
	// Size counts its endpoints.
	Size int
}

// ID implements Resource.
func (n NEG) ID() string {
	return computeID(n.Project, cmp.Or(n.Zone, DefaultZone), "networkEndpointGroups", n.Name)
}

func (n NEG) fields() object {
	return object{
		"network": link(networkID(n.Network, n.Project)), "subnetwork": link(subnetworkID(n.Subnetwork, n.Project, n.Zone)),
		"description": n.Description, "networkEndpointType": cmp.Or(n.Type, "GCE_VM_IP_PORT"), "size": always(n.Size),
	}
}

// InstanceGroup is an instance group.
type InstanceGroup struct {
	Project string
	// Zone is DefaultZone if empty. It may also be a region.
	Zone, Name          string
	Network, Subnetwork string
	Size                int
}

// ID implements Resource.
func (g InstanceGroup) ID() string {
	return computeID(g.Project, cmp.Or(g.Zone, DefaultZone), "instanceGroups", g.Name)
}

func (g InstanceGroup) fields() object {
	return object{
		"network": link(networkID(g.Network, g.Project)), "subnetwork": link(subnetworkID(g.Subnetwork, g.Project, g.Zone)),
		"size": always(g.Size),
	}
}

// Manager returns a manager for the group, to be put beside it.
func (g InstanceGroup) Manager() InstanceGroupManager {
	return InstanceGroupManager{Project: g.Project, Zone: g.Zone, Name: g.Name, Size: g.Size}
}

// InstanceGroupManager manages an instance group.
type InstanceGroupManager struct {
	Project, Zone, Name string
	// Group is the name of its group, the same as its own if empty.
	Group string
	Size  int
}

// ID implements Resource.
func (m InstanceGroupManager) ID() string {
	return computeID(m.Project, cmp.Or(m.Zone, DefaultZone), "instanceGroupManagers", m.Name)
}

func (m InstanceGroupManager) fields() object {
	return object{
		"instanceGroup":    link(InstanceGroup{Project: m.Project, Zone: m.Zone, Name: cmp.Or(m.Group, m.Name)}.ID()),
		"baseInstanceName": strings.TrimSuffix(m.Name, "-grp"), "targetSize": always(m.Size),
		"status": object{"isStable": true}, "currentActions": object{"none": always(m.Size)},
	}
}

func managerID(group string) string {
	return strings.Replace(group, "/instanceGroups/", "/instanceGroupManagers/", 1)
}

func managerLink(group string) string { return link(managerID(group)) }

// BackendService is a backend service. With no region it is global.
type BackendService struct {
	Project, Region, Name string
	Description           string
	Network               string
	// Scheme is as in INTERNAL_MANAGED.
	Scheme   string
	Backends []Backend
	// HealthCheck is an id. If it is empty, one with the service's name is listed.
	HealthCheck string
	// NoHealthCheck is as for serverless and internet NEGs.
	NoHealthCheck bool
}

// Backend is a group in a backend service, and the health of its endpoints there.
type Backend struct {
	// Group is the id of an instance group or a NEG.
	Group              string
	Healthy, Unhealthy int
	// Drained gives it a capacityScaler of 0.
	Drained bool
}

// ID implements Resource.
func (b BackendService) ID() string { return computeID(b.Project, b.Region, "backendServices", b.Name) }

func (b BackendService) fields() object {
	fields := object{
		"description": b.Description, "loadBalancingScheme": b.Scheme, "network": link(networkID(b.Network, b.Project)),
		"backends": each(b.Backends, func(backend Backend) object {
			if backend.Drained {
				return object{"group": link(backend.Group), "capacityScaler": always(0)}
			}
			return object{"group": link(backend.Group)}
		}),
	}
	if !b.NoHealthCheck {
		fields["healthChecks"] = []string{link(cmp.Or(b.HealthCheck, computeID(b.Project, b.Region, "healthChecks", b.Name)))}
	}
	return fields
}

func getHealth(c *call) (object, *apiError) {
	service, err := addressed[BackendService](c, "get")
	if err != nil {
		return nil, err
	}
	body, err := decode[struct{ Group string }](c)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(service.Backends, func(b Backend) bool { return relative(b.Group) == relative(body.Group) })
	if i < 0 {
		return nil, badRequest("invalid", "Invalid value for field 'resource.group': '%s'. It is not a backend of this service.", body.Group)
	}
	backend := service.Backends[i]
	states := slices.Concat(slices.Repeat([]string{"UNHEALTHY"}, backend.Unhealthy), slices.Repeat([]string{"HEALTHY"}, backend.Healthy))
	health := make([]object, len(states))
	for n, state := range states {
		health[n] = endpoint(backend.Group, n)
		health[n]["healthState"] = state
		health[n]["instance"] = link(computeID(c.project, cmp.Or(segment(backend.Group, "zones"), DefaultZone), "instances", health[n].text("instance")))
	}
	return object{"kind": "compute#backendServiceGroupHealth", "healthStatus": health}, nil
}

func endpoint(group string, n int) object {
	return object{"instance": fmt.Sprintf("%s-%d", lastSegment(group), n), "ipAddress": fmt.Sprintf("127.1.%d.%d", n/250, n%250+1), "port": 8080}
}

// Instance is a virtual machine with one interface, in DefaultZone unless it says.
type Instance struct {
	Project, Zone, Name string
	Network, Subnetwork string
}

// ID implements Resource.
func (i Instance) ID() string {
	return computeID(i.Project, cmp.Or(i.Zone, DefaultZone), "instances", i.Name)
}

func (i Instance) fields() object {
	return object{"status": "RUNNING", "networkInterfaces": []object{{
		"name": "nic0", "network": link(networkID(i.Network, i.Project)), "subnetwork": link(subnetworkID(i.Subnetwork, i.Project, i.Zone)),
	}}}
}

// ForwardingRule is a forwarding rule. With no region it is global.
type ForwardingRule struct {
	Project, Region, Name string
	Network, Subnetwork   string
	Description           string
	// Scheme is as in INTERNAL_MANAGED.
	Scheme string
}

// ID implements Resource.
func (f ForwardingRule) ID() string { return computeID(f.Project, f.Region, "forwardingRules", f.Name) }

func (f ForwardingRule) fields() object {
	return object{
		"network": link(networkID(f.Network, f.Project)), "subnetwork": link(subnetworkID(f.Subnetwork, f.Project, f.Region)),
		"description": f.Description, "loadBalancingScheme": f.Scheme,
	}
}

// Firewall is a firewall rule.
type Firewall struct {
	Project, Name string
	Network       string
	Description   string
}

// ID implements Resource.
func (f Firewall) ID() string { return computeID(f.Project, "global", "firewalls", f.Name) }

func (f Firewall) fields() object {
	return object{"network": link(networkID(f.Network, f.Project)), "description": f.Description}
}

// Router is a Cloud Router, in DefaultRegion unless it says.
type Router struct {
	Project, Region, Name string
	Network               string
	// NATSubnetworks are the subnetworks that its NAT lists.
	NATSubnetworks []string
}

// ID implements Resource.
func (r Router) ID() string {
	return computeID(r.Project, cmp.Or(r.Region, DefaultRegion), "routers", r.Name)
}

func (r Router) fields() object {
	fields := object{"network": link(networkID(r.Network, r.Project))}
	if len(r.NATSubnetworks) > 0 {
		fields["nats"] = []object{{"name": "nat", "subnetworks": each(r.NATSubnetworks, func(s string) object {
			return object{"name": link(subnetworkID(s, r.Project, r.Region))}
		})}}
	}
	return fields
}

// Route is a route. Those that Google makes by itself (subnet routes, peering
// routes and the default route) go with their network, and do not hold it.
type Route struct {
	Project, Name string
	Network       string
	Description   string
	// At most one next hop is set: NextHopNetwork for a subnet route, the name
	// of a peering, or a gateway such as default-internet-gateway.
	NextHopNetwork, NextHopPeering, NextHopGateway string
}

// ID implements Resource.
func (r Route) ID() string { return computeID(r.Project, "global", "routes", r.Name) }

func (r Route) fields() object {
	return object{
		"network": link(networkID(r.Network, r.Project)), "description": r.Description,
		"nextHopNetwork": link(networkID(r.NextHopNetwork, r.Project)), "nextHopPeering": r.NextHopPeering,
		"nextHopGateway": link(resolve(r.NextHopGateway, r.Project, "global", "gateways")),
	}
}

// ComputeResource is a resource of a kind that has no type of its own, such as
// a network attachment, a service attachment or a VPN gateway.
type ComputeResource struct {
	Project string
	// Location is a zone, a region, or empty for global.
	Location string
	// Collection is as in serviceAttachments.
	Collection, Name string
	// Links and LinkLists map fields, such as natSubnets, to the ids they refer to.
	Links     map[string]string
	LinkLists map[string][]string
	// Fields are any others, as JSON.
	Fields map[string]json.RawMessage
}

// ID implements Resource.
func (r ComputeResource) ID() string { return computeID(r.Project, r.Location, r.Collection, r.Name) }

func (r ComputeResource) fields() object {
	fields := object{}
	for name, id := range r.Links {
		fields[name] = link(id)
	}
	for name, ids := range r.LinkLists {
		fields[name] = each(ids, link)
	}
	for name, value := range r.Fields {
		fields[name] = value
	}
	return fields
}
