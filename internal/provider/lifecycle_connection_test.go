//go:build acceptance

package provider

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

const clusterFedProvider = `
variable "host" {}
variable "ca" {}
variable "token" {}
variable "rotation" { default = 1 }

resource "terraform_data" "cluster" {
  input            = { host = var.host, ca = var.ca }
  triggers_replace = var.host
}
resource "terraform_data" "login" {
  input            = var.token
  triggers_replace = var.rotation
}
provider "readiness" {
  kubernetes {
    host                   = terraform_data.cluster.output.host
    cluster_ca_certificate = terraform_data.cluster.output.ca
    token                  = terraform_data.login.output
  }
}
resource "readiness_kube_endpoint" "gate" { stable_for = "0s" }
`

func TestLifecycleAnUnknownConnectionIsNeverUsed(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		const address = "readiness_kube_endpoint.gate"
		cluster, w := controlplane.Shared(t), c.Workspace(t)
		old, successor, unrelated := cluster.Front(), cluster.Front(), cluster.Front()
		kubeconfig := w.Write("unrelated.yaml", string(unrelated.Kubeconfig()))
		w.Setenv("KUBECONFIG", kubeconfig)
		w.Setenv("KUBE_CONFIG_PATH", kubeconfig)
		w.Setenv("TF_VAR_token", old.Token)
		pointAt := func(host, ca string) {
			w.Setenv("TF_VAR_host", host)
			w.Setenv("TF_VAR_ca", ca)
		}

		pointAt(old.Host, old.CAPEM)
		w.Config(clusterFedProvider + `data "readiness_kube_endpoint" "early" {}`)
		w.TryPlan().WantError("not known yet", "depends_on")

		// A gate that does not use the provider's connection has no part in what follows.
		w.Configf(clusterFedProvider+`resource "readiness_http" "other" { url = %q }`, newLifecycleSite(t).url)
		w.Apply()
		w.WantAttribute(address, "id", old.Host)
		connections := old.Connections()

		w.Plan("-var=rotation=2").WantNoWarnings().WantChanges(map[string]string{"terraform_data.login": "replace"})

		pointAt(successor.Host, successor.CAPEM)
		replaced := map[string]string{"terraform_data.cluster": "replace", address: "replace"}
		w.Plan("-refresh=false").WantChanges(replaced)
		plan := w.Plan()
		plan.WantNoWarnings().WantChanges(replaced)
		if successor.Connections() > 0 {
			t.Error("the plan connected to the new cluster")
		}
		plan.Apply()
		w.WantAttribute(address, "id", successor.Host)
		if old.Connections() != connections || successor.Connections() == 0 {
			t.Errorf("the old cluster got %d more connections, and the new one %d", old.Connections()-connections, successor.Connections())
		}

		// Once the cluster has gone, a refresh only warns and the destroy makes no connection.
		successor.Down()
		w.Plan().WantNoChanges().WantWarning("is not ready now", successor.Address)
		plan = w.Plan("-destroy")
		if err := successor.Up(); err != nil {
			t.Fatal(err)
		}
		connections = successor.Connections()
		plan.Apply()
		if successor.Connections() != connections {
			t.Error("the destroy connected to the cluster")
		}

		pointAt("", old.CAPEM)
		result := w.TryApply()
		result.WantError("host", "empty")
		if strings.Contains(result.Progress, "kube_endpoint") || unrelated.Connections() > 0 {
			t.Errorf("an empty host was waited for, or the unrelated cluster got %d connections:\n%s", unrelated.Connections(), result.Progress)
		}
	})
}
