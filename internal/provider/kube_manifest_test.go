//go:build acceptance

package provider

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestASecretInYAMLIsNeverShown(t *testing.T) {
	t.Parallel()
	w, cluster := kubeWorkspace(t, cli.Selected(t)[0])
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2-hunter2}}"
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: main, image: app}]}}"
	w.Write("app.yaml", secret+"\n---\n"+pod)
	cluster.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
	refs := cluster.Apply(w.Read("app.yaml"))
	cluster.PatchStatus(refs[1], `{phase: Failed, reason: Error, message: "cannot log in with hunter2-hunter2"}`)
	arguments := `namespace = local.namespace; yaml = file("app.yaml"); `
	w.Config(kubeGate("kube_manifest", "app", arguments) + kubeGate("kube_admission", "app", arguments+`stable_for = "0s"`))

	result := w.Run("apply", "-auto-approve", "-no-color")
	shown := result.Stdout + result.Stderr + w.Progress()
	if strings.Contains(shown, "hunter2") || strings.Count(shown, "(sensitive value)") < 2 || !strings.Contains(w.Progress(), "log in with (sensitive)") {
		t.Errorf("the Secret was shown, or the plan and the Pod's message were not:\n%s", shown)
	}
}
