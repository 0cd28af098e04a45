package status

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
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

	startHint = "Check the container's command and its mounts."
)

// PodProblem is one reason why a Pod is not ready.
type PodProblem struct {
	// Key is equal for the same problem in another Pod, and while the kubelet retries.
	Key string
	// Text does not name the Pod, except in a command. It never quotes a container's output.
	Text string
	// Hint is the likely next step, and may be empty.
	Hint string
	// NeedsFix says that waiting longer is unlikely to help.
	NeedsFix bool
	// Crash says that a container has exited. Text then changes with each restart.
	Crash bool
	// Vague says that the status gives no cause, so the Pod's Events or its claims may say more.
	Vague bool
}

// AddTo returns verdict with the problem added to its reason, after a prefix such as "Pod web-1: ".
func (p PodProblem) AddTo(verdict wait.Verdict, prefix string) wait.Verdict {
	verdict.Reason += "; " + prefix + p.Text
	if p.Hint != "" {
		verdict.Hint = strings.TrimSpace(p.Hint + " " + verdict.Hint)
	}
	if p.NeedsFix {
		verdict = verdict.Because(wait.NeedsFix)
	}
	return verdict
}

// PodProblems says why a Pod is not ready, with the most specific reason first.
// It returns nothing for a Pod that is ready or has succeeded.
func PodProblems(content map[string]any) []PodProblem {
	o := newObject(content)
	all := o.conditions()
	if o.status.text("phase") == "Succeeded" || all.find("Ready").isTrue() {
		return nil
	}
	if scheduled := all.find("PodScheduled"); scheduled.isFalse() {
		return []PodProblem{{
			Key: "unscheduled", Text: withDetails(cmp.Or(scheduled.Reason, "not scheduled"), scheduled.Message), Vague: true,
			Hint: "Check that a node has room for the Pod, that its selectors and tolerations allow one, and that its claims can be bound.",
		}}
	}
	var specific, vague []PodProblem
	for container := range containerStatuses(o) {
		switch problem := containerProblem(o, container); {
		case problem.Key == "":
		case problem.Vague:
			vague = append(vague, problem)
		default:
			specific = append(specific, problem)
		}
	}
	if problems := append(specific, vague...); len(problems) > 0 {
		return problems
	}
	if reason := o.status.text("reason"); reason != "" {
		return []PodProblem{{Key: reason, Text: withDetails(reason, o.status.text("message"))}}
	}
	return unmetReadinessGates(o)
}

func containerStatuses(pod object) iter.Seq[fields] {
	return slices.Values(slices.AppendSeq(slices.Collect(pod.status.each("initContainerStatuses")), pod.status.each("containerStatuses")))
}

// containerProblem returns the zero value for a container that is ready or has finished its work.
func containerProblem(pod object, container fields) PodProblem {
	name := wait.OneLine(container.text("name"))
	waiting := container.text("state", "waiting", "reason")
	problem := PodProblem{
		Key:  name + " " + waiting,
		Text: "container " + name + " is waiting, " + withDetails(waiting, container.text("state", "waiting", "message")),
	}
	switch {
	case container.flag("ready"):
		return PodProblem{}
	case strings.Contains(waiting, "Image"), waiting == "RegistryUnavailable":
		problem.Key, problem.NeedsFix = name+" image "+container.text("image"), true
		problem.Hint = "Check the image's name and tag, and that the nodes are allowed to pull it."
	case waiting == "CreateContainerConfigError":
		problem.NeedsFix = true
		problem.Hint = "Create the Secret or ConfigMap that the Pod refers to, or correct the Pod's spec."
	case waiting == "CreateContainerError", waiting == "RunContainerError":
		problem.NeedsFix = true
		problem.Hint = startHint
	case hasCrashed(container):
		return crash(pod, container)
	case container.has("state", "running"):
		return PodProblem{Key: name + " running", Text: "container " + name + " is running but not ready", Vague: true}
	case waiting == "", waiting == "PodInitializing":
		return PodProblem{}
	default:
		problem.Vague = true
	}
	return problem
}

// hasCrashed is also true of a container that exits with code 0 and is restarted each time.
func hasCrashed(container fields) bool {
	if container.has("state", "terminated") {
		return container.count("state", "terminated", "exitCode") != 0
	}
	return container.has("lastState", "terminated")
}

// crash describes how a container last ended. It does not quote the termination message of one
// that ran, because that can be the end of its log.
func crash(pod object, container fields) PodProblem {
	name := wait.OneLine(container.text("name"))
	command := logsCommand(pod, pod.text("metadata", "name")) + " -c " + name
	exit := container.child("state", "terminated")
	if exit == nil {
		exit, command = container.child("lastState", "terminated"), command+" --previous"
	}
	code, reason := exit.count("exitCode"), exit.text("reason")
	problem := PodProblem{
		Key:      fmt.Sprint(name, " exit ", code),
		Text:     fmt.Sprintf("container %s ended with exit code %d%s; see `%s`", name, code, because(reason, ""), command),
		Hint:     "Read the container's logs.",
		Crash:    true,
		NeedsFix: true,
	}
	if container.text("state", "waiting", "reason") == "CrashLoopBackOff" {
		problem.Text = strings.Replace(problem.Text, " ended with", " is in CrashLoopBackOff and ended with", 1)
	}
	switch {
	case reason == "OOMKilled":
		problem.Hint = "Raise the container's memory limit, or make it use less."
	case reason == "StartError":
		// The container never ran, so it has no logs, and the message is the container runtime's.
		problem.Text = fmt.Sprintf("container %s could not start%s", name, because("", exit.text("message")))
		problem.Hint = startHint
	case code == 0:
		problem.Hint = "The container is restarted each time that its command ends. Keep the command running, or use a Job."
	}
	return problem
}

func logsCommand(o object, target string) string {
	if namespace := o.text("metadata", "namespace"); namespace != "" {
		target = "-n " + namespace + " " + target
	}
	return "kubectl logs " + wait.OneLine(target)
}

func unmetReadinessGates(pod object) []PodProblem {
	var problems []PodProblem
	for gate := range pod.spec.each("readinessGates") {
		name := gate.text("conditionType")
		if condition := pod.conditions().find(name); !condition.isTrue() {
			problems = append(problems, PodProblem{
				Key:  name,
				Text: "its readiness gate " + wait.OneLine(name) + " is not met" + because(condition.Reason, condition.Message),
				Hint: "A controller sets a readiness gate, often when a load balancer's health check passes. Check that controller and that health check.",
			})
		}
	}
	return problems
}

func withDetails(reason, message string) string {
	if message != "" {
		reason += ": " + message
	}
	return wait.OneLine(reason)
}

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

// timeAt returns the zero time for a field that is missing.
func timeAt(f fields, path ...string) time.Time {
	at, _ := time.Parse(time.RFC3339, f.text(path...))
	return at
}
