package scan

import (
	"cmp"
	"strings"
)

// googleServices gives the API of each resource type that reports a state for readiness_google_resource to wait for.
var googleServices = map[string]string{
	"google_alloydb_cluster":                       "alloydb",
	"google_alloydb_instance":                      "alloydb",
	"google_certificate_manager_certificate":       "certificatemanager",
	"google_cloud_run_v2_service":                  "run",
	"google_cloudbuild_worker_pool":                "cloudbuild",
	"google_cloudfunctions2_function":              "cloudfunctions",
	"google_cloudfunctions_function":               "cloudfunctions",
	"google_composer_environment":                  "composer",
	"google_compute_instance_group_manager":        "compute",
	"google_compute_managed_ssl_certificate":       "compute",
	"google_compute_region_instance_group_manager": "compute",
	"google_dataproc_cluster":                      "dataproc",
	"google_filestore_instance":                    "file",
	"google_gke_hub_feature":                       "gkehub",
	"google_memorystore_instance":                  "memorystore",
	"google_privateca_certificate_authority":       "privateca",
	"google_redis_cluster":                         "redis",
	"google_redis_instance":                        "redis",
	"google_vpc_access_connector":                  "vpcaccess",
	"google_workbench_instance":                    "notebooks",
	"google_workflows_workflow":                    "workflows",
}

var isFleetFeature = is(`google_gke_hub_feature`)

func isWorkflowRun(n *node) bool {
	return kindOf(n) == "data.http" && n.Keyword("method") == "POST" && strings.Contains(n.Get("url").Trace().Text, "workflowexecutions.")
}

// googleGates returns a gate for each Google resource that the sleep depends on and that a gate can check.
// Resources that are seldom the reason for a sleep get a gate only if there is no likelier reason.
func (s fixedSleep) googleGates() []*gate {
	gates := s.apiGates()
	var lessLikely []*gate
	for _, c := range s.causes {
		g := newGate("google_resource", s.at).checks(c)
		switch kind := kindOf(c); {
		case isSQL(c):
			g.kind = "sql_instance"
			if link := g.ref(c, "self_link"); link != "" {
				g.set("instance", link)
			} else {
				g.set("instance", g.refOrCopy(c, "name", c.Get("name"))).setProject(c.Get("project"), c)
			}
		case isConnection(c) || kind == "google_compute_network_peering":
			g.kind = "network_peering"
			g.peering(c)
		case kind == "google_gke_hub_membership" || kind == "google_gke_hub_feature_membership":
			g.kind = "gke_fleet"
			g.unsafe(mayNeedLater).fleet(c)
		case isBackendService(c):
			g.kind = "backend_service"
			g.unsafe(mayNeedLater).set("backend_service", g.ref(c, "id"))
		case kind == "google_dns_record_set":
			g.kind = "dns"
			g.set("name", g.ref(c, "name")).setIf("type", c.Get("type")).setIf("expected", c.Get("rrdatas"))
			g.needsReview("the runner's resolver has to see the zone")
		case isGrant(c):
			g.kind = "google_access"
			g.grant(c)
		case isWorkflowRun(c):
			g.unsafe("each plan starts a new execution, and so replaces the gate").set("service", `"workflowexecutions"`).set("name", "jsondecode("+cmp.Or(g.ref(c, "response_body"), quote(placeholder))+").name")
		case strings.HasPrefix(kind, "google_dataflow_"):
			g.needsReview("the gate sees only that a streaming job runs, so keep the sleep if it waits for that job's output")
			g.set("service", `"dataflow"`).set("name", `"projects/`+g.interpolate(c, "project")+"/locations/"+g.interpolate(c, "region")+"/jobs/"+g.interpolate(c, "job_id")+`"`)
		case kind == "google_cloudbuildv2_connection":
			g.unsafe(mayNeedLater).set("service", `"cloudbuild"`).set("api_version", `"v2"`).set("name", g.ref(c, "id"))
			g.set("ready_when", `"object.installationState.stage == 'COMPLETE'"`)
		case kind == "google_bigquery_job":
			g.unsafe("the gate fails if the job did").set("service", `"bigquery"`).set("name", g.ref(c, "id")).set("query", "{ location = "+cmp.Or(g.ref(c, "location"), quote(placeholder))+" }")
		case googleServices[kind] != "":
			lessLikely = append(lessLikely, g.unsafe(mayNeedLater).set("service", quote(googleServices[kind])).set("name", g.ref(c, "id")))
			continue
		case kind == "google_project":
			g.kind = "google_access"
			g.needsReview("the gate sees that the project can be read, and not that other services know it")
			lessLikely = append(lessLikely, g.set("project", g.ref(c, "project_id")).set("permissions", `["resourcemanager.projects.get"]`))
			continue
		default:
			continue
		}
		gates = append(gates, g)
	}
	if len(gates) == 0 {
		return lessLikely
	}
	return gates
}

const mayNeedLater = "the gate never passes if its target needs something that is created after the gate"

// peering sets the network of a peering gate from a service networking connection or a peering.
func (g *gate) peering(c *node) *gate {
	if !isConnection(c) {
		g.needsReview("a peering is active only once its other side exists")
		return g.set("network", g.ref(c, "id"))
	}
	if id := g.ref(c, "id"); id != "" {
		return g.set("network", id)
	}
	network := cmp.Or(c.Get("network"), c.Get("vpc_network"))
	g.set("network", g.copy(network)).setIf("project", c.Get("project_id"))
	_, attribute := network.Target()
	g.needsProject = attribute != "id" && attribute != "self_link" && !c.Get("project_id").IsSet()
	return g
}

// fleet sets the arguments of a fleet gate from a membership or a feature membership.
func (g *gate) fleet(c *node) {
	if !c.Get("feature").IsSet() {
		g.set("membership", g.ref(c, "id"))
		// A feature with a default for the fleet is installed on each cluster that joins after it.
		var features []string
		for _, feature := range filter(before(c), isFleetFeature) {
			if feature.Get("fleet_default_member_config").IsSet() && feature.Repetition() == "" {
				features = append(features, cmp.Or(g.refOrCopy(feature, "name", feature.Get("name")), quote(placeholder)))
			}
		}
		if len(features) > 0 {
			g.set("features", list(features))
		}
		return
	}
	g.set("membership", g.ref(c, "membership")).set("project", g.ref(c, "project")).setIf("location", c.Get("membership_location"))
	g.set("features", `[basename(`+g.attribute(c, "feature")+`)]`)
}
