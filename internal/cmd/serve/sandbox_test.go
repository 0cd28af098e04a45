//go:build acceptance

package main

import (
	"os/exec"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

func TestTheSandboxWorksAsItsInstructionsSay(t *testing.T) {
	s, err := start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	w := cli.Terraform.Workspace(t)
	w.Copy("examples/sandbox", ".")

	script := `. "$0"
		READINESS_PROGRESS_FILE=
		kubectl create configmap go --from-literal=greeting=hello
		terraform init
		terraform apply -auto-approve -no-color
		helm list`
	if tools.HasControllers {
		script += `
		kubectl create deployment web --image=nginx
		kubectl rollout status deployment/web --timeout=5m`
	}
	terminal := exec.CommandContext(t.Context(), "/bin/sh", "-ec", script, s.envFile())
	terminal.Dir = w.Dir
	// The user's own cluster must not be used.
	terminal.Env = []string{"PATH=" + w.Env["PATH"], "HOME=" + w.Home, "KUBE_CTX=production"}
	out, err := terminal.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "6 added") {
		t.Fatalf("%v\n%s", err, out)
	}
	w.WantOutput("greeting", "hello")
	w.WantOutput("cache", "127.78.0.4")
	w.WantOutput("database", "demo-project:us-central1:main")
	if strays := s.google.Strays(); len(strays) > 0 {
		t.Errorf("requests would have left loopback: %q", strays)
	}
}
