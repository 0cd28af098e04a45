package gcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const (
	firewallsKind    Kind = "firewalls"
	routesKind       Kind = "routes"
	sqlInstancesKind Kind = "sqlInstances"
)

// holderKinds lists, for each kind of held resource, the kinds that can keep it from being deleted.
// No held resource says who uses it, so all of these must be searched.
//
// A network's subnetworks are not among its holders: they either go with it or are deleted just
// before it by the same configuration. Whatever holds them is.
var holderKinds = map[Kind][]Kind{
	InstanceGroups:        {BackendServices},
	NetworkEndpointGroups: {BackendServices},
	Subnetworks:           subnetworkHolderKinds,
	Networks: slices.Concat(subnetworkHolderKinds,
		[]Kind{BackendServices, firewallsKind, routesKind, "targetVpnGateways", "vpnGateways"}),
}

var subnetworkHolderKinds = []Kind{
	"addresses", "forwardingRules", InstanceGroups, "instances", "networkAttachments",
	NetworkEndpointGroups, "routers", "serviceAttachments",
}

// candidate is a Compute resource of any kind in holderKinds, with the fields that refer to others.
type candidate struct {
	SelfLink    string `json:"selfLink"`
	Description string `json:"description"`

	attachment
	NetworkInterfaces []attachment `json:"networkInterfaces"`
	Interfaces        []attachment `json:"interfaces"`
	Subnetworks       []string     `json:"subnetworks"`
	NATSubnets        []string     `json:"natSubnets"`
	Backends          []backend    `json:"backends"`
	NATs              []struct {
		Subnetworks []struct {
			Name string `json:"name"`
		} `json:"subnetworks"`
	} `json:"nats"`

	Purpose string `json:"purpose"`
	// Metadata is a list of items on a VM, but a free map on a service attachment.
	Metadata json.RawMessage `json:"metadata"`

	RouteType      string `json:"routeType"`
	NextHopNetwork string `json:"nextHopNetwork"`
	NextHopPeering string `json:"nextHopPeering"`
	NextHopHub     string `json:"nextHopHub"`
}

type attachment struct {
	Network    string `json:"network"`
	Subnetwork string `json:"subnetwork"`
}

type backend struct {
	Group string `json:"group"`
}

// references returns the links to what c holds. Some are empty.
func (c candidate) references() []string {
	links := slices.Concat(c.Subnetworks, c.NATSubnets)
	for _, a := range slices.Concat([]attachment{c.attachment}, c.NetworkInterfaces, c.Interfaces) {
		links = append(links, a.Network, a.Subnetwork)
	}
	for _, b := range c.Backends {
		links = append(links, b.Group)
	}
	for _, nat := range c.NATs {
		for _, subnetwork := range nat.Subnetworks {
			links = append(links, subnetwork.Name)
		}
	}
	return links
}

// isGeneratedRoute reports whether c is a route that Google made, and removes with its cause.
func (c candidate) isGeneratedRoute() bool {
	return c.NextHopNetwork != "" || c.NextHopPeering != "" || c.NextHopHub != "" ||
		(c.RouteType != "" && c.RouteType != "STATIC") || strings.Contains(c.SelfLink, "/global/routes/default-route-")
}

// manager returns the instance group manager that made a VM.
func (c candidate) manager() (Name, bool) {
	var metadata struct {
		Items []struct {
			Key   string `json:"key"`
			Value string `json:"value"`
		} `json:"items"`
	}
	if json.Unmarshal(c.Metadata, &metadata) != nil {
		return Name{}, false
	}
	for _, item := range metadata.Items {
		if item.Key == "created-by" {
			return ParseLink(item.Value)
		}
	}
	return Name{}, false
}

// listing is one kind of holder in one project.
type listing struct {
	project string
	kind    Kind
}

// fetch returns what it saw even if the listing is not complete.
func (l listing) fetch(ctx context.Context, c *Client) ([]candidate, error) {
	call := Call{
		Service: Compute, Project: l.project, Permission: fmt.Sprintf("compute.%s.list", l.kind),
		What: fmt.Sprintf("the %s of project %q", l.kind, l.project),
	}
	switch l.kind {
	case sqlInstancesKind:
		return l.fetchSQL(ctx, c)
	case firewallsKind, routesKind:
		call.Path = Path("projects", l.project, global, string(l.kind))
		return List[candidate](ctx, c, call)
	default:
		call.Path = Path("projects", l.project, "aggregated", string(l.kind))
		// Without this, an older kind may leave out the scopes in which it was not first offered.
		call.Query = url.Values{"includeAllScopes": {"true"}}
		return Aggregated[candidate](ctx, c, call)
	}
}

func (l listing) fetchSQL(ctx context.Context, c *Client) ([]candidate, error) {
	type instances struct {
		NextPageToken string `json:"nextPageToken"`
		Items         []struct {
			Name     string `json:"name"`
			Settings struct {
				IPConfiguration struct {
					PrivateNetwork string `json:"privateNetwork"`
				} `json:"ipConfiguration"`
			} `json:"settings"`
		} `json:"items"`
		// Cloud SQL has its own way to say that a listing is partial.
		Warnings []struct {
			Code   string `json:"code"`
			Region string `json:"region"`
		} `json:"warnings"`
	}
	call := Call{
		Service: SQL, Path: Path("projects", l.project, "instances"), Project: l.project,
		Permission: "cloudsql.instances.list", What: fmt.Sprintf("the Cloud SQL instances of project %q", l.project),
	}
	var found []candidate
	err := eachPage(call, func(call Call) (page[struct{}], error) {
		got, err := Get[instances](ctx, c, call)
		for _, instance := range got.Items {
			found = append(found, candidate{
				SelfLink:   Name{Project: l.project, Kind: SQLInstances, Name: instance.Name}.String(),
				attachment: attachment{Network: instance.Settings.IPConfiguration.PrivateNetwork},
			})
		}
		p := page[struct{}]{NextPageToken: got.NextPageToken}
		for _, note := range got.Warnings {
			if note.Code == "REGION_UNREACHABLE" {
				p.Unreachables = append(p.Unreachables, regions+"/"+note.Region)
			}
		}
		return p, err
	})
	return found, err
}
