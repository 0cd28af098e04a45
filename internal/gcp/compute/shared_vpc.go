package compute

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// maxServiceProjects is how many service projects can be searched when holder_projects is not set, and is one page of
// their list. Each project adds about a dozen reads to every check.
const maxServiceProjects = 500

// sharedVPC lists the service projects of a Shared VPC host project.
type sharedVPC struct {
	serviceProjects []string
	// warning, if set, says why the service projects could not be searched.
	warning string
}

// xpnStatus and xpnResources are Compute's responses about Shared VPC, which its API calls XPN.
type (
	xpnStatus struct {
		Role string `json:"xpnProjectStatus"`
	}
	xpnResources struct {
		Resources []struct {
			ID string `json:"id"`
		} `json:"resources"`
		NextPageToken string `json:"nextPageToken"`
	}
)

// readSharedVPC lists the service projects of a Shared VPC host. The list is empty for any other project. A failure
// that a retry could fix is returned as an error, and any other failure as a warning.
func readSharedVPC(ctx context.Context, c *gcp.Client, project string) (sharedVPC, error) {
	call := gcp.Call{
		Service: gcp.Compute, Path: resourcename.Path("projects", project), Query: url.Values{"fields": {"xpnProjectStatus"}},
		Project: project, Permission: "compute.projects.get", What: fmt.Sprintf("project %q", project),
	}
	status, err := gcp.Get[xpnStatus](ctx, c, call)
	if gcp.IsClientError(err) {
		return sharedVPC{warning: fmt.Sprintf("If %s is a Shared VPC host, its service projects were not searched: %s. Name them in holder_projects.", project, err)}, nil
	}
	if err != nil || status.Role != "HOST" {
		return sharedVPC{}, err
	}

	call.Path, call.Query = call.Path+"/getXpnResources", url.Values{"maxResults": {strconv.Itoa(maxServiceProjects)}}
	attached, err := gcp.Get[xpnResources](ctx, c, call)
	notSearched := "Project " + project + " is a Shared VPC host, and its service projects were not searched: %v. Name those that use the network in holder_projects."
	switch {
	case gcp.IsClientError(err):
		return sharedVPC{warning: fmt.Sprintf(notSearched, err)}, nil
	case attached.NextPageToken != "":
		return sharedVPC{}, wait.Failedf("the Shared VPC host %s has more than %d service projects, which is too many to search", project, maxServiceProjects).
			Hintf("Name those that use the network in holder_projects, and apply that change first.").Err(nil)
	}
	var found sharedVPC
	for _, resource := range attached.Resources {
		found.serviceProjects = append(found.serviceProjects, resource.ID)
	}
	return found, err
}
