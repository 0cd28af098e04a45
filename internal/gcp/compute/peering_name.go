package compute

import (
	"fmt"
	"net/url"
	"strings"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
)

const (
	// ServicesPeering is the name that Google gives the peering of private services access.
	ServicesPeering = "servicenetworking-googleapis-com"
	// ServicesAPI is the API behind private services access.
	ServicesAPI = "servicenetworking.googleapis.com"
)

var (
	// The id of a google_compute_network_peering is network/peering. Its import id has the project in front.
	peeringID = input.LazyRegexp(`^(?:([^/]+)/)?([a-z][-a-z0-9]*)/([a-z][-a-z0-9]*)$`)
	// The id of a google_service_networking_connection is the network, often escaped, a colon and the service.
	connectionID = input.LazyRegexp(`^(.+):([a-z][-a-z0-9]*(?:\.[-a-z0-9]+)+)$`)
)

// PeeredNetwork is the parsed network argument.
type PeeredNetwork struct {
	Network resourcename.Name
	// Peering is the peering's name, if the argument was an id that includes it.
	Peering string
	// Producer is the service of a connection, unless that service is ServicesAPI. The name of such a service's
	// peering cannot be derived from the id.
	Producer string
}

// ParsePeeredNetwork parses the name of a network. It also accepts the id of a
// google_compute_network_peering or a google_service_networking_connection.
func ParsePeeredNetwork(text string) (PeeredNetwork, error) {
	var parsed PeeredNetwork
	if match := peeringID().FindStringSubmatch(text); match != nil && !strings.HasPrefix(text, "projects/") && match[1] != resourcename.Global {
		if text, parsed.Peering = match[2], match[3]; match[1] != "" {
			text = "projects/" + match[1] + "/global/networks/" + text
		}
	} else if match := connectionID().FindStringSubmatch(text); match != nil {
		if network, err := url.QueryUnescape(match[1]); err == nil {
			text = network
		}
		if match[2] == ServicesAPI {
			parsed.Peering = ServicesPeering
		} else {
			parsed.Producer = match[2]
		}
	}
	var err error
	parsed.Network, err = resourcename.Parse(text, resourcename.Networks)
	return parsed, err
}

// ParseRange returns the name of a reserved range, given the name, id or self link of its address.
func ParseRange(text string) (string, error) {
	if address, ok := resourcename.ParseLink(text); ok && address.Kind == "addresses" && address.Scope == resourcename.Global {
		return address.Name, nil
	}
	if resourcename.CheckName(text) != nil {
		return "", fmt.Errorf("%q is not the name of a reserved range: pass the name of a google_compute_global_address, not its address", text)
	}
	return text, nil
}

// inTenantProject reports whether a network is in a tenant project, which Google owns and runs managed services in.
func inTenantProject(network resourcename.Name) bool {
	return strings.HasSuffix(network.Project, "-tp")
}
