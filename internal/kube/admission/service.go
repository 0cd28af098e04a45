package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

var (
	services = kube.BuiltIn("v1", "Service", "services", true)

	// failedServiceCall captures the name and namespace of the Service that the server could not call.
	failedServiceCall = input.LazyRegexp(`^Internal error occurred: failed calling webhook "[^"]+": (?:failed to call webhook: )?Post "https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc[:/?"]`)
)

// explainService adds to the verdict on a failed call why the webhook's Service has no ready Pod.
// It adds nothing if there is a ready Pod, or if the Service and its Pods cannot be read.
func explainService(ctx context.Context, client *kube.Client, run dryRun, verdict wait.Verdict) wait.Verdict {
	parts := failedServiceCall().FindStringSubmatch(kube.StatusOf(run.err).Message)
	if parts == nil {
		return verdict
	}
	name, namespace := parts[1], parts[2]
	service, err := client.Get(ctx, services, namespace, name)
	if err != nil {
		return verdict
	}
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	if len(selector) == 0 {
		return verdict
	}
	explained := verdict
	explained.Reason += "; its Service " + namespace + "/" + name + " selects no Pod"
	explained.Hint = "Check that the webhook's workload exists and has replicas, and that its Pods have the labels " + labels.FormatLabels(selector) + "."
	hasProblem := false
	_, err = client.List(ctx, kube.Pods, kube.Selection{Namespace: namespace, Labels: labels.FormatLabels(selector)}, func(pod *unstructured.Unstructured) bool {
		if pod.GetDeletionTimestamp() != nil || kube.StringAt(pod.Object, "status", "phase") == "Succeeded" {
			return true
		}
		if status.Judge(pod.Object, status.SchemaUnknown).State == wait.Ready {
			explained = verdict
			return false
		}
		if !hasProblem {
			problems := append(status.PodProblems(pod.Object), status.PodProblem{Text: "it is not ready"})
			explained, hasProblem = problems[0].AddTo(verdict, "Pod "+namespace+"/"+pod.GetName()+": "), len(problems) > 1
		}
		return true
	})
	if err != nil {
		return verdict
	}
	return explained
}
