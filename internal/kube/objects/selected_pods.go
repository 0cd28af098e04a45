package objects

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

const (
	// maxDeletionDelay is how long after its grace period a Pod may still be listed. One that stays longer is on a node that is gone.
	maxDeletionDelay = 30 * time.Second
	// maxCollectionDelay is how long the garbage collector takes to start deleting the Pods of a deleted workload.
	maxCollectionDelay = 5 * time.Second
	// revisionPause is how soon to ask again whether a rollout will replace a Pod.
	revisionPause = time.Second
)

// allowForReplacement revises the result for a Pod that a selector matches, by what its controller does
// with it. A gate that names the Pod, or whose own rule decides on it, is about that very Pod.
func (j *judge) allowForReplacement(ctx context.Context, r *result, rule status.UserRule, pod *unstructured.Unstructured) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || userDecided(ctx, rule, r.verdict, pod) {
		return
	}
	// These two start a new Pod at once. The others reuse the name or the node, so they first delete the old one.
	replacesAtOnce := owner.Kind == "ReplicaSet" || owner.Kind == "ReplicationController"
	switch {
	case workload.WasGivenUp(pod) && replacesAtOnce:
		r.markReplaced()
	case workload.WasGivenUp(pod):
		r.verdict = wait.Pendingf("the Pod has ended, and its %s has yet to replace it", wait.OneLine(owner.Kind))
	case pod.GetDeletionTimestamp() != nil && replacesAtOnce:
		if left := pod.GetDeletionTimestamp().Add(maxDeletionDelay).Sub(j.client.Now()); left > 0 {
			r.expiresAt = time.Now().Add(left)
		} else {
			r.markReplaced()
		}
	case owner.Kind == "Job" && kube.StringAt(pod.Object, "status", "phase") == "Failed":
		j.allowForRetry(ctx, r, owner)
	case r.verdict.State == wait.Ready:
		revision := workload.RevisionOf(pod)
		r.revision = &revision
	}
}

// allowForRetry leaves it to a failed Pod's Job to say whether the failure is final.
func (j *judge) allowForRetry(ctx context.Context, r *result, owner *metav1.OwnerReference) {
	reading := j.related.readFor(ctx, r, status.Reference{Group: "batch", Kind: "Job", Namespace: r.Namespace, Name: owner.Name})
	switch {
	case reading.Err != nil:
		r.verdict = wait.Pendingf("the Pod failed, and its Job could not be read: %s", wait.VerdictOf(reading.Err).Reason)
	case reading.Forbidden:
		r.verdict = r.verdict.Warnf("Permission to get Jobs is missing, so a Job's failed Pod counts even if the Job retries.")
	case len(reading.Objects) == 0 || kube.StringAt(reading.Objects[0], "metadata", "uid") != string(owner.UID):
	case !status.JobEnded(reading.Objects[0]):
		r.verdict.State = wait.Pending
		r.verdict.Reason += "; its Job may try again"
	case status.Judge(reading.Objects[0], status.SchemaUnknown).State == wait.Ready:
		r.markReplaced()
		r.needs = nil // A Job that is complete stays so.
	}
}

func (r *result) markReplaced() {
	r.replaced = true
	r.verdict = wait.Readyf("another Pod has replaced it")
}

// userDecided reports whether a verdict is the user's own rule saying ready or failed.
func userDecided(ctx context.Context, rule status.UserRule, verdict wait.Verdict, pod *unstructured.Unstructured) bool {
	if verdict.State != wait.Failed {
		return verdict.State == wait.Ready && rule.ReplacesBuiltIn()
	}
	_, byUser := expr.Expressions{FailedWhen: rule.FailedWhen}.Judge(ctx, status.Input(pod.Object), func() wait.Verdict { return wait.Verdict{} })
	return byUser.State == wait.Failed
}

// checkRevisions keeps a selected Pod pending if a rollout is about to replace it. All of a workload's Pods
// are ready just after it has changed, and again between two steps of its rollout.
func (o *observation) checkRevisions(ctx context.Context, mode checkMode) error {
	byRevision := map[workload.Revision][]*result{}
	for item := range o.set.All() {
		if r := item.Value; item.Err == nil && r.revision != nil {
			byRevision[*r.revision] = append(byRevision[*r.revision], r)
		}
	}
	revisions := slices.Collect(maps.Keys(byRevision))
	verdicts := make([]wait.Verdict, len(revisions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(kube.ParallelReads)
	for i, revision := range revisions {
		group.Go(func() (err error) {
			verdicts[i], err = revision.Check(ctx, o.client)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, revision := range revisions {
		verdict := verdicts[i]
		if verdict.Has(wait.NotFound) && (mode == refreshCheck || o.hasOutlivedItsWorkload(revision)) {
			continue
		}
		for _, r := range byRevision[revision] {
			r.runTime.warnings = verdict.Warnings
			if verdict.State != wait.Ready {
				r.runTime.holdFor(revisionPause, verdict)
			}
		}
	}
	return nil
}

// hasOutlivedItsWorkload reports whether Pods whose workload is gone have been left running, and not collected with it.
func (o *observation) hasOutlivedItsWorkload(revision workload.Revision) bool {
	if o.orphanedAt[revision].IsZero() {
		o.orphanedAt[revision] = time.Now()
	}
	return time.Since(o.orphanedAt[revision]) >= maxCollectionDelay
}
