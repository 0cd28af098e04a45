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
	if !o.HasPods() || !o.pods.Matches(labels.Set(pod.GetLabels())) {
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

// hasOtherImages reports whether a Pod runs other images than the workload's template names, as one of an earlier
// revision does. So does one that a webhook has changed.
func (o Object) hasOtherImages(pod *unstructured.Unstructured) bool {
	for name, image := range imagesOf(pod.Object, "spec") {
		if wanted := o.images[name]; wanted != "" && wanted != image {
			return true
		}
	}
	return false
}

// ownerIndex finds the workloads that control a Pod without trying each one.
type ownerIndex struct {
	workloads     []Object
	byUID, byName map[string][]int
}

func newOwnerIndex(workloads []Object) ownerIndex {
	index := ownerIndex{workloads: workloads, byUID: map[string][]int{}, byName: map[string][]int{}}
	for i, o := range workloads {
		index.byUID[o.UID] = append(index.byUID[o.UID], i)
		index.byName[o.Name] = append(index.byName[o.Name], i)
	}
	return index
}

// ownersOf returns indexes into workloads. A Pod with no controller, such as one left from debugging, has none,
// although it may share a workload's labels.
func (x ownerIndex) ownersOf(pod *unstructured.Unstructured) []int {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return nil
	}
	candidates := slices.Concat(x.byUID[string(owner.UID)], x.byName[deploymentOf(owner.Name)])
	return slices.DeleteFunc(candidates, func(i int) bool { return !x.workloads[i].owns(pod) })
}

// ListPods calls each for every Pod that one of some workloads controls, with that workload's index. They must all
// be in one namespace. It makes one list, and takes time in proportion to the number of Pods.
func ListPods(ctx context.Context, client *kube.Client, workloads []Object, each func(workload int, pod *unstructured.Unstructured)) error {
	index := newOwnerIndex(workloads)
	selection := kube.Selection{Namespace: workloads[0].Namespace, Labels: commonSelector(workloads)}
	_, err := client.List(ctx, kube.Pods, selection, func(pod *unstructured.Unstructured) bool {
		for _, i := range index.ownersOf(pod) {
			each(i, pod)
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
