package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/wait"
)

const (
	// maxKindsSearched keeps the search for finalizers from loading every CRD of a large cluster.
	maxKindsSearched = 100
	maxHeldPerKind   = 5
)

var namespaces = Resource{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}, Plural: "namespaces"}

// terminating adds what the namespace controller reports. None of it is final: it keeps trying.
func terminating(namespace *unstructured.Unstructured, verdict wait.Verdict) wait.Verdict {
	var kinds, lines []string
	for _, condition := range conditionsOf(namespace) {
		if condition.status == "True" {
			kinds, lines = append(kinds, condition.kind), append(lines, condition.kind+": "+condition.message)
		}
	}
	if len(kinds) > 0 {
		verdict.Reason += " (" + wait.OneLine(strings.Join(kinds, ", ")) + ")"
	}
	verdict.Detail = strings.Join(lines, "\n")
	return verdict.Hintf("A namespace goes only while every aggregated API answers and the controllers behind its objects' finalizers run. " +
		"Destroy namespaces before node pools and operators.")
}

// explainNamespace names what keeps a namespace from going: dead APIs, and objects with finalizers.
func explainNamespace(ctx context.Context, client *Client, name string) []string {
	namespace, err := client.Get(ctx, namespaces, "", name)
	if err != nil || namespace.GetDeletionTimestamp() == nil {
		return nil
	}
	var lines []string
	// What cannot be read is left out: the verdict stands without it.
	_, _ = client.List(ctx, apiServices, Selection{}, func(service *unstructured.Unstructured) bool {
		for _, condition := range conditionsOf(service) {
			if condition.kind == "Available" && condition.status != "True" {
				lines = append(lines, fmt.Sprintf("APIService %s is not available (%s): %s", service.GetName(), condition.reason, condition.message))
			}
		}
		return true
	})

	served, _ := client.servedKinds(ctx)
	resources := remainingKinds(namespace, served)
	held := make([][]string, len(resources))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, resource := range resources {
		group.Go(func() error {
			_, err := client.List(ctx, resource, Selection{Namespace: name, metadataOnly: true}, func(object *unstructured.Unstructured) bool {
				if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
					held[i] = append(held[i], fmt.Sprintf("%s has finalizers: %s",
						describe(resource.GroupKind().String(), name, object.GetName()), wait.OneLine(strings.Join(finalizers, ", "))))
				}
				return len(held[i]) < maxHeldPerKind
			})
			return err
		})
	}
	_ = group.Wait()
	return append(lines, slices.Concat(held...)...)
}

// remainingKinds picks the kinds that the namespace's conditions mention, or with none all
// that can be in a namespace, each in its preferred version.
func remainingKinds(namespace *unstructured.Unstructured, served []servedKind) []Resource {
	var mentioned []string
	for _, condition := range conditionsOf(namespace) {
		if condition.kind == "NamespaceContentRemaining" && condition.status == "True" {
			mentioned = strings.Fields(condition.message)
		}
	}
	var all, named []Resource
	taken := map[schema.GroupKind]bool{}
	for _, kind := range served {
		if !kind.Namespaced || !kind.allows("list") || !kind.allows("delete") || kind.Kind == "Event" || taken[kind.GroupKind()] {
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
