package status

import (
	"strings"

	"terraform-provider-readiness/internal/wait"
)

func job(o object) wait.Verdict {
	all := o.conditions()
	if failed, found := jobFailure(all); found {
		hint := "Read its logs with `" + logsCommand(o, "job/"+o.text("metadata", "name")) + "`."
		if o.spec.text("template", "spec", "restartPolicy") == "OnFailure" {
			hint = "Kubernetes deletes the Pods of a failed Job with restartPolicy OnFailure, and their logs. To keep them, set it to Never."
		}
		return wait.Failedf("the Job failed%s", because(failed.Reason, failed.Message)).Hintf("%s A Job does not run again until it is replaced.", hint)
	}
	switch suspended := o.spec.flag("suspend"); {
	case all.find("Complete").isTrue():
		return wait.Readyf("the Job is complete")
	case suspended && isQueued(o):
		return wait.Pendingf("the Job is suspended until its queue or its owner starts it").
			Hintf("It starts when spec.suspend is set to false. Check that its queue exists and has quota.")
	case suspended:
		return wait.Readyf("the Job is suspended").
			Warnf("%s is suspended, so the gate did not wait for it to run. To wait, set conditions = { Complete = \"True\" }.", o.reference())
	default:
		return wait.Pendingf("the Job is not complete: %d active, %d succeeded, %d failed",
			o.status.count("active"), o.status.count("succeeded"), o.status.count("failed"))
	}
}

// jobFailure finds the condition that says that a Job has failed. FailureTarget is set as soon as the outcome
// is certain, Failed only when the Pods have stopped.
func jobFailure(all conditions) (Condition, bool) {
	if failed := all.find("Failed"); failed.isTrue() {
		return failed, true
	}
	target := all.find("FailureTarget")
	return target, target.isTrue()
}

// isQueued reports whether something in the cluster is expected to resume a suspended Job: a queue such as
// Kueue, which marks its Jobs, or another controller that manages or owns it.
func isQueued(o object) bool {
	if manager := o.spec.text("managedBy"); manager != "" && manager != "kubernetes.io/job-controller" {
		return true
	}
	for owner := range o.each("metadata", "ownerReferences") {
		if owner.flag("controller") && owner.text("kind") != "CronJob" {
			return true
		}
	}
	for _, marks := range []fields{o.child("metadata", "labels"), o.child("metadata", "annotations")} {
		for key := range marks {
			if strings.Contains(key, "kueue.") || strings.HasSuffix(key, "/queue") || strings.HasSuffix(key, "/queue-name") {
				return true
			}
		}
	}
	return false
}

// JobEnded reports whether an object is a Job that has completed or failed.
func JobEnded(content map[string]any) bool {
	o := newObject(content)
	if o.group != "batch" || o.kind != "Job" {
		return false
	}
	all := o.conditions()
	_, failed := jobFailure(all)
	return failed || all.find("Complete").isTrue()
}

// cronJob is Ready as soon as the CronJob exists, since its first run may be a month away.
func cronJob(o object) wait.Verdict {
	if o.spec.flag("suspend") {
		return wait.Readyf("it exists, and is suspended")
	}
	return wait.Readyf("it is scheduled")
}
