//go:build acceptance

package scenario

import (
	"fmt"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

// The APIService has no Service, which is what makes it Available with no Pod behind it.
const metricsAddOn = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: metrics, namespace: %[1]s}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: metrics-%[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects: [{kind: ServiceAccount, name: metrics, namespace: %[1]s}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.%[1]s.example.com}
spec: {group: %[1]s.example.com, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100}
`

func TestAGreenApplyWithObjectsMissingBecomesOneErrorThatNamesBoth(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, w := controlplane.Shared(t), c.Workspace(t)
		binding := cluster.Ref("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "metrics-"+cluster.Namespace)
		service := cluster.Ref("apiregistration.k8s.io/v1", "APIService", "v1beta1."+cluster.Namespace+".example.com")
		w.Write("add-on.yaml", fmt.Sprintf(metricsAddOn, cluster.Namespace))
		install := func(filter string) {
			w.Configf(`
provider "kubectl" {
  load_config_file = false
  %s
}
resource "kubectl_manifest" "add_on" {
  for_each  = { for text in split("\n---\n", file("add-on.yaml")) : yamldecode(text).kind => text if %s }
  yaml_body = each.value

  wait_for_rollout = false
}`, cluster.Arguments(), filter)
		}
		guard := func(timeout string) {
			w.Write("gate.tf", fmt.Sprintf(`
resource "readiness_kube_manifest" "add_on" {
  %s
  yaml = file("add-on.yaml")
  timeouts { create = %q }
  depends_on = [kubectl_manifest.add_on]
}
resource "terraform_data" "autoscaler" { depends_on = [readiness_kube_manifest.add_on] }`, cluster.Block(), timeout))
		}

		// The filter was meant to drop empty documents, and drops cluster-wide objects too.
		install("can(yamldecode(text).metadata.namespace)")
		w.Apply()
		if cluster.Exists(binding) || cluster.Exists(service) {
			t.Fatal("the apply was meant to leave them out")
		}

		guard("10s")
		result := w.TryApply()
		result.WantError("ClusterRoleBinding "+binding.Name+": it does not exist", "APIService "+service.Name+": it does not exist")
		if len(result.Errors) != 1 || w.State().Has("terraform_data.autoscaler") {
			t.Fatalf("want one error, and the dependent held:\n%s", result)
		}

		install("can(yamldecode(text).kind)")
		guard("5m")
		w.Apply().WantOrder("readiness_kube_manifest.add_on", "terraform_data.autoscaler")
		cluster.Delete(service)
	})
}
