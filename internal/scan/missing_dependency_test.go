package scan

import (
	"strings"
	"testing"
)

const (
	network    = `resource "google_compute_network" "main" {}` + "\n"
	connection = `resource "google_service_networking_connection" "main" {
  network = google_compute_network.main.id
  #connection
}
`
	database = `resource "google_sql_database_instance" "db" {
  settings {
    ip_configuration { private_network = google_compute_network.main.self_link }
  }
  #database
}
`
	enabling = `resource "google_project_service" "api" {
  service = "container.googleapis.com"
  #enabling
}
resource "google_container_cluster" "main" {
  #cluster
}
`
)

func TestMissingDependency(t *testing.T) {
	const sql, api = "missing-dependency google_sql_database_instance.db", "missing-dependency google_container_cluster.main"
	private := network + connection + database
	for name, c := range map[string]struct {
		text  string
		edits []string
		want  string
	}{
		"no path":             {private, nil, sql},
		"through a local":     {private + `locals { after = google_service_networking_connection.main.id }`, []string{"#database", "name = local.after"}, ""},
		"quoted depends_on":   {private, []string{"#database", `depends_on = ["google_service_networking_connection.main"]`}, ""},
		"resource prefix":     {private, []string{"#database", `depends_on = [resource.google_service_networking_connection.main]`}, ""},
		"no connection":       {network + database, nil, ""},
		"public":              {private, []string{"google_compute_network.main.self_link", "null"}, ""},
		"built from the name": {private, []string{"google_compute_network.main.self_link", `"global/networks/${google_compute_network.main.name}"`}, sql},
		"another network":     {private, []string{"google_compute_network.main.self_link", `"other"`}, ""},
		"unreadable module":   {private + `module "x" { source = "example/x/google" }`, []string{"#database", "name = module.x.name"}, ""},
		"well-known module":   {private + `module "x" { source = "terraform-google-modules/network/google" }`, []string{"#database", "name = module.x.name"}, sql},
		"unrelated module":    {private + `module "x" { source = "example/x/google" }`, nil, sql},
		"undeclared block":    {private, []string{"#database", "depends_on = [time_sleep.generated]"}, ""},
		"switched off":        {private + `variable "on" { default = false }`, []string{"#connection", "count = var.on ? 1 : 0"}, ""},
		"maybe switched off":  {private + `variable "on" {}`, []string{"#connection", "count = var.on ? 1 : 0"}, ""},
		"switched together":   {private + `variable "on" {}`, []string{"#connection", "count = var.on ? 1 : 0", "#database", "count = var.on ? 1 : 0"}, sql},
		"ignored":             {network + connection + "// readiness:ignore sleep, missing-dependency\n// Peered by hand.\n" + database, nil, ""},
		"other rule ignored":  {network + connection + "# readiness:ignore sleep\n" + database, nil, sql},

		"API":                  {enabling, nil, api},
		"API in order":         {enabling, []string{"#cluster", "project = google_project_service.api.project"}, ""},
		"another API":          {enabling, []string{"container.g", "run.g"}, ""},
		"another project":      {enabling, []string{"#cluster", `project = "a"`, "#enabling", `project = "b"`}, ""},
		"provider's project":   {enabling + `provider "google" { project = "a" }`, []string{"#enabling", `project = "a"`}, api},
		"through the provider": {enabling + "provider \"google\" {\nalias = \"late\"\nregion = google_project_service.api.id\n}", []string{"#cluster", "provider = google.late"}, ""},
		"reverse order":        {enabling, []string{"#enabling", "depends_on = [google_container_cluster.main]"}, ""},
		"list of APIs":         {enabling, []string{`"container.googleapis.com"`, "each.key", "#enabling", `for_each = toset(["container.googleapis.com"])`}, api},
		"filtered list":        {enabling, []string{`"container.googleapis.com"`, "each.key", "#enabling", `for_each = setsubtract(["container.googleapis.com"], [])`}, ""},
		"enabled with another": {enabling + `resource "google_project_service" "x" { service = "composer.googleapis.com" }`, []string{"#cluster", "depends_on = [google_project_service.x]"}, ""},
		"gate with no edge":    {enabling + `resource "readiness_google_access" "api" {}`, []string{"#cluster", "depends_on = [readiness_google_access.api]"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := scanDir(t, folder(t, "main.tf", strings.NewReplacer(c.edits...).Replace(c.text)))
			if c.want == "" {
				wantFindings(t, r)
			} else {
				wantFindings(t, r, c.want)
			}
		})
	}
}

