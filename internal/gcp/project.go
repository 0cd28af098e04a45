package gcp

import (
	"context"
	"fmt"

	"terraform-provider-readiness/internal/gcp/resourcename"
)

// ProjectNumber returns the number of a project, given its id or number. An id is looked up in Resource Manager. The
// number never changes, so callers can cache it.
func (c *Client) ProjectNumber(ctx context.Context, project string) (string, error) {
	if resourcename.IsNumber(project) {
		return project, nil
	}
	call := Call{
		Service: ResourceManager, Path: resourcename.Path("projects", project), Project: project,
		Permission: "resourcemanager.projects.get", What: fmt.Sprintf("project %q", project),
	}
	found, err := Get[struct {
		Number string `json:"projectNumber"`
	}](ctx, c, call)
	if err == nil && !resourcename.IsNumber(found.Number) {
		return "", UnreadableResponse(call, fmt.Errorf("%q is not a project's number", found.Number))
	}
	return found.Number, err
}

// WithQuotaProject returns a client of the same identity that charges its calls to the given project.
func (c *Client) WithQuotaProject(project string) *Client {
	copied := *c
	copied.settings.UserProjectOverride = new(true)
	copied.settings.BillingProject = project
	copied.optionalQuotaProject = false
	return &copied
}
