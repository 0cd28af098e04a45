package objects

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube/status"
)

// oldFailureGrace is how long a stalled rollout may go without progress before it fails the gate,
// if the gate did not see it stall. After a rollback or a fix, the controller briefly keeps the
// old condition.
const oldFailureGrace = 30 * time.Second

// rolloutState tells a rollout that has just stalled from one whose failure may be out of date.
type rolloutState struct {
	generation int64
	// stalled says that the status has a ProgressDeadlineExceeded condition.
	stalled bool
	// progress changes when a stalled rollout moves.
	progress   string
	graceUntil time.Time
}

// rolloutOf returns an object's state. It starts oldFailureGrace for a stalled rollout that has moved, or that the
// gate did not see stall. previous is the object's last result, which is empty if there is none.
func rolloutOf(object *unstructured.Unstructured, previous *result) rolloutState {
	rollout := rolloutState{generation: object.GetGeneration(), stalled: status.DeadlineExceeded(object.Object)}
	if !rollout.stalled {
		return rollout
	}
	fields, _ := object.Object["status"].(map[string]any)
	rollout.progress = fmt.Sprintln(rollout.generation, fields["observedGeneration"], fields["updatedReplicas"], fields["readyReplicas"], fields["availableReplicas"])
	switch before := previous.rollout; {
	case before.stalled && before.progress == rollout.progress:
		rollout.graceUntil = before.graceUntil
	case before.stalled, previous.UID == "", before.generation != rollout.generation:
		rollout.graceUntil = time.Now().Add(oldFailureGrace)
	}
	return rollout
}

// extendGrace starts oldFailureGrace again, if it is running.
func (r *rolloutState) extendGrace() {
	if r.graceUntil.After(time.Now()) {
		r.graceUntil = time.Now().Add(oldFailureGrace)
	}
}
