package compute

import (
	"context"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// HeldKinds are the kinds of resource that Unused accepts.
var HeldKinds = []resourcename.Kind{
	resourcename.InstanceGroups, resourcename.InstanceGroupManagers, resourcename.NetworkEndpointGroups,
	resourcename.Subnetworks, resourcename.Networks,
}

// Unused waits until resources that are about to be deleted have no holders. A holder is a resource that refers to
// another, so that Google refuses to delete the other resource. Unused keeps state between checks, so create a new
// Unused for each wait.
type Unused struct {
	Client    *gcp.Client
	Resources []resourcename.Name
	Ignore    []HolderPattern
	// HolderProjects are searched in addition to each resource's own project. If there are none,
	// the service projects of a Shared VPC are searched.
	HolderProjects []string

	// cached holds the resources whose details cannot change, so that each is read only once. Holders are never
	// cached.
	cached     map[resourcename.Name]heldResource
	sharedVPCs map[string]sharedVPC
}

// Check searches for holders. It is Ready only if every listing is complete and has no holder.
func (u *Unused) Check(ctx context.Context) (struct{}, wait.Verdict) {
	return struct{}{}, u.search(ctx).verdict()
}

// DescribeHolders lists the current holders, to explain why the resources have not been deleted.
func (u *Unused) DescribeHolders(ctx context.Context) string {
	return describeHolders(u.search(ctx).holders)
}

func (u *Unused) search(ctx context.Context) searchResult {
	var result searchResult
	if u.cached == nil {
		u.cached, u.sharedVPCs = map[resourcename.Name]heldResource{}, map[string]sharedVPC{}
	}
	for i, got := range fetchEach(u.Resources, func(name resourcename.Name) (heldResource, error) { return u.read(ctx, name) }) {
		result.resources = append(result.resources, got.value)
		if got.err != nil {
			result.errs = append(result.errs, got.err)
		} else if got.value.cacheable() {
			u.cached[u.Resources[i]] = got.value
		}
	}

	listings := u.listings(ctx, &result)
	for i, got := range fetchAtMost(parallelListings(listings), listings, func(l listing) ([]candidate, error) { return l.fetch(ctx, u.Client) }) {
		switch l := listings[i]; {
		case l.kind == sqlInstancesKind && gcp.IsAPIDisabled(got.err):
			// Not an error: the project may use private services access only for products other than Cloud SQL.
			result.sqlDisabledProjects = append(result.sqlDisabledProjects, l.project)
		case gcp.IsClientError(got.err) && !u.isConfiguredProject(result.resources, l.project):
			result.unreadableProjects = append(result.unreadableProjects, l.project)
		case got.err != nil && !missesOnlyOtherRegions(got.err, u.Resources):
			result.errs = append(result.errs, got.err)
		}
		for _, c := range got.value {
			h, holds := holderOf(listings[i].kind, c, result.resources)
			if holds && !slices.ContainsFunc(u.Ignore, func(p HolderPattern) bool { return p.matches(h) }) {
				result.holders = append(result.holders, h)
			}
		}
	}
	slices.SortFunc(result.holders, func(a, b holder) int { return strings.Compare(a.id, b.id) })
	result.holders = slices.CompactFunc(result.holders, func(a, b holder) bool { return a.id == b.id })
	return result
}

// parallelListings is how many listings may run at once. Each project has its own quota, so many projects allow more.
func parallelListings(listings []listing) int {
	const mostProjects = 8
	projects := map[string]bool{}
	for _, l := range listings {
		projects[l.project] = true
	}
	return maxParallelReads * max(1, min(len(projects), mostProjects))
}

// isConfiguredProject reports whether the configuration names the project. Any other project is a service project that
// the gate discovered, and the user may have no access to it.
func (u *Unused) isConfiguredProject(resources []heldResource, project string) bool {
	return slices.Contains(u.HolderProjects, project) ||
		slices.ContainsFunc(resources, func(r heldResource) bool { return r.name.Project == project })
}

func (u *Unused) read(ctx context.Context, name resourcename.Name) (heldResource, error) {
	if known, ok := u.cached[name]; ok {
		return known, nil
	}
	return readHeldResource(ctx, u.Client, name)
}

// listings returns the list requests that the resources need, without duplicates.
func (u *Unused) listings(ctx context.Context, result *searchResult) []listing {
	var listings []listing
	for _, r := range result.resources {
		if r.missing && !r.mayBeHidden {
			continue
		}
		kinds := holderKinds[r.name.Kind]
		if r.servicesPeering != "" {
			kinds = append(slices.Clip(kinds), sqlInstancesKind)
		}
		for _, project := range append([]string{r.name.Project}, u.otherProjects(ctx, r, result)...) {
			for _, kind := range kinds {
				l := listing{project: project, kind: kind}
				if !slices.Contains(listings, l) && !slices.ContainsFunc(u.Ignore, func(p HolderPattern) bool { return p.matchesWholeKind(kind) }) {
					listings = append(listings, l)
				}
			}
		}
	}
	return listings
}

// otherProjects returns the projects to search for holders of r, apart from r's own project. It adds any error or
// warning to result.
func (u *Unused) otherProjects(ctx context.Context, r heldResource, result *searchResult) []string {
	if len(u.HolderProjects) > 0 || (r.name.Kind != resourcename.Networks && r.name.Kind != resourcename.Subnetworks) {
		return u.HolderProjects
	}
	shared, ok := u.sharedVPCs[r.name.Project]
	if !ok {
		var err error
		if shared, err = readSharedVPC(ctx, u.Client, r.name.Project); err != nil {
			result.errs = append(result.errs, err)
			return nil
		}
		u.sharedVPCs[r.name.Project] = shared
	}
	if shared.warning != "" && !slices.Contains(result.warnings, shared.warning) {
		result.warnings = append(result.warnings, shared.warning)
	}
	return shared.serviceProjects
}
