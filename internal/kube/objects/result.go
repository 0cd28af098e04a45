package objects

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/wait"
)

// oldFailureGrace is how long a stalled rollout may go without progress before it fails the gate,
// if the gate did not see it stall. After a rollback or a fix, the controller briefly keeps the
// old condition.
const oldFailureGrace = 30 * time.Second

// ref names an object.
type ref struct {
	resource        kube.Resource
	namespace, name string
}

func (r ref) String() string { return describe(r.resource.Kind, r.namespace, r.name) }

func (r ref) isJob() bool { return r.resource.Group == "batch" && r.resource.Kind == "Job" }

// key tells objects of one kind apart, and sorts in the order in which the server lists them.
func (r ref) key() string { return r.namespace + "/" + r.name }

func keyOf(object *unstructured.Unstructured) string {
	return ref{namespace: object.GetNamespace(), name: object.GetName()}.key()
}

func describe(kind, namespace, name string) string {
	if namespace != "" {
		name = namespace + "/" + name
	}
	return kind + " " + wait.OneLine(name)
}

// result is the verdict on one object, with the few facts about it that later checks need. The object
// itself is not kept.
type result struct {
	ref
	verdict wait.Verdict
	// values are the outputs of a ready object, unless noValues says why there are none.
	values   ObjectValues
	noValues *wait.Verdict
	// uid and version are empty if the object is missing or could not be read.
	uid, version string
	// watchedVersion is the resource version up to which every change has been judged. version is newer than
	// this when a read has seen a change before the watch reported it.
	watchedVersion string
	// missing says that the server answered that the object does not exist.
	missing bool
	// optional marks a missing Job that may have finished and deleted itself before the wait began.
	optional bool
	// needsPolling says that the verdict can change while the object does not.
	needsPolling bool
	// dependsOnOthers is true if the verdict also depends on objects that are not watched, such as a
	// StorageClass. Each check then reads the object again, but checks are not made more often for it.
	dependsOnOthers bool
	// jobEnded marks a Job that has completed or failed, and hasTTL one that then deletes itself.
	jobEnded, hasTTL bool

	// pods selects a workload's Pods, and is nil for any other object.
	pods    labels.Selector
	cause   causeSource
	rollout rolloutState
	runTime runTimeState
	// turnedReady is when the object was seen to turn ready. It is zero if it was ready at first.
	turnedReady time.Time

	// These two are set only in a summary's copy of a result. original is the result that it was copied from,
	// and shownProblem is the key of the Pod problem that the reason already gives.
	original     *result
	shownProblem string
}

type rolloutState struct {
	generation int64
	// stalled says that the status has a ProgressDeadlineExceeded condition.
	stalled bool
	// progress changes when a stalled rollout moves.
	progress   string
	graceUntil time.Time
}

func newResult(resource kube.Resource, object *unstructured.Unstructured) *result {
	uid := string(object.GetUID())
	if uid == "" { // Aggregated APIs need not give one.
		uid = object.GetName()
	}
	return &result{ref: ref{resource, object.GetNamespace(), object.GetName()}, uid: uid, version: object.GetResourceVersion()}
}

func missingResult(object ref) *result {
	verdict := wait.Pendingf("it does not exist").Because(wait.NotFound).
		Hintf("Check the name and the namespace, and that whatever creates it does not itself wait for this gate.")
	if object.isJob() {
		verdict.Hint += " A Job with ttlSecondsAfterFinished may have ended and been deleted before the wait began: raise that value."
	}
	return &result{ref: object, missing: true, verdict: verdict}
}

func (r *result) String() string { return r.ref.String() + ": " + r.verdict.Reason }

// keepsResult reports whether r is a Job that has ended, and so keeps its verdict after it is deleted. r
// may be nil.
func (r *result) keepsResult() bool { return r != nil && r.jobEnded && r.verdict.State != wait.Pending }

// isReadyAt reports whether r is Ready, and was judged at exactly this resource version. r may be nil.
func (r *result) isReadyAt(version string) bool {
	return r != nil && r.verdict.State == wait.Ready && !r.needsPolling && !r.dependsOnOthers && version != "" && r.version == version
}

// continueFrom carries the timers over from the same object's previous result, which is empty if there is
// none. It starts oldFailureGrace for a stalled rollout that has moved, or that the gate did not see
// stall.
func (r *result) continueFrom(previous *result) {
	switch before := previous.rollout; {
	case !r.rollout.stalled:
	case before.stalled && before.progress == r.rollout.progress:
		r.rollout.graceUntil = before.graceUntil
	case before.stalled, previous.uid == "", before.generation != r.rollout.generation:
		r.rollout.graceUntil = time.Now().Add(oldFailureGrace)
	}

	if r.runTime.needsPods && previous.version == r.version && r.version != "" {
		r.runTime = previous.runTime
	}
}

// verdictNow returns the verdict, or Pending while oldFailureGrace runs or a container has not run long
// enough.
func (r *result) verdictNow(now time.Time) wait.Verdict {
	verdict := r.verdict
	switch {
	case verdict.State == wait.Failed && now.Before(r.rollout.graceUntil):
		verdict.State, verdict.Pacing.RecheckAfter = wait.Pending, r.rollout.graceUntil.Sub(now)
		verdict.Reason += fmt.Sprintf(" (this may be out of date, so the rollout has %s to make progress)", oldFailureGrace)
	case verdict.State == wait.Ready && now.Before(r.runTime.until):
		verdict = *r.runTime.verdict
		verdict.Pacing.RecheckAfter = r.runTime.until.Sub(now)
	}
	return verdict
}

// isNewer compares resource versions. Those of an aggregated API need not be numbers, and are
// then newer whenever they differ.
func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return order > 0 || (err != nil && version != than)
}
