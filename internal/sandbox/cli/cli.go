package cli

import (
	"fmt"
	"os"
	"testing"

	"terraform-provider-readiness/internal/sandbox/tools"
)

// Source is the provider's address on both CLIs.
const Source = "terraform.local/readiness/readiness"

// CLI is one version of Terraform or OpenTofu.
type CLI struct {
	// Name is "terraform" or "tofu" for the current versions.
	Name string
	// HasActions says whether it has action blocks.
	HasActions bool
	// Program is its executable.
	Program tools.Program
}

// The current CLIs, and the oldest that the provider supports.
var (
	Terraform    = CLI{Name: "terraform", HasActions: true, Program: tools.Terraform}
	OpenTofu     = CLI{Name: "tofu", Program: tools.OpenTofu}
	OldTerraform = CLI{Name: "old-terraform", Program: tools.OldTerraform}
	OldOpenTofu  = CLI{Name: "old-tofu", Program: tools.OldOpenTofu}
)

// Selection returns the CLIs that SANDBOX_CLI names: terraform, which is the default, tofu or both.
func Selection() ([]CLI, error) {
	switch name := os.Getenv("SANDBOX_CLI"); name {
	case "both":
		return []CLI{Terraform, OpenTofu}, nil
	case "", Terraform.Name:
		return []CLI{Terraform}, nil
	case OpenTofu.Name:
		return []CLI{OpenTofu}, nil
	default:
		return nil, fmt.Errorf("SANDBOX_CLI is %q, want terraform, tofu or both", name)
	}
}

// Selected is Selection for a test.
func Selected(t testing.TB) []CLI {
	t.Helper()
	selection, err := Selection()
	if err != nil {
		t.Fatal(err)
	}
	return selection
}

// Each runs test as a parallel subtest for each selected CLI, and makes t parallel too if it is
// not yet. The subtests run after the caller has returned, so it must use t.Cleanup and not defer.
// A test of actions has one CLI to run on, and calls Terraform.Workspace itself.
func Each(t *testing.T, test func(t *testing.T, c CLI)) {
	t.Helper()
	runOn(t, Selected(t), test)
}

// Both is Each for what the CLIs can do differently: the lifecycle, plans, state, ephemeral
// resources and installing. It runs on Terraform and OpenTofu unless SANDBOX_CLI names one.
func Both(t *testing.T, test func(t *testing.T, c CLI)) {
	t.Helper()
	if os.Getenv("SANDBOX_CLI") == "" {
		runOn(t, []CLI{Terraform, OpenTofu}, test)
	} else {
		Each(t, test)
	}
}

func runOn(t *testing.T, clis []CLI, test func(t *testing.T, c CLI)) {
	t.Helper()
	parallel(t)
	for _, c := range clis {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// parallel is t.Parallel, which panics if it has been called before and offers no way to ask.
func parallel(t *testing.T) {
	defer func() { _ = recover() }()
	t.Parallel()
}
