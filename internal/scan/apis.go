package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp/testreads"
	"terraform-provider-readiness/internal/scan/config"
)

// apisByPrefix gives the API of the resource types that start with "google_" and a prefix. The longest prefix counts.
var apisByPrefix = map[string]string{
	"alloydb": "alloydb", "api_gateway": "apigateway", "apigee": "apigee", "apikeys": "apikeys", "artifact_registry": "artifactregistry",
	"bigquery": "bigquery", "bigquery_connection": "bigqueryconnection", "bigquery_data_transfer": "bigquerydatatransfer",
	"bigtable": "bigtableadmin", "binary_authorization": "binaryauthorization", "certificate_manager": "certificatemanager",
	"cloud_asset": "cloudasset", "cloud_run": "run", "cloud_scheduler": "cloudscheduler", "cloud_tasks": "cloudtasks",
	"cloudbuild": "cloudbuild", "cloudbuildv2": "cloudbuild", "clouddeploy": "clouddeploy", "cloudfunctions": "cloudfunctions",
	"cloudfunctions2": "cloudfunctions", "composer": "composer", "compute": "compute", "container_cluster": "container",
	"container_node_pool": "container", "data_catalog": "datacatalog", "dataflow": "dataflow", "dataform": "dataform",
	"dataplex": "dataplex", "dataproc": "dataproc", "dataproc_metastore": "metastore", "datastream": "datastream", "dns": "dns",
	"eventarc": "eventarc", "filestore": "file", "firestore": "firestore", "gke_hub": "gkehub", "kms": "cloudkms", "logging": "logging",
	"memcache": "memcache", "memorystore": "memorystore", "monitoring": "monitoring", "notebooks": "notebooks",
	"privateca": "privateca", "project_iam": "cloudresourcemanager", "project_service": "serviceusage", "pubsub": "pubsub",
	"redis": "redis", "secret_manager": "secretmanager", "service_account": "iam", "service_networking": "servicenetworking",
	"spanner": "spanner", "sql": "sqladmin", "storage_bucket": "storage", "vertex_ai": "aiplatform", "vpc_access": "vpcaccess",
	"workbench": "notebooks", "workflows": "workflows",
}

var (
	// enabledByDefault lists the APIs that a new project has, or that are checked only in the caller's project.
	enabledByDefault = []string{"bigquery", "bigqueryconnection", "bigquerydatatransfer", "dataform", "dataplex", "logging", "monitoring",
		"storage", "serviceusage", "iam", "cloudresourcemanager", "cloudasset"}
	// enabledWithMany lists the APIs that enabling almost any other may enable.
	enabledWithMany = []string{"pubsub", "artifactregistry", "dns"}
	// enabledAlongWith lists, for an API, the other APIs whose enabling may enable it too.
	enabledAlongWith = map[string][]string{
		"compute":    {"anthos", "container", "composer", "dataflow", "dataproc", "notebooks", "servicenetworking", "vpcaccess"},
		"container":  {"anthos", "composer"},
		"gkehub":     {"anthos", "mesh", "anthosconfigmanagement", "multiclusteringress"},
		"cloudbuild": {"composer", "clouddeploy"},
	}
	// needsAgent matches resources that fail until the service agent of their API exists and has its role.
	needsAgent     = is(`google_(eventarc_.*|workflows_workflow|composer_environment|cloud_asset_\w+_feed|bigquery_data_transfer_config)`)
	serviceName    = pattern(`^[\w-]+\.googleapis\.com$`)
	servicesEnable = pattern(`(?m)^gcloud( alpha| beta)? services enable .*`)
)

// neededAPI returns the API of a resource or a data source, such as "compute", or "" if it is not known.
func neededAPI(n *node) string {
	prefix, isGoogle := strings.CutPrefix(n.Type, "google_")
	for isGoogle && apisByPrefix[prefix] == "" {
		end := strings.LastIndex(prefix, "_")
		prefix = prefix[:max(end, 0)]
		isGoogle = end > 0
	}
	if !isGoogle {
		return ""
	}
	return apisByPrefix[prefix]
}

