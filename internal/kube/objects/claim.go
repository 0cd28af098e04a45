package objects

import (
	"context"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// A PersistentVolumeClaim whose StorageClass has volumeBindingMode WaitForFirstConsumer stays
// Pending until a Pod that mounts it is scheduled. If no such Pod is expected yet, that is its healthy state.

var (
	storageClasses = kube.BuiltIn("storage.k8s.io/v1", "StorageClass", "storageclasses", false)
	cronJobs       = kube.BuiltIn("batch/v1", "CronJob", "cronjobs", true)
)

// adjust makes such a claim ready if a CronJob mounts it and no Pod does. A gate on one object has no
// manifest, so it has no other way to tell that no Pod is about to be created.
func (o Objects) adjust(ctx context.Context, client *kube.Client, live *unstructured.Unstructured, verdict wait.Verdict) wait.Verdict {
	if !awaitsFirstConsumer(live, o.Rule, verdict) {
		return verdict
	}
	if late, err := bindsLate(ctx, client, live); !late {
		return warnIfForbidden(verdict, err, "get on storageclasses")
	}
	if scheduled, err := anyMounts(ctx, client, cronJobs, live, "spec", "jobTemplate", "spec", "template", "spec"); !scheduled {
		return warnIfForbidden(verdict, err, "list on cronjobs")
	}
	if mounted, err := anyMounts(ctx, client, kube.Pods, live, "spec"); mounted || err != nil {
		return warnIfForbidden(verdict, err, "list on pods")
	}
	return idleClaim()
}

// warnIfForbidden adds the missing permission to the verdict on a pending claim, if err is a 403.
func warnIfForbidden(verdict wait.Verdict, err error, permission string) wait.Verdict {
	if kube.StatusOf(err).Code != http.StatusForbidden {
		return verdict
	}
	return verdict.Warnf("A permission is missing, so the gate cannot tell whether a pending claim only waits for its first Pod. Grant %s.", permission)
}

// anyMounts reports whether an object of a resource mounts the claim in its Pod spec, which is at path.
func anyMounts(ctx context.Context, client *kube.Client, resource kube.Resource, claim *unstructured.Unstructured, path ...string) (bool, error) {
	found := false
	_, err := client.List(ctx, resource, kube.Selection{Namespace: claim.GetNamespace()}, func(object *unstructured.Unstructured) bool {
		found = slices.Contains(workload.ClaimsOf(object.Object, path...), claim.GetName())
		return !found
	})
	return found, err
}

func idleClaim() wait.Verdict { return wait.Readyf("it will be bound when a Pod first uses it") }

// awaitsFirstConsumer reports whether the object is a claim that the built-in rules call pending, and for
// which no node or volume has been chosen yet.
func awaitsFirstConsumer(object *unstructured.Unstructured, rule status.UserRule, verdict wait.Verdict) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == workload.ClaimKind &&
		verdict.State == wait.Pending && !rule.ReplacesBuiltIn() && object.GetDeletionTimestamp() == nil &&
		kube.StringAt(object.Object, "status", "phase") == "Pending" &&
		kube.StringAt(object.Object, "spec", "volumeName") == "" &&
		object.GetAnnotations()["volume.kubernetes.io/selected-node"] == ""
}

// bindsLate reports whether the claim's StorageClass has WaitForFirstConsumer.
func bindsLate(ctx context.Context, client *kube.Client, claim *unstructured.Unstructured) (bool, error) {
	name := kube.StringAt(claim.Object, "spec", "storageClassName")
	if name == "" {
		return false, nil
	}
	class, err := client.Get(ctx, storageClasses, "", name)
	return err == nil && kube.StringAt(class.Object, "volumeBindingMode") == "WaitForFirstConsumer", err
}

// startsPodWith reports whether an object is a Pod that mounts the claim, or creates one at once.
// A CronJob, a suspended Job and a workload with no replicas do not.
func startsPodWith(object map[string]any, claim string) bool {
	spec, _ := object["spec"].(map[string]any)
	if spec["replicas"] == int64(0) || spec["suspend"] == true {
		return false
	}
	return slices.Contains(workload.ClaimsOf(spec), claim) || slices.Contains(workload.ClaimsOf(spec, "template", "spec"), claim)
}
