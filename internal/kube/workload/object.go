package workload

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
)

// ClaimKind is the kind of the claims that Pods mount.
const ClaimKind = "PersistentVolumeClaim"

// Object holds only the parts of an object that a later diagnosis needs. With only its Ref and UID
// set, nothing but its own Events is looked at.
type Object struct {
	kube.Ref
	UID string

	// pods selects a workload's Pods, and is nil for any other object.
	pods labels.Selector
	// images holds the image of each container in a workload's template, by name.
	images map[string]string
	// update is set for a StatefulSet that does not replace a Pod that is not ready.
	update statefulUpdate
	// pullFails marks a Pod that cannot get an image.
	pullFails bool
	// mayOwn marks a custom object, whose controller may do its work through other objects.
	mayOwn bool
	// changedAt is when the spec was last written. It is zero if that is not known.
	changedAt time.Time
	// heldByMounts marks a claim that is being deleted, which has to wait for the Pods that mount it.
	heldByMounts bool
	// eventsMayExplain is true if the status leaves the cause to a warning Event: one about the object, or
	// about one of claims.
	eventsMayExplain bool
	claims           []string
}

// ObjectOf returns the Object for what a server has sent.
func ObjectOf(resource kube.Resource, object *unstructured.Unstructured) Object {
	o := Object{Ref: kube.RefOf(resource, object), UID: kube.UIDOf(object)}
	kind := resource.GroupKind().String()
	if object.GetDeletionTimestamp() != nil {
		o.heldByMounts = kind == ClaimKind
		return o
	}
	o.changedAt = lastSpecWrite(object)
	o.pods = podSelector(object)
	if o.HasPods() {
		o.images = imagesOf(object.Object, "spec", "template", "spec")
	}
	o.mayOwn = !o.HasPods() && !status.IsBuiltInGroup(resource.Group)
	switch kind {
	case "Pod":
		problems := status.PodProblems(object.Object)
		o.eventsMayExplain = len(problems) > 0 && problems[0].Vague
		o.claims = ClaimsOf(object.Object, "spec")
		o.pullFails = len(problems) > 0 && len(failedPulls(object)) > 0
	case "StatefulSet.apps":
		o.eventsMayExplain = o.HasPods()
		o.update = statefulUpdateOf(object)
	case ClaimKind, "Service", "Ingress.networking.k8s.io":
		o.eventsMayExplain = true
	default:
		o.eventsMayExplain = o.HasPods()
	}
	return o
}

// HasPods reports whether the object is a workload, which runs Pods.
func (o Object) HasPods() bool { return o.pods != nil }

// IsPod reports whether the object is itself a Pod.
func (o Object) IsPod() bool { return o.Resource.GroupKind() == kube.Pods.GroupKind() }

// lastSpecWrite returns the latest time at which a manager of the object's spec wrote to it.
func lastSpecWrite(object *unstructured.Unstructured) (last time.Time) {
	for _, entry := range kube.MapsAt(object.Object, "metadata", "managedFields") {
		owned, _ := entry["fieldsV1"].(map[string]any)
		at, _ := time.Parse(time.RFC3339, kube.StringAt(entry, "time"))
		if owned["f:spec"] != nil && entry["subresource"] != "status" && at.After(last) {
			last = at
		}
	}
	return last
}

// imagesOf returns the image of each container of the Pod spec at a path of the object, by name.
func imagesOf(object map[string]any, path ...string) map[string]string {
	images := map[string]string{}
	for _, list := range []string{"initContainers", "containers"} {
		for _, container := range kube.MapsAt(object, append(path, list)...) {
			images[kube.StringAt(container, "name")] = kube.StringAt(container, "image")
		}
	}
	return images
}

// ClaimsOf returns the names of the claims that are mounted by the Pod spec at a path of the object.
func ClaimsOf(object map[string]any, path ...string) []string {
	var claims []string
	for _, volume := range kube.MapsAt(object, append(path, "volumes")...) {
		if name := kube.StringAt(volume, "persistentVolumeClaim", "claimName"); name != "" {
			claims = append(claims, name)
		}
	}
	return claims
}