func enablesAPIs(n *node) bool { return isProjectService(n) || len(enabledByScript(n)) > 0 }

// enabledByScript returns the APIs of each "gcloud services enable" that a block runs.
func enabledByScript(n *node) (services []string) {
	if len(n.Scripts) > 0 {
		for _, line := range servicesEnable().FindAllString(createCommands(n), -1) {
			services = append(services, serviceNames(strings.Fields(line))...)
		}
	}
	return services
}

func serviceNames(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !serviceName().MatchString(word) })
}

// enabledServices returns the APIs that some blocks may enable. complete is false if the files do not show the APIs of every block.
func enabledServices(enablings []*node) (services []string, complete bool) {
	complete = true
	for _, n := range enablings {
		words := cmp.Or(n.Get("service"), n.Get("activate_apis"), n.Get("services")).TraceAllBranches().Strings
		if slices.Contains(words, ".googleapis.com") {
			for i, word := range words {
				words[i] = word + ".googleapis.com" // The list has short names.
			}
		}
		names := append(serviceNames(words), enabledByScript(n)...)
		services = append(services, names...)
		complete = complete && len(names) > 0
	}
	return services, complete
}

// withoutTestRead returns the APIs that the access gate can only look up in Service Usage.
func withoutTestRead(services []string) []string {
	return slices.DeleteFunc(slices.Clone(services), func(name string) bool { return testreads.Has(name) || name == "serviceusage.googleapis.com" })
}

// reasonToKeepForAPIs says why the access gate cannot replace a wait for some APIs, or returns "".
func reasonToKeepForAPIs(wait *node, services []string) string {
	for _, n := range config.Walk(config.Dependents, nil, wait) {
		api := neededAPI(n)
		if kindOf(n) == "google_cloudfunctions2_function" && n.Get("event_trigger").IsWritten() {
			api = "eventarc"
		} else if !needsAgent(n) {
			continue
		}
		if len(services) == 0 || slices.Contains(services, api+".googleapis.com") {
			return n.Address + " needs the service agent of " + api + ".googleapis.com, and no read shows that the agent is ready"
		}
	}
	unread := withoutTestRead(services)
	if len(unread) == 0 {
		return ""
	}
	// Among other APIs, one with no test read does not matter if nothing after the wait can be its user.
	mayUse := func(user *node) bool {
		return !isWait(user) && (neededAPI(user) == "" || slices.Contains(unread, neededAPI(user)+".googleapis.com"))
	}
	if len(unread) == len(services) || slices.ContainsFunc(usersOf(wait), mayUse) {
		return "no test read is known for " + unread[0] + ", so a gate would pass before that API answers"
	}
	return ""
}

// apiGates returns the gates for the APIs that a sleep follows: one for those of its own module, and one for each other project.
func (s fixedSleep) apiGates() (gates []*gate) {
	enablings := filter(s.causes, enablesAPIs)
	isHere := func(n *node) bool { return isProjectService(n) && n.In == s.at.In && n.Kind == "resource" }
	var byProvider ordered[*node, *node]
	for _, n := range filter(enablings, isHere) {
		byProvider.add(n.Provider, n)
	}
	for _, provider := range byProvider.keys {
		gates = append(gates, newGate("google_access", s.at).checks(byProvider.values[provider]...).serviceIDs(byProvider.values[provider]))
	}
	type place struct {
		holder  *node
		project string
	}
	var byProject ordered[place, *node]
	for _, n := range enablings {
		if !isHere(n) {
			byProject.add(place{holderIn(s.at.In, n), projectOf(n)}, n)
		}
	}
	for _, key := range byProject.keys {
		gates = append(gates, newGate("google_access", s.at).checks(byProject.values[key]...).moduleServices(byProject.values[key]))
	}
	services, complete := enabledServices(enablings)
	for _, g := range gates {
		if unread := withoutTestRead(services); len(unread) > 0 {
			g.needsReview("the gate has no test read for " + strings.Join(unread, ", "))
		}
		if !complete {
			g.needsReview("the files do not show every API, and some have no test read or need a service agent")
		}
	}
	return gates
}

