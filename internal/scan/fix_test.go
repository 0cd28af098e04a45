package scan

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"terraform-provider-readiness/internal/scan/edit"
)

func applyFix(t *testing.T, unsafe bool, paths ...string) *Fix {
	t.Helper()
	fix, err := scanDir(t, paths...).Fix(unsafe)
	if err == nil {
		err = edit.Write(fix.Patches)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fix
}

func TestFixKeepsLayoutAndComments(t *testing.T) {
	const before = `terraform {
  required_providers {
    google = { source = "hashicorp/google" } # Pinned elsewhere.
  }
}

resource "google_project_service" "run" { service = "run.googleapis.com" }

# The API is slow.
resource "time_sleep" "it" {
  create_duration = "1m" # Found by trial.
  depends_on      = [google_project_service.run]
} # End.

resource "google_cloud_run_service" "a" {
	depends_on = [
		# First.
		time_sleep.it, # Then.
	]
}

resource "google_cloud_run_service" "b" { name   =   "b" }

resource "google_cloud_run_service" "c" {
	depends_on = [
		terraform_data.it # Last.
	]
}

resource "terraform_data" "it" {}`
	want := strings.NewReplacer(
		"elsewhere.\n", "elsewhere.\n\n    readiness = {\n      source = \"terraform.local/readiness/readiness\"\n    }\n",
		"resource \"time_sleep\" \"it\" {\n  create_duration = \"1m\" # Found by trial.\n  depends_on      = [google_project_service.run]\n",
		"# Found by trial.\nresource \"readiness_google_access\" \"it\" {\n  services = [google_project_service.run.id]\n",
		"time_sleep.it,", "readiness_google_access.it,",
		`{ name   =   "b" }`, "{\n  name   =   \"b\"\n\n  depends_on = [readiness_google_access.it]\n}",
		"terraform_data.it # Last.\n", "terraform_data.it, # Last.\n\t\treadiness_google_access.it,\n",
	).Replace(before)
	dir := folder(t, "main.tf", before)
	applyFix(t, false, dir)
	if got := filesIn(t, dir)[1]; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestWhatFixNeverEdits(t *testing.T) {
	const user = `{"resource": {"terraform_data": {"it": {"depends_on": ["time_sleep.it"]}}}}`
	for reason, files := range map[string][]string{
		".tf.json file":           {"user.tf.json", user},
		"an override file":        {"a_override.tf", block("time_sleep.it", `create_duration = "1s"`)},
		"a test file":             {"tests/a.tftest.hcl", "run \"a\" {\nassert { condition = time_sleep.it.id != null }\n}"},
		"different files for":     {"b.tf", "", "b.tofu", ""},
		"uses a value":            {"check.tf", "check \"a\" {\nassert { condition = time_sleep.it.create_duration != null }\n}"},
		"rules out Terraform 1.0": {"versions.tf", `terraform { required_version = "~> 0.12.0" }`},
	} {
		fix := applyFix(t, true, folder(t, append(files, "main.tf", runAPI+sleepOnRun)...))
		if left := fmt.Sprint(fix.Left); len(fix.Patches) > 0 || !strings.Contains(left, reason) {
			t.Errorf("want no edit because of %q, got %d, and %s", reason, len(fix.Patches), left)
		}
	}

	dir := folder(t, "a/main.tf", runAPI+sleepOnRun, "b/other.tf", "", ".terraform/modules/c/main.tf", runAPI+sleepOnRun)
	if err := os.Symlink("../a/main.tf", filepath.Join(dir, "b/main.tf")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, filepath.Join(dir, ".terraform/modules/c")} {
		if fix := applyFix(t, true, path); len(fix.Patches) > 0 || len(fix.Left) != 1 {
			t.Errorf("%s: a shared or installed file was edited: %+v", path, fix)
		}
	}
}

func TestSafetyIsJudgedOverTheRepository(t *testing.T) {
	files := []string{"modules/apis/main.tf", runAPI + sleepOnRun}
	caller := func(source string) string {
		return block("module.apis", `source = "`+source+`"`) + block("data.google_project.it", "depends_on = [module.apis]")
	}
	for name, more := range map[string][]string{
		"in Git":      {".git/HEAD", "", "envs/prod/main.tf", caller("../../modules/apis")},
		"outside Git": {"main.tf", caller("./modules/apis")},
	} {
		file := filepath.Join(folder(t, append(more, files...)...), "modules/apis/main.tf")
		if fix := applyFix(t, false, file); len(fix.Left[NeedsUnsafe]) != 1 {
			t.Errorf("%s: the caller's data source was not seen: %+v", name, fix)
		}
	}
}

func TestStepsComeInRoundsWhereOneGateFollowsWhatAnotherDefers(t *testing.T) {
	t.Chdir(folder(t, "main.tf", runAPI+sleepOnRun+block("data.google_project.it", "depends_on = [time_sleep.it]")+
		block("google_sql_database_instance.db", "project = data.google_project.it.project_id")+block("time_sleep.db", "depends_on = [google_sql_database_instance.db]")))
	want := []string{
		"terraform apply -target=readiness_google_access.it -target=time_sleep.it",
		"terraform apply -target=readiness_sql_instance.db -target=time_sleep.db",
	}
	if got := applyFix(t, true, ".").Steps; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestVerifyRefusesEditsThatBreakAModule(t *testing.T) {
	r := scanDir(t, folder(t, "main.tf", runAPI+sleepOnRun+block("terraform_data.a", "input = time_sleep.it.id")))
	sleep := r.Findings[0].change.at
	for want, text := range map[string]string{
		"does not parse":                       "resource {",
		"time_sleep.it, which is not declared": "",
		"cycle":                                block("time_sleep.it", "depends_on = [terraform_data.a]"),
	} {
		patches, _ := edit.Group([]edit.Edit{{Span: spanOf(sleep), Text: text}})
		if err := r.tree.Verify(patches); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// randomStack returns the files of a root and a module, with blocks that depend on earlier ones at random, in many layouts.
func randomStack(random *rand.Rand) (files []string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	kinds := [][2]string{
		{"google_project_service", `service = "run.googleapis.com"`}, {"google_cloud_run_service", `name = "größe"`},
		{"time_sleep", `create_duration = "1m"`}, {"time_sleep", `create_duration = "2m"`}, {"time_sleep", `destroy_duration = "1m"`},
		{"google_container_cluster", `name = "main"`}, {"kubernetes_namespace_v1", ""}, {"helm_release", `chart = "cert-manager"`},
		{"helm_release", `chart = "app"`}, {"google_sql_database_instance", ""}, {"google_compute_network", ""}, {"data.google_project", ""},
		{"module", `source = "example/addons/helm"`}, {"module", `source = "terraform-aws-modules/eks/aws"`}, {"google_service_account", ""},
		{"terraform_data", `provisioner "local-exec" { command = "until nc -z db 5432; do sleep 1; done" }`},
	}
	for _, dir := range []string{"child/", ""} {
		var addresses []string
		texts := []string{pick("", "terraform {}\n", "terraform {\n  required_providers {}\n}\n"), ""}
		if dir == "" {
			texts[1] = pick("", kubeconfig) + pick("", `provider "google" { project = "shop" }`+"\n")
		}
		for i := range 4 + random.IntN(8) {
			kind := kinds[random.IntN(len(kinds))]
			if dir == "" && i == 2 {
				kind = [2]string{"module", `source = "./child"`}
			}
			address := fmt.Sprint(kind[0], ".n", i)
			arguments := []string{pick("  ", "\t") + kind[1] + pick("", " # why", " /* ☃ */")}
			if len(addresses) > 0 && random.IntN(5) > 0 {
				items := slices.Compact([]string{pick(addresses...), pick(addresses...)})
				arguments = append(arguments, "  depends_on = "+pick("["+strings.Join(items, ",")+"]", "[\n    "+strings.Join(items, ", # a\n    ")+pick("", ",")+"\n  ]"))
			}
			if len(addresses) > 0 && kind[0] != "time_sleep" && random.IntN(4) == 0 {
				arguments = append(arguments, "  input = "+pick(addresses...)+".id")
			}
			text := block(address, arguments...)
			if len(arguments) == 1 && !strings.Contains(kind[1], "{") && random.IntN(2) == 0 {
				text = strings.ReplaceAll(block(address, kind[1]), "\n", " ") + "\n"
			}
			if (kind[0] == "google_container_cluster" || strings.Contains(kind[1], "eks")) && dir == "" && !strings.Contains(texts[1], `provider "kubernetes"`) {
				texts[1] += "provider \"kubernetes\" {\n  host = " + address + ".endpoint\n}\n"
			}
			texts[random.IntN(2)] += pick("", "\n", "\n// A comment.\n") + text
			addresses = append(addresses, address)
		}
		files = append(files, dir+"a.tf", texts[0], dir+"b.tf", strings.TrimSuffix(texts[1], pick("", "\n")))
	}
	return files
}

// savedFile is a text as an editor might save it: its byte order mark, and the bytes for each of the text's own.
type savedFile struct {
	mark    []byte
	bytesAt [][]byte
	encode  func(text string) []byte
	lineEnd string
}

func saveRandomly(random *rand.Rand, text string) savedFile {
	s := savedFile{encode: func(text string) []byte { return []byte(text) }, bytesAt: make([][]byte, len(text))}
	encoding, lineEnds := random.IntN(4), [][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n"}}[random.IntN(3)]
	if encoding == 0 {
		s.encode = func(text string) (saved []byte) {
			for _, unit := range utf16.Encode([]rune(text)) {
				saved = append(saved, byte(unit), byte(unit>>8))
			}
			return saved
		}
	}
	if encoding < 2 {
		s.mark = s.encode("\ufeff")
	}
	for i, r := range text {
		character := string(r)
		if r == '\n' {
			character = lineEnds[random.IntN(len(lineEnds))]
			if s.lineEnd == "" {
				s.lineEnd = character
			}
		}
		s.bytesAt[i] = s.encode(character)
	}
	return s
}

// with returns the saved bytes after some edits.
func (s savedFile) with(edits []edit.Edit) []byte {
	saved, done := slices.Clone(s.mark), 0
	for _, e := range edits {
		saved = append(saved, bytes.Join(s.bytesAt[done:e.Start], nil)...)
		if s.lineEnd == "\r\n" {
			e.Text = strings.ReplaceAll(e.Text, "\n", "\r\n")
		}
		saved, done = append(saved, s.encode(e.Text)...), e.End
	}
	return append(saved, bytes.Join(s.bytesAt[done:], nil)...)
}

func TestFixChangesNoByteOutsideItsEditsAndIsFinal(t *testing.T) {
	applied := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		clean := randomStack(random)
		files := slices.Clone(clean)
		saved := map[string]savedFile{}
		for i := 0; i < len(files); i += 2 {
			saved[files[i]] = saveRandomly(random, files[i+1])
			files[i+1] = string(saved[files[i]].with(nil))
		}
		dir, unsafe := folder(t, files...), seed%2 == 0
		r := scanDir(t, dir)
		fix, err := r.Fix(unsafe)
		if err == nil {
			err = edit.Write(fix.Patches)
		}
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, strings.Join(clean, "\n"))
		}
		applied += len(fix.Applied)
		edits := map[string][]edit.Edit{}
		for _, p := range fix.Patches {
			edits[r.Name(p.File)] = p.Edits
		}
		for file := range slices.Chunk(filesIn(t, dir), 2) {
			if want := saved[file[0]].with(edits[file[0]]); file[1] != string(want) {
				t.Fatalf("seed %d: %s is\n%q, want\n%q", seed, file[0], file[1], want)
			}
		}
		if again := applyFix(t, unsafe, dir); len(again.Patches) > 0 {
			t.Fatalf("seed %d: a second run makes %q:\n%s", seed, again.Applied[0].Summary+": "+again.Applied[0].Message, strings.Join(clean, "\n"))
		}
	}
	if applied < 200 {
		t.Errorf("only %d findings were fixed, which shows little", applied)
	}
}
