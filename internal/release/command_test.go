//go:build acceptance

package release

import (
	"os/exec"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/tools"
)

func TestThePersonWhoStartsTheBinaryIsToldWhatItIs(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]struct {
		status int
		says   string
	}{
		"":        {0, "is a provider for Terraform"},
		"-h":      {0, "tfready scan"},
		"scna":    {2, `"scna" is not a command`},
		"scan -h": {0, "-fail-on"},
	} {
		cmd := exec.CommandContext(t.Context(), must(tools.Readiness()), strings.Fields(args)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != want.status || !strings.Contains(string(out), want.says) || !strings.Contains(string(out), "scan") {
			t.Errorf("%q: got the status %d and\n%s", args, cmd.ProcessState.ExitCode(), out)
		}
	}
}
