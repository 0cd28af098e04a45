package fleet

import (
	"context"
	"net/url"
	"time"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// ReadInterval is the default pause for each read that a check makes. It keeps ten gates under 140 reads a minute.
const ReadInterval = 5 * time.Second

// Probe checks a membership and its features.
type Probe struct {
	Client     *gcp.Client
	Membership Membership
	Features   []string
}

// Check reads the membership and, once that is ready, each feature.
func (p Probe) Check(ctx context.Context) (struct{}, wait.Verdict) {
	verdicts := []wait.Verdict{p.checkMembership(ctx)}
	if verdicts[0].State == wait.Ready {
		for _, name := range p.Features {
			verdicts = append(verdicts, p.checkFeature(ctx, name))
		}
	}
	verdict := wait.All(verdicts...)
	verdict.Pacing.MinInterval = time.Duration(len(verdicts)) * ReadInterval
	return struct{}{}, verdict
}

func (p Probe) checkMembership(ctx context.Context) wait.Verdict {
	found, err := gcp.Get[membership](ctx, p.Client, p.call(p.Membership.String(), "gkehub.memberships.get", p.Membership.What()))
	if gcp.IsNotFound(err) {
		return wait.VerdictOf(err).Because(wait.NotFound).
			Hintf("Google was asked for %s. A cluster that joins through its fleet block has its membership in its own region, not in global.", p.Membership)
	}
	if err != nil {
		return wait.VerdictOf(err)
	}
	return judgeMembership(found)
}

func (p Probe) checkFeature(ctx context.Context, name string) wait.Verdict {
	// Features are global, wherever the membership is.
	path := resourcename.Path("projects", p.Membership.Project, "locations", "global", "features", name)
	call := p.call(path, "gkehub.features.get", "feature "+name)
	// Without this, the read fails while any region of the fleet is unreachable.
	call.Query = url.Values{"returnPartialSuccess": {"true"}}
	found, err := gcp.Get[feature](ctx, p.Client, call)
	if gcp.IsNotFound(err) {
		return wait.VerdictOf(err).Because(wait.NotFound).
			Hintf("Check the spelling of %s, and that a google_gke_hub_feature enables it in project %s.", name, p.Membership.Project)
	}
	if err != nil {
		return wait.VerdictOf(err)
	}
	return judgeFeature(name, found, p.Membership)
}

func (p Probe) call(path, permission, what string) gcp.Call {
	return gcp.Call{Service: gcp.API("gkehub"), Path: "v1/" + path, Project: p.Membership.Project, Permission: permission, What: what}
}
