package scan

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

// asJSON returns all that a report prints, apart from fingerprints, which depend on the repository.
func asJSON(t *testing.T, r *Report) string {
	t.Helper()
	for i := range r.Findings {
		r.Findings[i].Fingerprint = ""
	}
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

const aSleep = `resource "time_sleep" "it" { create_duration = "1m" }` + "\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := filesIn(t, "testdata")
	t.Chdir(folder(t, clean...))
	want := asJSON(t, scanDir(t, "."))
	for name, save := range map[string]func(string) string{
		"byte order mark": func(text string) string { return "\ufeff" + text },
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			var saved []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				saved = append(saved, byte(unit), byte(unit>>8))
			}
			return string(saved)
		},
	} {
		files := slices.Clone(clean)
		for i := 1; i < len(files); i += 2 {
			files[i] = save(files[i])
		}
		t.Chdir(folder(t, files...))
		if asJSON(t, scanDir(t, ".")) != want {
			t.Errorf("%s changes the report", name)
		}
	}
}

func TestTofuFileHidesItsTerraformTwin(t *testing.T) {
	dir := folder(t, "main.tf", aSleep, "main.tofu", `resource "time_sleep" "tofu" {}`)
	wantFindings(t, scanDir(t, dir), "sleep time_sleep.tofu")
}

