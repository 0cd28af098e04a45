package command

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"
)

const (
	races         = "../scan/testdata/races"
	aSleep        = `resource "time_sleep" "it" { create_duration = "1m" }` + "\n"
	sleepAfterAPI = `resource "google_project_service" "run" { service = "run.googleapis.com" }
resource "time_sleep" "api" { depends_on = [google_project_service.run] }
resource "terraform_data" "größe" { depends_on = [time_sleep.api] }
`
)

func runOnFiles(args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	return Run(context.Background(), Program{Stdout: &out, Stderr: &errs}, args), out.String(), errs.String()
}

func runScanCommand(args ...string) (status int, stdout, stderr string) {
	return runOnFiles(append([]string{"scan"}, args...)...)
}

// moduleFolder writes pairs of a name and a text to a new folder.
func moduleFolder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		writeModuleFile(t, filepath.Join(dir, file[0]), file[1])
	}
	return dir
}

func writeModuleFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func readMainFile(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("main.tf")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestScanExitStatus(t *testing.T) {
	warning := moduleFolder(t, "main.tf", `resource "kind_cluster" "it" {}`+"\n"+`provider "helm" { kubernetes = { host = kind_cluster.it.endpoint } }`)
	for _, c := range []struct {
		args []string
		want int
	}{
		{[]string{races}, 1},
		{[]string{races, "-fail-on", "never"}, 0},
		{[]string{warning}, 0},
		{[]string{"-fail-on=warning", warning}, 1},
		{[]string{"-fail-on=warning", moduleFolder(t, "main.tf", aSleep)}, 0},
		{[]string{"-h"}, 0},
		{[]string{"-format", "xml"}, 2},
		{[]string{"-fail-on", "note"}, 2},
		{[]string{"-verbose"}, 2},
		{[]string{warning, races}, 1},
		{[]string{"missing"}, 2},
		{[]string{races + "/main.tf"}, 1},
		{[]string{"scan.go"}, 2},
		{[]string{"-disable", "missing-dependency", races}, 0},
		{[]string{"-disable", "typo"}, 2},
		{[]string{"-exclude", "*.tf", races}, 0},
		{[]string{"-exclude", "["}, 2},
		{[]string{"-baseline", "scan.go"}, 2},
	} {
		if status, _, stderr := runScanCommand(c.args...); status != c.want || (status == 2) != strings.Contains(stderr, "usage:") {
			t.Errorf("%q: exit status %d, want %d: %s", c.args, status, c.want, stderr)
		}
	}
}

func TestScanTextEndsWithTheSecondsSlept(t *testing.T) {
	_, stdout, _ := runScanCommand("-all", moduleFolder(t, "main.tf", aSleep+`
variable "wait" { default = "1.5m" }
resource "google_project_service" "run" {}
resource "time_sleep" "api" {
  create_duration  = var.wait
  destroy_duration = "10s"
  depends_on       = [google_project_service.run]
}
resource "terraform_data" "api" {
  provisioner "local-exec" { command = "sleep 5" }
  depends_on = [google_project_service.run]
}`))
	if !strings.HasPrefix(stdout, "main.tf:1: note: time_sleep.it [sleep]") || !strings.HasSuffix(stdout, "take 165 seconds, of which gates can replace 95.\n") {
		t.Errorf("got:\n%s", stdout)
	}
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	// The package keeps the official schema in a constant that it does not export.
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	schema := gojsonschema.NewBytesLoader(source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')])
	violations := func(text string) []gojsonschema.ResultError {
		result, err := gojsonschema.Validate(schema, gojsonschema.NewStringLoader(text))
		if err != nil {
			t.Fatal(err)
		}
		return result.Errors()
	}
	_, stdout, _ := runScanCommand("-format", "sarif", moduleFolder(t, "a b/main.tf", "\n"+sleepAfterAPI, "broken.tf", "{"))
	document, err := sarif.FromString(stdout)
	if found := violations(stdout); err != nil || len(found) > 0 {
		t.Fatal(err, found)
	}
	first := document.Runs[0].Results[0]
	place := first.Locations[0].PhysicalLocation
	if got := fmt.Sprint(*first.RuleID, " ", first.Level, " ", *place.ArtifactLocation.URI, ":", *place.Region.StartLine); got != "sleep note a%20b/main.tf:3" {
		t.Errorf("the first result is %q", got)
	}
	if n := len(document.Runs[0].Invocations[0].ToolExecutionNotifications); n != 1 {
		t.Errorf("%d notifications, want one for broken.tf", n)
	}
	if len(violations(strings.ReplaceAll(stdout, `"note"`, `"remark"`))) == 0 {
		t.Error("the schema accepts an invalid level")
	}
}

func TestScanOfAFolderWithoutModulesSaysSo(t *testing.T) {
	if status, _, stderr := runScanCommand(moduleFolder(t, ".terraform/main.tf", aSleep)); status != 0 || !strings.Contains(stderr, "no .tf or .tofu file") {
		t.Errorf("exit status %d: %s", status, stderr)
	}
}

func TestScanFoldsTheSleepsThatStay(t *testing.T) {
	_, stdout, _ := runScanCommand(moduleFolder(t, "main.tf", aSleep+sleepAfterAPI))
	for part, want := range map[string]bool{
		"time_sleep.it [sleep]": false, "Waits that stay (time_sleep.it): 0 that no gate can replace, and 1 for which scan cannot tell": true,
		"time_sleep.api [sleep]": true, `"tfready fix" makes this edit. See docs/guides/scan.md#sleep`: true,
	} {
		if strings.Contains(stdout, part) != want {
			t.Errorf("%q should be there: %v\n%s", part, want, stdout)
		}
	}
}

func TestScanJSONHasTheFixAndTheResources(t *testing.T) {
	_, stdout, _ := runScanCommand("-format=json", moduleFolder(t, "main.tf", aSleep+sleepAfterAPI))
	text := strings.Join(strings.Fields(stdout), " ")
	if !strings.Contains(text, `"fix": null, "resources": []`) || !strings.Contains(text, `"fix": "safe", "resources": [ "terraform_data.größe" ]`) {
		t.Errorf("got %s", stdout)
	}
}

func TestBaselineHidesOldFindingsWhereverTheyMove(t *testing.T) {
	for _, format := range []string{"json", "sarif"} {
		t.Chdir(moduleFolder(t, "main.tf", sleepAfterAPI))
		_, report, _ := runScanCommand("-format", format)
		writeModuleFile(t, "baseline", "\ufeff"+report)
		writeModuleFile(t, "main.tf", aSleep)
		writeModuleFile(t, "moved.tf", "\n\n"+sleepAfterAPI)
		if _, stdout, _ := runScanCommand("-all", "-baseline", "baseline"); strings.Contains(stdout, "time_sleep.api") || !strings.Contains(stdout, "time_sleep.it") {
			t.Errorf("%s: got %s", format, stdout)
		}
		if status, stdout, _ := runOnFiles("fix", "-diff", "-baseline", "baseline"); status != 0 {
			t.Errorf("%s: fix would change a finding of the baseline: %s", format, stdout)
		}
	}
}

func TestSARIFFixMakesTheSameFileAsFix(t *testing.T) {
	t.Chdir(moduleFolder(t, "main.tf", sleepAfterAPI))
	_, stdout, _ := runScanCommand("-format=sarif")
	var log sarifLog
	if err := json.Unmarshal([]byte(stdout), &log); err != nil {
		t.Fatal(err)
	}
	text := []rune(sleepAfterAPI)
	offset := func(line, column int) int {
		return len([]rune(strings.Join(strings.SplitAfter(sleepAfterAPI, "\n")[:line-1], ""))) + column - 1
	}
	for _, r := range slices.Backward(log.Runs[0].Results[0].Fixes[0].Changes[0].Replacements) {
		text = slices.Replace(text, offset(r.Deleted.StartLine, r.Deleted.StartColumn), offset(r.Deleted.EndLine, r.Deleted.EndColumn), []rune(r.Inserted.Text)...)
	}
	runOnFiles("fix")
	if got := readMainFile(t); got != string(text) || got == sleepAfterAPI {
		t.Errorf("fix wrote:\n%s\nSARIF gives:\n%s", got, string(text))
	}
}
