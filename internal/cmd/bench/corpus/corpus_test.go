package corpus_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/cmd/bench/corpus"
)

func run(t *testing.T, lines ...string) (string, error) {
	t.Helper()
	return runFile(t, corpus.Variable, lines)
}

func runFile(t *testing.T, variable string, lines []string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(corpus.Variable, "")
	t.Setenv(corpus.TimelinesVariable, "")
	t.Setenv(variable, path)
	var out strings.Builder
	err := corpus.Run(&out, true)
	return strings.Join(strings.Fields(out.String()), " "), err
}

func workflow(label, phase string) string {
	return fmt.Sprintf(`{"id": "%[1]s-%[2]s", "label": %[1]q, "object": {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "status": {"phase": %[2]q}}}`, label, phase)
}

const configMap = `{"id": "map", "built_in": true, "label": "Healthy", "object": {"apiVersion": "v1", "kind": "ConfigMap"}}`

func TestRunCountsEachSortOfMiss(t *testing.T) {
	got, err := run(t, configMap, "",
		workflow("Healthy", "Succeeded"), workflow("Healthy", "Running"), workflow("Suspended", "Succeeded"),
		workflow("Degraded", "Succeeded"), workflow("Degraded", "Failed"), workflow("Progressing", "Failed"), workflow("Missing", ""))
	if !errors.Is(err, corpus.ErrTargetMissed) {
		t.Errorf("got the error %v", err)
	}
	for _, want := range []string{
		"built-in kinds 0/0 = 0.0% (at most 0) 0/1 = 0.0% (at most 2) 0/1 = 0.0% (at most 0) custom",
		"custom kinds 1/4 = 25.0% (at most 4%) MISSED 1/2 = 50.0% (at most 15%) MISSED 1/3 = 33.3% (at most 2%) MISSED",
		"convention alone 1/4 = 25.0% (at most 10%) MISSED 1/2 = 50.0% (at most 45%) MISSED 0/3 = 0.0% (at most 3%)",
		"false ready: Degraded-Succeeded", "missed ready: Healthy-Running", "wrongly failed: Progressing-Failed",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}

func TestRunPassesWhenTargetsAreMet(t *testing.T) {
	if got, err := run(t, configMap, workflow("Healthy", "Succeeded")); err != nil || strings.Contains(got, "MISSED") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRunRefusesWhatItCannotScore(t *testing.T) {
	for text, want := range map[string]string{"": "no object", configMap + "\n{": "line 2", workflow("Fine", ""): `"Fine" is not known`} {
		if _, err := run(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestRunSaysWhenNoFileIsNamed(t *testing.T) {
	t.Setenv(corpus.Variable, "")
	t.Setenv(corpus.TimelinesVariable, "")
	var out strings.Builder
	if err := corpus.Run(&out, false); err != nil || !strings.Contains(out.String(), "not scored, because STATUS_CORPUS names no file") {
		t.Errorf("got %q, %v", &out, err)
	}
}
