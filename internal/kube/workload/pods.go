package workload

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-readiness/internal/kube"
)

// maxSelectorValues keeps the selector for several workloads' Pods short enough for a URL.
const maxSelectorValues = 50

// podSelector returns the selector of a workload's Pods, or nil for any other object.
func podSelector(object *unstructured.Unstructured) labels.Selector {
	spec, _ := object.Object["spec"].(map[string]any)
	given, ok := spec["selector"].(map[string]any)
	if !ok || spec["template"] == nil || object.GetNamespace() == "" {
		return nil
	}
	if object.GetKind() == "ReplicationController" {
		given = map[string]any{"matchLabels": given}
	}
	var selector metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(given, &selector) != nil {
		return nil
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil || parsed.Empty() {
		return nil
	}
	return parsed
}

// podSelection selects the workload's Pods, and maybe others.
func (o Object) podSelection() kube.Selection {
	return kube.Selection{Namespace: o.Namespace, Labels: o.pods.String()}
}

// owns reports whether a Pod belongs to the workload. Selectors can overlap, as when a Job's Pods
// carry a Deployment's labels.
func (o Object) owns(pod *unstructured.Unstructured) bool {
	if !o.pods.Matches(labels.Set(pod.GetLabels())) {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner == nil || string(owner.UID) == o.UID || (owner.Kind == "ReplicaSet" && o.ownsReplicaSet(owner.Name))
}

func (o Object) ownsReplicaSet(name string) bool { return o.HasPods() && deploymentOf(name) == o.Name }

// deploymentOf returns the name of a ReplicaSet's Deployment. A ReplicaSet's name is that, a hyphen and a hash.
func deploymentOf(replicaSet string) string {
	return replicaSet[:max(strings.LastIndex(replicaSet, "-"), 0)]
}

// ListPods calls each for every Pod that one of some workloads controls, with that workload's index. They must all
// be in one namespace. It makes one list, and takes time in proportion to the number of Pods.
func ListPods(ctx context.Context, client *kube.Client, workloads []Object, each func(workload int, pod *unstructured.Unstructured)) error {
	byUID := map[string][]int{}
	byName := map[string][]int{}
	for i, o := range workloads {
		byUID[o.UID] = append(byUID[o.UID], i)
		byName[o.Name] = append(byName[o.Name], i)
	}
	selection := kube.Selection{Namespace: workloads[0].Namespace, Labels: commonSelector(workloads)}
	_, err := client.List(ctx, kube.Pods, selection, func(pod *unstructured.Unstructured) bool {
		// A Pod with no controller, such as one left from debugging, only shares a workload's labels.
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil {
			return true
		}
		for _, i := range slices.Concat(byUID[string(owner.UID)], byName[deploymentOf(owner.Name)]) {
			if workloads[i].owns(pod) {
				each(i, pod)
			}
		}
		return true
	})
	return err
}

// commonSelector returns a label selector that matches the Pods of all the workloads, and as few others as
// it can.
func commonSelector(workloads []Object) string {
	if len(workloads) == 1 {
		return workloads[0].pods.String()
	}
	requirements, _ := workloads[0].pods.Requirements()
	for _, requirement := range requirements {
		values := map[string]bool{}
		for _, o := range workloads {
			value, _ := o.pods.RequiresExactMatch(requirement.Key())
			values[value] = true
		}
		if !values[""] && len(values) <= maxSelectorValues {
			return requirement.Key() + " in (" + strings.Join(slices.Sorted(maps.Keys(values)), ",") + ")"
		}
	}
	return ""
}
