package provider

import (
	"errors"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/compute"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

// backendServicePoll keeps ten gates of ten groups within half of Compute's read quota. A check makes one read for the
// service and one for each group.
const backendServicePoll = 12 * time.Second

type backendServiceArgs struct {
	BackendService string   `tfsdk:"backend_service"`
	Project        string   `tfsdk:"project"`
	Region         string   `tfsdk:"region"`
	Groups         []string `tfsdk:"groups"`
	MinHealthy     *int64   `tfsdk:"min_healthy"`
}

var backendServiceGate = definition[backendServiceArgs, struct{}]{
	Name:         "backend_service",
	Description:  "Waits until a load balancer's backend service has enough healthy endpoints.",
	PollInterval: backendServicePoll,
	Attributes: []schema.Attribute{
		{
			Name: "backend_service", Required: true, Check: checkResourceName(resourcename.BackendServices),
			Description: "The backend service's id, self link or name.",
		},
		projectAttribute,
		{
			Name: "region", Check: emptyOr(resourcename.CheckLocation),
			Description: "The region of a bare name. Without it a bare name is global, whatever the provider's region.",
		},
		{
			Name: "groups", Kind: schema.Strings, Check: checkResourceName(compute.BackendGroupKinds...),
			Description: "Ids or self links of the NEGs, instance groups or their managers to count. Each must be a backend. Default: all backends that are not drained.",
		},
		{
			Name: "min_healthy", Kind: schema.Int, CheckInt: schema.AtLeast(1),
			Description: "How many endpoints must be `HEALTHY`, counted over all the groups. Default `1`.",
		},
	},
	Validate: func(args backendServiceArgs) error { return refuseEmpty("groups", args.Groups) },
	Bind:     bindBackendService,
}

func bindBackendService(e *env, args backendServiceArgs) (gate.Subject[struct{}], error) {
	client, err := e.google()
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	name, nameErr := client.Resolve(args.BackendService, resourcename.Place{Project: args.Project, Location: args.Region}, resourcename.BackendServices)
	groups, groupsErr := resolveAll(client, "groups", args.Groups, compute.BackendGroupKinds)
	health := &compute.BackendHealth{Client: client, Service: name, Groups: groups, MinHealthy: int(schema.Or(args.MinHealthy, 1))}
	return gate.Subject[struct{}]{ID: name.String(), What: "The " + name.What(), Goal: "healthy", Probe: health.Check},
		errors.Join(schema.On("backend_service", nameErr), groupsErr)
}
