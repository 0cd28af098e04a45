package scan

import (
	"cmp"
	"slices"
	"strings"
)

// grantTargets gives, for each kind of resource on which permissions can be tested, the argument that names it.
var grantTargets = map[string]string{
	"project": "project", "module": "project_id", "folder": "folder", "organization": "org_id",
	"service_account": "service_account_id", "storage_bucket": "bucket", "secret_manager_secret": "secret_id",
	"kms_crypto_key": "crypto_key_id", "artifact_registry_repository": "repository", "pubsub_topic": "topic",
}

// rolePermissions gives, for common roles, a permission that the role has and that a weaker role of its family lacks.
var rolePermissions = map[string]string{
	"artifactregistry.admin":               "artifactregistry.repositories.setIamPolicy",
	"artifactregistry.reader":              "artifactregistry.repositories.downloadArtifacts",
	"artifactregistry.writer":              "artifactregistry.repositories.uploadArtifacts",
	"bigquery.jobUser":                     "bigquery.jobs.create",
	"cloudbuild.builds.builder":            "cloudbuild.builds.create",
	"cloudbuild.builds.editor":             "cloudbuild.builds.create",
	"cloudkms.cryptoKeyEncrypterDecrypter": "cloudkms.cryptoKeyVersions.useToEncrypt",
	"cloudsql.client":                      "cloudsql.instances.connect",
	"compute.networkAdmin":                 "compute.networks.create",
	"compute.networkUser":                  "compute.subnetworks.use",
	"container.admin":                      "container.clusters.create",
	"container.developer":                  "container.pods.create",
	"eventarc.eventReceiver":               "eventarc.events.receiveEvent",
	"iam.serviceAccountAdmin":              "iam.serviceAccounts.setIamPolicy",
	"iam.serviceAccountTokenCreator":       "iam.serviceAccounts.getAccessToken",
	"iam.serviceAccountUser":               "iam.serviceAccounts.actAs",
	"logging.logWriter":                    "logging.logEntries.create",
	"monitoring.metricWriter":              "monitoring.timeSeries.create",
	"pubsub.publisher":                     "pubsub.topics.publish",
	"resourcemanager.projectIamAdmin":      "resourcemanager.projects.setIamPolicy",
	"run.admin":                            "run.services.setIamPolicy",
	"run.invoker":                          "run.routes.invoke",
	"secretmanager.secretAccessor":         "secretmanager.versions.access",
	"serviceusage.serviceUsageConsumer":    "serviceusage.services.use",
	"storage.admin":                        "storage.buckets.delete",
	"storage.objectAdmin":                  "storage.objects.delete",
	"storage.objectCreator":                "storage.objects.create",
	"storage.objectViewer":                 "storage.objects.list",
	"workflows.invoker":                    "workflows.executions.create",
}

var (
	isServiceAgent = is(`google_project_service_identity|data\.google_(\w+_project|bigquery_default)_service_account`)
	isGrant        = is(`google_\w+_iam_(member|binding|policy)`)
	isOwnAccount   = is(`(data\.)?google_service_account|data\.google_(compute|app_engine)_default_service_account|google_module_iam_member`)
	isCaller       = is(`data\.google_client_openid_userinfo`)
	agentAddress   = pattern(`gcp-sa-|:service-|-robot\b|(cloudbuild|cloudservices|system)\.gserviceaccount|_agent|_identity`)
	otherPrincipal = pattern(`"(user|group|domain|principal\w*):|svc\.id\.goog`)
)

// mayHaveAgent matches resources for which Google may have made an account, as it does for a log sink.
func mayHaveAgent(n *node) bool {
	return strings.Contains(n.Type, "google_") && !isOwnAccount(n) && !isCaller(n) && n.Type != "google_project"
}

// namesCreatedAgent reports whether a grant takes its member from a block that creates the agent.
func namesCreatedAgent(n *node) bool {
	sources, _ := grantee(n)
	return slices.ContainsFunc(sources, isServiceAgent)
}

