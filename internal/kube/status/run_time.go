package status

import (
	"slices"
	"time"

	"terraform-provider-readiness/internal/wait"
)

const (
	// minRunTime is how long a container with no readiness probe must have run.
	minRunTime = 5 * time.Second
	// maxRunTime is the longest that a restarted container must have run.
	maxRunTime = 2 * time.Minute
	// maxReportDelay is how late a busy kubelet is assumed to report that a container has started.
	maxReportDelay = 15 * time.Second
)

// RunTimeRule says whether the containers of a Pod have run long enough to be trusted, since
// Kubernetes calls a crashing container ready each time it starts. A restarted one must have run
// twice as long as it did before.
type RunTimeRule struct {
	// CheckNew also requires a container with no readiness probe to have run for minRunTime.
	CheckNew bool
	// Now is the time by the cluster's clock.
	Now time.Time
	// ReportedAt is when the Pod or its workload was seen to turn ready, if it was. A recent run
	// counts from then, because a kubelet that reports a start late reports the exit late too.
	ReportedAt time.Time
}

// Judge returns Ready, or Pending with RecheckAfter set.
func (r RunTimeRule) Judge(content map[string]any) wait.Verdict {
	o := newObject(content)
	verdict := wait.Readyf("its containers keep running")
	if o.status.text("phase") != "Running" || o.has("metadata", "deletionTimestamp") {
		return verdict
	}
	// An init container matters only if it is a sidecar, which keeps running.
	sidecars := slices.DeleteFunc(slices.Collect(o.spec.each("initContainers")), func(spec fields) bool { return spec.text("restartPolicy") != "Always" })
	specs := slices.AppendSeq(sidecars, o.spec.each("containers"))
	for container := range containerStatuses(o) {
		at := slices.IndexFunc(specs, func(spec fields) bool { return spec.text("name") == container.text("name") })
		if at < 0 {
			continue
		}
		found := r.judgeContainer(o, container, r.CheckNew && !specs[at].has("readinessProbe"))
		if found.Pacing.RecheckAfter > verdict.Pacing.RecheckAfter {
			verdict = found
		}
	}
	return verdict
}

// judgeContainer returns a verdict whose RecheckAfter is the time that the container has yet to run, if any.
func (r RunTimeRule) judgeContainer(pod object, container fields, needsMinimum bool) wait.Verdict {
	verdict := wait.Pendingf("container %s has no readiness probe, and has run for less than %s", wait.OneLine(container.text("name")), minRunTime)
	var required time.Duration
	if needsMinimum {
		required = minRunTime
	}
	if hasCrashed(container) {
		problem := crash(pod, container)
		verdict = wait.Pendingf("%s", problem.Text).Hintf("%s", problem.Hint).Because(wait.NeedsFix)
		if !container.has("state", "running") {
			verdict.Pacing.RecheckAfter = minRunTime
			return verdict
		}
		verdict.Reason += "; it has not run long enough since its restart"
		// Timestamps are in whole seconds, so the previous run may have been a second longer.
		previous := container.child("lastState", "terminated")
		length := time.Second
		// A container that could not start has no start time, or the year 1970.
		if began := timeAt(previous, "startedAt"); began.Unix() > 0 {
			length += min(timeAt(previous, "finishedAt").Sub(began), maxRunTime)
		}
		required = max(required, min(2*length, maxRunTime))
	}
	if started := timeAt(container, "state", "running", "startedAt"); !started.IsZero() {
		if r.ReportedAt.After(started) {
			started = started.Add(min(r.ReportedAt.Sub(started), maxReportDelay))
		}
		verdict.Pacing.RecheckAfter = min(started.Add(required).Sub(r.Now), required)
	}
	return verdict
}
