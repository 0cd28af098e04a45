package gcp

import (
	"context"
	"errors"

	"terraform-provider-readiness/internal/wait"
)

// AccessTarget says which APIs and permissions to wait for.
type AccessTarget struct {
	Project string
	// Services are names such as compute.googleapis.com.
	Services    []string
	Permissions []string
	// Resource is where Permissions are tested.
	Resource Resource
	// Account, if set, is impersonated for everything but asking which services are enabled.
	Account string
}

// AccessProbe returns a probe to which a missing grant is pending, since that is what it waits for.
func (c *Client) AccessProbe(target AccessTarget) wait.Probe[struct{}] {
	return func(ctx context.Context) (struct{}, wait.Verdict) {
		var checks []wait.Verdict
		caller := c
		if target.Account != "" {
			// Each look gets a token of its own: while a grant spreads, one success vouches for no other.
			caller = c.Impersonating(target.Account)
			caller.guest = true
			if _, err := caller.Token(ctx); err != nil {
				return struct{}{}, judgeAwaited(err)
			}
			checks = append(checks, wait.Readyf("%s can be impersonated", accountEmail(target.Account)))
		}
		if len(target.Services) > 0 {
			checks = append(checks, c.servicesServe(ctx, caller, target.Project, target.Services))
		}
		if len(target.Permissions) > 0 {
			checks = append(checks, caller.holds(ctx, target))
		}
		return struct{}{}, wait.All(checks...)
	}
}

// judgeAwaited is wait.VerdictOf for a wait that a new grant can end. No grant mends credentials that
// Google rejects, so those stay a denial.
func judgeAwaited(err error) wait.Verdict {
	verdict := wait.VerdictOf(err)
	if verdict.State == wait.Denied && (isRefused(err) || errors.Is(err, errCannotImpersonate)) {
		verdict.State = wait.Pending
	}
	return verdict
}
