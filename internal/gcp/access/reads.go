package access

import (
	"net/url"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/compute"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/gcp/testreads"
)

// testRead is a cheap call with no side effects, which shows whether an API serves a project.
type testRead struct {
	call gcp.Call
	// required makes the gate wait until the read succeeds. An optional read that is blocked, for example by VPC
	// Service Controls or a firewall, gives a warning, and the gate relies on Service Usage alone.
	required bool
	// needsSetup is testreads.Read.NeedsSetup.
	needsSetup bool
	// namesProject is false for a list that belongs to no project. It tests whichever project the call is charged to.
	namesProject bool
	// ownQuotaProject says that the gate, and not the user, has chosen the project that the call is charged to.
	ownQuotaProject bool
}

// testReadOf returns the test read of an API such as redis.googleapis.com, if one is known.
func testReadOf(service string, target project) (testRead, bool) {
	required := func(api gcp.Service, template, permission string) (testRead, bool) {
		call := callFromTemplate(api, template, target.id)
		call.Permission = permission
		return testRead{call: call, required: true, namesProject: true}, true
	}
	switch service {
	case gcp.Compute.API():
		return required(gcp.Compute, "projects/{project}/global/networks?maxResults=1", "compute.networks.list")
	case gcp.Container.API():
		return required(gcp.Container, "projects/{project}/locations/-/clusters?fields=clusters(name)", "container.clusters.list")
	case gcp.SQL.API():
		return required(gcp.SQL, "projects/{project}/instances?maxResults=1", "cloudsql.instances.list")
	case gcp.IAM.API():
		return required(gcp.IAM, "projects/{project}/serviceAccounts?pageSize=1", "iam.serviceAccounts.list")
	case gcp.ResourceManager.API():
		return required(gcp.ResourceManager, "projects/{project}", "resourcemanager.projects.get")
	case gcp.ServiceNetworking.API():
		// The network does not have to exist.
		network := resourcename.Name{Project: target.id, Scope: resourcename.Global, Kind: resourcename.Networks, Name: "default"}
		return testRead{call: compute.ConnectionsCall(compute.ServicesAPI, network, target.number), required: true, namesProject: true}, true
	}
	read, ok := testreads.Of(service)
	api := gcp.API(strings.TrimSuffix(service, ".googleapis.com"))
	return testRead{
		call:         callFromTemplate(api, read.Template, target.id),
		needsSetup:   read.NeedsSetup,
		namesProject: strings.Contains(read.Template, "{project}"),
	}, ok
}

func callFromTemplate(api gcp.Service, template, projectID string) gcp.Call {
	path, rawQuery, _ := strings.Cut(strings.ReplaceAll(template, "{project}", resourcename.Path(projectID)), "?")
	query, _ := url.ParseQuery(rawQuery) // The templates are constants, and a test checks each one.
	return gcp.Call{Service: api, Path: path, Query: query, Project: projectID, What: "a read of " + api.API()}
}
