package workload

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
)

// ClaimKind is the kind of the claims that Pods mount.
const ClaimKind = "PersistentVolumeClaim"

// Object is the little that has to be kept of an object to diagnose it later. With only its Ref and UID
// set, nothing but its own Events is looked at.
type Object struct {
	kube.Ref
	UID string

	// pods selects a workload's Pods, and is nil for any other object.
	pods labels.Selector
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
	o.pods = podSelector(object)
	switch kind {
	case "Pod":
		problems := status.PodProblems(object.Object)
		o.eventsMayExplain = len(problems) > 0 && problems[0].Vague
		o.claims = ClaimsOf(object.Object, "spec")
	case ClaimKind, "Service", "Ingress.networking.k8s.io":
		o.eventsMayExplain = true
	default:
		o.eventsMayExplain = o.HasPods()
	}
	return o
}

// HasPods reports whether the object is a workload, which runs Pods.
func (o Object) HasPods() bool { return o.pods != nil }

// MayHaveCause reports whether a Brief diagnosis can find anything.
func (o Object) MayHaveCause() bool { return o.HasPods() || o.heldByMounts || o.eventsMayExplain }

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
