package provider

import (
	"cmp"
	"fmt"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/compute"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

type networkPeeringArgs struct {
	Network           string   `tfsdk:"network"`
	Project           string   `tfsdk:"project"`
	Name              string   `tfsdk:"name"`
	PeerNetwork       string   `tfsdk:"peer_network"`
	ReservedRanges    []string `tfsdk:"reserved_ranges"`
	WaitForOperations *bool    `tfsdk:"wait_for_operations"`
}

type networkPeeringOut struct {
	PeeringName   string `tfsdk:"peering_name"`
	PeerNetworkID string `tfsdk:"peer_network_id"`
}

var networkPeeringGate = definition[networkPeeringArgs, networkPeeringOut]{
	Name:        "network_peering",
	Description: "Waits until a VPC peering, such as that of private services access, is `ACTIVE` and no peering or route operation is in progress on either network.",
	Attributes: []schema.Attribute{
		{
			Name: "network", Required: true, Check: schema.Parses(compute.ParsePeeredNetwork),
			Description: "The network's id, self link or name. Or the id of a `google_service_networking_connection` or a `google_compute_network_peering`, which names the peering too.",
		},
		projectAttribute,
		{
			Name: "name", Check: resourcename.CheckName,
			Description: "The peering's name. Defaults to `" + compute.ServicesPeering + "`, unless `peer_network` is given.",
		},
		{
			Name: "peer_network", Check: checkResourceName(resourcename.Networks),
			Description: "The network at the other end, as an id, self link or name. A bare name is in the project of `network`.",
		},
		{
			Name: "reserved_ranges", Kind: schema.Strings, Check: schema.Parses(compute.ParseRange),
			Description: "Ranges that the private services connection must list, each the name or id of a `google_compute_global_address`.",
		},
		{
			Name: "wait_for_operations", Kind: schema.Bool,
			Description: "Also wait until no peering or route operation is in progress on the network or its peer. Default `true`.",
		},
		{Name: "peering_name", Role: schema.Output, Description: "The name of the peering."},
		{Name: "peer_network_id", Role: schema.Output, Description: "The id of the network at the other end."},
	},
	// A check makes up to three Compute reads, so ten gates make up to 670 reads a minute. The quota is 1,500.
	PollInterval:  3 * time.Second,
	WarnOnRefresh: true,
	Validate: func(args networkPeeringArgs) error {
		_, err := args.peeredNetwork()
		return err
	},
	Bind: bindNetworkPeering,
}

// peeredNetwork parses network and decides the peering's name. The name stays empty if the peering is to be found by its peer.
func (a networkPeeringArgs) peeredNetwork() (compute.PeeredNetwork, error) {
	parsed, err := compute.ParsePeeredNetwork(a.Network)
	if err != nil {
		return parsed, schema.On("network", err)
	}
	if a.Name != "" && parsed.Peering != "" && a.Name != parsed.Peering {
		return parsed, schema.On("name", fmt.Errorf("the id in network is that of peering %q, not %q: leave name out", parsed.Peering, a.Name))
	}
	if parsed.Peering = cmp.Or(a.Name, parsed.Peering); parsed.Peering != "" || a.PeerNetwork != "" {
		return parsed, nil
	}
	if parsed.Producer != "" {
		return parsed, schema.On("name", fmt.Errorf("%s chooses the name of its peering: set name to the peering attribute of the google_service_networking_connection", parsed.Producer))
	}
	parsed.Peering = compute.ServicesPeering
	return parsed, nil
}

func (a networkPeeringArgs) probe(google *gcp.Client) (compute.PeeringProbe, error) {
	parsed, err := a.peeredNetwork()
	if err != nil {
		return compute.PeeringProbe{}, err
	}
	probe := compute.PeeringProbe{Client: google, Name: parsed.Peering, WaitForOperations: schema.Or(a.WaitForOperations, true)}
	if probe.Network, err = parsed.Network.Resolve(resourcename.Place{Project: a.Project}, google.Defaults()); err != nil {
		return probe, schema.On("network", err)
	}
	if a.PeerNetwork != "" {
		if probe.Peer, err = resourcename.Parse(a.PeerNetwork, resourcename.Networks); err == nil {
			probe.Peer, err = probe.Peer.Resolve(resourcename.Place{}, resourcename.Defaults{Project: probe.Network.Project})
		}
		if err == nil && probe.Peer == probe.Network {
			err = fmt.Errorf("%s cannot peer with itself: pass the id of the network at the other end", probe.Network)
		}
		if err != nil {
			return probe, schema.On("peer_network", err)
		}
	}
	probe.Ranges, err = parseEach("reserved_ranges", a.ReservedRanges, compute.ParseRange)
	return probe, err
}

func bindNetworkPeering(e *env, args networkPeeringArgs) (gate.Subject[networkPeeringOut], error) {
	google, err := e.google()
	if err != nil {
		return gate.Subject[networkPeeringOut]{}, err
	}
	probe, err := args.probe(google)
	if err != nil {
		return gate.Subject[networkPeeringOut]{}, err
	}
	out := func(found compute.Peering) networkPeeringOut {
		return networkPeeringOut{PeeringName: found.Name, PeerNetworkID: found.Peer.String()}
	}
	return gate.Subject[networkPeeringOut]{
		ID:       probe.Network.String() + "/peerings/" + cmp.Or(probe.Name, probe.Peer.String()),
		What:     "VPC " + probe.What(),
		Probe:    withOutputs(probe.Check, out),
		Refresh:  withOutputs(probe.Refresh, out),
		Instance: probe.LastSeen,
	}, nil
}
