package scan

import (
	"fmt"
	"strings"
	"testing"
)

// Blocks that the cases share.
const (
	runAPI     = `resource "google_project_service" "run" { service = "run.googleapis.com" }` + "\n"
	sleepOnRun = "resource \"time_sleep\" \"it\" {\ncreate_duration = \"1m\"\ndepends_on = [google_project_service.run]\n}\n"
	gke        = "resource \"google_container_cluster\" \"main\" {\nname = \"main\"\nlocation = \"europe-west1\"\n}\n"
	fedFromGKE = `provider "kubernetes" { host = google_container_cluster.main.endpoint }` + "\n"
	kubeconfig = "provider \"helm\" {\nkubernetes = { config_path = \"kubeconfig\" }\n}\n"
	certs      = `resource "helm_release" "certs" { chart = "cert-manager" }` + "\n"
	relayBlock = "ephemeral \"readiness_kube_connection\" \"main\" {\nkubernetes {\ngke { cluster = \"main\" }\n}\n}\n" +
		`provider "kubernetes" { host = ephemeral.readiness_kube_connection.main.host }` + "\n"
)

// block returns a resource such as "time_sleep.it" with some arguments.
func block(address string, arguments ...string) string {
	mode := "resource"
	if rest, isData := strings.CutPrefix(address, "data."); isData {
		mode, address = "data", rest
	}
	kind, name, _ := strings.Cut(address, ".")
	if kind == "module" || kind == "provider" || kind == "output" {
		return fmt.Sprintf("%s %q {\n%s\n}\n", kind, name, strings.Join(arguments, "\n"))
	}
	return fmt.Sprintf("%s %q %q {\n%s\n}\n", mode, kind, name, strings.Join(arguments, "\n"))
}

func manifestOf(apiVersion, kind, earlier string) string {
	return block("kubectl_manifest.it", fmt.Sprintf("yaml_body = yamlencode({ apiVersion = %q, kind = %q })", apiVersion, kind), "depends_on = ["+earlier+"]")
}

// adviceCase is a configuration, and what its findings must say. Each item of want is "RULE FIX", with "-" for no fix.
// A part that starts with "!" must not be there.
type adviceCase struct {
	main  string
	files []string
	want  string
	parts []string
}

func checkAdvice(t *testing.T, cases map[string]adviceCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			dir := folder(t, append(c.files, "main.tf", c.main)...)
			r := scanDir(t, dir)
			var got, texts []string
			for _, f := range r.Findings {
				fix := "-"
				if f.Fix != nil {
					fix = *f.Fix
				}
				got, texts = append(got, f.Rule+" "+fix), append(texts, f.text())
			}
			// What fix writes counts as well, and must be final.
			applyFix(t, true, dir)
			text := strings.Join(texts, "\n") + "\nFIXED " + strings.Join(strings.Fields(strings.Join(filesIn(t, dir), " ")), " ")
			if strings.Join(got, ", ") != c.want || len(r.Problems) > 0 {
				t.Errorf("got %q, want %q; problems: %v\n%s", got, c.want, r.Problems, text)
			}
			for _, part := range c.parts {
				if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(text, unwanted) == negated {
					t.Errorf("want %q in:\n%s", part, text)
				}
			}
			if again := applyFix(t, true, dir); len(again.Applied) > 0 {
				t.Errorf("a second run changes %+v", again.Applied)
			}
		})
	}
}

