package objects

import (
	"cmp"
	"context"
	"time"

	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// causeTimeout limits the requests for causes, so that a slow list of Pods does not delay a check.
const causeTimeout = 3 * time.Second

// monitorKey changes with an object's spec, since the cause of an earlier one no longer holds.
type monitorKey struct {
	uid        string
	generation int64
}

// findStuckPods returns the summary, in which an object has failed if one of its Pods can never pull its image.
func (o *observation) findStuckPods(ctx context.Context, mode checkMode, found summary) summary {
	if mode == refreshCheck {
		return found
	}
	var recheckAfter time.Duration
	o.stuck, recheckAfter = o.images.Check(ctx, found.awaitPods)
	if len(o.stuck) > 0 {
		found = o.summarize(mode)
	}
	found.recheckIn(recheckAfter)
	return found
}

// unlessStuck returns an object's pending verdict, or Failed if it has a Pod that cannot start.
func (o *observation) unlessStuck(r *result, pending wait.Verdict) wait.Verdict {
	cause, stuck := o.stuck[r.UID]
	if !stuck {
		return pending
	}
	if r.IsPod() { // Its reason has the cause already.
		return wait.Failedf("%s", cause.Text).Hintf("%s", cause.Hint).Because(wait.NeedsFix)
	}
	return cause.AddTo(wait.Failedf("%s", pending.Reason), "")
}

// addCauses adds a cause to the verdict of each object that the reason names.
func (o *observation) addCauses(ctx context.Context, mode checkMode, found *summary) {
	// A deadline would make the client drop the connection that all gates share. Cancelling does not.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(causeTimeout, cancel).Stop()

	unneeded := o.monitors
	o.monitors = map[monitorKey]*workload.Monitor{}
	for _, u := range found.named() {
		cause, stuck := o.stuck[u.UID]
		switch {
		case stuck:
			u.cause = cause
		case u.runTime.needsPods: // Its Pods have been looked at, and its reason has the cause.
		case mode == refreshCheck:
			u.addCause(workload.Diagnose(ctx, o.client, u.Object, workload.Owned).Cause(u.current.Reason))
		case workload.IsWorthMonitoring(o.client, u.Object):
			key := monitorKey{uid: u.UID, generation: u.rollout.generation}
			monitor := cmp.Or(unneeded[key], workload.NewMonitor(o.client, o.prompt))
			delete(unneeded, key)
			o.monitors[key] = monitor
			u.updateCause(ctx, monitor)
			found.recheckIn(monitor.RecheckAfter())
		}
	}
	for _, monitor := range unneeded {
		monitor.Close()
	}
}

func (u *unready) updateCause(ctx context.Context, monitor *workload.Monitor) {
	if failed := u.current.State == wait.Failed; monitor.IsDue() || failed {
		before := monitor.Cause()
		monitor.Diagnose(ctx, u.Object, u.current.Reason, !failed)
		if before.NeedsFix && !monitor.Cause().NeedsFix {
			u.rollout.extendGrace() // A Pod that starts is progress.
		}
	}
	u.addCause(monitor.Cause())
}

func (u *unready) addCause(cause workload.Explanation) {
	u.cause = cause
	if cause.Text != "" {
		u.current = cause.AddTo(u.current, "")
	}
}
