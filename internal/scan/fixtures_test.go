package scan

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func scanDir(t testing.TB, paths ...string) *Report {
	t.Helper()
	r, err := Run(Options{Paths: paths})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// folder writes pairs of a name and a text to a new folder.
func folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(file[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// filesIn returns pairs of a name and a text, for folder.
func filesIn(t testing.TB, dir string) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		files = append(files, name, string(text))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (f Finding) ruleAndGate() string {
	if f.Gate == nil {
		return f.Rule + " none"
	}
	return f.Rule + " " + strings.TrimPrefix(*f.Gate, "readiness_")
}

// text returns the message and the suggestion, without the spaces that align arguments.
func (f Finding) text() string {
	if f.Suggestion == nil {
		return f.Message
	}
	return f.Message + " " + strings.Join(strings.Fields(*f.Suggestion), " ")
}

func wantFindings(t *testing.T, r *Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		got = append(got, f.Rule+" "+f.Address)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q; problems: %v", got, want, r.Problems)
	}
}

// In a fixture, "want: RULE GATE" stands above each block with a finding, and "has: TEXT" below that.
func TestFixtures(t *testing.T) {
	annotation := regexp.MustCompile(`(want|has): (.*)`)
	want := map[string][]string{}
	for file := range slices.Chunk(filesIn(t, "testdata"), 2) {
		lines, key := strings.Split(file[1], "\n"), ""
		for i, line := range lines {
			switch match := annotation.FindStringSubmatch(line); {
			case match == nil:
			case match[1] == "has":
				want[key] = append(want[key], match[2])
			case strings.HasSuffix(file[0], ".json"):
				want[fmt.Sprintf("%s:%d %s", file[0], i, strings.TrimSuffix(match[2], `",`))] = nil
			default:
				block := i + 1 + slices.IndexFunc(lines[i:], func(l string) bool { return !strings.HasPrefix(l, "#") })
				key = fmt.Sprintf("%s:%d %s", file[0], block, match[2])
				want[key] = nil
			}
		}
	}
	r := scanDir(t, "testdata")
	for _, f := range r.Findings {
		key := fmt.Sprintf("%s:%d %s", f.File, f.Line, f.ruleAndGate())
		parts, wanted := want[key]
		if !wanted {
			t.Errorf("unexpected %s: %s", key, f.text())
		}
		for _, part := range parts {
			if !strings.Contains(f.text(), part) {
				t.Errorf("%s lacks %q: %s", key, part, f.text())
			}
		}
		delete(want, key)
	}
	if len(want) > 0 || len(r.Problems) > 0 {
		t.Errorf("not found: %q; problems: %v", want, r.Problems)
	}
}

const stacks = "../../examples/stacks"

func TestExampleStacksAreClean(t *testing.T) {
	r := scanDir(t, stacks)
	wantFindings(t, r)
	if r.Files == 0 || len(r.Problems) > 0 {
		t.Errorf("read %d files, with problems %v", r.Files, r.Problems)
	}
}

func TestExampleStacksWithoutTheirOrdering(t *testing.T) {
	for _, c := range []struct{ stack, pattern, replacement, want string }{
		{"private-cloud-sql", `depends_on += \[readiness_network_peering.*`, "", "missing-dependency google_sql_database_instance.main"},
		{"node-pool-replacement", `create_before_destroy += true`, "", "held-instance-group google_compute_region_backend_service.web"},
		{"clean-teardown", `depends_on += \[readiness_gke_cluster.*`, "", "ungated-cluster google_container_cluster.main"},
		{"module-chain", `readiness_gke_cluster.main.id`, "google_container_cluster.main.id", "ungated-cluster google_container_cluster.main"},
		{"clean-teardown", `ephemeral.readiness_kube_connection.main.host`, "google_container_cluster.main.endpoint", "provider-from-cluster provider.kubernetes"},
		{"fleet-mesh", `depends_on += \[readiness_gke_fleet.*`, "", "unordered-relay-user google_container_cluster.main"},
		// These two wait for a cluster's controllers, which no rule can see is needed. A sleep in the gate's place is found.
		{"cert-manager", `(?s)resource "readiness_kube_admission".*?\n}`, `resource "time_sleep" "it" { depends_on = [helm_release.cert_manager] }`, "sleep time_sleep.it"},
		{"neg-load-balancer", `(?s)resource "readiness_gke_neg".*?\n}`, `resource "time_sleep" "it" { depends_on = [kubernetes_service_v1.web] }`, "sleep time_sleep.it"},
	} {
		t.Run(c.stack, func(t *testing.T) {
			files := filesIn(t, filepath.Join(stacks, c.stack))
			for i := 1; i < len(files); i += 2 {
				files[i] = regexp.MustCompile(c.pattern).ReplaceAllString(files[i], c.replacement)
			}
			r := scanDir(t, folder(t, files...))
			wantFindings(t, r, c.want)
			gate := regexp.MustCompile(`"(readiness_\w+)"`).FindStringSubmatch(c.pattern)
			if gate != nil && len(r.Findings) > 0 && !strings.Contains(r.Findings[0].text(), gate[1]) {
				t.Errorf("the advice does not bring %s back: %s", gate[1], r.Findings[0].text())
			}
		})
	}
}

func TestSleepInPlaceOfTheFleetGateBringsItBack(t *testing.T) {
	files := append(filesIn(t, filepath.Join(stacks, "fleet-mesh")),
		"gate.tf", `resource "time_sleep" "mesh" { depends_on = [google_gke_hub_membership.main] }`)
	for i := range files {
		files[i] = strings.ReplaceAll(files[i], "readiness_gke_fleet.mesh", "time_sleep.mesh")
	}
	r := scanDir(t, folder(t, files...))
	wantFindings(t, r, "sleep time_sleep.mesh")
	if text := r.Findings[0].text(); !strings.Contains(text, "membership = google_gke_hub_membership.main.id features = [google_gke_hub_feature.mesh.name]") {
		t.Errorf("the gate would pass before the mesh is installed: %s", text)
	}
}

func FuzzScan(f *testing.F) {
	for file := range slices.Chunk(filesIn(f, "testdata"), 2) {
		f.Add(file[1], strings.HasSuffix(file[0], ".json"))
	}
	f.Add(`module "self" { source = "./" }`, false)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		name := "main.tf"
		if isJSON {
			name += ".json"
		}
		// The folder is nested so that a source of "../" finds nothing else.
		dir := filepath.Join(folder(t, "a/b/"+name, text), "a/b")
		r := scanDir(t, dir)
		if _, err := r.Fix(true); err != nil && len(r.Problems) == 0 {
			t.Error(err)
		}
		for _, found := range r.Findings {
			if found.Line < 1 || found.Message == "" || (found.Gate == nil) != (found.Suggestion == nil) {
				t.Errorf("incomplete finding: %+v", found)
			}
		}
	})
}
