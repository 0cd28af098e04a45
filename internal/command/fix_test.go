package command

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestFixDiffWritesNothing(t *testing.T) {
	t.Chdir(moduleFolder(t, "main.tf", sleepAfterAPI))
	status, stdout, _ := runOnFiles("fix", "-diff")
	if status != 1 || !strings.HasPrefix(stdout, "--- a/main.tf\n+++ b/main.tf\n@@") || !strings.Contains(stdout, "\n+resource \"readiness_google_access\" \"api\" {\n") {
		t.Errorf("exit status %d:\n%s", status, stdout)
	}
	if readMainFile(t) != sleepAfterAPI {
		t.Error("-diff changed the file")
	}
	if status, stdout, _ := runOnFiles("fix", "main.tf"); status != 0 || !strings.Contains(stdout, "Fixed 1 finding in 1 file") {
		t.Errorf("exit status %d:\n%s", status, stdout)
	}
	if status, stdout, _ := runOnFiles("fix", "-diff"); status != 0 || stdout != "" {
		t.Errorf("after the fix the exit status is %d:\n%s", status, stdout)
	}
}

func TestFixSaysWhatItLeftAndEndsWithTheSteps(t *testing.T) {
	text := aSleep + sleepAfterAPI + `data "google_project" "it" { depends_on = [time_sleep.api] }`
	t.Chdir(moduleFolder(t, "main.tf", text))
	_, stdout, _ := runOnFiles("fix")
	if readMainFile(t) != text || !strings.Contains(stdout, "Left 2 findings") || !strings.Contains(stdout, "1 because the edit needs review, and -unsafe makes it (main.tf:3)") {
		t.Errorf("got:\n%s", stdout)
	}
	_, stdout, _ = runOnFiles("fix", "-unsafe")
	if !strings.Contains(stdout, "it defers data.google_project.it") || !strings.HasSuffix(stdout, "  terraform apply -target=readiness_google_access.api -target=time_sleep.api\n") {
		t.Errorf("got:\n%s", stdout)
	}
}

func TestFixChangesNothingIfAFileDoesNotParse(t *testing.T) {
	t.Chdir(moduleFolder(t, "main.tf", sleepAfterAPI, "other/broken.tf", "\nresource {"))
	status, _, stderr := runOnFiles("fix")
	if status != exitUsage || !strings.Contains(stderr, "other/broken.tf:2: The file does not parse") || readMainFile(t) != sleepAfterAPI {
		t.Errorf("exit status %d: %s", status, stderr)
	}
	if status, _, stderr := runOnFiles("fix", "-exclude", "other"); status != 0 || readMainFile(t) == sleepAfterAPI {
		t.Errorf("with -exclude the exit status is %d: %s", status, stderr)
	}
}

func TestFixGivesPathsFromTheCurrentFolder(t *testing.T) {
	dir := moduleFolder(t, "modules/gcp/infra/main.tf", sleepAfterAPI, "other/main.tf", "")
	for _, c := range []struct{ from, path, want string }{
		{".", "modules/gcp", "modules/gcp/infra/main.tf"},
		{"modules", filepath.Join(dir, "modules/gcp"), "gcp/infra/main.tf"},
		{"other", "../modules", "../modules/gcp/infra/main.tf"},
	} {
		t.Chdir(filepath.Join(dir, c.from))
		_, stdout, stderr := runOnFiles("fix", "-diff", c.path)
		if !strings.HasPrefix(stdout, "--- a/"+c.want+"\n+++ b/"+c.want+"\n") || !strings.HasPrefix(stderr, c.want+":2: ") {
			t.Errorf("want %s, got:\n%s%s", c.want, stdout, stderr)
		}
	}
}

func TestFixDiffShowsUnchangedLinesAsContext(t *testing.T) {
	t.Chdir(moduleFolder(t, "main.tf", `resource "google_project_service" "run" { service = "run.googleapis.com" }
resource "time_sleep" "api" {
  depends_on = [google_project_service.run]
}
`))
	_, stdout, _ := runOnFiles("fix", "-diff")
	if !strings.Contains(stdout, "\n }\n") || strings.Contains(stdout, "\n-}\n") {
		t.Errorf("got:\n%s", stdout)
	}
}

func TestFixCountsTheEditsThatNeedUnsafe(t *testing.T) {
	unsafe := sleepAfterAPI + `data "google_project" "it" { depends_on = [time_sleep.api] }`
	for want, files := range map[string][]string{
		"There is nothing to change.": {"main.tf", aSleep},
		"1 edit needs -unsafe.":       {"main.tf", unsafe},
		"2 edits need -unsafe.":       {"a/main.tf", unsafe, "b/main.tf", unsafe},
	} {
		if _, stdout, _ := runOnFiles("fix", moduleFolder(t, files...)); !strings.HasPrefix(stdout, want) {
			t.Errorf("want %q, got:\n%s", want, stdout)
		}
	}
}
