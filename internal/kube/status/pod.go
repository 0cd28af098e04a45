package status

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

const startHint = "Check the container's command and its mounts."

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
	// A Pod that was evicted or ran out of time says so itself. Its containers were then killed.
	if reason := o.status.text("reason"); reason != "" {
		specific = append(specific, PodProblem{Key: reason, Text: withDetails(reason, o.status.text("message"))})
	}
	for _, container := range containersByBlame(o) {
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
	return unmetReadinessGates(o)
}

// containersByBlame orders the container statuses so that a cause comes before its effects. The kubelet stops
// the sidecars once the Pod's work has ended, so their exits are then left out. Of the others, the one that
// ended first comes first.
func containersByBlame(pod object) []fields {
	sidecars := map[string]bool{}
	for spec := range pod.spec.each("initContainers") {
		sidecars[spec.text("name")] = spec.text("restartPolicy") == "Always"
	}
	containers := slices.Collect(containerStatuses(pod))
	hasEnded := func(container fields) bool { return container.has("state", "terminated") }
	isRunning := func(container fields) bool { return !hasEnded(container) }
	regular := slices.Collect(pod.status.each("containerStatuses"))
	anyFailed := slices.ContainsFunc(containers, func(container fields) bool {
		return !sidecars[container.text("name")] && hasEnded(container) && hasCrashed(container)
	})
	if len(regular) > 0 && !slices.ContainsFunc(regular, isRunning) || anyFailed && pod.spec.text("restartPolicy") == "Never" {
		containers = slices.DeleteFunc(containers, func(container fields) bool { return sidecars[container.text("name")] && hasEnded(container) })
	}
	if !slices.ContainsFunc(containers, isRunning) {
		slices.SortStableFunc(containers, func(a, b fields) int {
			return timeAt(a, "state", "terminated", "finishedAt").Compare(timeAt(b, "state", "terminated", "finishedAt"))
		})
	}
	return containers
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
