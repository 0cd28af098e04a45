package compute

import (
	"context"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// autopilotPrefix starts the names of an Autopilot cluster's instance groups and their managers.
const autopilotPrefix = "gk3-"

// Gone waits until the resources have been deleted, for example by a GKE controller.
type Gone struct {
	Client    *gcp.Client
	Resources []resourcename.Name
}

// Check reads each resource. A resource counts as deleted only if Compute itself answers 404.
func (g Gone) Check(ctx context.Context) (struct{}, wait.Verdict) {
	var (
		remaining, noProject, hidden []string
		errs                         []error
	)
	read := func(name resourcename.Name) (struct{}, error) {
		return gcp.Get[struct{}](ctx, g.Client, readCall(name))
	}
	for i, got := range fetchEach(g.Resources, read) {
		switch name := g.Resources[i]; {
		case got.err == nil:
			remaining = append(remaining, name.String())
		case gcp.IsProjectNotFound(got.err):
			noProject = append(noProject, name.String())
		case !gcp.IsNotFound(got.err):
			errs = append(errs, got.err)
		case strings.HasPrefix(name.Name, autopilotPrefix):
			hidden = append(hidden, name.String())
		}
	}

	verdict := wait.Readyf("nothing is left")
	if len(remaining) > 0 {
		verdict = wait.Pendingf("not deleted yet: %s", wait.SomeOf(remaining, maxNamesInReason)).Detailf("%s", strings.Join(remaining, "\n")).
			Hintf(`Something other than Terraform has to delete them. For example, GKE deletes the NEGs of a deleted Service once no backend service uses them. ` +
				`If Terraform deletes them after this gate, use until = "unused".`)
	}
	verdict = withReadErrors(verdict, errs)
	if len(hidden) > 0 {
		verdict = verdict.Warnf("Treated as deleted, but Compute also answers 404 for an Autopilot cluster's groups while they exist: %s.", wait.SomeOf(hidden, maxNamesInReason))
	}
	if len(noProject) > 0 {
		verdict = verdict.Warnf("Treated as deleted because the project was not found: %s. If you did not expect that, check the resources argument.", wait.SomeOf(noProject, maxNamesInReason))
	}
	return struct{}{}, verdict
}
