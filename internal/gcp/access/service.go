package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/compute"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// servicesPerCall is the most that services:batchGet accepts.
const servicesPerCall = 30

// readTimeout is shorter than the check's timeout, so that a proxy that never connects is reported as a blocked read.
const readTimeout = 35 * time.Second

const propagationHint = "Enabling an API takes some minutes to propagate."

var servicePattern = regexp.MustCompile(`^[a-z0-9][-a-z0-9]*(\.[-a-z0-9]+)+$`)

// ParseService parses an API's name, or the id of a google_project_service. The project is empty for a name.
func ParseService(text string) (project, service string, err error) {
	project, service, isID := strings.Cut(text, "/")
	if !isID {
		project, service = "", text
	}
	if !servicePattern.MatchString(service) || (isID && resourcename.CheckProject(project) != nil) {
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

// checkServices checks that every API is enabled, using the provider's identity. It then makes each API's test read as
// caller.
func (p Probe) checkServices(ctx context.Context, caller *gcp.Client) wait.Verdict {
	enabled, number, err := p.enabledServices(ctx)
	if err != nil {
		return pendingIfGrantable(err)
	}
	if missing := slices.DeleteFunc(slices.Clone(p.Services), func(service string) bool { return enabled[service] }); len(missing) > 0 {
		return wait.Pendingf("not enabled in project %s: %s", p.Project, strings.Join(missing, ", ")).
			Hintf("Enable each API with a google_project_service, and make the gate depend on it.")
	}

	// Each API has its own host and its own quota, so all are read at once.
	target := project{id: p.Project, number: number}
	verdicts := slices.Repeat([]wait.Verdict{{State: wait.Ready}}, len(p.Services))
	var reads sync.WaitGroup
	for i, service := range p.Services {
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
func (p Probe) enabledServices(ctx context.Context) (enabled map[string]bool, number string, err error) {
	enabled, number = map[string]bool{}, p.Project
	for batch := range slices.Chunk(p.Services, servicesPerCall) {
		// Without the fields parameter, the response includes each service's whole configuration.
		query := url.Values{"fields": {"services(name,state)"}}
		for _, service := range batch {
			query.Add("names", "projects/"+p.Project+"/services/"+service)
		}
		found, err := gcp.Get[serviceList](ctx, p.Client, gcp.Call{
			Service: gcp.ServiceUsage, Path: resourcename.Path("projects", p.Project, "services") + ":batchGet", Query: query, Project: p.Project,
			Permission: "serviceusage.services.get", What: fmt.Sprintf("the services of project %q", p.Project),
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

// check makes the test read. Both a success and a missing IAM permission show that the API serves the project. Other
// errors prove nothing, because Google may return them before it checks that the API is enabled.
func (r testRead) check(ctx context.Context, caller *gcp.Client, target project) wait.Verdict {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	readCtx, cancel := context.WithTimeout(httptrace.WithClientTrace(ctx, trace), readTimeout)
	defer cancel()
	if deadline, ok := ctx.Deadline(); ok && !r.required {
		// Stop connecting before the check's time is up, so that a firewall that drops packets gives a warning.
		giveUp := time.AfterFunc(time.Until(deadline)*2/3, func() {
			if !connected.Load() {
				cancel()
			}
		})
		defer giveUp.Stop()
	}
	_, err := gcp.Get[struct{}](readCtx, caller, r.call)
	if err == nil {
		return wait.Verdict{State: wait.Ready}
	}

	service, verdict := r.call.Service.API(), pendingIfGrantable(err)
	apiErr, answered := errors.AsType[*gcp.Error](err)
	blocked := !connected.Load() && ctx.Err() == nil
	if answered {
		var conclusive bool
		if verdict, conclusive = judgeAPIError(service, target, apiErr); conclusive {
			return verdict
		}
		blocked = apiErr.Code < http.StatusInternalServerError && !verdict.Pacing.Throttled
	}
	if blocked && !r.required {
		return wait.Verdict{State: wait.Ready}.Warnf("%s is enabled, but the gate could not test that it serves: %s. %s", service, verdict.Reason, verdict.Hint)
	}
	return verdict
}

// judgeAPIError returns the verdict for a failed test read. conclusive is false if the error does not show whether the
// API serves the project.
func judgeAPIError(service string, target project, err *gcp.Error) (verdict wait.Verdict, conclusive bool) {
	aboutProject := target.matchesConsumer(err.Consumer())
	switch {
	case gcp.IsPermissionMissing(err):
		missing := strings.TrimSpace("permission " + err.Permission())
		return wait.Readyf("%s answers, though %s is missing", service, missing).
			Warnf("The read that tests %s was denied, because %s is missing. That counts as serving, but is less certain than a successful read.", service, missing), true
	case gcp.IsAPIDisabled(err) && !aboutProject:
		return wait.Pendingf("%s is enabled in project %s, but %s is disabled in the quota project %s (SERVICE_DISABLED)", service, target.id, err.API(), err.Consumer()).
			Hintf("Google checks this API on the quota project of your credentials. Enable it in %s too, or set "+
				"user_project_override = true and billing_project = %q, here and in the google provider.", err.Consumer(), target.id), false
	case gcp.IsAPIDisabled(err) && err.API() == service:
		return wait.Pendingf("%s is enabled in project %s, but still answers SERVICE_DISABLED", service, target.id).Hintf(propagationHint), true
	case gcp.IsAPIDisabled(err), gcp.IsConsumerRejected(err):
		return pendingIfGrantable(err), aboutProject
	case service == compute.ServicesAPI && err.FromAPI && (gcp.IsNotFound(err) || gcp.IsBadRequest(err)):
		// This test read names a network that does not have to exist, so a 404 or 400 shows that the API serves.
		return wait.Verdict{State: wait.Ready}, true
	case gcp.IsNotFound(err):
		return wait.Pendingf("%s is enabled in project %s, but does not know the project yet (404)", service, target.id).
			Detailf("%s", err.Message).Hintf(propagationHint), false
	default:
		return pendingIfGrantable(err), false
	}
}
