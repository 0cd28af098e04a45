package caller

import (
	"strings"
	"testing"
)

func TestFlagsComeFromTheCommandLineAndItsVariables(t *testing.T) {
	for _, tc := range []struct {
		typed, variable, value string
		json                   bool
		parallelism            int
	}{
		{"apply", "", "", false, 10},
		{"-chdir=x apply -json -parallelism=3", "", "", true, 3},
		{"apply --parallelism 4 -json=false", "", "", false, 4},
		{"apply -json-into=x -parallelism=many", "", "", false, 10},
		{"apply", "TF_CLI_ARGS", "-json -parallelism=2", true, 2},
		{"apply -parallelism=5", "TF_CLI_ARGS_apply", "-parallelism=2", false, 5},
		{"-chdir=x apply", "TF_CLI_ARGS_apply", "-json", true, 10},
		{"apply", "TF_CLI_ARGS_plan", "-json", false, 10},
	} {
		got := withVariables(strings.Fields(tc.typed), func(name string) string { return map[string]string{tc.variable: tc.value}[name] })
		if got.JSON() != tc.json || got.Parallelism() != tc.parallelism {
			t.Errorf("%+v: got %t and %d", tc, got.JSON(), got.Parallelism())
		}
	}
}
