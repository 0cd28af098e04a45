package provider

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/access"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

type googleAccessArgs struct {
	Project     string   `tfsdk:"project"`
	Services    []string `tfsdk:"services"`
	Permissions []string `tfsdk:"permissions"`
	Resource    string   `tfsdk:"resource"`
	Impersonate string   `tfsdk:"impersonate_service_account"`
}

var googleAccessGate = definition[googleAccessArgs, struct{}]{
	Name:        "google_access",
	Description: "Waits until newly enabled Google APIs respond, and newly granted IAM permissions take effect.",
	Attributes: []schema.Attribute{
		{
			Name: "project", Check: emptyOr(resourcename.CheckProject),
			Description: "The id or number of the project for `permissions`, and for the `services` that are names. " +
				"Defaults to the project of the `google_project_service` ids in `services` if they share one, and then to the provider's project.",
		},
		{
			Name: "services", Kind: schema.Strings,
			Check: func(text string) error {
				_, _, err := access.ParseService(text)
				return err
			},
			Description: "APIs that must be enabled and serving, each a name such as `compute.googleapis.com` or the id of a `google_project_service`. " +
				"Ids may be in different projects. An empty list passes.",
		},
		{
			Name: "permissions", Kind: schema.Strings, Check: access.CheckPermission,
			Description: "Permissions that the identity must have, such as `container.clusters.get`. Google cannot test roles.",
		},
		{
			Name: "resource", Check: schema.Parses(access.ParseResource),
			Description: "Where to test `permissions`, in place of the project: `folders/123`, `organizations/123`, a service account's email, " +
				"a bucket as `gs://NAME`, or the id of a secret, KMS key or key ring, Artifact Registry repository, topic or subscription.",
		},
		{
			Name: "impersonate_service_account", Check: gcp.CheckServiceAccount,
			Description: "Check as this service account. The gate also waits until the provider's identity can impersonate it.",
		},
	},
	StableFor: 15 * time.Second,
	// A check makes one read of each API, so ten gates make up to 90 reads a minute. The smallest known quota is Cloud
	// SQL's 180.
	PollInterval: 8 * time.Second,
	Validate: func(args googleAccessArgs) error {
		_, err := args.probe()
		return err
	},
	Bind: bindGoogleAccess,
}

// probe builds the probe from the arguments. The project and the resource stay empty if the arguments do not give
// them.
func (a googleAccessArgs) probe() (access.Probe, error) {
	probe := access.Probe{
		Project:     cmp.Or(a.Project, sharedProject(a.Services)),
		Services:    a.Services,
		Permissions: slices.Compact(slices.Sorted(slices.Values(a.Permissions))),
		Account:     a.Impersonate,
	}
	if a.Services == nil && a.Permissions == nil && a.Impersonate == "" {
		return probe, schema.On("services", errors.New("there is nothing to wait for: set services, permissions or impersonate_service_account"))
	}
	if a.Resource == "" {
		return probe, nil
	}
	if a.Permissions == nil {
		return probe, schema.On("resource", errors.New("resource says where to test permissions: set permissions too"))
	}
	var err error
	probe.Resource, err = access.ParseResource(a.Resource)
	return probe, schema.On("resource", err)
}

// sharedProject returns the project of the ids among the services, or "" if they are in several.
func sharedProject(services []string) string {
	var shared string
	for _, text := range services {
		project, _, _ := access.ParseService(text) // The attribute's Check has reported any error.
		shared = cmp.Or(shared, project)
		if project != "" && !resourcename.MaybeSameProject(project, shared) {
			return ""
		}
	}
	return shared
}

func bindGoogleAccess(e *env, args googleAccessArgs) (gate.Subject[struct{}], error) {
	google, err := e.google()
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	probe, err := args.probe()
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	probe.Client = google
	probe.Project = cmp.Or(probe.Project, google.Defaults().Project)
	if args.Resource == "" {
		probe.Resource = access.ProjectResource(probe.Project)
	}

	id, err := accessID(probe, args)
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	return gate.Subject[struct{}]{
		ID:    id,
		What:  "Access to " + id,
		Probe: probe.Check,
		// An API that was just enabled can be slow to answer.
		CheckTimeout: 45 * time.Second,
	}, nil
}

// accessID names what the gate checks: the resource, the projects, or else the account.
func accessID(probe access.Probe, args googleAccessArgs) (string, error) {
	projects := probe.ServiceProjects()
	if len(probe.Permissions) > 0 && args.Resource == "" {
		projects = append(projects, probe.Project)
	}
	switch {
	case slices.Contains(projects, ""):
		return "", schema.On("project", errors.New("there is no project: set it here, in the provider's google block or in GOOGLE_PROJECT"))
	case args.Resource != "":
		return probe.Resource.String(), nil
	case len(projects) == 0:
		return cmp.Or(probe.Account, "nothing"), nil
	case slices.ContainsFunc(projects, func(project string) bool { return !resourcename.MaybeSameProject(project, probe.Project) }), probe.Project == "":
		slices.Sort(projects)
		return "projects/" + strings.Join(slices.Compact(projects), ",projects/"), nil
	default:
		return probe.Resource.String(), nil
	}
}
