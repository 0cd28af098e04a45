package googlesim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// The peering behind private services access, and the network of Google's own
// that it leads to, which no caller may read.
const (
	ServicesPeering = "servicenetworking-googleapis-com"
	ProducerNetwork = "projects/g0123456789abcdefp-tp/global/networks/servicenetworking"
)

// Network is a VPC network. Wherever a field refers to a network or a
// subnetwork, it takes an id, or a name in the same project.
type Network struct {
	Project, Name string
	Peerings      []Peering
	// Auto marks an auto mode network.
	Auto bool
}

// Peering is one side of a VPC peering.
type Peering struct {
	// Name and Network are ServicesPeering and ProducerNetwork if empty.
	Name, Network string
	// State is ACTIVE if empty.
	State   string
	Details string
}

// ID implements Resource.
func (n Network) ID() string { return computeID(n.Project, "global", "networks", n.Name) }

func (n Network) fields() object {
	return object{
		"autoCreateSubnetworks": always(n.Auto),
		"peerings": each(n.Peerings, func(p Peering) object {
			state, details := p.state(), "Waiting for peer network to connect."
			if state == "ACTIVE" {
				details = "Connected."
			}
			return object{
				"name": p.name(), "network": link(networkID(cmp.Or(p.Network, ProducerNetwork), n.Project)),
				"state": state, "stateDetails": "[2026-01-01T00:00:00.000-08:00]: " + cmp.Or(p.Details, details),
				"autoCreateRoutes": true, "exchangeSubnetRoutes": true, "stackType": "IPV4_ONLY",
				"exportCustomRoutes": always(false), "importCustomRoutes": always(false),
			}
		}),
	}
}

func (p Peering) isServices() bool { return p.name() == ServicesPeering }
func (p Peering) name() string     { return cmp.Or(p.Name, ServicesPeering) }
func (p Peering) state() string    { return cmp.Or(p.State, "ACTIVE") }

// Subnetwork is a subnetwork, in DefaultRegion unless it says.
type Subnetwork struct {
	Project, Region, Name string
	Network               string
	// Purpose is as in REGIONAL_MANAGED_PROXY, and Role is ACTIVE or BACKUP for such a subnetwork.
	Purpose, Role string
}

// ID implements Resource.
func (s Subnetwork) ID() string {
	return computeID(s.Project, cmp.Or(s.Region, DefaultRegion), "subnetworks", s.Name)
}

func (s Subnetwork) fields() object {
	return object{"network": link(networkID(s.Network, s.Project)), "purpose": s.Purpose, "role": s.Role}
}

func (w *world) subnetworkLinks(network string) []string {
	var links []string
	for _, s := range all[Subnetwork](w, "") {
		if networkID(s.Network, s.Project) == network {
			links = append(links, link(s.ID()))
		}
	}
	return links
}

// Address is a reserved address or range. With no region it is global.
type Address struct {
	Project, Region, Name string
	Network, Subnetwork   string
	Address               string
	PrefixLength          int
	// Purpose is as in VPC_PEERING.
	Purpose string
	// Status is RESERVED if empty.
	Status string
}

// ID implements Resource.
func (a Address) ID() string { return computeID(a.Project, a.Region, "addresses", a.Name) }

func (a Address) fields() object {
	return object{
		"network": link(networkID(a.Network, a.Project)), "subnetwork": link(subnetworkID(a.Subnetwork, a.Project, a.Region)),
		"address": a.Address, "prefixLength": a.PrefixLength, "purpose": a.Purpose, "status": cmp.Or(a.Status, "RESERVED"),
	}
}

// ComputeOperation is a Compute operation, in its target's project and scope.
type ComputeOperation struct {
	Name string
	// Target is the id of what it works on.
	Target string
	// Type is as in addPeering.
	Type string
	// Status is DONE if empty.
	Status string
}

// ID implements Resource.
func (o ComputeOperation) ID() string {
	scope, _ := splitComputeID(o.Target)
	return projectPath(segment(o.Target, "projects")) + "/" + cmp.Or(scope, "global") + "/operations/" + o.Name
}

func (o ComputeOperation) fields() object {
	status, progress := cmp.Or(o.Status, "DONE"), 0
	if status == "DONE" {
		progress = 100
	}
	return object{"operationType": o.Type, "targetLink": link(o.Target), "status": status, "progress": always(progress)}
}

