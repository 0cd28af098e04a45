package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/workload"
)

const maxObjectsExplained = 3

// explainObjects adds to an error what its reason does not say yet: the problems of the objects'
// Pods, recent warning Events, and where a missing object might be.
func explainObjects(ctx context.Context, client *kube.Client, found summary) []string {
	var workloads, others []*unready
	for _, u := range found.unready {
		switch {
		case u.UID == "", u.Resource.Kind == "Secret":
		case u.HasPods():
			workloads = append(workloads, u)
		default:
			others = append(others, u)
		}
	}
	var lines []string
	explained := append(workloads, others...)
	for _, u := range explained[:min(len(explained), maxObjectsExplained)] {
		said := u.current.Reason + "\n" + strings.Join(lines, "\n")
		lines = append(lines, workload.Diagnose(ctx, client, u.Object, workload.Full).Lines(said, u.cause)...)
	}
	if at := slices.IndexFunc(found.unready, func(u *unready) bool { return u.missing }); at >= 0 {
		lines = append(lines, explainMissing(ctx, client, found.unready[at].Ref)...)
	}
	return lines
}

// maxOtherNamespaces is how many other namespaces are named for an object that is not in its own.
const maxOtherNamespaces = 3

// lacksNamespace is true only if the server says that the namespace does not exist.
func lacksNamespace(ctx context.Context, client *kube.Client, namespace string) bool {
	if namespace == "" {
		return false
	}
	_, err := client.Get(ctx, kube.Namespaces, "", namespace)
	return kube.IsMissing(err)
}

// explainMissing looks for signs that the namespace of a missing object, or of a selector if
// there is no name, is mistyped. What may not be read is left out.
func explainMissing(ctx context.Context, client *kube.Client, missing kube.Ref) []string {
	if missing.Namespace == "" {
		return nil
	}
	var lines, others []string
	if lacksNamespace(ctx, client, missing.Namespace) {
		lines = append(lines, fmt.Sprintf("Namespace %s does not exist.", missing.Namespace))
	}
	if missing.Name == "" {
		return lines
	}
	sameName := kube.Selection{Fields: fields.OneTermEqualSelector("metadata.name", missing.Name).String(), MetadataOnly: true}
	_, _ = client.List(ctx, missing.Resource, sameName, func(object *unstructured.Unstructured) bool {
		if object.GetName() == missing.Name && object.GetNamespace() != missing.Namespace {
			others = append(others, object.GetNamespace())
		}
		return len(others) < maxOtherNamespaces
	})
	if len(others) > 0 {
		lines = append(lines, fmt.Sprintf("%s does not exist, but there is one of that name in namespace %s.", missing, strings.Join(others, ", ")))
	}
	return lines
}
