package workload

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
)

// statefulUpdate is the revision that a StatefulSet wants. Its controller waits for a Pod to be ready before it
// replaces it, so a corrected template does not reach a Pod that cannot start.
type statefulUpdate struct {
	revision string
	// firstOrdinal is the lowest that gets the revision.
	firstOrdinal int64
}

// statefulUpdateOf returns the zero value if the controller has not seen the spec, or replaces any Pod by itself.
func statefulUpdateOf(set *unstructured.Unstructured) statefulUpdate {
	parallel := kube.StringAt(set.Object, "spec", "podManagementPolicy") == "Parallel"
	onDelete := kube.StringAt(set.Object, "spec", "updateStrategy", "type") == "OnDelete"
	if !hasSeenSpec(set) || (parallel && !onDelete) {
		return statefulUpdate{}
	}
	start, _, _ := unstructured.NestedInt64(set.Object, "spec", "ordinals", "start")
	partition, _, _ := unstructured.NestedInt64(set.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	return statefulUpdate{revision: kube.StringAt(set.Object, "status", "updateRevision"), firstOrdinal: start + partition}
}

// isHeldUpBy reports whether a Pod is of an old revision, and would get the new one if it were deleted.
func (u statefulUpdate) isHeldUpBy(pod *unstructured.Unstructured) bool {
	if u.revision == "" || pod.GetDeletionTimestamp() != nil {
		return false
	}
	name := pod.GetName()
	revision := RevisionOf(pod).hash
	ordinal, err := strconv.ParseInt(name[strings.LastIndex(name, "-")+1:], 10, 64)
	return err == nil && ordinal >= u.firstOrdinal && revision != "" && revision != u.revision
}

// oldRevisionProblems returns such a Pod's problems, with the advice to delete it in place of that on its old template.
func oldRevisionProblems(pod *unstructured.Unstructured) []status.PodProblem {
	problems := status.PodProblems(pod.Object)
	for i := range problems {
		problems[i].Key = "old revision: " + problems[i].Key
		problems[i].Text = "it belongs to an old revision: " + problems[i].Text
		problems[i].Hint = fmt.Sprintf("A StatefulSet does not replace a Pod that is not ready. Delete it, so that it gets the present template: "+
			"`kubectl delete pod %s --namespace %s`.", pod.GetName(), pod.GetNamespace())
	}
	return problems
}