func TestProblemsLeaveTheRestScanned(t *testing.T) {
	var chain []string
	for i := range 60 {
		chain = append(chain, fmt.Sprintf("m%d/main.tf", i), fmt.Sprintf(`module "next" { source = "../m%d" }`, i+1))
	}
	for want, files := range map[string][]string{
		"bad.tf:2: The file does not parse": {"bad.tf", "\nresource {"},
		"bad.tf.json:2: The file does not":  {"bad.tf.json", "{\n,}"},
		"exceeded max depth":                {"bad.tf.json", strings.Repeat("[", 100_000)},
		"more than 1000 brackets":           {"bad.tf", "a = " + strings.Repeat("(", 100_000)},
		"more than 50000 operators":         {"bad.tf", "a = " + strings.Repeat("!", 100_000)},
		"bad.tf:2: The file does not parse, and was skipped: it has a heredoc": {"bad.tf", "\na = <<EOT\n" + strings.Repeat("some text\n", 140_000) + "EOT\n"},
		"at most 8 MiB":                        {"bad.tf", strings.Repeat(" ", 9<<20)},
		"module cycle module.b > module.again": {"a/main.tf", `module "b" { source = "../b" }`, "b/main.tf", `module "again" { source = "../a" }`},
		"nested more than 50 deep":             chain,
		"there is no module in":                {"a/main.tf", `module "b" { source = "../typo" }`},
	} {
		r := scanDir(t, folder(t, append(files, "main.tf", aSleep)...))
		wantFindings(t, r, "sleep time_sleep.it")
		if got := problemsOf(r); !strings.Contains(got, want) {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}

func TestLocalsThatMultiplyOrLoopEnd(t *testing.T) {
	text := "locals {\nloop = local.loop\nl0 = \"sleep 1; \"\n"
	for i := range 40 {
		text += fmt.Sprintf("l%d = \"${local.l%d} ${local.l%[2]d}\"\n", i+1, i)
	}
	text += "}\nresource \"terraform_data\" \"it\" {\nprovisioner \"local-exec\" { command = \"${local.loop} ${local.l40}\" }\n}"
	wantFindings(t, scanDir(t, folder(t, "main.tf", text)), "wait-script terraform_data.it")
}

func TestWellKnownModulesAndScriptFiles(t *testing.T) {
	after := "\n" + `resource "time_sleep" "it" { depends_on = [module.it] }`
	for text, want := range map[string]string{
		`module "it" { source = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster" }` + after:                "cluster = module.it.cluster_id",
		`module "it" { source = "terraform-google-modules/project-factory/google//modules/project_services" }` + after:                 "project = module.it.project_id",
		`module "it" { source = "terraform-google-modules/org-policy/google" }` + after:                                                "organization policy",
		`module "it" { source = "example/unknown/google" }` + after:                                                                    "Cannot tell",
		"module \"it\" {\nsource = \"terraform-google-modules/gcloud/google\"\ncreate_cmd_entrypoint = \"${path.module}/wait.sh\"\n}":  `kind = "Job"`,
		"module \"it\" {\nsource = \"terraform-aws-modules/eks/aws\"\nname = \"prod\"\n}\nprovider \"kubectl\" { host = module.it.x }": `"--name", "prod"`,
	} {
		r := scanDir(t, folder(t, "main.tf", text, "wait.sh", "kubectl wait --for=condition=complete job/migrate"))
		if len(r.Findings) != 1 || !strings.Contains(r.Findings[0].text(), want) {
			t.Errorf("%s\nwant %q, got %+v", text, want, r)
		}
	}
}

func TestSecretsStayOutOfTheReport(t *testing.T) {
	stdout := asJSON(t, scanDir(t, folder(t, "main.tf", `
provider "google" { access_token = "hunter2" }
resource "google_project_service" "run" { service = "run.googleapis.com" }
resource "time_sleep" "api" { depends_on = [google_project_service.run] }
resource "terraform_data" "it" {
  provisioner "local-exec" { command = "until curl 'https://admin:hunter2@example.com/health?key=hunter2'; do sleep 1; done" }
}
resource "kubectl_manifest" "secret" { yaml_body = "kind: Secret\nstringData: {a: hunter2}" }
resource "time_sleep" "it" { depends_on = [kubectl_manifest.secret] }`)))
	if strings.Contains(stdout, "hunter2") || !strings.Contains(stdout, "https://example.com/health") {
		t.Errorf("got:\n%s", stdout)
	}
}

func TestSuggestionMakesNoCycleThroughAModule(t *testing.T) {
	r := scanDir(t, folder(t, "main.tf", `
module "db" {
  source = "./db"
  after  = time_sleep.it.id
}
resource "time_sleep" "it" { triggers = { db = module.db.link } }`, "db/main.tf", `
variable "after" {}
resource "google_sql_database_instance" "it" {}
output "link" { value = google_sql_database_instance.it.self_link }`))
	if text := r.Findings[0].text(); !strings.Contains(text, "instance = module.db.link") || strings.Contains(text, "depends_on") {
		t.Errorf("got %s", text)
	}
}

func TestNameOfASleepSettlesWhatItWaitsFor(t *testing.T) {
	const blocks = `
module "project" { source = "./project" }
resource "aws_eks_cluster" "it" {}
resource "helm_release" "app" { depends_on = [time_sleep.%[1]s] }
resource "time_sleep" "%[1]s" { depends_on = [%[2]s] }`
	for _, c := range []struct{ name, after, want string }{
		{"wait_for_project_services", "module.project", `no gate checks google_project_iam_member.ops, so keep the sleep if it is also for that. resource "readiness_google_access"`},
		{"wait_for_apis_and_iam", "module.project", "Keep this sleep"},
		{"wait_for_webhook", "aws_eks_cluster.it", "readiness_kube_admission"},
		{"wait", "aws_eks_cluster.it", "readiness_kube_endpoint"},
	} {
		r := scanDir(t, folder(t, "main.tf", fmt.Sprintf(blocks, c.name, c.after), "project/main.tf", `
resource "google_project_service" "run" { service = "run.googleapis.com" }
resource "google_project_iam_member" "ops" { member = "group:ops@example.com" }`))
		if text := r.Findings[len(r.Findings)-1].text(); !strings.Contains(text, c.want) {
			t.Errorf("%s: want %q, got %s", c.name, c.want, text)
		}
	}
}

func TestSleepAfterABlockThatWasNotRead(t *testing.T) {
	r := scanDir(t, folder(t, "apis.tf", "{% if templated %}", "main.tf", `resource "time_sleep" "it" { depends_on = [google_project_service.run] }`))
	if text := r.Findings[0].text(); !strings.Contains(text, "a block that was not found") {
		t.Errorf("got %s", text)
	}
}

func problemsOf(r *Report) (text string) {
	for _, p := range r.Problems {
		text += fmt.Sprintf("%s:%d: %s\n", p.File, p.Line, p.Message)
	}
	return text
}

func TestOnlyToolsOwnFoldersAreSkipped(t *testing.T) {
	var files []string
	for _, dir := range []string{".workshop", ".terraform/modules/a", "a/.terragrunt-cache/b", ".git", ".data/modules/a"} {
		files = append(files, dir+"/main.tf", aSleep)
	}
	r := scanDir(t, folder(t, append(files, ".data/modules/modules.json", "{}")...))
	if len(r.Findings) != 1 || r.Findings[0].File != ".workshop/main.tf" {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestSeveralPathsAndExclusions(t *testing.T) {
	t.Chdir(folder(t, "a/main.tf", aSleep, "a/more.tf", strings.Replace(aSleep, `"it"`, `"more"`, 1), "b/c/main.tf", aSleep, "d/main.tf", aSleep))
	for want, options := range map[string]Options{
		"a/more.tf b/c/main.tf":           {Paths: []string{"a/more.tf", "b"}},
		"c/main.tf":                       {Paths: []string{"b"}},
		"a/more.tf":                       {Paths: []string{"."}, Exclude: []string{"main.tf"}},
		"a/main.tf a/more.tf d/main.tf":   {Paths: []string{"."}, Exclude: []string{"c"}},
		"b/c/main.tf":                     {Paths: []string{"."}, Exclude: []string{"a/*.tf", "./d/"}},
		"a/main.tf b/c/main.tf d/main.tf": {Paths: []string{".", "a"}, Exclude: []string{"**/mo*"}},
		"":                                {Paths: []string{"."}, Disable: []string{"sleep"}},
	} {
		r, err := Run(options)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range r.Findings {
			got = append(got, f.File)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %q, want %q", options, got, want)
		}
	}
}

func TestEveryRuleHasItsSectionInTheGuide(t *testing.T) {
	guide := fileText(filepath.Join("..", "..", "templates", "guides", "scan.md.tmpl"))
	for _, rule := range Rules {
		if _, anchor, _ := strings.Cut(rule.Help(), "scan.md#"); !strings.Contains(guide, "\n### "+anchor+"\n") {
			t.Errorf("the guide has no section for %s", rule.Help())
		}
	}
}
