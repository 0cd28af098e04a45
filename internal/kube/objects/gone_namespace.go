package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

const (
	// maxKindsSearched keeps the search for finalizers from loading every CRD of a large cluster.
	maxKindsSearched = 100
	maxHeldPerKind   = 5
)

// terminating adds a namespace's conditions to the verdict. None of them is a failure, because the
// namespace controller keeps retrying.
func terminating(namespace *unstructured.Unstructured, verdict wait.Verdict) wait.Verdict {
	var kinds, lines []string
	for _, condition := range status.Conditions(namespace.Object) {
		if condition.Status == "True" {
			kinds = append(kinds, condition.Type)
			lines = append(lines, condition.Type+": "+condition.Message)
		}
	}
	if len(kinds) > 0 {
		verdict.Reason += " (" + wait.OneLine(strings.Join(kinds, ", ")) + ")"
	}
	verdict.Detail = strings.Join(lines, "\n")
	return verdict.Hintf("A namespace is deleted only while every aggregated API answers and the controllers behind its objects' finalizers run. " +
		"Destroy namespaces before node pools and operators.")
}

// explainNamespace names what keeps a namespace from being deleted: unavailable APIs, and objects with finalizers.
func explainNamespace(ctx context.Context, client *kube.Client, name string) []string {
	namespace, err := client.Get(ctx, kube.Namespaces, "", name)
	if err != nil || namespace.GetDeletionTimestamp() == nil {
		return nil
	}
	var lines []string
	// What cannot be read is left out: the verdict stands without it.
	_, _ = client.List(ctx, kube.APIServices, kube.Selection{}, func(service *unstructured.Unstructured) bool {
		for _, condition := range status.Conditions(service.Object) {
			if condition.Type == "Available" && condition.Status != "True" {
				lines = append(lines, fmt.Sprintf("APIService %s is not available (%s): %s", service.GetName(), condition.Reason, condition.Message))
			}
		}
		return true
	})

	served, _ := client.ServedKinds(ctx)
	resources := remainingKinds(namespace, served)
	held := make([][]string, len(resources))
	var group errgroup.Group
	group.SetLimit(kube.ParallelReads)
	for i, resource := range resources {
		group.Go(func() error {
			_, err := client.List(ctx, resource, kube.Selection{Namespace: name, MetadataOnly: true}, func(object *unstructured.Unstructured) bool {
				if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
					held[i] = append(held[i], fmt.Sprintf("%s has finalizers: %s",
						kube.Describe(resource.GroupKind().String(), name, object.GetName()), wait.OneLine(strings.Join(finalizers, ", "))))
				}
				return len(held[i]) < maxHeldPerKind
			})
			return err
		})
	}
	_ = group.Wait()
	return append(lines, slices.Concat(held...)...)
}

// remainingKinds returns the kinds that the namespace's conditions say are left. If they name none, it
// returns all namespaced kinds. Each is in its preferred version.
func remainingKinds(namespace *unstructured.Unstructured, served []kube.ServedKind) []kube.Resource {
	var mentioned []string
	for _, condition := range status.Conditions(namespace.Object) {
		if condition.Type == "NamespaceContentRemaining" && condition.Status == "True" {
			mentioned = strings.Fields(condition.Message)
		}
	}
	var all, named []kube.Resource
	taken := map[schema.GroupKind]bool{}
	for _, kind := range served {
		if !kind.Namespaced || !kind.Allows("list") || !kind.Allows("delete") || kind.Kind == "Event" || taken[kind.GroupKind()] {
			continue
		}
		taken[kind.GroupKind()] = true
		all = append(all, kind.Resource)
		if slices.Contains(mentioned, kind.Plural+"."+kind.Group) {
			named = append(named, kind.Resource)
		}
	}
	if len(named) > 0 {
		return named
	}
	return all[:min(len(all), maxKindsSearched)]
}
