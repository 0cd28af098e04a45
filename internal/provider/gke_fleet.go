package provider

import (
	"slices"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/fleet"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

type gkeFleetArgs struct {
	Membership string   `tfsdk:"membership"`
	Project    string   `tfsdk:"project"`
	Location   string   `tfsdk:"location"`
	Features   []string `tfsdk:"features"`
}

var gkeFleetGate = definition[gkeFleetArgs, struct{}]{
	Name: "gke_fleet",
	Description: "Waits until a cluster's fleet membership is `READY`, and until fleet features such as Cloud Service Mesh, " +
		"Config Sync and Policy Controller work on that cluster.",
	Attributes: []schema.Attribute{
		{
			Name: "membership", Required: true, Check: fleet.CheckMembership,
			Description: "The membership's name, the `id` of a `google_gke_hub_membership`, or `fleet[0].membership` of a `google_container_cluster`.",
		},
		projectAttribute,
		{Name: "location", Check: emptyOr(resourcename.CheckName), Description: "The location of a bare name. Defaults to `global`."},
		{
			Name: "features", Kind: schema.Strings, Check: fleet.CheckFeature,
			Description: "The features to wait for, such as `servicemesh`, `configmanagement` and `policycontroller`. Defaults to none.",
		},
	},
	PollInterval: fleet.ReadInterval,
	Bind:         bindGKEFleet,
}

func bindGKEFleet(e *env, args gkeFleetArgs) (gate.Subject[struct{}], error) {
	google, err := e.google()
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	membership, err := fleet.ResolveMembership(args.Membership, resourcename.Place{Project: args.Project, Location: args.Location}, google.Defaults().Project)
	if err != nil {
		return gate.Subject[struct{}]{}, schema.On("membership", err)
	}
	probe := fleet.Probe{Client: google, Membership: membership, Features: slices.Compact(slices.Sorted(slices.Values(args.Features)))}
	return gate.Subject[struct{}]{ID: membership.String(), What: membership.What(), Probe: probe.Check}, nil
}