func TestDeferredDataSources(t *testing.T) {
	lookup := func(more string) string { return block("data.google_project.it", more) }
	apis := []string{"apis/main.tf", runAPI + sleepOnRun + `output "id" { value = 1 }`, "apps/main.tf", lookup("")}
	call := block("module.apis", `source = "./apis"`)
	between := runAPI + sleepOnRun + block("google_cloud_run_service.it", "depends_on = [time_sleep.it]")
	checkAdvice(t, map[string]adviceCase{
		"in a module after the gate's module": {call + block("module.apps", `source = "./apps"`, "depends_on = [module.apis]"), apis, "sleep unsafe",
			[]string{"cannot read module.apps.data.google_project.it", "-target=module.apis.readiness_google_access.it -target=module.apis.time_sleep.it"}},
		"in a module that is not installed": {call + block("module.apps", `source = "example/apps/google"`, "depends_on = [module.apis]"), apis, "sleep unsafe",
			[]string{"any data source in module.apps"}},
		"of a repeated module": {block("module.apis", `source = "./apis"`, "for_each = var.projects") + lookup("depends_on = [module.apis]"), apis, "sleep unsafe",
			[]string{"'-target=module.apis[KEY].time_sleep.it'"}},
		"after an output only": {call + lookup("depends_on = [module.apis.id]"), apis, "sleep safe", nil},
		"after the sleep":      {runAPI + sleepOnRun + lookup("depends_on = [time_sleep.it]"), nil, "sleep unsafe", []string{"cannot read data.google_project.it"}},
		"after a resource":     {between + lookup("depends_on = [google_cloud_run_service.it]"), nil, "sleep safe", nil},
		"after a local":        {between + "locals { id = google_cloud_run_service.it.id }\n" + lookup("depends_on = [local.id]"), nil, "sleep unsafe", nil},
		"with a postcondition": {between + lookup("project_id = google_cloud_run_service.it.project\nlifecycle {\npostcondition {}\n}"), nil, "sleep unsafe", nil},
		"in a module to order": {runAPI + block("module.apps", `source = "./run"`), []string{"run/main.tf", lookup("") + block("google_cloud_run_service.it")},
			"missing-dependency unsafe", []string{"cannot read module.apps.data.google_project.it", `source = "./run" depends_on = [readiness_google_access.run]`}},
	})
}

func TestRelay(t *testing.T) {
	namespace := block("kubernetes_namespace_v1.a")
	eks := block("aws_eks_cluster.main", `name = "prod"`) + `provider "kubernetes" { host = aws_eks_cluster.main.endpoint }` + "\n"
	checkAdvice(t, map[string]adviceCase{
		"one finding orders every resource": {gke + fedFromGKE + block("provider.helm", "kubernetes {\nhost = google_container_cluster.main.endpoint\n}", "# Ours.\ndebug = true") +
			namespace + block("helm_release.b") + block("kubernetes_secret_v1.c", "depends_on = [kubernetes_namespace_v1.a]"), nil, "provider-from-cluster unsafe",
			[]string{"Terraform 1.10", "helm_release.b, kubernetes_namespace_v1.a, kubernetes_secret_v1.c", `"b" { depends_on = [readiness_gke_cluster.main] lifecycle`,
				"depends_on = [kubernetes_namespace_v1.a] lifecycle", "kubernetes { host = ephemeral", "# Ours. debug = true", "!main_2", "!main.endpoint"}},
		"the cluster's name from a module": {block("module.c", `source = "./c"`, "prefix = var.prefix") + "variable \"prefix\" {}\n" + `provider "kubernetes" { host = module.c.host }` + "\n" + namespace,
			[]string{"c/main.tf", "variable \"prefix\" {}\n" + strings.Replace(gke, `name = "main"`, `name = "${var.prefix}-gke"`, 1) + `output "host" { value = google_container_cluster.main.endpoint }`},
			"provider-from-cluster unsafe", []string{`gke { cluster = "${var.prefix}-gke" location = "europe-west1" }`, "depends_on = [module.c]"}},
		"a name that a resource makes": {block("random_pet.it") + strings.Replace(gke, `name = "main"`, "name = random_pet.it.id", 1) + fedFromGKE, nil,
			"provider-from-cluster -", []string{`cluster = "replaceme"`}},
		"modules that are not installed": {gke + fedFromGKE + block("module.a", `source = "example/addons/helm"`) + block("module.b", `source = "example/shop/google"`), nil,
			"provider-from-cluster unsafe", []string{`addons/helm" depends_on = [readiness_gke_cluster.main]`, "module.b is not installed"}},
		"an order through such a module is not certain": {gke + fedFromGKE + namespace + block("module.m", `source = "example/shop/google"`, "in = kubernetes_namespace_v1.a.id") +
			block("kubernetes_secret_v1.b", "id = module.m.out") + block("kubernetes_secret_v1.c", "depends_on = [module.m]"), nil, "provider-from-cluster unsafe",
			[]string{"module.m.out depends_on = [readiness_gke_cluster.main]", "depends_on = [module.m] lifecycle"}},
		"too old a CLI": {gke + fedFromGKE + `terraform { required_version = "~> 1.5.0" }`, nil, "provider-from-cluster -", []string{"rules out Terraform 1.10"}},
		"EKS": {eks + block("provider.aws", `region = "eu-west-1"`, `profile = "prod"`) + namespace, nil, "provider-from-cluster unsafe",
			[]string{`"--name", "prod", "--region", "eu-west-1", "--profile", "prod", "--dry-run"]`, "readiness_kube_endpoint"}},
		"AKS": {block("azurerm_resource_group.it", `name = "shop"`) + block("azurerm_kubernetes_cluster.main", `name = "prod"`, "resource_group_name = azurerm_resource_group.it.name") +
			`provider "kubernetes" { host = azurerm_kubernetes_cluster.main.kube_config[0].host }`, nil, "provider-from-cluster unsafe",
			[]string{`["az", "aks", "get-credentials", "--name", "prod", "--resource-group", "shop", "--file", "-"]`}},
		"a user that is not ordered": {gke + relayBlock + namespace, nil, "unordered-relay-user safe", []string{`"a" { depends_on = [readiness_gke_cluster.main] }`}},
		"a user with no gate":        {gke + relayBlock + block("kubernetes_namespace_v1.a", "depends_on = [google_container_cluster.main]"), nil, "ungated-cluster safe", nil},
		"a relay to another cluster": {gke + strings.Replace(relayBlock, `cluster = "main"`, `cluster = "other"`, 1) + namespace, nil, "", nil},
	})
}