// Connection is a network's private services connection. The peering that goes
// with it is put on the Network, since the two can disagree.
type Connection struct {
	Network string
	// Ranges are the names of reserved addresses.
	Ranges []string
	// Peering is ServicesPeering if empty.
	Peering string
}

// ID implements Resource.
func (n Connection) ID() string { return networkID(n.Network, "") + "/connection" }

const connectionsPath = "/v1/services/(?:servicenetworking.googleapis.com|-)/connections"

func connectionRoutes() []route {
	return []route{
		on("servicenetworking", "GET "+connectionsPath, "", listConnections),
		on("servicenetworking", "POST "+connectionsPath, "", putConnection),
		on("servicenetworking", "PATCH "+connectionsPath+"/{name}", "", putConnection),
		on("servicenetworking", "POST "+connectionsPath+"/{name}", "", deleteConnection),
		on("servicenetworking", "GET /v1/operations/{name}", "", getLongOperation),
	}
}

// consumerNetwork admits the call to a network as Service Networking names it,
// which is by project number, and returns its id.
func (c *call) consumerNetwork(name, permission string) (string, *apiError) {
	number := segment(name, "projects")
	if _, err := strconv.ParseUint(number, 10, 64); err != nil || !strings.HasPrefix(name, "projects/"+number+"/global/networks/") {
		return "", badRequest("badRequest", "The network must be given as projects/{project number}/global/networks/{name}, not %q.", name)
	}
	if err := c.enter(number, permission); err != nil {
		return "", err
	}
	return networkID(lastSegment(name), c.project), nil
}

func listConnections(c *call) (object, *apiError) {
	network, err := c.consumerNetwork(c.Query.Get("network"), "servicenetworking.services.get")
	if err != nil {
		return nil, err
	}
	return object{"connections": each(all[Connection](c.world, network+"/"), func(n Connection) object {
		return object{
			"network": c.Query.Get("network"), "peering": cmp.Or(n.Peering, ServicesPeering),
			"reservedPeeringRanges": n.Ranges, "service": "services/servicenetworking.googleapis.com",
		}
	})}, nil
}

// putConnection connects a network, and gives it an active peering.
func putConnection(c *call) (object, *apiError) {
	body, err := decode[struct {
		Network               string
		ReservedPeeringRanges []string
	}](c)
	if err != nil {
		return nil, err
	}
	id, err := c.consumerNetwork(body.Network, "servicenetworking.services.addPeering")
	if err != nil {
		return nil, err
	}
	network, ok := find[Network](c.world, id)
	if !ok {
		return nil, computeNotFound(id)
	}
	for _, name := range body.ReservedPeeringRanges {
		a, _ := find[Address](c.world, Address{Project: c.project, Name: name}.ID())
		if a.Purpose != "VPC_PEERING" || networkID(a.Network, c.project) != id {
			return c.connectionOperation("Allocated IP range '" + name + "' not found in network."), nil
		}
	}
	connection := Connection{Network: id, Ranges: body.ReservedPeeringRanges}
	old, exists := find[Connection](c.world, connection.ID())
	if exists && c.Method == http.MethodPost && !slices.Equal(old.Ranges, connection.Ranges) {
		return c.connectionOperation("Cannot modify allocated ranges in CreateConnection. Please use UpdateConnection."), nil
	}
	c.put(connection)
	if !slices.ContainsFunc(network.Peerings, Peering.isServices) {
		network.Peerings = append(slices.Clone(network.Peerings), Peering{})
		c.put(network)
	}
	return c.connectionOperation(""), nil
}

func deleteConnection(c *call) (object, *apiError) {
	body, err := decode[struct{ ConsumerNetwork string }](c)
	if err != nil {
		return nil, err
	}
	id, err := c.consumerNetwork(body.ConsumerNetwork, "servicenetworking.services.deleteConnection")
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(all[SQLInstance](c.world, ""), func(i SQLInstance) bool { return networkID(i.Network, i.Project) == id }) {
		return c.connectionOperation("Failed to delete connection; Producer services (e.g. CloudSQL, Cloud Memstore, etc.) are still using this connection."), nil
	}
	c.remove(Connection{Network: id}.ID())
	if network, ok := find[Network](c.world, id); ok {
		network.Peerings = slices.DeleteFunc(slices.Clone(network.Peerings), Peering.isServices)
		c.put(network)
	}
	return c.connectionOperation(""), nil
}

// connectionOperation starts an operation, which will fail if there is a failure.
func (c *call) connectionOperation(failure string) object {
	return c.startLongOperation("operations", func() (object, string) { return object{}, failure })
}
