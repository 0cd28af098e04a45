package access

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// servicesPerCall is the most that services:batchGet accepts.
const servicesPerCall = 30

// projectsAtOnce limits how many projects a check reads at the same time.
const projectsAtOnce = 8

var servicePattern = input.LazyRegexp(`^[a-z0-9][-a-z0-9]*(\.[-a-z0-9]+)+$`)

// ParseService parses an API's name, or the id of a google_project_service. The project is empty for a name.
func ParseService(text string) (project, service string, err error) {
	project, service, isID := strings.Cut(text, "/")
	if !isID {
		project, service = "", text
	}
	if !servicePattern().MatchString(service) || (isID && resourcename.CheckProject(project) != nil) {
		return "", "", fmt.Errorf("%q is not an API: pass a name such as compute.googleapis.com, or the id of a google_project_service", text)
	}
	return project, service, nil
}

// project holds the id or number that the user gave, and the number from Service Usage's response.
type project struct{ id, number string }

// matchesConsumer reports whether the consumer named in an error can be this project. An empty consumer matches.
func (p project) matchesConsumer(consumer string) bool {
	idUnknown := p.id == p.number && !resourcename.IsNumber(consumer)
	return consumer == "" || consumer == p.id || consumer == p.number || idUnknown
}

// servicesByProject sorts the services into their projects.
func (p Probe) servicesByProject() map[string][]string {
	byProject := map[string][]string{}
	for _, text := range p.Services {
		projectID, service, _ := ParseService(text) // The gate has validated it.
		projectID = cmp.Or(projectID, p.Project)
		if !slices.Contains(byProject[projectID], service) {
			byProject[projectID] = append(byProject[projectID], service)
		}
	}
	return byProject
}

// ServiceProjects lists the projects in which Services are checked. One is empty if a service needs Project and it is
// not set.
func (p Probe) ServiceProjects() []string { return slices.Sorted(maps.Keys(p.servicesByProject())) }

// checkServices checks the services of a few projects at a time.
func (p Probe) checkServices(ctx context.Context, caller *gcp.Client) wait.Verdict {
	byProject := p.servicesByProject()
	verdicts := make([]wait.Verdict, len(byProject))
	var checks errgroup.Group
	checks.SetLimit(projectsAtOnce)
	for i, projectID := range p.ServiceProjects() {
		checks.Go(func() error {
			verdicts[i] = p.checkProject(ctx, caller, projectID, byProject[projectID])
			return nil
		})
	}
	_ = checks.Wait() // No check returns an error.
	return wait.All(verdicts...)
}

// checkProject checks that every API is enabled, using the provider's identity. It then makes each API's test read as
// caller.
func (p Probe) checkProject(ctx context.Context, caller *gcp.Client, projectID string, services []string) wait.Verdict {
	enabled, number, err := enabledServices(ctx, p.Client, projectID, services)
	if err != nil {
		return pendingIfGrantable(err)
	}
	if missing := slices.DeleteFunc(slices.Clone(services), func(service string) bool { return enabled[service] }); len(missing) > 0 {
		return wait.Pendingf("not enabled in project %s: %s", projectID, strings.Join(missing, ", ")).
			Hintf("Enable each API with a google_project_service, and make the gate depend on it.")
	}

	// Each API has its own host and its own quota, so all are read at once.
	target := project{id: projectID, number: number}
	verdicts := slices.Repeat([]wait.Verdict{{State: wait.Ready}}, len(services))
	var reads sync.WaitGroup
	for i, service := range services {
		if read, ok := testReadOf(service, target); ok {
			reads.Go(func() { verdicts[i] = read.check(ctx, caller, target) })
		}
	}
	reads.Wait()
	return wait.All(append([]wait.Verdict{wait.Readyf("the APIs are enabled")}, verdicts...)...)
}

type serviceList struct {
	Services []struct {
		// Name is projects/NUMBER/services/API.
		Name  string `json:"name"`
		State string `json:"state"`
	} `json:"services"`
}

// enabledServices asks Service Usage which of the services are enabled. It also returns the project's number.
func enabledServices(ctx context.Context, client *gcp.Client, projectID string, services []string) (enabled map[string]bool, number string, err error) {
	enabled, number = map[string]bool{}, projectID
	for batch := range slices.Chunk(services, servicesPerCall) {
		// Without the fields parameter, the response includes each service's whole configuration.
		query := url.Values{"fields": {"services(name,state)"}}
		for _, service := range batch {
			query.Add("names", "projects/"+projectID+"/services/"+service)
		}
		found, err := gcp.Get[serviceList](ctx, client, gcp.Call{
			Service: gcp.ServiceUsage, Path: resourcename.Path("projects", projectID, "services") + ":batchGet", Query: query, Project: projectID,
			Permission: "serviceusage.services.get", What: fmt.Sprintf("the services of project %q", projectID),
		})
		if err != nil {
			return nil, "", err
		}
		for _, service := range found.Services {
			enabled[path.Base(service.Name)] = service.State == "ENABLED"
			number, _, _ = strings.Cut(strings.TrimPrefix(service.Name, "projects/"), "/")
		}
	}
	return enabled, number, nil
}