func TestProviderSettingsCarryOver(t *testing.T) {
	google := block("provider.google", `project = "shop"`, `impersonate_service_account = "deploy@shop.iam.gserviceaccount.com"`, `default_labels = {}`)
	late := strings.Replace(runAPI, "{ ", "{\nprovider = google.admin\n", 1)
	late = strings.Replace(late, " }", "\n}", 1)
	checkAdvice(t, map[string]adviceCase{
		"in the module": {google + runAPI + sleepOnRun, nil, "sleep safe",
			[]string{`provider "readiness" { google { project = "shop" impersonate_service_account = "deploy@shop.iam.gserviceaccount.com" } }`}},
		"from the root": {google + block("module.apis", `source = "./apis"`), []string{"apis/main.tf", runAPI + sleepOnRun}, "sleep safe",
			[]string{"# Also add this to main.tf:", `default_labels = {} } provider "readiness" { google {`, `source = "./apis" } terraform { required_providers { readiness`}},
		"an alias": {google + block("provider.google", `alias = "admin"`, `credentials = file("admin.json")`) + late + sleepOnRun, nil, "sleep safe",
			[]string{"provider = readiness.admin", `alias = "admin" google { credentials = file("admin.json") }`}},
		"into the block that is there": {google + block("provider.readiness", `progress_file = "log"`) + runAPI + sleepOnRun, nil, "sleep safe",
			[]string{`progress_file = "log" google { project = "shop"`}},
		"another identity is there":   {google + block("provider.readiness", "google {\nproject = \"shop\"\n}") + runAPI + sleepOnRun, nil, "sleep unsafe", []string{"needs other google settings"}},
		"a token that is written out": {block("provider.google", `access_token = "abc"`) + runAPI + sleepOnRun, nil, "sleep -", []string{`access_token = "replaceme"`}},
		"a provider that waits for the sleep": {block("provider.google", `alias = "admin"`, "access_token = data.google_service_account_access_token.it.access_token") +
			block("data.google_service_account_access_token.it", "depends_on = [time_sleep.it]") + late + sleepOnRun, nil, "sleep -", []string{"cycle"}},
		"another cluster is there": {kubeconfig + `provider "kubernetes" { host = "other" }` + "\n" + block("provider.readiness", `kubernetes { host = "other" }`) +
			certs + block("time_sleep.it", "depends_on = [helm_release.certs]"), nil, "sleep -", []string{"needs other kubernetes settings"}},
		"a kubeconfig": {kubeconfig + certs + block("time_sleep.it", "depends_on = [helm_release.certs]"), nil, "sleep safe",
			[]string{`provider "readiness" { kubernetes { config_path = "kubeconfig" } }`, "triggers = helm_release.certs.metadata.revision"}},
	})
}

