//go:build acceptance

package provider_test

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestKubeStatusJudgesValuesAndText(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		w.Copy("examples/functions/kube_status", ".")
		w.Write("more.tf", `
			resource "terraform_data" "later" { input = 2 }
			output "unknown_at_plan" {
			  value = provider::readiness::kube_status({
			    apiVersion = "apps/v1", kind = "Deployment", spec = { replicas = 2, ratio = 0.5, paused = false }
			    status     = tomap({ observedGeneration = 1, replicas = 2, updatedReplicas = 2, availableReplicas = terraform_data.later.output })
			  })
			}
			output "typed_nulls" {
			  value = provider::readiness::kube_status({
			    apiVersion = "example.com/v1", kind = "Widget", metadata = { deletionTimestamp = tostring(null) }
			    status     = { conditions = toset([{ type = "Ready", status = true }]), items = tolist([null, "a"]) }
			  }).state
			}
			output "json" {
			  value = provider::readiness::kube_status(jsonencode({ apiVersion = "v1", kind = "ConfigMap" })).state
			}`)
		w.Apply()
		w.WantOutput("certificate", `{"reason":"condition Ready describes generation 1, the object is at 2","state":"pending"}`)
		w.WantOutput("job", "failed")
		w.WantOutput("unknown_at_plan", `{"reason":"2 of 2 replicas are updated and available","state":"ready"}`)
		w.WantOutput("typed_nulls", "ready")
		w.WantOutput("json", "ready")
	})
}

func TestKubeStatusRefusesWhatIsNotOneObject(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cases := map[string]string{
			"holds 2 objects":             `"{apiVersion: v1, kind: Pod}\n---\n{apiVersion: v1, kind: Pod}"`,
			"document 1, line 2":          `"kind: Pod\na: b: c"`,
			"has no apiVersion":           `{ api_version = "v1", kind = "Pod" }`,
			"each of the items":           `{ apiVersion = "v1", kind = "List", items = [{ apiVersion = "v1", kind = "Pod" }] }`,
			"Deployment.apps meant":       `"{apiVersion: v1, kind: Deployment}"`,
			"spec is a list":              `{ apiVersion = "v1", kind = "Service", spec = [{ type = "LoadBalancer" }] }`,
			"takes one Kubernetes object": `[1]`,
		}
		var config strings.Builder
		for want, argument := range cases {
			config.WriteString(`output "` + want[:3] + `" { value = provider::readiness::kube_status(` + argument + ") }\n")
		}
		w := c.Workspace(t)
		w.Config(config.String())
		result := w.TryPlan()
		for want := range cases {
			result.WantError(want)
		}
	})
}
