package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/shell"
)

// gcloudAPIs gives the API behind each common group of gcloud commands.
var gcloudAPIs = map[string]string{
	"artifacts": "artifactregistry", "builds": "cloudbuild", "compute": "compute", "container": "container",
	"functions": "cloudfunctions", "kms": "cloudkms", "pubsub": "pubsub", "run": "run",
	"secrets": "secretmanager", "spanner": "spanner", "sql": "sqladmin",
}

// gcloudResources gives, for the commands that read one resource, its API and its name below the project.
var gcloudResources = map[string]string{
	"artifacts repositories describe":            "artifactregistry locations/REGION/repositories/NAME",
	"builds describe":                            "cloudbuild locations/REGION/builds/NAME",
	"certificate-manager certificates describe":  "certificatemanager locations/REGION/certificates/NAME",
	"composer environments describe":             "composer locations/REGION/environments/NAME",
	"compute instance-groups managed wait-until": "compute PLACE/instanceGroupManagers/NAME",
	"compute instances describe":                 "compute PLACE/instances/NAME",
	"compute ssl-certificates describe":          "compute PLACE/sslCertificates/NAME",
	"dataflow jobs describe":                     "dataflow locations/REGION/jobs/NAME",
	"filestore instances describe":               "file locations/REGION/instances/NAME",
	"functions describe":                         "cloudfunctions locations/REGION/functions/NAME",
	"iam service-accounts describe":              "iam serviceAccounts/NAME",
	"pubsub topics describe":                     "pubsub topics/NAME",
	"redis instances describe":                   "redis locations/REGION/instances/NAME",
	"run services describe":                      "run locations/REGION/services/NAME",
	"secrets describe":                           "secretmanager secrets/NAME",
}

const (
	gcloudValues     = "--project --region --zone --location --format --filter --instance --timeout --limit"
	otherCredentials = `the gate uses the credentials of provider "readiness", and not those of the script`
	// readyWords are the states that the built-in rules wait for.
	readyWords = "READY ACTIVE RUNNING RUNNABLE SUCCESS SUCCEEDED DONE JOB_STATE_DONE"
)

var notInService = pattern(`[^\w.-]+`)

// gcloudGate returns the gate for a gcloud or gsutil command, or nil.
func (s script) gcloudGate(c *shell.Command, e expectation) *gate {
	line := c.Split(gcloudValues)
	line.Words = slices.DeleteFunc(line.Words, func(word string) bool { return word == "alpha" || word == "beta" })
	if len(line.Words) < 2 {
		return nil
	}
	name := line.Words[len(line.Words)-1]
	command := strings.Join(line.Words[:len(line.Words)-1], " ")
	whole := strings.Join(line.Words, " ")
	location := line.Get("--location", "--region", "--zone")
	finds := e.onlySuccess() || e.notEmpty && e.filter == nil && len(e.equals)+len(e.differs) == 0 && !e.unclear
	g := newGate("google_resource", s.at)
	if !line.Has("--project") || line.Has("--impersonate-service-account", "--account") {
		g.needsReview("the gate uses the project and credentials of the provider, and not those of the script")
	}
	switch {
	case strings.HasPrefix(name, "gs://"):
		if !finds || strings.Contains(name, "*") || !slices.Contains([]string{"stat", "ls", "storage ls", "storage objects describe", "storage buckets describe"}, command) {
			return nil
		}
		if bucket, object, _ := strings.Cut(strings.TrimPrefix(name, "gs://"), "/"); object == "" {
			name = "gs://" + bucket
		} else if strings.HasSuffix(object, "/") {
			return nil
		}
		return g.set("name", cmp.Or(s.word(g, name), quote("gs://"+placeholder)))
	case whole == "services list":
		g.kind = "google_access"
		text := line.Get("--filter")
		if e.filter != nil && e.search() != "" {
			text += " " + strings.ReplaceAll(strings.Join(e.filter.Args, " "), `\`, "")
		}
		if g.services = serviceNames(notInService().Split(text, -1)); len(g.services) != 1 || e.goal == shell.Failure {
			return nil
		}
		g.set("services", serviceList(g.services))
	case name == "list" && e.onlySuccess() && gcloudAPIs[line.Word(0)] != "":
		// A loop that only waits for a list call to succeed is waiting for the API.
		g.kind = "google_access"
		g.services = []string{gcloudAPIs[line.Word(0)] + ".googleapis.com"}
		g.set("services", serviceList(g.services))
	case whole == "builds list" && line.Has("--filter") && e.wantsOneOf("SUCCESS"):
		g.needsReview("the API's filter has another syntax than gcloud's")
		g.set("service", `"cloudbuild"`).set("name", s.resourceName(g, line, "locations/"+cmp.Or(location, "global")+"/builds"))
		g.set("query", "{ filter = "+cmp.Or(s.word(g, line.Get("--filter")), quote(placeholder))+" }")
		return g.set("ready_when", `"object.builds[0].status == 'SUCCESS'"`)
	case command == "container clusters describe" && e.wantsOneOf("RUNNING"):
		g.kind = "gke_cluster"
		g.unsafe("the runner has to reach the cluster's API server").set("cluster", s.word(g, name)).set("location", s.word(g, location))
	case command == "container operations wait":
		g.kind = "gke_cluster"
		g.set("cluster", "").set("location", s.word(g, location))
	case command == "sql instances describe" && e.wantsOneOf("RUNNABLE"), strings.HasPrefix(whole, "sql operations "):
		g.kind = "sql_instance"
		g.set("instance", s.word(g, cmp.Or(line.Get("--instance"), onlyIf(command == "sql instances describe", name))))
	case command == "compute backend-services get-health" && e.wantsOneOf("HEALTHY"):
		g.kind = "backend_service"
		g.set("backend_service", s.word(g, name))
		if line.Has("--region") {
			g.set("region", s.word(g, location))
		}
	case gcloudResources[command] != "" && (finds || e.wantsOneOf(readyWords)):
		service, path, _ := strings.Cut(gcloudResources[command], " ")
		place := cmp.Or(onlyIf(line.Has("--zone"), "zones/"+location), onlyIf(line.Has("--region"), "regions/"+location), "global")
		region := cmp.Or(location, onlyIf(service == "cloudbuild" || service == "certificatemanager", "global"), placeholder)
		g.set("service", quote(service)).set("name", s.resourceName(g, line, strings.NewReplacer("PLACE", place, "REGION", region, "NAME", name).Replace(path)))
		if finds && !strings.HasSuffix(command, "wait-until") {
			g.set("ready_when", `"true"`)
		}
		return g
	default:
		return nil
	}
	if line.Has("--project") {
		return g.set("project", s.word(g, line.Get("--project")))
	}
	return g.setProject(config.Value{}, s.at)
}

// resourceName returns HCL for the name of a resource, from its path below the project of a command.
func (s script) resourceName(g *gate, line shell.Line, path string) string {
	project := line.Get("--project")
	name := s.word(g, shell.ReplaceComputed("projects/"+cmp.Or(project, "PROJECT")+"/"+path, placeholder))
	if project != "" {
		return name
	}
	if text := g.copy(argumentOf(providerOf(s.at, "google"), "project")); text != "" {
		return strings.Replace(name, "PROJECT", "${"+text+"}", 1)
	}
	return strings.Replace(name, "PROJECT", placeholder, 1)
}
