package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"terraform-provider-readiness/internal/sandbox/child"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// ReattachVariable tells a CLI to use a provider that is already running.
const ReattachVariable = "TF_REATTACH_PROVIDERS"

// StartProvider starts the provider with the shell's present environment, and returns the value of ReattachVariable
// with which a command uses it. That saves several starts in each command. It serves one command at a time.
func (s *Shell) StartProvider(ctx context.Context) (provider *child.Process, reattach string, err error) {
	program, err := tools.Readiness()
	if err != nil {
		return nil, "", err
	}
	cmd := exec.CommandContext(ctx, program, "-debug")
	cmd.Env = s.Command(ctx).Env
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	if provider, err = child.Start(cmd); err != nil {
		return nil, "", err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, value, found := strings.Cut(lines.Text(), ReattachVariable+"="); found {
			go io.Copy(io.Discard, output) //nolint:errcheck // The rest is of no interest.
			return provider, strings.Trim(value, "'"), nil
		}
	}
	return nil, "", fmt.Errorf("the provider ended without printing %s", ReattachVariable)
}
