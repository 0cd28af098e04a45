//go:build acceptance && linux

package scenario

import (
	"encoding/base64"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
)

const (
	helmExample = "examples/sandbox/helm"
	helmChart   = "../../" + helmExample + "/chart"
	helmGate    = "readiness_helm_release.shop"
)

// The chart has a hook, and a Secret that is different each time it is rendered.
func TestTheHelmExampleGatesAReleaseOfTheHelmProvider(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.SharedWithControllers(t)
		w := helmWorkspace(t, c, cluster, "")
		w.Apply().WantNoWarnings()
		w.WantAttribute(helmGate, "id", cluster.Namespace+"/shop")
		w.WantOutput("revision", "1")
		w.Plan().WantNoChanges()

		upgrade := w.StartApply("-var=image=shop:not-found")
		upgrade.AwaitProgress("revision 2 is deployed", "shop:not-found")
		encoded, _, _ := unstructured.NestedString(cluster.Get(cluster.Ref("v1", "Secret", "shop")).Object, "data", "SESSION_KEY")
		cluster.Run(tools.Helm, "rollback", "shop", "1", "--server-side=false")
		result := upgrade.Wait()
		const undone = "3 is a rollback to revision 1, and undoes revision 2"
		result.WantError(undone)

		// The helm provider's refresh takes the rollback for its own revision, and plans no upgrade.
		again := w.TryApply("-var=image=shop:not-found")
		again.WantError(undone, "allow_rollback")
		if change := again.Changes["helm_release.shop"]; change != "" {
			t.Errorf("the helm provider planned to %s the release, so the gate's failure may no longer be needed", change)
		}

		w.Write("allow_override.tf", `resource "readiness_helm_release" "shop" { allow_rollback = true }`)
		w.Apply("-var=image=shop:not-found").WantWarning(undone)
		w.WantOutput("revision", "3")
		w.Write("allow_override.tf", "")
		w.Plan("-var=image=shop:not-found").WantChanges(map[string]string{helmGate: "update"})

		w.Apply().WantNoWarnings()
		w.WantOutput("revision", "4")

		key, _ := base64.StdEncoding.DecodeString(encoded)
		shown := result.Stdout + w.Progress() + w.Read("terraform.tfstate")
		if len(key) != 32 || strings.Contains(shown, string(key)) || strings.Contains(shown, encoded) {
			t.Errorf("the chart's Secret %q is missing, or is in the output or the state", key)
		}
	})
}

func TestAHelmHookHoldsTheGateAndThenFailsIt(t *testing.T) {
	t.Parallel()
	cluster, w := controlplane.SharedWithControllers(t), cli.Selected(t)[0].Workspace(t)
	cluster.Run(tools.Helm, "install", "shop", helmChart)
	w.Configf(`
data "readiness_helm_release" "shop" {
  %s
  name      = "shop"
  namespace = %q
  revision  = 2
}`, cluster.Block(), cluster.Namespace)
	apply := w.StartApply()
	apply.AwaitProgress("revision 2 is wanted")

	if err := cluster.Command(tools.Helm, "upgrade", "shop", helmChart, "--set=migrationImage=slow-and-crashing").Run(); err == nil {
		t.Fatal("Helm upgraded although its hook crashed")
	}
	apply.AwaitProgress("revision 2 is pending-upgrade")
	apply.Wait().WantError("revision 2 failed", "pre-upgrade hooks failed", "shop-migration")
}

// helmWorkspace returns a workspace with the example, whose helm_release has these arguments too.
func helmWorkspace(t *testing.T, c cli.CLI, cluster *controlplane.Cluster, arguments string) *cli.Workspace {
	t.Helper()
	w := c.Workspace(t)
	w.Setenv("KUBE_CONFIG_PATH", cluster.KubeconfigFile())
	w.Setenv("HELM_NAMESPACE", cluster.Namespace)
	w.Copy(helmExample, ".")
	w.Write("release_override.tf", "resource \"helm_release\" \"shop\" {\n"+arguments+"\n}")
	return w
}

func TestAnAtomicUpgradeThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	w := helmWorkspace(t, cli.Selected(t)[0], controlplane.SharedWithControllers(t), `
atomic           = true
wait             = true
disable_webhooks = true
values           = [yamlencode({ serviceType = var.image == "shop:1.0" ? "ClusterIP" : "Invalid" })]`)
	w.Apply()
	for range 2 {
		w.TryApply("-var=image=shop:2.0").WantError("helm_release.shop", "rolled back")
	}
	w.Apply().WantWarning("5 is a rollback to revision 1", "which had failed")
}

// Helm counts a Deployment as ready when all but maxUnavailable of its Pods are, which here is none.
func TestHelmsOwnWaitPassesOnAMissingImageAndTheGateDoesNot(t *testing.T) {
	t.Parallel()
	w := helmWorkspace(t, cli.Selected(t)[0], controlplane.SharedWithControllers(t), "wait = true\ndisable_webhooks = true")
	const deployment = "chart/templates/deployment.yaml"
	w.Write(deployment, strings.Replace(w.Read(deployment), "spec:\n", "spec:\n  replicas: 1\n  strategy: {rollingUpdate: {maxUnavailable: 1}}\n", 1))

	apply := w.StartApply("-var=image=shop:not-found")
	apply.AwaitEvent("apply_complete", "helm_release.shop")
	apply.AwaitProgress("pending", "revision 1 is deployed", "shop:not-found")
	apply.Interrupt()
	apply.Wait().WantError(helmGate, "shop:not-found")
}
