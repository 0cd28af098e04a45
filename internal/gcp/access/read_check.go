package access

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/compute"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// readTimeout is shorter than the check's timeout, so that a proxy that never connects is reported as a blocked read.
const readTimeout = 35 * time.Second

const propagationHint = "Enabling an API takes some minutes to propagate."

// check makes the test read. Both a success and a missing IAM permission show that the API serves the project. An
// optional read that is known to be blocked passes with a warning. Every other answer is pending.
func (r testRead) check(ctx context.Context, caller *gcp.Client, target project) wait.Verdict {
	if !r.namesProject {
		return r.checkChargedTo(ctx, caller, target)
	}
	first := r.checkAs(ctx, caller, target)
	if r.required || !first.disabledElsewhere {
		return first.verdict
	}
	// A configuration may enable an API that it never calls itself, so test the project that it asked about.
	verdict := r.checkChargedTo(ctx, caller, target)
	if verdict.State == wait.Ready {
		return verdict.Warnf("%s. %s", first.verdict.Reason, first.verdict.Hint)
	}
	return verdict
}

// checkChargedTo makes the test read with the target as its quota project.
func (r testRead) checkChargedTo(ctx context.Context, caller *gcp.Client, target project) wait.Verdict {
	r.ownQuotaProject = true
	return r.checkAs(ctx, caller.WithQuotaProject(target.id), target).verdict
}

// readResult is the outcome of one test read.
type readResult struct {
	verdict wait.Verdict
	// disabledElsewhere says that the API is disabled in the caller's quota project, which is not the target.
	disabledElsewhere bool
}

func (r testRead) checkAs(ctx context.Context, caller *gcp.Client, target project) readResult {
	connected, err := r.send(ctx, caller)
	if err == nil {
		return readResult{verdict: wait.Verdict{State: wait.Ready}}
	}
	result := readResult{verdict: pendingIfGrantable(err)}
	blocked := !connected && ctx.Err() == nil
	if apiErr, answered := errors.AsType[*gcp.Error](err); answered {
		result = r.judgeError(target, apiErr)
		blocked = result.verdict.State != wait.Ready && r.isBlocked(apiErr)
	}
	if blocked && !r.required {
		result.verdict = wait.Verdict{State: wait.Ready}.Warnf("%s is enabled, but the gate could not test that it serves: %s. %s",
			r.call.Service.API(), strings.TrimSuffix(result.verdict.Reason, "."), result.verdict.Hint)
	}
	return result
}

// send makes the read, and reports whether it got a connection.
func (r testRead) send(ctx context.Context, caller *gcp.Client) (bool, error) {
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
	return connected.Load(), err
}

// judgeError returns what the API's answer shows about the project.
func (r testRead) judgeError(target project, err *gcp.Error) readResult {
	service := r.call.Service.API()
	var result readResult
	switch {
	case gcp.IsPermissionMissing(err):
		missing := strings.TrimSpace("permission " + err.Permission())
		result.verdict = wait.Readyf("%s answers, though %s is missing", service, missing).
			Warnf("The read that tests %s was denied, because %s is missing. That counts as serving, but is less certain than a successful read.", service, missing)
	case gcp.IsAPIDisabled(err) && !target.matchesConsumer(err.Consumer()):
		result.disabledElsewhere = true
		result.verdict = wait.Pendingf("%s is enabled in project %s, but %s is disabled in the quota project %s (SERVICE_DISABLED)", service, target.id, err.API(), err.Consumer()).
			Hintf("Google checks this API on the quota project of your credentials. Enable it in %s too, or set "+
				"user_project_override = true and billing_project = %q, here and in the google provider.", err.Consumer(), target.id)
	case gcp.IsAPIDisabled(err) && err.API() == service:
		result.verdict = wait.Pendingf("%s is enabled in project %s, but still answers SERVICE_DISABLED", service, target.id).
			Detailf("%s", err.Message).Hintf(propagationHint)
	case refusesProject(err):
		result.verdict = pendingIfGrantable(err)
		result.verdict.State = wait.Pending
	case service == compute.ServicesAPI && err.FromAPI && (gcp.IsNotFound(err) || gcp.IsBadRequest(err)):
		// This test read names a network that does not have to exist, so a 404 or 400 shows that the API serves.
		result.verdict = wait.Verdict{State: wait.Ready}
	case gcp.IsNotFound(err):
		result.verdict = wait.Pendingf("%s is enabled in project %s, but does not know the project yet (404)", service, target.id).
			Detailf("%s", err.Message).Hintf(propagationHint)
	case gcp.IsBadRequest(err):
		// The user did not write this request, so it is not a mistake to fail on.
		result.verdict = wait.VerdictOf(err).Hintf("%s If the answer does not change, remove %s from services.", propagationHint, service)
		result.verdict.State = wait.Pending
	default:
		result.verdict = pendingIfGrantable(err)
	}
	return result
}

// refusesProject reports whether the API says that it does not serve the project.
func refusesProject(err *gcp.Error) bool {
	return gcp.IsAPIDisabled(err) || gcp.IsBillingDisabled(err) || gcp.IsConsumerRejected(err)
}

// locationWord matches a message about a location. It does not match the "locations/" in a resource's name.
var locationWord = input.LazyRegexp(`(?i)\b(location|region)\b`)

// isBlocked reports whether the answer is known to say nothing about the project, and would not change with time.
func (r testRead) isBlocked(err *gcp.Error) bool {
	switch {
	case err.Code == http.StatusNotImplemented:
		return true
	case !gcp.IsClientError(err), refusesProject(err):
		return false
	case gcp.IsQuotaProjectDenied(err):
		// With the user's own quota project, what follows the gate would be refused too, and a grant cures it.
		return r.ownQuotaProject
	case !err.FromAPI, gcp.IsBlockedByPolicy(err), r.needsSetup:
		return true
	default:
		// The read names a location that this project may not use.
		return strings.Contains(r.call.Path, "/locations/") && locationWord().MatchString(err.Message)
	}
}
