package status

import (
	"slices"

	"terraform-provider-readiness/internal/wait"
)

// unseen reports whether a workload's controller has yet to write a status. Until then the status is all
// zeros, which would look like a finished rollout with no replicas.
func (o object) unseen() bool { return o.status.count("observedGeneration") == 0 }

func unseen() wait.Verdict { return wait.Pendingf("its controller has not seen it yet") }

func deployment(o object) wait.Verdict {
	if o.unseen() {
		return unseen()
	}
	all := o.conditions()
	if progressing := all.find("Progressing"); progressing.Reason == "ProgressDeadlineExceeded" {
		return wait.Failedf("the rollout stalled%s", because(progressing.Reason, progressing.Message)).
			Hintf("Find out why its new Pods are not ready. If they only need longer, raise spec.progressDeadlineSeconds.")
	}
	want, updated := o.spec.countOr(1, "replicas"), o.status.count("updatedReplicas")
	total, available := o.status.count("replicas"), o.status.count("availableReplicas")
	var verdict wait.Verdict
	switch {
	case updated < want:
		verdict = wait.Pendingf("%d of %d replicas are updated", updated, want)
	case total > updated:
		verdict = wait.Pendingf("%d of %d replicas are old ones that have yet to stop", total-updated, total)
	case available < updated:
		verdict = wait.Pendingf("%d of %d updated replicas are available", available, updated)
	default:
		return wait.Readyf("%d of %d replicas are updated and available", available, want)
	}
	if o.spec.flag("paused") {
		verdict.Reason += "; the rollout is paused"
		verdict.Hint = "Resume it with `kubectl rollout resume`."
	}
	return withReplicaFailure(verdict, all)
}

// withReplicaFailure adds why Pods cannot be created, such as a quota. The controller retries.
func withReplicaFailure(verdict wait.Verdict, all conditions) wait.Verdict {
	if failure := all.find("ReplicaFailure"); failure.isTrue() {
		verdict.Reason += "; " + failure.String()
	}
	return verdict
}

func replicaSet(o object) wait.Verdict {
	want, total, available := o.spec.countOr(1, "replicas"), o.status.count("replicas"), o.status.count("availableReplicas")
	switch {
	case o.unseen():
		return unseen()
	case available < want:
		return withReplicaFailure(wait.Pendingf("%d of %d replicas are available", available, want), o.conditions())
	case total > want:
		return wait.Pendingf("it is scaling down from %d replicas to %d", total, want)
	default:
		return wait.Readyf("%d of %d replicas are available", available, want)
	}
}

// onDelete says that Pods are updated only when someone deletes them, so no rollout will come.
func (o object) onDelete() bool { return o.spec.text("updateStrategy", "type") == "OnDelete" }

func statefulSet(o object) wait.Verdict {
	want, ready, updated := o.spec.countOr(1, "replicas"), o.status.count("readyReplicas"), o.status.count("updatedReplicas")
	partition, partitioned := o.spec.number("updateStrategy", "rollingUpdate", "partition")
	switch {
	case o.unseen():
		return unseen()
	case ready < want:
		return wait.Pendingf("%d of %d replicas are ready", ready, want)
	case o.spec.count("minReadySeconds") > 0 && o.status.count("availableReplicas") < want:
		return wait.Pendingf("%d of %d replicas are available", o.status.count("availableReplicas"), want)
	case o.status.count("replicas") > want:
		return wait.Pendingf("it is scaling down from %d replicas to %d", o.status.count("replicas"), want)
	case o.onDelete():
	case partitioned && updated < want-partition:
		return wait.Pendingf("%d of %d replicas are updated", updated, want-partition)
	case !partitioned && o.status.text("updateRevision") != o.status.text("currentRevision"):
		return wait.Pendingf("%d of %d replicas are at revision %s", updated, want, wait.OneLine(o.status.text("updateRevision")))
	}
	return wait.Readyf("%d of %d replicas are ready", ready, want)
}

func daemonSet(o object) wait.Verdict {
	want, updated, available := o.status.count("desiredNumberScheduled"), o.status.count("updatedNumberScheduled"), o.status.count("numberAvailable")
	switch {
	case o.unseen():
		return unseen()
	case updated < want && !o.onDelete():
		return wait.Pendingf("%d of %d Pods are updated", updated, want)
	case available < want:
		return wait.Pendingf("%d of %d Pods are available", available, want)
	case want == 0:
		return wait.Readyf("no node is meant to run it")
	default:
		return wait.Readyf("%d of %d Pods are available", available, want)
	}
}

func pod(o object) wait.Verdict {
	phase := o.status.text("phase")
	ready := o.conditions().find("Ready")
	switch {
	case phase == "Succeeded":
		return wait.Readyf("the Pod has succeeded")
	case phase == "Failed":
		return withPodProblem(wait.Failedf("the Pod failed%s", because(o.status.text("reason"), o.status.text("message"))), o)
	case phase == "Running" && ready.isTrue():
		return ready.expect(isTrue, o.generation)
	case phase == "":
		return wait.Pendingf("it has no phase yet")
	}
	if scheduled := o.conditions().find("PodScheduled"); scheduled.isFalse() {
		return wait.Pendingf("the Pod is not scheduled%s", because(scheduled.Reason, scheduled.Message))
	}
	if ready.present && len(PodProblems(o.fields)) == 0 {
		return wait.Pendingf("the Pod is %s and %s", wait.OneLine(phase), ready)
	}
	return withPodProblem(wait.Pendingf("the Pod is %s and not ready", wait.OneLine(phase)), o)
}

// withPodProblem adds the Pod's first problem, unless the verdict gives it already.
func withPodProblem(verdict wait.Verdict, pod object) wait.Verdict {
	problems := PodProblems(pod.fields)
	if len(problems) == 0 || problems[0].Key == pod.status.text("reason") {
		return verdict
	}
	return problems[0].AddTo(verdict, "")
}

// DeadlineExceeded reports whether an object has the condition of a rollout that passed its
// progress deadline, whichever generation that is about. Its controller keeps trying.
func DeadlineExceeded(content map[string]any) bool {
	return slices.ContainsFunc(newObject(content).conditions(), func(c Condition) bool { return c.Reason == "ProgressDeadlineExceeded" })
}
