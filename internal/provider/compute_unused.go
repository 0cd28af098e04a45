package provider

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/compute"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

const (
	// A check of a network makes 14 Compute reads. The first check makes one more.
	computeUnusedPoll = 15 * time.Second
	// Listing all the VMs of a large project takes many slow pages, and a Shared VPC can have hundreds of projects.
	computeUnusedCheckTimeout = 5 * time.Minute
)

type computeUnusedArgs struct {
	Resources      []string `tfsdk:"resources"`
	Ignore         []string `tfsdk:"ignore"`
	HolderProjects []string `tfsdk:"holder_projects"`
	Until          string   `tfsdk:"until"`
}

var computeUnusedGate = definition[computeUnusedArgs, struct{}]{
	Name: "compute_unused",
	Description: "Waits until nothing uses a Compute Engine instance group, NEG, subnetwork or network. " +
		"As a resource it passes at once on create, and waits on destroy.",
	OnDestroy:    true,
	PollInterval: computeUnusedPoll,
	// ignore and holder_projects have the Tuning role. With the Target role, a value that is unknown in the plan would
	// replace the gate, and destroying the old gate would wait on a resource that is not being deleted.
	Attributes: []schema.Attribute{
		{
			Name: "resources", Kind: schema.Strings, Required: true, Check: checkResourceName(compute.HeldKinds...),
			Description: "Ids or self links of instance groups or their managers, NEGs, subnetworks or networks.",
		},
		{
			Name: "ignore", Kind: schema.Strings, Role: schema.Tuning, Check: compute.CheckHolderPattern,
			Description: "Holders (resources that use one of `resources`) not to wait for, as `kind/name` globs such as `firewalls/allow-*`, or as ids. A kind ignored with `kind/*` is not listed at all.",
		},
		{
			Name: "holder_projects", Kind: schema.Strings, Role: schema.Tuning, Check: resourcename.CheckProject,
			Description: "Projects to search besides each resource's own. Default: the service projects of a Shared VPC, which may have at most 500.",
		},
		{
			Name: "until", Check: schema.OneOf("unused", "gone"),
			Description: "`unused` (default) waits until nothing refers to the resources. `gone` waits for the resources themselves to be deleted by someone else.",
		},
	},
	Validate: func(args computeUnusedArgs) error { return refuseEmpty("resources", args.Resources) },
	Bind:     bindComputeUnused,
}

func bindComputeUnused(e *env, args computeUnusedArgs) (gate.Subject[struct{}], error) {
	client, err := e.google()
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	names, err := resolveAll(client, "resources", args.Resources, compute.HeldKinds)
	if err != nil || len(names) == 0 {
		return gate.Subject[struct{}]{}, errors.Join(err, refuseEmpty("resources", args.Resources))
	}
	unused := &compute.Unused{Client: client, Resources: names, HolderProjects: args.HolderProjects}
	for _, pattern := range args.Ignore {
		unused.Ignore = append(unused.Ignore, compute.HolderPattern(pattern))
	}
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = name.String()
	}

	subject := gate.Subject[struct{}]{ID: strings.Join(ids, ","), What: "The " + names[0].What(), Goal: "released", CheckTimeout: computeUnusedCheckTimeout}
	if len(names) > 1 {
		subject.What += fmt.Sprintf(" (with %d more)", len(names)-1)
	}
	subject.Probe = unused.Check
	if args.Until == "gone" {
		subject.Probe = compute.Gone{Client: client, Resources: names}.Check
		subject.Goal, subject.Explain, subject.CheckTimeout = "gone", unused.DescribeHolders, 0
	}
	return subject, nil
}
