package resource

import (
	"slices"
	"strings"
)

// isProjectServiceID reports whether a name is the id of a google_project_service, which needs no service argument.
func isProjectServiceID(name []string) bool {
	return len(name) == 2 && name[0] != "services" && strings.HasSuffix(name[1], "."+defaultAPIDomain)
}

// fromTerraformID converts an id or full resource name to the path in its URL, for the APIs in which the two differ.
// project is the provider's, and may be empty.
func fromTerraformID(api string, name []string, project string) []string {
	switch {
	case api == "storage" && len(name) == 1:
		return []string{"b", name[0]}
	case api == "storage" && matchesPattern("projects/_/buckets/*", name):
		return []string{"b", name[3]}
	case api == "run" && matchesPattern("locations/*/namespaces/*/*/*", name):
		return []string{"projects", name[3], "locations", name[1], name[4], name[5]}
	case api == "deploymentmanager" && matchesPattern("projects/*/deployments/*", name):
		return slices.Concat(name[:2], []string{"global"}, name[2:])
	case api == "pubsublite" && name[0] == "projects":
		return slices.Concat([]string{"admin"}, name)
	case api == "container" && len(name) > 3 && name[2] == "zones":
		return slices.Concat(name[:2], []string{"locations"}, name[3:])
	case kindsOf(api, name) != nil:
		return name
	case api == "logging":
		return metricName(name, project)
	case api == "storage" && len(name) == 3 && name[1] == "notificationConfigs":
		return slices.Concat([]string{"b"}, name)
	case api == "servicemanagement" && len(name) == 1:
		return []string{"services", name[0]}
	case api == "dialogflow" && len(name) == 1:
		return []string{"projects", name[0], "agent"}
	case api == "container" && len(name) == 4 && name[0] != "projects":
		return []string{"projects", name[0], "locations", name[1], "clusters", name[2], "nodePools", name[3]}
	case api == "apigee" && matchesPattern("organizations/*/environments/*/apis/*/revisions/*", name):
		return slices.Concat(name, []string{"deployments"})
	case api == "serviceusage" && isProjectServiceID(name):
		return []string{"projects", name[0], "services", name[1]}
	case api == "iam" && len(name) == 2 && strings.HasPrefix(name[0], "cloudresourcemanager."):
		return []string{"policies", name[0], "denypolicies", name[1]}
	case api == "appengine" && len(name) == 1:
		return []string{"apps", name[0]}
	case api == "sqladmin" && len(name) == 1 && project != "":
		return []string{"projects", project, "instances", name[0]}
	default:
		return name
	}
}

// metricName returns the path of a log-based metric, whose id is its bare name and may have slashes in it. Any other
// name is returned as it is.
func metricName(name []string, project string) []string {
	hasParent := len(name) > 1 && slices.Contains([]string{"projects", "folders", "organizations", "billingAccounts"}, name[0])
	switch {
	case len(name) > 4 && matchesPattern("projects/*/metrics", name[:3]):
		return slices.Concat(name[:3], []string{strings.Join(name[3:], "/")})
	case hasParent || project == "":
		return name
	default:
		return []string{"projects", project, "metrics", strings.Join(name, "/")}
	}
}

// transferJob returns the path and the project of a Storage Transfer job, whose id is "project/job". A path has no
// project, and gets the provider's. Any other name is returned as it is, with no project.
func transferJob(name []string, project string) ([]string, string) {
	switch {
	case matchesPattern("transferJobs/*", name):
		return name, project
	case len(name) == 2 && kindsOf("storagetransfer", name) == nil:
		return []string{"transferJobs", name[1]}, name[0]
	default:
		return name, ""
	}
}

// spannerNames returns what a Spanner id "a/b" can name: database b of instance a in the provider's project, or an
// instance or custom configuration b in project a. The database is first, because its instance may have the same id.
func spannerNames(name []string, project string) [][]string {
	var names [][]string
	if project != "" {
		names = append(names, []string{"projects", project, "instances", name[0], "databases", name[1]})
	}
	names = append(names, []string{"projects", name[0], "instances", name[1]})
	if strings.HasPrefix(name[1], "custom-") {
		names = append(names, []string{"projects", name[0], "instanceConfigs", name[1]})
	}
	return names
}