// serviceIDs sets the services of an access gate to the ids of resources in its module. These name their projects too.
func (g *gate) serviceIDs(enablings []*node) *gate {
	var ids []string
	for _, n := range enablings {
		ids = append(ids, map[string]string{"": n.Address + ".id", "count": n.Address + "[*].id", "for_each": "values(" + n.Address + ")[*].id"}[n.Repetition()])
	}
	g.takesList = true
	return g.set("services", flatList(ids, func(id string) bool { return strings.HasSuffix(id, "[*].id") }))
}

// flatList joins single items and lists into one HCL list.
func flatList(items []string, isList func(string) bool) string {
	switch {
	case !slices.ContainsFunc(items, isList):
		return list(items)
	case len(items) == 1:
		return items[0]
	}
	return "flatten(" + list(items) + ")"
}

// apiModule returns the well-known module that a resource which enables APIs is part of, or else the resource.
func apiModule(n *node) *node {
	if call := ownBlock(n); knownKind(call) == "google_project_service" {
		return call
	}
	return n
}

// projectOfServices sets the project of an access gate to that in which a block of another module enables APIs.
func (g *gate) projectOfServices(n *node) *gate {
	if n = apiModule(n); n.Kind == "module" {
		return g.set("project", g.refOrCopy(n, "project", n.Get("project_id")))
	}
	if reference := g.ref(n, "project"); reference != "" {
		return g.set("project", reference)
	}
	return g.setProject(n.Get("project"), n)
}

// moduleServices sets the project and the services of an access gate from scripts, or from blocks of another module.
func (g *gate) moduleServices(enablings []*node) *gate {
	if services := enabledByScript(enablings[0]); len(services) > 0 {
		g.needsReview("the gate checks the provider's project, and the script may use another")
		return g.setProject(config.Value{}, g.at).set("services", serviceList(services))
	}
	if holder := holderIn(g.at.In, enablings[0]); holder != nil {
		g.repeatLike(holder)
	}
	g.projectOfServices(enablings[0])
	var items []string
	lists := map[string]bool{}
	for _, n := range enablings {
		item, isList := g.servicesOf(apiModule(n))
		if item == "" {
			item = quote(placeholder + ".googleapis.com")
			isList = false
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
			lists[item] = isList
		}
	}
	g.takesList = enablings[0].Kind != "module" || g.repeats != nil
	return g.set("services", flatList(items, func(item string) bool { return lists[item] }))
}

// servicesOf returns HCL for the APIs that a block of another module enables, or "".
func (g *gate) servicesOf(n *node) (text string, isList bool) {
	if n.Kind == "module" {
		if !strings.Contains(n.Keyword("source"), "project_services") {
			g.needsReview(n.Address + " does more than enable APIs, and the gate checks only those")
		}
		text = g.copy(cmp.Or(n.Get("activate_apis"), n.Get("services")))
		if enabled := n.Get("enable_apis"); text != "" && enabled.IsSet() && enabled.Text() != "true" {
			text = cmp.Or(g.copy(enabled), quote(placeholder)) + " ? " + text + " : []"
		}
		return text, true
	}
	service := n.Get("service")
	switch n.Repetition() {
	case "":
		return g.copy(service), false
	case "count":
		count := g.copy(n.Get("count"))
		name := g.copy(service)
		if count == "" || name == "" {
			return "", false
		}
		return "[for _ in range(" + count + ") : " + name + "]", true
	}
	items := g.copy(n.Get("for_each"))
	name := strings.NewReplacer("each.key", "key", "each.value", "value").Replace(service.Text())
	if items == "" || strings.Contains(name, "var.") || strings.Contains(name, "local.") {
		return "", false
	}
	return "[for key, value in " + items + " : " + name + "]", true
}

// serviceList returns an HCL list of the words that name a Google API, or of a placeholder if none does.
func serviceList(words []string) string {
	var quoted []string
	for _, name := range serviceNames(words) {
		quoted = append(quoted, quote(name))
	}
	if len(quoted) == 0 {
		quoted = []string{quote(placeholder + ".googleapis.com")}
	}
	return list(quoted)
}
