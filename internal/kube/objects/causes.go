package objects

import (
	"context"
	"time"

	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// causeTimeout limits the requests for causes, so that a slow list of Pods does not delay a check.
const causeTimeout = 3 * time.Second

// podChanged reports whether a Pod of a monitored object has changed since the last check.
func (o *observation) podChanged() bool {
	changed := false
	for _, monitor := range o.monitors {
		changed = monitor.PodChanged() || changed
	}
	return changed
}

// addCauses adds a cause to the verdict of each object that the reason names.
func (o *observation) addCauses(ctx context.Context, mode checkMode, found *summary) {
	// A deadline would make the client drop the connection that all gates share. Cancelling does not.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(causeTimeout, cancel).Stop()

	unneeded := o.monitors
	o.monitors = map[string]*workload.Monitor{}
	for _, u := range found.named() {
		// A workload that waits only for its containers' run time has its cause already.
		if mode == refreshCheck || !u.MayHaveCause() || u.runTime.needsPods {
			continue
		}
		monitor := unneeded[u.UID]
		if monitor == nil {
			monitor = workload.NewMonitor(o.client, o.signal)
		}
		delete(unneeded, u.UID)
		o.monitors[u.UID] = monitor
		u.addCause(ctx, monitor)
		found.recheckIn(monitor.RecheckAfter())
	}
	for _, monitor := range unneeded {
		monitor.Close()
	}
}

func (u *unready) addCause(ctx context.Context, monitor *workload.Monitor) {
	if failed := u.current.State == wait.Failed; failed || monitor.IsDue() {
		before := monitor.Cause()
		monitor.Diagnose(ctx, u.Object, u.current.Reason, !failed)
		if before.NeedsFix && !monitor.Cause().NeedsFix {
			u.rollout.extendGrace() // A Pod that starts is progress.
		}
	}
	if u.cause = monitor.Cause(); u.cause.Text != "" {
		u.current = u.cause.AddTo(u.current, "")
	}
}
