//go:build acceptance

package scenario

import (
	"fmt"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

// TestWithoutTheConnection shows the failures that readiness_kube_connection is for, with the
// providers fed from the cluster's attributes in the usual way.
func TestWithoutTheConnection(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.Shared(t)
		front, pauses := cluster.Front(), newPauses(t)
		w := c.Workspace(t)
		w.Copy(relayRecipe+"/chart", "chart")
		decoy := useDecoyCluster(t, w)
		w.Configf(`
variable "generation" {
  default = 1
}

resource "terraform_data" "cluster" {
  triggers_replace = var.generation
  input            = { host = %q, ca = %q, token = %q }
}

provider "kubernetes" {
  host                   = terraform_data.cluster.output.host
  cluster_ca_certificate = terraform_data.cluster.output.ca
  token                  = terraform_data.cluster.output.token
}

provider "helm" {
  kubernetes = {
    host                   = terraform_data.cluster.output.host
    cluster_ca_certificate = terraform_data.cluster.output.ca
    token                  = terraform_data.cluster.output.token
  }
}

resource "helm_release" "operator" {
  name      = "operator"
  namespace = %q
  chart     = "./chart"
  skip_crds = true
}
%s%s%s`, front.Host, front.CAPEM, front.Token, cluster.Namespace,
			plainConfigMap("settings", cluster.Namespace, ""),
			pauses.gate("killed", recipeConfigMap+", "+recipeRelease),
			plainConfigMap("late", cluster.Namespace, "readiness_http.killed"))

		t.Log("step: the API server goes away mid-apply")
		apply := w.StartApply()
		pauses.at(apply, "killed", front.Down)
		apply.Wait().WantError("kubernetes_config_map_v1.late", "connection refused")

		t.Log("step: it is restarting, or the cluster is gone, during a refresh")
		w.TryDestroy("-target="+recipeConfigMap).WantError(recipeConfigMap, "connection refused")
		w.Plan("-target=" + recipeRelease).WantChanges(map[string]string{recipeRelease: "create"})

		t.Log("step: the cluster is replaced")
		if err := front.Up(); err != nil {
			t.Fatal(err)
		}
		w.TryPlan("-var=generation=2", "-target="+recipeConfigMap).WantError(recipeConfigMap)
		if len(decoy.Requests()) == 0 {
			t.Error("with its host unknown, the provider did not turn to another cluster")
		}
	})
}

func plainConfigMap(name, namespace, after string) string {
	return fmt.Sprintf(`
resource "kubernetes_config_map_v1" %[1]q {
  metadata {
    name      = %[1]q
    namespace = %[2]q
  }
  depends_on = [%[3]s]
}
`, name, namespace, after)
}