func TestSleepsAfterAPIs(t *testing.T) {
	api := func(name string) string { return strings.Replace(runAPI, `"run.g`, `"`+name+`.g`, 1) }
	user := func(kind string) string { return block(kind+".it", "depends_on = [time_sleep.it]") }
	conditional := block("google_project_service.run", `for_each = var.on ? toset(["run.googleapis.com"]) : toset([])`, "service = each.key", "project = var.project") +
		"variable \"on\" { default = false }\nvariable \"project\" {}\n"
	several := block("google_project_service.run", `for_each = toset(["run.googleapis.com", "novel.googleapis.com"])`, "service = each.key")
	grant := block("google_project_iam_member.it", `member = "serviceAccount:service-${var.number}@gcp-sa-eventarc.iam.gserviceaccount.com"`, "depends_on = [time_sleep.it]")
	identity := block("google_project_service_identity.it", `service = "eventarc.googleapis.com"`)
	checkAdvice(t, map[string]adviceCase{
		"a conditional for_each": {conditional + sleepOnRun, nil, "sleep safe", []string{"{ services = values(google_project_service.run)[*].id }"}},
		"the same in a module": {block("module.apis", `source = "./apis"`, "on = var.enable", `project = "shop"`) + "variable \"enable\" {}\n" + block("time_sleep.it", "depends_on = [module.apis]"),
			[]string{"apis/main.tf", conditional}, "sleep safe", []string{`project = "shop" services = [for key, value in var.enable ? toset(["run.googleapis.com"]) : toset([]) : key]`}},
		"a module that may enable nothing": {block("module.apis", `source = "terraform-google-modules/project-factory/google//modules/project_services"`, `activate_apis = ["run.googleapis.com"]`, "enable_apis = var.on") +
			"variable \"on\" {}\n" + block("time_sleep.it", "depends_on = [module.apis]"), nil, "sleep safe", []string{`services = var.on ? ["run.googleapis.com"] : []`}},
		"a trigger needs the agent":         {api("eventarc") + sleepOnRun + user("google_eventarc_trigger"), nil, "sleep -", []string{"Keep this sleep: google_eventarc_trigger.it needs the service agent"}},
		"no test read":                      {api("novel") + sleepOnRun, nil, "sleep -", []string{"Keep this sleep: no test read is known for novel.googleapis.com"}},
		"no test read, and a possible user": {several + sleepOnRun + user("google_novel_thing"), nil, "sleep -", []string{"Keep"}},
		"no test read, and no user":         {several + sleepOnRun + user("google_cloud_run_service"), nil, "sleep unsafe", []string{"no test read for novel"}},
		"a grant to an agent":               {api("eventarc") + sleepOnRun + grant, nil, "sleep -, missing-service-agent -", []string{`google_project_service_identity with service = "eventarc.googleapis.com"`}},
		"an agent that is created":          {api("eventarc") + sleepOnRun + grant + identity, nil, "sleep -", nil},
	})
}

func TestRacesAfterChartsAndPeerings(t *testing.T) {
	const crd = "kind: CustomResourceDefinition\nspec:\n  group: example.com\n"
	operator := block("helm_release.operator", `chart = "${path.module}/operator"`)
	charts := []string{"operator/Chart.yaml", "", "operator/crds/a.yaml", crd, "app/Chart.yaml", "", "app/templates/a.yaml", "apiVersion: example.com/v1\nkind: Widget\n"}
	issuer := manifestOf("cert-manager.io/v1", "Issuer", "helm_release.certs")
	peered := network + connection
	checkAdvice(t, map[string]adviceCase{
		"an issuer":                  {kubeconfig + certs + issuer, nil, "ungated-chart safe", []string{"webhook.cert-manager.io", "depends_on = [helm_release.certs, readiness_kube_admission.certs]"}},
		"an issuer after a sleep":    {kubeconfig + certs + block("time_sleep.it", `create_duration = "1m"`, "depends_on = [helm_release.certs]") + strings.Replace(issuer, "helm_release.certs", "time_sleep.it", 1), nil, "sleep safe", nil},
		"a built-in kind":            {certs + manifestOf("apps/v1", "Deployment", "helm_release.certs"), nil, "", nil},
		"a release after a webhook":  {kubeconfig + certs + block("helm_release.app", "depends_on = [helm_release.certs]"), nil, "ungated-chart safe", nil},
		"a release with no Ingress":  {block("helm_release.nginx", `chart = "ingress-nginx"`) + block("helm_release.app", "depends_on = [helm_release.nginx]"), nil, "", nil},
		"a release with an Ingress":  {block("helm_release.nginx", `chart = "ingress-nginx"`) + block("helm_release.app", `values = ["ingress: {enabled: true}"]`, "depends_on = [helm_release.nginx]"), nil, "ungated-chart unsafe", nil},
		"a release after a database": {block("helm_release.db", `chart = "postgresql"`) + block("helm_release.app", "depends_on = [helm_release.db]"), nil, "", nil},
		"a local chart's CRD":        {kubeconfig + operator + manifestOf("example.com/v1", "Widget", "helm_release.operator"), charts, "ungated-chart safe", []string{`api_resources = ["example.com/v1/Widget"]`}},
		"a local chart's objects":    {kubeconfig + operator + block("helm_release.app", `chart = "./app"`, "depends_on = [helm_release.operator]"), charts, "ungated-chart unsafe", nil},
		"Redis":                      {peered + block("google_redis_instance.it", `connect_mode = "PRIVATE_SERVICE_ACCESS"`, "authorized_network = google_compute_network.main.id"), nil, "missing-dependency safe", nil},
		"Redis with direct peering":  {peered + block("google_redis_instance.it", "authorized_network = google_compute_network.main.id"), nil, "", nil},
		"AlloyDB and SQL share a gate": {peered + database + block("google_alloydb_cluster.it", "network_config { network = google_compute_network.main.id }"), nil,
			"missing-dependency safe, missing-dependency safe", []string{"The gate is readiness_network_peering.main, which the finding at", "!main_2"}},
		"only the first user of an API": {runAPI + block("google_cloud_run_service.a") + block("google_cloud_run_domain_mapping.b", "depends_on = [google_cloud_run_service.a]"), nil, "missing-dependency safe", nil},
		"an API that projects have":     {strings.Replace(runAPI, `"run.g`, `"storage.g`, 1) + block("google_storage_bucket.it"), nil, "", nil},
	})
}

