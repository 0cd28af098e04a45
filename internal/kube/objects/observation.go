package objects

import (
	"context"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/track"
	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// checkMode is which of an Observer's probes is running.
type checkMode int

const (
	freshCheck checkMode = iota
	cachedCheck
	refreshCheck
)

// observation is the state of one wait, whatever its outputs.
type observation struct {
	client *kube.Client
	set    *track.Set[*result]
	judge  *judge
	wake   chan struct{}
	// prompted is set when an object other than those of set has woken the wait.
	prompted atomic.Bool
	// monitors holds the causes of the objects that the last reason named.
	monitors map[monitorKey]*workload.Monitor
	images   *workload.ImageWatch
	// stuck holds, by UID, why objects have a Pod that cannot start.
	stuck map[string]workload.Explanation

	// orphanedAt is when the workload of some Pods was first found to be gone.
	orphanedAt map[workload.Revision]time.Time

	checkBegan time.Time
	// wasReady says that the last check was ready, and recheckAt when it asked for the next one.
	wasReady  bool
	recheckAt time.Time
}

// newObservation returns the observation of some kinds, whose plans use j.
func newObservation(j *judge, kinds ...track.Kind[*result]) *observation {
	o := &observation{client: j.client, judge: j, wake: make(chan struct{}, 1), orphanedAt: map[workload.Revision]time.Time{}}
	o.set = track.NewSet(j.client, kinds, o.signal)
	o.images = workload.NewImageWatch(j.client, o.prompt)
	j.related = newRelatedObjects(j.client, o.prompt)
	return o
}

// replaceKinds forgets the objects, and follows others from now on.
func (o *observation) replaceKinds(kinds ...track.Kind[*result]) {
	o.set.Close()
	o.set = track.NewSet(o.client, kinds, o.signal)
}

func (o *observation) prompt() {
	o.prompted.Store(true)
	o.signal()
}

func (o *observation) signal() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// update brings the results up to date with as few requests as it can. It returns an error only for an outage.
func (o *observation) update(ctx context.Context, mode checkMode) (summary, error) {
	o.judge.beginCheck(mode)
	o.checkBegan = time.Now()
	o.stuck = nil
	var err error
	if mode == refreshCheck {
		err = o.set.Read(ctx)
	} else {
		err = o.follow(ctx)
	}
	if err != nil {
		return summary{}, err
	}
	o.judge.firstReadDone = true
	return o.summarize(mode), nil
}

// follow applies the watch events. If nothing but the poll interval has started this check, it also reads what is
// holding up the wait.
func (o *observation) follow(ctx context.Context) error {
	recheckIsDue := !o.recheckAt.IsZero() && !time.Now().Before(o.recheckAt)
	isIdle := !o.prompted.Swap(false) && !recheckIsDue
	if err := o.set.Update(ctx); err != nil || o.wasReady {
		return err
	}
	return o.set.Resync(ctx, isIdle, (*result).holdsUpWait)
}

// confirm is called once all results are ready. Unless the check may answer from the watches, it reads every
// object again.
func (o *observation) confirm(ctx context.Context, mode checkMode) (summary, error) {
	var err error
	if mode == cachedCheck {
		// Time counts toward stable_for only while the server answers.
		err = o.set.Ping(ctx)
	} else {
		err = o.set.Verify(ctx)
	}
	if err != nil {
		return summary{}, err
	}
	if mode == freshCheck && wait.PolicyOf(ctx).StableFor > 0 {
		o.set.CatchUp(ctx)
	}
	err = o.checkPods(ctx, mode)
	if err == nil && (mode != cachedCheck || !o.wasReady) {
		err = o.checkRevisions(ctx, mode)
	}
	if err != nil {
		return summary{}, err
	}
	return o.summarize(mode), nil
}

func (o *observation) close() {
	o.set.Close()
	o.images.Close()
	o.judge.related.close()
	for _, monitor := range o.monitors {
		monitor.Close()
	}
}
