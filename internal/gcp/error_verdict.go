package gcp

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

// requestID matches the request's unique id, and whatever follows it, at the end of an error message.
var requestID = input.LazyRegexp(`\s*(?:Help Token|Request is prohibited by organization's policy\. vpcServiceControlsUniqueIdentifier|Remediate access with this Troubleshooter URL).*`)

// Verdict says what the response means for a wait. Its detail has Google's own message and, for a
// denial, the credentials that were used.
func (e *Error) Verdict() wait.Verdict {
	verdict := e.judge()
	if e.throttled() || e.Code == http.StatusServiceUnavailable {
		verdict.Pacing.RetryAfter = e.retryAfter
	}
	var details []string
	if e.FromAPI && !e.notFound() && !strings.Contains(verdict.Reason, e.Message) {
		details = append(details, fmt.Sprintf("%s answered %d: %s", e.Call.Service.title(), e.Code, e.Message))
	}
	if e.credentialSource != "" && (e.Code == http.StatusUnauthorized || e.denied()) {
		details = append(details, describeCredentials(e.credentialSource))
	}
	verdict.Detail = strings.Join(details, "\n")
	return verdict
}

func (e *Error) judge() wait.Verdict {
	title, what := e.Call.Service.title(), e.Call.What
	switch {
	case e.Code == http.StatusUnauthorized:
		return e.unauthorized
	case e.throttled():
		verdict := wait.Pendingf("the rate limit of %s was reached", title).
			Hintf("Raise poll_interval, or ask Google for more read quota. Other tools share that quota.")
		verdict.Pacing.Throttled = true
		return verdict
	case e.apiDisabled():
		return wait.Pendingf("%s is disabled in project %s (SERVICE_DISABLED)", e.API(), e.project()).
			Hintf("Enable it there with google_project_service, which takes some minutes to propagate. " +
				"If that is not the project you meant, it is the quota project of your credentials: see user_project_override and billing_project.")
	case e.billingDisabled():
		return wait.Pendingf("%s needs billing, which is not enabled in project %s", title, e.project()).
			Hintf("Link an open billing account to the project. A new link takes some minutes to propagate.")
	case e.Code == http.StatusForbidden:
		return e.judge403()
	case e.notFound():
		return wait.Pendingf("%s was not found", what).
			Hintf("Google was asked for %s: check each part of that path.", e.Call.Path)
	case e.Code >= http.StatusInternalServerError:
		return wait.Pendingf("%s answered %d %s for %s", title, e.Code, http.StatusText(e.Code), what)
	case !e.FromAPI:
		return e.notFromAPI(wait.Pending)
	case e.Code == http.StatusBadRequest && !e.hasReason("resourceNotReady", "FAILED_PRECONDITION") &&
		e.hasReason("INVALID_ARGUMENT", "invalid", "invalidParameter"):
		return wait.Failedf("%s refused the request for %s: %s", title, what, e.messageWithoutID())
	default:
		return wait.Pendingf("%s answered %d for %s: %s", title, e.Code, what, e.messageWithoutID())
	}
}

// project is the project that the call was charged to.
func (e *Error) project() string { return cmp.Or(e.Consumer(), e.Call.Project) }

func (e *Error) judge403() wait.Verdict {
	title, what := e.Call.Service.title(), e.Call.What
	denied := wait.Deniedf("%s refused the request for %s: %s", title, what, e.messageWithoutID())
	switch {
	case !e.FromAPI:
		return e.notFromAPI(wait.Denied)
	case e.consumerRejected():
		return denied.Hintf("Check that project %s exists and is not suspended. A new project takes some minutes to propagate.", e.project())
	case e.hasReason("ACCESS_TOKEN_SCOPE_INSUFFICIENT"):
		return wait.Failedf("the scopes of the Google access token do not cover %s", title).
			Hintf("The token, or the VM that it comes from, needs the scope %s.", scopes[0])
	case e.hasReason("USER_PROJECT_DENIED"):
		// The role may have been granted a moment ago, so this is retried like any other denial.
		return wait.Deniedf("permission serviceusage.services.use is missing on the quota project").
			Hintf("Grant roles/serviceusage.serviceUsageConsumer there, or change billing_project or user_project_override.")
	case e.outsidePerimeter():
		return wait.Deniedf("VPC Service Controls refused the request for %s", what).
			Hintf("Run Terraform inside the perimeter, or add an ingress rule for it.")
	case e.hasReason("SERVICE_CONFIG_NOT_FOUND_OR_PERMISSION_DENIED"):
		return denied.Hintf("Check the spelling of each API's name.")
	case e.permissionMissing() && e.Permission() != "":
		return wait.Deniedf("permission %s is missing for %s", e.Permission(), what).
			Hintf("Grant a role that has %s to the identity that the provider uses. A new grant takes some minutes to propagate. "+
				"Google gives the same answer for a project that does not exist.", e.Permission())
	default:
		return denied
	}
}

func (e *Error) notFromAPI(state wait.State) wait.Verdict {
	return wait.Verdict{
		State:  state,
		Reason: fmt.Sprintf("the request for %s got %d %s, but not from the %s API", e.Call.What, e.Code, e.Message, e.Call.Service.title()),
		Hint:   fmt.Sprintf("Check %s and any proxy.", e.Call.Service.Argument()),
	}
}

// messageWithoutID removes the request's id, so that repeats of one failure are reported as one reason.
func (e *Error) messageWithoutID() string { return requestID().ReplaceAllString(e.Message, "") }

// UnreadableResponse returns the error for a 2xx response whose body is not what the API sends.
func UnreadableResponse(call Call, err error) error {
	return wait.Pendingf("the response from %s for %s cannot be read", call.Service.title(), call.What).Detailf("%v", err).
		Hintf("Check %s and any proxy.", call.Service.Argument()).Err(err)
}

// networkAdvice treats an untrusted certificate as a denial, because retrying rarely fixes it.
var networkAdvice = neterr.Advice{
	Denied: []neterr.Kind{neterr.Untrusted, neterr.Expired, neterr.WrongName},
	Hints: map[neterr.Kind]string{
		neterr.Untrusted: "If a proxy inspects TLS, add its CA to this machine's trusted roots.",
		neterr.Other:     "Check this machine's route to Google's APIs, HTTPS_PROXY, and any custom endpoint.",
	},
}

// noResponse returns the error for a request that got no response from the named server.
func noResponse(server string, err error) error {
	verdict := networkAdvice.Verdict(server, err)
	// Clear Unreachable, which callers take to mean that the gate's target has no route. Google's API is not the
	// target.
	verdict.Cause &^= wait.Unreachable
	return verdict.Err(err)
}