// grantee returns the resources and the HCL that a grant's members come from.
func grantee(n *node) (sources []*node, text string) {
	for _, argument := range []string{"member", "members", "bindings", "service_account_address"} {
		trace := n.Get(argument).Trace()
		sources = append(sources, trace.Nodes...)
		text = text + trace.Text
	}
	if n.Kind == "module" && strings.Contains(n.Keyword("source"), "service-accounts") {
		sources = append(sources, n)
	}
	return sources, text
}

func isGrantToAgent(n *node) bool {
	if !isGrant(n) {
		return false
	}
	sources, text := grantee(n)
	return agentAddress().MatchString(text) || slices.ContainsFunc(sources, isServiceAgent)
}

func grantTarget(n *node) string {
	kind, _, _ := strings.Cut(strings.TrimPrefix(kindOf(n), "google_"), "_iam_")
	return grantTargets[kind]
}

// isUntestableGrant reports whether a node is a grant whose member or whose resource the access gate cannot test.
func isUntestableGrant(n *node) bool {
	if !isGrant(n) {
		return false
	}
	sources, text := grantee(n)
	if slices.ContainsFunc(sources, isCaller) {
		return grantTarget(n) == ""
	}
	own := slices.ContainsFunc(sources, isOwnAccount) || strings.Contains(text, "serviceAccount:")
	return !own || isGrantToAgent(n) || slices.ContainsFunc(sources, mayHaveAgent) || otherPrincipal().MatchString(text) || grantTarget(n) == ""
}

// grant sets the arguments of an access gate that tests an IAM grant.
func (g *gate) grant(c *node) {
	switch argument := grantTarget(c); argument {
	case "project", "project_id":
		g.set("project", g.refOrCopy(c, "project", c.Get(argument)))
	case "org_id":
		g.set("resource", `"organizations/`+g.interpolate(c, argument)+`"`)
	case "folder":
		g.set("resource", `"folders/${basename(`+g.attribute(c, argument)+`)}"`)
	default:
		// The id of a grant is the full name of its resource, followed by the role.
		name := `split("/roles/", ` + g.attribute(c, "id") + `)[0]`
		if argument == "bucket" {
			name = `"gs://${basename(` + g.attribute(c, argument) + `)}"`
		}
		g.set("resource", name)
	}
	if sources, _ := grantee(c); !slices.ContainsFunc(sources, isCaller) {
		g.needsReview("Terraform needs roles/iam.serviceAccountTokenCreator on the account that the gate impersonates, unless it runs as that account")
		g.set("impersonate_service_account", g.account(c, filter(sources, isOwnAccount)))
	}
	role, _ := c.Get("role").Literal()
	if permission := rolePermissions[strings.TrimPrefix(role, "roles/")]; permission != "" {
		g.set("permissions", list([]string{quote(permission)}))
		g.needsReview("the gate tests one permission of " + role + ", which the account may have from another role")
		if c.Get("condition").IsWritten() {
			g.needsReview(c.Address + " has a condition, which a test of permissions may not meet")
		}
		return
	}
	g.add("# Google tests permissions, not roles. Name one from: gcloud iam roles describe " + quote(cmp.Or(role, "ROLE")))
	g.set("permissions", `["`+placeholder+`.resources.get"]`)
}

// account returns HCL for the email address of the service account that a grant is for.
func (g *gate) account(grant *node, accounts []*node) string {
	if len(accounts) == 1 && accounts[0].Repetition() == "" && g.ref(accounts[0], "email") != "" {
		return g.ref(accounts[0], "email")
	}
	if strings.HasSuffix(grant.Type, "_member") && g.ref(grant, "member") != "" {
		return "trimprefix(" + g.ref(grant, "member") + `, "serviceAccount:")`
	}
	return cmp.Or(g.copy(grant.Get("service_account_address")), quote(placeholder+"@"+placeholder+".iam.gserviceaccount.com"))
}
