package objects

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// runTimeState keeps an object pending, although its status is ready, until its containers have run long
// enough. status.RunTimeRule says how long that is. It also holds a Pod that a rollout will replace.
type runTimeState struct {
	// needsPods marks a workload, whose Pods have to be listed. listed says that they have been.
	needsPods, listed bool
	// verdict is used in place of the object's own verdict before the time in until.
	verdict *wait.Verdict
	until   time.Time
	// warnings say what could not be checked.
	warnings []string
}

// holdFor keeps the object pending for a time, unless something else already does so for longer.
func (s *runTimeState) holdFor(pause time.Duration, verdict wait.Verdict) {
	if until := time.Now().Add(pause); until.After(s.until) {
		s.verdict = &verdict
		s.until = until
	}
}

// startRunTime begins to check the containers of an object that the built-in rules call ready. A Pod is
// checked here, and a workload is marked for checkPods.
func (j *judge) startRunTime(ctx context.Context, r, previous *result, object *unstructured.Unstructured) {
	if previous.verdict.State == wait.Ready {
		r.readySince = previous.readySince
	} else if j.firstReadDone {
		r.readySince = time.Now()
	}
	switch kind := r.Resource.GroupKind(); {
	case kind == kube.Pods.GroupKind():
		j.applyRunTimeRule(ctx, r, object, "")
	case kind.Group == "apps", kind.Group == "":
		r.runTime.needsPods = r.HasPods()
	}
}

// applyRunTimeRule keeps r pending until the Pod's containers have run long enough.
func (j *judge) applyRunTimeRule(ctx context.Context, r *result, pod *unstructured.Unstructured, prefix string) {
	// New containers are not checked if stable_for is set, since that replaces the minimum run time, nor
	// during a refresh.
	rule := status.RunTimeRule{CheckNew: j.mode != refreshCheck && wait.PolicyOf(ctx).StableFor == 0, Now: j.client.Now()}
	if !r.readySince.IsZero() {
		rule.ReportedAt = rule.Now.Add(-time.Since(r.readySince))
	}
	if verdict := rule.Judge(pod.Object); verdict.State != wait.Ready {
		verdict.Reason = prefix + verdict.Reason
		r.runTime.holdFor(verdict.Pacing.RecheckAfter, verdict)
	}
}

// checkPods applies the run time rule to the Pods of ready workloads, with one request for each namespace.
// A cached check skips a workload whose Pods passed before and which has not changed since.
func (o *observation) checkPods(ctx context.Context, mode checkMode) error {
	byNamespace := map[string][]*result{}
	for item := range o.set.All() {
		r := item.Value
		if item.Err != nil || !r.runTime.needsPods {
			continue
		}
		if passedBefore := r.runTime.listed && r.runTime.until.IsZero(); mode != cachedCheck || !passedBefore {
			byNamespace[r.Namespace] = append(byNamespace[r.Namespace], r)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.ParallelReads)
	for _, results := range byNamespace {
		group.Go(func() error { return o.checkPodsOf(ctx, results) })
	}
	return group.Wait()
}

// checkPodsOf is checkPods for the workloads of one namespace.
func (o *observation) checkPodsOf(ctx context.Context, results []*result) error {
	var workloads []workload.Object
	for _, r := range results {
		r.runTime = runTimeState{needsPods: true}
		workloads = append(workloads, r.Object)
	}
	err := workload.ListPods(ctx, o.client, workloads, func(i int, pod *unstructured.Unstructured) {
		o.judge.applyRunTimeRule(ctx, results[i], pod, kube.RefOf(kube.Pods, pod).String()+": ")
	})
	// If Pods may not be listed, the workload's status decides.
	if err != nil && !kube.IsRefused(err) {
		return err
	}
	for _, r := range results {
		r.runTime.listed = true
		if err != nil {
			r.runTime.warnings = []string{"Pods could not be listed, so a workload was judged by its own status, " +
				"which calls a crashing container ready each time it starts. Grant list on pods."}
		}
	}
	return nil
}
