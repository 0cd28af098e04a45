package googlesim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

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

// connectionOperation is a finished operation, which failed if there is a failure.
func (c *call) connectionOperation(failure string) object {
	return object{
		"name": "operations/" + c.operationName(), "done": true, "response": when(failure == "", object{}),
		"error": when(failure != "", object{"code": slices.Index(canonicalCodes, "FAILED_PRECONDITION"), "message": failure}),
	}
}
