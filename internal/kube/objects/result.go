package objects

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/track"
	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// result is the verdict on one object, with the few facts about it that later checks need. The object
// itself is not kept.
type result struct {
	// Object has no UID if the object is missing or could not be read.
	workload.Object
	version string
	verdict wait.Verdict
	// values are the outputs of a ready object, unless noValues says why there are none.
	values   ObjectValues
	noValues *wait.Verdict
	// refetch is set if the verdict can change while the object does not.
	refetch track.Refetch
	// expiresAt, if set, is when the object must be judged again.
	expiresAt time.Time
	// needs are the other objects that the verdict rests on.
	needs []need
	// replaced marks a Pod that a selector matches, but that counts for nothing because another has taken its place.
	replaced bool
	// revision is set for a ready Pod that a selector matches, which checkRevisions then looks at.
	revision *workload.Revision
	// missing says that the server answered that the object does not exist.
	missing bool
	// optional marks a missing Job that may have finished and deleted itself before the wait began.
	optional bool
	// jobEnded marks a Job that has completed or failed, and hasTTL one that then deletes itself.
	jobEnded, hasTTL bool

	rollout rolloutState
	runTime runTimeState
	// readySince is when the object was seen to turn ready. It is zero if it was ready at first.
	readySince time.Time
}

func (r *result) String() string { return r.Ref.String() + ": " + r.verdict.Reason }

// Refetch implements track.Value.
func (r *result) Refetch() track.Refetch {
	level := r.refetch
	if r.verdict.State != wait.Ready {
		level = max(level, track.OnResync)
	}
	if !r.expiresAt.IsZero() && !time.Now().Before(r.expiresAt) {
		level = max(level, track.OnUpdate)
	}
	for _, n := range r.needs {
		level = max(level, n.refetch())
	}
	return level
}

// HasEnded implements track.Value.
func (r *result) HasEnded() bool { return r.jobEnded || r.verdict.State == wait.Failed }

func (r *result) holdsUpWait() bool { return r.verdict.State != wait.Ready && !r.optional }

// verdictAt returns the verdict, or Pending while oldFailureGrace runs or a container has not run long
// enough. A hold that ends during a check still counts, since what the check has read is older than its end.
func (r *result) verdictAt(checkBegan, now time.Time, mode checkMode) wait.Verdict {
	verdict := r.verdict
	if !r.expiresAt.IsZero() {
		verdict.Pacing.RecheckAfter = max(r.expiresAt.Sub(now), time.Millisecond)
	}
	switch {
	// A refresh cannot wait for a stalled rollout to move.
	case verdict.State == wait.Failed && now.Before(r.rollout.graceUntil) && mode != refreshCheck:
		verdict.State = wait.Pending
		verdict.Reason += fmt.Sprintf(" (this may be out of date, so the rollout has %s to make progress)", oldFailureGrace)
		verdict.Pacing.RecheckAfter = r.rollout.graceUntil.Sub(now)
	case verdict.State == wait.Ready && checkBegan.Before(r.runTime.until):
		verdict = *r.runTime.verdict
		verdict.Pacing.RecheckAfter = max(r.runTime.until.Sub(now), time.Millisecond)
	case verdict.State == wait.Ready:
		verdict.Warnings = slices.Concat(verdict.Warnings, r.runTime.warnings)
	}
	return verdict
}

func isJob(object kube.Ref) bool {
	return object.Resource.Group == "batch" && object.Resource.Kind == "Job"
}

// hasTTL reports whether a Job deletes itself after it ends.
func hasTTL(job map[string]any) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(job, "spec", "ttlSecondsAfterFinished")
	return ttl != nil
}

// keepsResult reports whether r is a Job that has ended, and so keeps its verdict after it is deleted.
func (r *result) keepsResult() bool { return r.jobEnded && r.verdict.State != wait.Pending }

func missingResult(object kube.Ref) *result {
	verdict := wait.Pendingf("it does not exist").Because(wait.NotFound).
		Hintf("Check the name and the namespace, and that whatever creates it does not itself wait for this gate.")
	if isJob(object) {
		verdict.Hint += " A Job with ttlSecondsAfterFinished may have ended and been deleted before the wait began: raise that value."
	}
	return &result{Object: workload.Object{Ref: object}, missing: true, verdict: verdict}
}

// absentByName returns the track.Interpreter's Absent for named objects. missing gives the result for one.
func absentByName(missing func(kube.Ref) *result) func(kube.Ref, *result) *result {
	return func(object kube.Ref, last *result) *result {
		if last != nil && (last.missing || last.keepsResult()) {
			return last
		}
		r := missing(object)
		// A Job that was deleted before it ended does not count as finished.
		r.optional = r.optional && last == nil
		return r
	}
}

// absentMatch is the track.Interpreter's Absent for a selector, which then simply has one match fewer.
func absentMatch(_ kube.Ref, last *result) *result {
	if last.replaced || (last.keepsResult() && last.hasTTL) {
		return last
	}
	return nil
}

// errorVerdict is the verdict for a read that failed.
func errorVerdict(err error) wait.Verdict {
	verdict := wait.VerdictOf(err)
	if code := kube.StatusOf(err).Code; code == http.StatusBadRequest || code == http.StatusMethodNotAllowed {
		verdict.State = wait.Failed
		verdict.Hint = "Check the selectors, and that objects of this kind can be read. Most kinds have few fields to select on."
	}
	return verdict
}