func TestAPIsEnabledByTheProjectServicesModule(t *testing.T) {
	module := `module "apis" {
  source        = "terraform-google-modules/project-factory/google//modules/project_services"
  activate_apis = ["compute.googleapis.com"]
  enable_apis   = true
}
`
	wantFindings(t, scanDir(t, folder(t, "main.tf", module+network)), "missing-dependency google_compute_network.main")
	wantFindings(t, scanDir(t, folder(t, "main.tf", strings.Replace(module, "true", "false", 1)+network)))
	wantFindings(t, scanDir(t, folder(t, "main.tf", module+strings.Replace(network, "{}", "{ depends_on = [module.apis] }", 1))))
}

func TestDeletingTheDefaultNetworkEnablesCompute(t *testing.T) {
	text := `resource "google_project" "it" { auto_create_network = false }
resource "google_compute_network" "main" { project = google_project.it.project_id }
resource "google_project_service" "compute" {
  project = google_project.it.project_id
  service = "compute.googleapis.com"
}`
	wantFindings(t, scanDir(t, folder(t, "main.tf", text)))
	wantFindings(t, scanDir(t, folder(t, "main.tf", strings.Replace(text, "false", "true", 1))), "missing-dependency google_compute_network.main")
}

func TestPathsThroughModules(t *testing.T) {
	child := `variable "network" {}` + "\n" + strings.Replace(database, "google_compute_network.main.self_link", "var.network", 1)
	call := func(source, more string) string {
		return network + connection + "module \"db\" {\nsource = \"" + source + "\"\nnetwork = google_compute_network.main.id\n" + more + "\n}\n"
	}
	t.Run("depends_on of the call", func(t *testing.T) {
		wantFindings(t, scanDir(t, folder(t, "db/main.tf", child, "main.tf", call("./db", "depends_on = [google_service_networking_connection.main]"))))
	})
	t.Run("an input that the instance does not read", func(t *testing.T) {
		dir := folder(t, "db/main.tf", child+`variable "after" {}`, "main.tf", call("./db", "after = google_service_networking_connection.main.id"))
		wantFindings(t, scanDir(t, dir), "missing-dependency module.db")
	})
	t.Run("two roots", func(t *testing.T) {
		dir := folder(t, "db/main.tf", child, "a/main.tf", call("../db", ""), "b/main.tf", call("../db", ""))
		r := scanDir(t, dir)
		wantFindings(t, r, "missing-dependency module.db", "missing-dependency module.db")
		if text := r.Findings[0].text(); !strings.Contains(text, "orders module.db.google_sql_database_instance.db") || r.Findings[0].File != "a/main.tf" {
			t.Errorf("the finding does not say which call has the race: %s", text)
		}
	})
	t.Run("installed", func(t *testing.T) {
		dir := folder(t, ".terraform/modules/db/main.tf", child+`resource "time_sleep" "theirs" {}`, "main.tf", call("example/db/google", ""),
			".terraform/modules/modules.json", `{"Modules": [{"Key": "db", "Dir": ".terraform/modules/db"}]}`)
		wantFindings(t, scanDir(t, dir), "missing-dependency module.db")
	})
	t.Run("installed sql-db module", func(t *testing.T) {
		instance := strings.Replace(database, "google_compute_network.main.self_link", `lookup(var.ip_configuration, "private_network", null)`, 1)
		for more, want := range map[string][]string{
			"ip_configuration = { private_network = google_compute_network.main.id }":                    {"missing-dependency module.db"},
			"ip_configuration = { private_network = google_service_networking_connection.main.network }": nil,
			"ip_configuration = { ipv4_enabled = true }":                                                 nil,
		} {
			wantFindings(t, scanDir(t, folder(t, ".terraform/modules/db/main.tf", instance+`variable "ip_configuration" {}`,
				"main.tf", call("terraform-google-modules/sql-db/google//modules/postgresql", more),
				".terraform/modules/modules.json", `{"Modules": [{"Key": "db", "Dir": ".terraform/modules/db"}]}`)), want...)
		}
	})
	t.Run("override file", func(t *testing.T) {
		wantFindings(t, scanDir(t, folder(t, "main.tf", network+connection+database,
			"db_override.tf", `resource "google_sql_database_instance" "db" { depends_on = [google_service_networking_connection.main] }`)))
	})
}
