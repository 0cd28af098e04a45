//go:build acceptance

package provider

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/kube/kubetest"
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

func TestKubeManifestComparesFieldsUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	w, cluster := kubeWorkspace(t, cli.Selected(t)[0])
	running := kubetest.Deployment("web", kubetest.RolledOut)
	cluster.Apply(running)
	w.Write("image.yaml", strings.Replace(running, "web:1", "web:2", 1))
	w.Write("resources.yaml", strings.Replace(running, "name: main,", "name: main, resources: {limits: {cpu: 1}},", 1))
	gate := func(name, file, matchFields string) string {
		return kubeGate("kube_manifest", name, fmt.Sprintf(`namespace = local.namespace; yaml = file(%q); match_fields = %s`, file, matchFields))
	}
	w.Config(gate("image", "image.yaml", "null") + gate("off", "image.yaml", "false") +
		gate("resources", "resources.yaml", "null") + gate("all", "resources.yaml", "true"))
	apply := w.StartApply()
	apply.AwaitEvent("apply_complete", "readiness_kube_manifest.off")
	apply.AwaitEvent("apply_complete", "readiness_kube_manifest.resources")
	apply.AwaitProgress("image is web:1, the manifest has web:2")
	apply.AwaitProgress("resources.limits.cpu is missing")
	apply.Interrupt()
	apply.Wait().WantError("readiness_kube_manifest.image", "web:2")

	w.Config(gate("resources", "resources.yaml", "false"))
	if change := w.Plan().Changes["readiness_kube_manifest.resources"]; change != "update" {
		t.Errorf("a change of match_fields plans %q", change)
	}
}
