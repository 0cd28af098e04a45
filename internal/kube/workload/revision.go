package workload

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

var (
	errNoRevision     = errors.New("the revisions of this kind of controller are not known")
	errControllerGone = errors.New("the controller has been deleted")
)

// Revision is equal for the Pods that one controller has made from one template.
type Revision struct {
	controller controllerRef
	// hash is set by a StatefulSet, and generation by a DaemonSet.
	hash, generation string
}

// controllerRef is the zero value for an object with no controller.
type controllerRef struct{ apiVersion, kind, namespace, name, uid string }

// RevisionOf returns the Revision of a Pod.
func RevisionOf(pod *unstructured.Unstructured) Revision {
	return Revision{
		controller: controllerOf(pod),
		hash:       kube.StringAt(pod.Object, "metadata", "labels", "controller-revision-hash"),
		generation: kube.StringAt(pod.Object, "metadata", "labels", "pod-template-generation"),
	}
}

func controllerOf(object *unstructured.Unstructured) controllerRef {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return controllerRef{}
	}
	return controllerRef{apiVersion: owner.APIVersion, kind: owner.Kind, namespace: object.GetNamespace(), name: owner.Name, uid: string(owner.UID)}
}

// Check is Pending if a rollout is under way that will replace the revision's Pods, or, with wait.NotFound, if their
// workload is gone. If that may not be read, it is Ready with a warning.
func (r Revision) Check(ctx context.Context, client *kube.Client) (wait.Verdict, error) {
	stays := wait.Readyf("no rollout is about to replace it")
	successor, err := r.supersededIn(ctx, client)
	switch {
	case errors.Is(err, errControllerGone):
		return wait.Pendingf("its workload has been deleted").Because(wait.NotFound), nil
	case kube.IsRefused(err):
		return stays.Warnf("The Pods' workloads could not be read, so Pods that a rollout is about to replace count as ready. Grant get on them and their ReplicaSets."), nil
	case errors.Is(err, errNoRevision):
		return stays, nil
	case err != nil || successor == nil:
		return stays, err
	}
	paused, _, _ := unstructured.NestedBool(successor.Object, "spec", "paused")
	paused = paused || len(kube.MapsAt(successor.Object, "status", "pauseConditions")) > 0
	rollout := status.Judge(successor.Object, status.SchemaWithStatus)
	if paused || rollout.State == wait.Ready {
		return stays, nil
	}
	name := kube.Describe(successor.GetKind(), successor.GetNamespace(), successor.GetName())
	return wait.Pendingf("it is from before the last change of %s: %s", name, rollout.Reason).
		Hintf(`To accept Pods of any revision, set conditions = { Ready = "True" }.`), nil
}

// supersededIn returns the workload that wants another revision than r, or that has yet to act on its last change. It
// returns nil if r is current, as a Pod is that no rollout will ever replace.
func (r Revision) supersededIn(ctx context.Context, client *kube.Client) (*unstructured.Unstructured, error) {
	switch r.controller.kind {
	case "", "Job", "Node":
		return nil, nil
	case "ReplicaSet":
		return replicaSetSupersededIn(ctx, client, r.controller)
	case "StatefulSet":
		set, err := r.controller.read(ctx, client)
		if err != nil || (hasSeenSpec(set) && r.hash == kube.StringAt(set.Object, "status", "updateRevision")) {
			return nil, err
		}
		return set, nil
	case "DaemonSet":
		set, err := r.controller.read(ctx, client)
		if err != nil || r.generation == set.GetAnnotations()["deprecated.daemonset.template.generation"] {
			return nil, err
		}
		return set, nil
	default:
		return nil, errNoRevision
	}
}

func replicaSetSupersededIn(ctx context.Context, client *kube.Client, ref controllerRef) (*unstructured.Unstructured, error) {
	set, err := ref.read(ctx, client)
	if err != nil {
		return nil, err
	}
	owner := controllerOf(set)
	if owner.kind == "" {
		return nil, nil
	}
	if owner.kind != "Deployment" && owner.kind != "Rollout" {
		return nil, errNoRevision
	}
	workload, err := owner.read(ctx, client)
	if err != nil {
		return nil, err
	}
	const revision = "deployment.kubernetes.io/revision"
	isNewest := set.GetAnnotations()[revision] == workload.GetAnnotations()[revision]
	if owner.kind == "Rollout" {
		isNewest = set.GetLabels()["rollouts-pod-template-hash"] == kube.StringAt(workload.Object, "status", "currentPodHash")
	}
	// With the Recreate strategy, the old ReplicaSet is emptied before there is a newer one.
	replicas, given, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
	if isNewest && hasSeenSpec(workload) && (replicas > 0 || !given) {
		return nil, nil
	}
	return workload, nil
}

func (c controllerRef) read(ctx context.Context, client *kube.Client) (*unstructured.Unstructured, error) {
	version, err := kube.ParseAPIVersion(c.apiVersion)
	if err != nil {
		return nil, errNoRevision
	}
	resource, err := client.Resolve(ctx, version.WithKind(c.kind))
	if kube.IsNotServed(err) {
		return nil, errNoRevision
	} else if err != nil {
		return nil, err
	}
	controller, err := client.Get(ctx, resource, c.namespace, c.name)
	if kube.IsMissing(err) || (err == nil && kube.UIDOf(controller) != c.uid) {
		return nil, errControllerGone
	}
	return controller, err
}

// hasSeenSpec reports whether a controller has acted on its object's last change. Argo Rollouts writes the number as a string.
func hasSeenSpec(object *unstructured.Unstructured) bool {
	observed, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "observedGeneration")
	return fmt.Sprint(observed) == fmt.Sprint(object.GetGeneration())
}