func TestSuggestionsAreComputedTogether(t *testing.T) {
	sql := block("google_sql_database_instance.db", "depends_on = [time_sleep.it]")
	withValue := func(use string) string {
		return runAPI + block("time_sleep.it", "triggers = { project = google_project_service.run.project }") + block("google_cloud_run_service.it", use)
	}
	checkAdvice(t, map[string]adviceCase{
		"a sleep after a sleep": {runAPI + sleepOnRun + sql + block("time_sleep.db", "depends_on = [google_sql_database_instance.db, time_sleep.it]"), nil, "sleep safe, sleep safe",
			[]string{"self_link depends_on = [readiness_google_access.it] }\nFIXED", "!time_sleep"}},
		"replace_triggered_by": {runAPI + block("terraform_data.v") + block("time_sleep.it", "depends_on = [google_project_service.run]", "lifecycle { replace_triggered_by = [terraform_data.v] }"), nil,
			"sleep safe", []string{"lifecycle { replace_triggered_by = [terraform_data.v] }", "!time_sleep"}},
		"two sleeps for one thing": {runAPI + sleepOnRun + strings.Replace(sleepOnRun, `"it"`, `"too"`, 1) + block("google_cloud_run_service.it", "depends_on = [time_sleep.too]"), nil,
			"sleep safe, sleep safe", []string{"depends_on = [readiness_google_access.it]", `!"too"`}},
		"a race uses the sleep's gate": {runAPI + sleepOnRun + block("google_cloud_run_service.it"), nil, "sleep safe, missing-dependency safe", []string{`!"readiness_google_access" "run"`}},
		"a race uses a gate that is there": {runAPI + block("readiness_google_access.old", "services = [google_project_service.run.id]") + block("google_cloud_run_service.it"), nil,
			"missing-dependency safe", []string{"depends_on = [readiness_google_access.old]"}},
		"users in another module": {block("module.c", `source = "./c"`) + block("kubernetes_namespace_v1.a", "id = module.c.id"), []string{"c/main.tf", gke + `output "id" { value = google_container_cluster.main.id }`},
			"ungated-cluster safe", []string{"id = module.c.id depends_on = [module.c]"}},
		"triggers that are used":     {withValue(`project = time_sleep.it.triggers["project"]`), nil, "sleep safe", []string{`project = readiness_google_access.it.triggers["project"]`, "triggers = tomap({ for key, value in {"}},
		"a provisioner on the sleep": {runAPI + block("time_sleep.it", "depends_on = [google_project_service.run]", `provisioner "local-exec" { command = "make" }`), nil, "sleep -", []string{"has a provisioner"}},
		"a long sleep":               {runAPI + strings.Replace(sleepOnRun, "1m", "1h", 1), nil, "sleep safe", []string{`timeouts { create = "60m" }`}},
		"a workload that may need what follows": {kubeconfig + `provider "kubernetes" { config_path = "kubeconfig" }` + "\n" + block("kubernetes_deployment_v1.it", "wait_for_rollout = false", `metadata { name = "web" }`) +
			block("time_sleep.it", "depends_on = [kubernetes_deployment_v1.it]"), nil, "sleep unsafe", []string{"created after the gate"}},
		"an id that is used":      {withValue("name = time_sleep.it.id"), nil, "sleep -", []string{"that would change"}},
		"an id that is an output": {runAPI + sleepOnRun + `output "ready" { value = time_sleep.it.id }`, nil, "sleep unsafe", []string{"value = readiness_google_access.it.id"}},
		"both durations": {network + connection + block("time_sleep.it", `create_duration = "1m"`, `destroy_duration = "2m"`, "depends_on = [google_service_networking_connection.main]"), nil,
			"sleep unsafe", []string{`"it" { destroy_duration = "2m" depends_on = [google_service_networking_connection.main, readiness_network_peering.it]`}},
		"callers that differ": {runAPI + gke + block("module.a", `source = "./wait"`, "depends_on = [google_project_service.run]") + block("module.b", `source = "./wait"`, "depends_on = [google_container_cluster.main]"),
			[]string{"wait/main.tf", aSleep}, "sleep -", []string{"need different gates"}},
		"a counted target": {kubeconfig + block("kubernetes_deployment_v1.it", "count = var.n", "wait_for_rollout = false", `metadata { name = "web" }`) + "variable \"n\" {}\n" +
			block("time_sleep.it", "depends_on = [kubernetes_deployment_v1.it]"), nil, "sleep unsafe", []string{"{ count = var.n api_version", "it[count.index].spec"}},
		"an EKS add-on": {block("aws_eks_addon.it", `addon_name = "coredns"`) + block("time_sleep.it", "depends_on = [aws_eks_addon.it]"), nil, "sleep unsafe", []string{`namespace = "kube-system" name = "coredns"`}},
		"the add-ons module": {block("module.it", `source = "aws-ia/eks-blueprints-addons/aws"`, "enable_aws_load_balancer_controller = true") + block("time_sleep.it", "depends_on = [module.it]"), nil,
			"sleep unsafe", []string{`webhooks = ["mservice.elbv2.k8s.aws"]`}},
		"an instance group": {block("google_compute_instance_group_manager.it") + block("time_sleep.it", "depends_on = [google_compute_instance_group_manager.it]"), nil, "sleep unsafe", []string{"readiness_google_resource"}},
		"something unknown": {block("example_thing.it") + block("time_sleep.it", "depends_on = [example_thing.it]"), nil, "sleep -", []string{"Cannot tell", "!Keep"}},
	})
}

