package status

import (
	"cmp"
	"maps"
	"reflect"

	"terraform-provider-readiness/internal/wait"
)

// argoApplication judges an Argo CD Application. The verdict is never Failed, because Degraded ends when
// the resources recover, and a sync may be retried.
func argoApplication(o object) wait.Verdict {
	health, sync := o.status.text("health", "status"), o.status.text("sync", "status")
	operation := o.status.child("operationState")
	changed, hydration := changedApplicationField(o), o.status.child("sourceHydrator", "currentOperation")
	switch phase := operation.text("phase"); {
	case health == "" || sync == "":
		return noStatus()
	case o.has("operation"), phase == "Running", phase == "Terminating":
		return wait.Pendingf("a sync is under way%s", because("", operation.text("message")))
	case changed != "":
		return wait.Pendingf("its status is about another revision of spec.%s", changed)
	case o.has("metadata", "annotations", "argocd.argoproj.io/refresh"):
		return wait.Pendingf("a refresh is requested")
	case o.spec.has("sourceHydrator") && hydration != nil && hydration.text("phase") != "Hydrated":
		return wait.Pendingf("hydration is %s%s", wait.OneLine(hydration.text("phase")), because("", hydration.text("message")))
	case health == "Healthy" && sync == "Synced":
		return wait.Readyf("it is Synced and Healthy")
	case phase == "Failed", phase == "Error":
		return wait.Pendingf("it is %s and %s; the last sync failed%s", wait.OneLine(sync), wait.OneLine(health), because("", operation.text("message")))
	}
	verdict := wait.Pendingf("it is %s and %s", wait.OneLine(sync), wait.OneLine(health))
	if all := o.conditions(); len(all) > 0 {
		verdict.Reason += because(all[0].Type, all[0].Message)
	}
	return verdict
}

// changedApplicationField names a field of the spec that differs from the copy in
// status.sync.comparedTo. An Application has no observedGeneration.
func changedApplicationField(o object) string {
	compared := maps.Clone(o.status.child("sync", "comparedTo"))
	if compared == nil {
		return ""
	}
	want := fields{"ignoreDifferences": o.spec["ignoreDifferences"]}
	switch hydrator := o.spec.child("sourceHydrator"); {
	case hydrator != nil:
		want["source"] = map[string]any{
			"repoURL":        cmp.Or(hydrator.text("syncSource", "repoURL"), hydrator.text("drySource", "repoURL")),
			"path":           hydrator.text("syncSource", "path"),
			"targetRevision": hydrator.text("syncSource", "targetBranch"),
		}
	case len(o.spec.list("sources")) > 0:
		want["sources"], compared["source"] = o.spec["sources"], nil
	default:
		want["source"] = o.spec["source"]
	}
	for _, name := range []string{"source", "sources", "ignoreDifferences"} {
		if !reflect.DeepEqual(omitEmpty(want[name], false), omitEmpty(compared[name], false)) {
			return name
		}
	}
	// Argo CD may fill in a cluster's server from its name, or its name from its server.
	for _, name := range []string{"server", "name", "namespace"} {
		value := o.spec.text("destination", name)
		if compared.has("destination") && (value != "" || name == "namespace") && value != compared.text("destination", name) {
			return "destination"
		}
	}
	return ""
}

// omitEmpty returns a copy of value without the empty fields that Argo CD drops when it copies a
// spec. It copies Helm's valuesObject verbatim except for nulls, so there a false or "" counts.
func omitEmpty(value any, verbatim bool) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, field := range value {
			if field = omitEmpty(field, verbatim || name == "valuesObject"); field != nil {
				kept[name] = field
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = omitEmpty(item, verbatim)
		}
		if verbatim || len(kept) > 0 {
			return kept
		}
	default:
		if verbatim || value != "" && value != false {
			return value
		}
	}
	return nil
}

func argoRollout(o object) wait.Verdict {
	// A Rollout may take its Pod template from a Deployment, which has generations of its own.
	workload, refers := o.number("metadata", "annotations", "rollout.argoproj.io/workload-generation")
	if observed := o.status.count("workloadObservedGeneration"); refers && observed != workload {
		return wait.Pendingf("status describes generation %d of its workload, which is at %d", observed, workload)
	}
	// When the template and the replicas change together, the controller first only scales. It then writes
	// the new generation into a copy of the old status.
	phase := o.status.text("phase")
	progressing := o.conditions().find("Progressing")
	want, hasWant := o.spec.number("replicas")
	switch updated := o.status.count("updatedReplicas"); {
	case progressing.Reason == "NewReplicaSetCreated":
		return wait.Pendingf("the rollout has just begun%s", because(progressing.Reason, progressing.Message))
	case o.status.flag("abort") && (phase == "Degraded" || phase == ""):
		return wait.Failedf("the rollout was aborted%s", o.explanation())
	case progressing.Reason == "ProgressDeadlineExceeded":
		return progressing.verdict(wait.Failed)
	case phase == "Healthy" && hasWant && updated > want:
		return wait.Pendingf("it is scaling down from %d replicas to %d", updated, want)
	case phase == "":
		return o.withoutRule(SchemaWithStatus)
	default:
		return outcome("phase", "Healthy")(o)
	}
}

// argoCronWorkflow is Ready unless the CronWorkflow reports an error. It does not wait for a run.
func argoCronWorkflow(o object) wait.Verdict {
	for _, conditionType := range []string{"SpecError", "SubmissionError"} {
		if problem := o.conditions().find(conditionType); problem.isTrue() {
			return problem.verdict(wait.Pending)
		}
	}
	return wait.Readyf("it is scheduled")
}
