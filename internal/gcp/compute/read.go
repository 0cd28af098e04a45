package compute

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

// maxParallelReads keeps a single check from exceeding a per-second rate limit.
const maxParallelReads = 8

// scopedCollections are the collections whose name in IAM depends on their scope.
var scopedCollections = map[string]string{
	"regions/backendServices":       "regionBackendServices",
	"regions/networkEndpointGroups": "regionNetworkEndpointGroups",
	"global/networkEndpointGroups":  "globalNetworkEndpointGroups",
}

// readCall is the call that reads one Compute resource.
func readCall(name resourcename.Name) gcp.Call {
	level, _, _ := strings.Cut(name.Scope, "/")
	collection, renamed := scopedCollections[level+"/"+string(name.Kind)]
	if !renamed {
		collection = string(name.Kind)
	}
	what := name.What()
	if name.Location() != "" {
		what += " in " + name.Location()
	}
	return gcp.Call{Service: gcp.Compute, Path: name.Path(), Project: name.Project, Permission: "compute." + collection + ".get", What: what}
}

// nameWithProjectID replaces a project number in name with the project's id, by reading the resource's self link.
func nameWithProjectID(ctx context.Context, c *gcp.Client, name resourcename.Name) (resourcename.Name, error) {
	resource, err := gcp.Get[struct {
		SelfLink string `json:"selfLink"`
	}](ctx, c, readCall(name))
	if self, ok := resourcename.ParseLink(resource.SelfLink); ok {
		return self, nil
	}
	return name, err
}

// fetchResult is the outcome of one of several reads.
type fetchResult[T any] struct {
	value T
	err   error
}

// fetchEach reads in parallel, and returns the results in the order of the keys. An error does not stop the other reads.
func fetchEach[Key, T any](keys []Key, fetch func(Key) (T, error)) []fetchResult[T] {
	return fetchAtMost(maxParallelReads, keys, fetch)
}

// fetchAtMost is fetchEach with a limit of its own on the reads that run at once.
func fetchAtMost[Key, T any](limit int, keys []Key, fetch func(Key) (T, error)) []fetchResult[T] {
	results := make([]fetchResult[T], len(keys))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, key := range keys {
		group.Go(func() error {
			results[i].value, results[i].err = fetch(key)
			return nil
		})
	}
	_ = group.Wait()
	return results
}

// groupOf returns the instance group of a manager, and returns any other name unchanged. A backend
// service lists groups, while a node pool's instance_group_urls are managers.
func groupOf(ctx context.Context, c *gcp.Client, name resourcename.Name) (resourcename.Name, error) {
	if name.Kind != resourcename.InstanceGroupManagers {
		return name, nil
	}
	manager, err := gcp.Get[struct {
		InstanceGroup string `json:"instanceGroup"`
	}](ctx, c, readCall(name))
	if group, ok := resourcename.ParseLink(manager.InstanceGroup); ok {
		return group, nil
	}
	// Google names a group after its manager, so this is the best guess.
	name.Kind = resourcename.InstanceGroups
	return name, err
}