func TestWeakGates(t *testing.T) {
	release := kubeconfig + block("helm_release.app", `name = "app"`)
	web := block("kubernetes_deployment_v1.web", `metadata { name = "web" }`)
	workload := func(more string) string {
		return block("readiness_kube_object.it", `kind = "Deployment"`, "name = kubernetes_deployment_v1.web.metadata[0].name", more)
	}
	sqlGate := block("google_sql_database_instance.db", `name = "db"`) + block("readiness_sql_instance.it", "instance = google_sql_database_instance.db.self_link")
	checkAdvice(t, map[string]adviceCase{
		"no revision":              {release + block("readiness_helm_release.it", "name = helm_release.app.name"), nil, "weak-gate unsafe", []string{"app.name revision = helm_release.app.metadata.revision }"}},
		"a revision":               {release + block("readiness_helm_release.it", "name = helm_release.app.name", "revision = helm_release.app.metadata.revision"), nil, "", nil},
		"another's release":        {block("readiness_helm_release.it", `name = "app"`), nil, "", nil},
		"no triggers":              {web + workload(""), nil, "weak-gate unsafe", []string{"container[*].image }"}},
		"triggers":                 {web + workload("triggers = var.image"), nil, "", nil},
		"no expectation":           {block("readiness_kube_admission.it", `yaml = "a"`), nil, "weak-gate -", []string{"Set webhooks"}},
		"after_create":             {block("terraform_data.it", "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.readiness_http.it]\n}\n}"), nil, "weak-gate -", []string{"before_create"}},
		"a last gate":              {sqlGate, nil, "", nil},
		"a gate that is passed by": {sqlGate + block("google_sql_user.it", "instance = google_sql_database_instance.db.name"), nil, "weak-gate -", []string{"google_sql_user.it follows its target directly"}},
		"a gate before its target": {gke + block("readiness_gke_cluster.it", `cluster = "main"`), nil, "weak-gate -", []string{"does not wait for google_container_cluster.main"}},
	})
}
