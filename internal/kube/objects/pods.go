package objects

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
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

// owns reports whether a Pod belongs to a workload. Selectors can overlap, as when a Job's Pods
// carry a Deployment's labels.
func (r *result) owns(pod *unstructured.Unstructured) bool {
	if !r.pods.Matches(labels.Set(pod.GetLabels())) {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner == nil || string(owner.UID) == r.uid || (owner.Kind == "ReplicaSet" && r.isReplicaSet(owner.Name))
}

// isReplicaSet reports whether name is that of one of this Deployment's ReplicaSets, which is the
// Deployment's name, a hyphen and a hash.
func (r *result) isReplicaSet(name string) bool {
	at := strings.LastIndex(name, "-")
	return r.pods != nil && at >= 0 && name[:at] == r.name
}

// runTimeState keeps an object pending, although its status is ready, until its containers have run long
// enough. status.RunTimeRule says how long that is.
type runTimeState struct {
	// needsPods marks a workload, whose Pods have to be listed. listed says that they have been.
	needsPods, listed bool
	// verdict is used in place of the object's own verdict before the time in until.
	verdict *wait.Verdict
	until   time.Time
}

// startRunTime begins to check the containers of an object that the built-in rules call ready. A Pod is
// checked here, and a workload is marked for checkPods.
func (t *tracker) startRunTime(ctx context.Context, r, previous *result, object *unstructured.Unstructured) {
	if previous.verdict.State == wait.Ready {
		r.turnedReady = previous.turnedReady
	} else if t.updated {
		r.turnedReady = time.Now()
	}
	switch kind := r.resource.GroupKind(); {
	case kind == kube.Pods.GroupKind():
		t.applyRunTimeRule(ctx, r, object, "")
	case kind.Group == "apps", kind.Group == "":
		r.runTime.needsPods = r.pods != nil
	}
}

// applyRunTimeRule keeps r pending until the Pod's containers have run long enough, unless another Pod
// already keeps it pending for longer.
func (t *tracker) applyRunTimeRule(ctx context.Context, r *result, pod *unstructured.Unstructured, prefix string) {
	// New containers are not checked if stable_for is set, since that replaces the minimum run time, nor
	// during a refresh.
	rule := status.RunTimeRule{CheckNew: t.watching && wait.PolicyOf(ctx).StableFor == 0, Now: t.client.Now()}
	if !r.turnedReady.IsZero() {
		rule.ReportedAt = rule.Now.Add(-time.Since(r.turnedReady))
	}
	verdict := rule.Judge(pod.Object)
	if until := time.Now().Add(verdict.Pacing.RecheckAfter); verdict.State != wait.Ready && until.After(r.runTime.until) {
		verdict.Reason = prefix + verdict.Reason
		r.runTime.verdict, r.runTime.until = &verdict, until
	}
}

// checkPods applies the run time rule to the Pods of ready workloads, with one request for each namespace.
// Unless relistAll is set, it skips a workload whose Pods passed before and which has not changed since.
func (t *tracker) checkPods(ctx context.Context, relistAll bool) error {
	byNamespace := map[string][]*result{}
	for _, b := range t.batches(func(*batch) bool { return true }) {
		for _, r := range b.results {
			if r.runTime.needsPods && (relistAll || !r.runTime.listed || !r.runTime.until.IsZero()) {
				byNamespace[r.namespace] = append(byNamespace[r.namespace], r)
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.ParallelReads)
	for namespace, workloads := range byNamespace {
		group.Go(func() error { return t.checkPodsIn(ctx, namespace, workloads) })
	}
	return group.Wait()
}

func (t *tracker) checkPodsIn(ctx context.Context, namespace string, workloads []*result) error {
	for _, r := range workloads {
		r.runTime = runTimeState{needsPods: true}
	}
	_, err := t.client.List(ctx, kube.Pods, kube.Selection{Namespace: namespace, Labels: commonSelector(workloads)}, func(pod *unstructured.Unstructured) bool {
		for _, r := range workloads {
			// A Pod with no controller, such as one left from debugging, only shares the workload's labels.
			if r.owns(pod) && metav1.GetControllerOfNoCopy(pod) != nil {
				t.applyRunTimeRule(ctx, r, pod, describe("Pod", namespace, pod.GetName())+": ")
			}
		}
		return true
	})
	// If Pods may not be listed, or a gateway does not serve them, the workload's status decides.
	refusals := []int32{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed}
	if err != nil && !slices.Contains(refusals, kube.StatusOf(err).Code) {
		return err
	}
	for _, r := range workloads {
		r.runTime.listed = true
	}
	return nil
}

// commonSelector returns a label selector that matches the Pods of all the workloads, and as few others as
// it can.
func commonSelector(workloads []*result) string {
	if len(workloads) == 1 {
		return workloads[0].pods.String()
	}
	requirements, _ := workloads[0].pods.Requirements()
	for _, requirement := range requirements {
		values := map[string]bool{}
		for _, r := range workloads {
			value, _ := r.pods.RequiresExactMatch(requirement.Key())
			values[value] = true
		}
		if !values[""] && len(values) <= maxSelectorValues {
			return requirement.Key() + " in (" + strings.Join(slices.Sorted(maps.Keys(values)), ",") + ")"
		}
	}
	return ""
}
