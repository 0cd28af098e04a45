package access

import (
	"context"
	"errors"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/wait"
)

// Probe waits for APIs to be enabled and for permissions to be granted.
type Probe struct {
	Client *gcp.Client
	// Project is where the Services are checked that name no project.
	Project string
	// Services are names such as compute.googleapis.com, or ids such as shop/compute.googleapis.com.
	Services    []string
	Permissions []string
	// Resource is where Permissions are tested.
	Resource Resource
	// Account, if set, is impersonated for every call except the one to Service Usage.
	Account string
}

// IsEmpty reports whether the probe has nothing to check.
func (p Probe) IsEmpty() bool { return len(p.Services)+len(p.Permissions) == 0 && p.Account == "" }

// Check tests the account, the services and the permissions. A missing grant is pending instead of denied, because the
// gate is waiting for that grant.
func (p Probe) Check(ctx context.Context) (struct{}, wait.Verdict) {
	if p.IsEmpty() {
		return struct{}{}, wait.Verdict{State: wait.Ready, Reason: "there is nothing to wait for", Settled: true}
	}
	var verdicts []wait.Verdict
	caller := p.Client
	if p.Account != "" {
		// Get a new token for each check. While a grant propagates, impersonation can succeed once and then fail
		// again.
		caller = p.Client.ImpersonatingForCheck(p.Account)
		if _, err := caller.Token(ctx); err != nil {
			return struct{}{}, pendingIfGrantable(err)
		}
		verdicts = append(verdicts, wait.Readyf("%s can be impersonated", gcp.AccountEmail(p.Account)))
	}
	if len(p.Services) > 0 {
		verdicts = append(verdicts, p.checkServices(ctx, caller))
	}
	if len(p.Permissions) > 0 {
		verdicts = append(verdicts, p.checkPermissions(ctx, caller))
	}
	return struct{}{}, wait.All(verdicts...)
}

// pendingIfGrantable returns the verdict for err, but makes a 403 pending instead of denied. Rejected credentials stay
// denied, because no grant can fix them.
func pendingIfGrantable(err error) wait.Verdict {
	verdict := wait.VerdictOf(err)
	if verdict.State == wait.Denied && (gcp.IsDenied(err) || errors.Is(err, gcp.ErrCannotImpersonate)) {
		verdict.State = wait.Pending
	}
	return verdict
}
