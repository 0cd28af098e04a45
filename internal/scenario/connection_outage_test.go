//go:build acceptance

package scenario

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-readiness/internal/sandbox/cli"
)

// writeLateObjects makes the next apply pause, and then create one more object with each provider.
func (s *relayStack) writeLateObjects(name, after string) {
	s.Write(name+".tf", s.pauses.gate(name, after)+strings.ReplaceAll(`
resource "kubernetes_config_map_v1" "NAME" {
  metadata {
    name = "NAME"
  }
  depends_on = [readiness_http.NAME]
}

resource "helm_release" "NAME" {
  name       = "NAME-release"
  chart      = "./chart"
  depends_on = [readiness_http.NAME]
}

resource "kubectl_manifest" "NAME" {
  yaml_body  = yamlencode({ apiVersion = "example.com/v1", kind = "Widget", metadata = { name = "NAME", namespace = "default" } })
  depends_on = [readiness_http.NAME]
}`, "NAME", name))
}

func (s *relayStack) wantLateObjects(name string) {
	s.t.Helper()
	if got := countObjects(s.t, s.server, recipeObjects(name, name+"-release", name)); got != 3 {
		s.t.Fatalf("the cluster has %d of the three objects called %s", got, name)
	}
}

// earlyObject gives the relay an open connection in the apply, before the trouble starts.
func (s *relayStack) earlyObject(name string) string {
	s.Write("early.tf", fmt.Sprintf(`
resource "kubernetes_config_map_v1" "early" {
  metadata {
    name = "early"
  }
  data = { step = %q }
}`, name))
	return "kubernetes_config_map_v1.early"
}

// withRealRestart calls run, which restarts the API server. That can take minutes on a loaded machine.
func (s *relayStack) withRealRestart(run func() *cli.Result) {
	s.t.Helper()
	s.edit("connection.tf", `"4m"`, `"1h"`)
	for _, warning := range run().WantSuccess().Warnings {
		if !strings.Contains(warning.Detail, "without a passed /readyz") {
			s.t.Fatalf("got a warning that a slow start does not explain: %s", warning)
		}
	}
	s.edit("connection.tf", `"1h"`, `"4m"`)
}

func (s *relayStack) killMidApply() {
	s.writeLateObjects("killed", s.earlyObject("killed"))
	// The kubectl provider gives up on discovery after a fixed time, so it starts once the server is back.
	s.edit("killed.tf", "\"default\" } })\n  depends_on = [readiness_http.killed]", "\"default\" } })\n  depends_on = [helm_release.killed]")
	s.withRealRestart(func() *cli.Result {
		apply := s.StartApply()
		s.pauses.at(apply, "killed", s.server.Kill)
		apply.AwaitProgress("readiness_kube_connection", "holding requests", "connection refused")
		s.startServer()
		return apply.Wait()
	})
	s.wantLateObjects("killed")
}

// restartBeforeRefresh reads each kubectl_manifest only once the server is back, since each depends on a release.
func (s *relayStack) restartBeforeRefresh() {
	s.withRealRestart(func() *cli.Result {
		s.server.Kill()
		plan := s.StartPlan()
		plan.AwaitProgress("holding requests")
		s.startServer()
		return plan.Wait().WantNoChanges()
	})
}

// exceedHold refreshes the release alone: Helm reports no error, so only the relay can fail the run.
func (s *relayStack) exceedHold() {
	s.edit("connection.tf", `"4m"`, `"3s"`)
	s.front.Down()
	s.TryApply("-refresh-only", "-target="+recipeRelease).
		WantError("could not read from", recipeCluster.ID(), "hold_for (3s) ran out", "connection refused")
	s.wantRecipeInState()
	s.TryDestroy("-target=" + recipeRelease).WantError("could not read from")
	s.wantRecipeInState()
	s.edit("connection.tf", `"3s"`, `"4m"`)
	if err := s.front.Up(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *relayStack) interruptHold() {
	recipe := s.Read("connection.tf")
	s.edit("connection.tf", `"4m"`, `"1h"`)
	// The kubectl provider finishes its own retries even after Ctrl-C.
	s.edit("connection.tf", "apply_retry_count      = 3", "")
	s.Write("script.tf", `
resource "terraform_data" "script" {
  provisioner "local-exec" {
    command     = "printenv CONFIG > relay.kubeconfig"
    environment = { CONFIG = ephemeral.readiness_kube_connection.main.kubeconfig }
  }
}`)
	s.writeLateObjects("interrupted", "terraform_data.script")
	apply := s.StartApply()
	s.pauses.at(apply, "interrupted", s.front.Down)
	for _, kind := range []string{"kubernetes_config_map_v1", "helm_release", "kubectl_manifest"} {
		apply.AwaitEvent("apply_start", kind+".interrupted")
	}
	apply.AwaitProgress("holding requests")
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(s.Read("relay.kubeconfig")))
	if err != nil {
		s.t.Fatal(err)
	}
	if portIsFree(s.t, config.Host) {
		s.t.Fatalf("nothing listens on %s during the run", config.Host)
	}

	apply.Interrupt()
	apply.Wait().WantError("helm_release.interrupted", "the run was interrupted")
	if !portIsFree(s.t, config.Host) {
		s.t.Errorf("something still listens on %s", config.Host)
	}
	s.wantRecipeInState()
	s.remove("script.tf")
	s.remove("interrupted.tf")
	s.Write("connection.tf", recipe)
	if err := s.front.Up(); err != nil {
		s.t.Fatal(err)
	}
}

func portIsFree(t *testing.T, host string) bool {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", strings.TrimPrefix(host, "https://"))
	return err == nil && listener.Close() == nil
}
