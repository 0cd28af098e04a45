package access

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// permissionsPerCall is the most that testIamPermissions accepts.
const permissionsPerCall = 100

// permissionPattern matches a permission's name. A partner's permission starts with a domain and a slash.
var permissionPattern = input.LazyRegexp(`^([a-z][-a-z0-9.]*/|[a-zA-Z][a-zA-Z0-9_]*\.)[a-zA-Z][a-zA-Z0-9_]*(\.[a-zA-Z][a-zA-Z0-9_]*)+$`)

// permissionList is both the request and the response of testIamPermissions.
type permissionList struct {
	Names []string `json:"permissions"`
}

// CheckPermission validates the name of a permission.
func CheckPermission(permission string) error {
	switch {
	case strings.HasPrefix(permission, "roles/") || strings.Contains(permission, "/roles/"):
		return fmt.Errorf("%q is a role, and Google tests only permissions: name one or two that the role has, such as container.clusters.get", permission)
	case !permissionPattern().MatchString(permission):
		return fmt.Errorf("%q is not a permission, such as container.clusters.get; wildcards are not allowed", permission)
	}
	return nil
}

// checkPermissions tests the permissions of caller. Google can test them only for the identity that asks.
func (p Probe) checkPermissions(ctx context.Context, caller *gcp.Client) wait.Verdict {
	var missing []string
	for batch := range slices.Chunk(p.Permissions, permissionsPerCall) {
		granted, err := p.testPermissions(ctx, caller, batch)
		if err != nil {
			verdict := pendingIfGrantable(err)
			if verdict.State == wait.Failed && verdict.Hint == "" {
				verdict.Hint = "Check the spelling of each permission, and that it applies to this kind of resource."
			}
			return verdict
		}
		for _, permission := range batch {
			if !slices.Contains(granted.Names, permission) {
				missing = append(missing, permission)
			}
		}
	}
	if len(missing) > 0 {
		return wait.Pendingf("permissions missing on %s: %s", p.Resource, strings.Join(missing, ", ")).
			Detailf("The permissions were tested for: %s.", caller.CredentialSource()).
			Hintf("A grant takes about two minutes to propagate, and sometimes more than seven. Check that %s exists. "+
				"If the grant is on a single resource, such as a bucket, name it in the resource argument.", p.Resource)
	}
	return wait.Readyf("the permissions are granted")
}

// testPermissions returns the subset of permissions that caller has on the resource.
func (p Probe) testPermissions(ctx context.Context, caller *gcp.Client, permissions []string) (permissionList, error) {
	resource := p.Resource
	call := gcp.Call{Service: resource.service, Project: cmp.Or(p.Project, resource.project()), What: "the IAM policy of " + resource.name}
	if resource.bucket != "" {
		call.Path, call.Query = resourcename.Path("storage", "v1", "b", resource.bucket, "iam", "testPermissions"), url.Values{"permissions": permissions}
		return gcp.Get[permissionList](ctx, caller, call)
	}
	call.Path = resource.version + resourcename.Path(strings.Split(resource.name, "/")...) + ":testIamPermissions"
	return gcp.Post[permissionList](ctx, caller, call, permissionList{Names: permissions})
}
