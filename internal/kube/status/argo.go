package status

import "terraform-provider-readiness/internal/wait"

// argoApplication never fails: Degraded follows the resources, and a sync may be retried.
func argoApplication(o object) wait.Verdict {
	health, sync := o.status.text("health", "status"), o.status.text("sync", "status")
	operation := o.status.child("operationState")
	switch phase := operation.text("phase"); {
	case health == "" || sync == "":
		return noStatus()
	case o.has("operation"), phase == "Running", phase == "Terminating":
		return wait.Pendingf("a sync is under way%s", because("", operation.text("message")))
	case comparedToAnotherSource(o):
		return wait.Pendingf("its status is about another revision or path than its spec names")
	case health == "Healthy" && sync == "Synced":
		return wait.Readyf("it is Synced and Healthy")
	case phase == "Failed", phase == "Error":
		return wait.Pendingf("it is %s and %s; the last sync failed%s", wait.OneLine(sync), wait.OneLine(health), because("", operation.text("message")))
	}
	verdict := wait.Pendingf("it is %s and %s", wait.OneLine(sync), wait.OneLine(health))
	if all := o.conditions(); len(all) > 0 {
		verdict.Reason += because(all[0].kind, all[0].message)
	}
	return verdict
}

// comparedToAnotherSource stands in for the observedGeneration that an Application lacks.
func comparedToAnotherSource(o object) bool {
	differ := func(want, compared fields) bool {
		for _, name := range []string{"repoURL", "targetRevision", "path", "chart"} {
			if compared != nil && want != nil && want.text(name) != compared.text(name) {
				return true
			}
		}
		return false
	}
	compared := o.status.child("sync", "comparedTo")
	sources, comparedSources := o.spec.list("sources"), compared.list("sources")
	if len(sources) == 0 {
		return differ(o.spec.child("source"), compared.child("source"))
	}
	if len(sources) != len(comparedSources) {
		return compared != nil
	}
	for i := range sources {
		want, _ := sources[i].(map[string]any)
		got, _ := comparedSources[i].(map[string]any)
		if differ(want, got) {
			return true
		}
	}
	return false
}

func argoRollout(o object) wait.Verdict {
	// A Rollout may take its Pod template from a Deployment, which has generations of its own.
	workload, refers := o.number("metadata", "annotations", "rollout.argoproj.io/workload-generation")
	if observed := o.status.count("workloadObservedGeneration"); refers && observed != workload {
		return wait.Pendingf("status describes generation %d of its workload, which is at %d", observed, workload)
	}
	if o.status.flag("abort") {
		return wait.Failedf("the rollout was aborted%s", o.explanation())
	}
	if progressing := o.conditions().find("Progressing"); progressing.reason == "ProgressDeadlineExceeded" {
		return progressing.verdict(wait.Failed)
	}
	if o.status.has("phase") {
		return outcome("phase", "Healthy")(o)
	}
	return o.withoutRule(SchemaWithStatus)
}

// argoCronWorkflow does not wait for a run.
func argoCronWorkflow(o object) wait.Verdict {
	for _, kind := range []string{"SpecError", "SubmissionError"} {
		if trouble := o.conditions().find(kind); trouble.isTrue() {
			return trouble.verdict(wait.Pending)
		}
	}
	return wait.Readyf("it is scheduled")
}
