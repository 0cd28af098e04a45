package gcp

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestErrorVerdicts(t *testing.T) {
	older := func(reason, message string) string {
		return fmt.Sprintf(`{"error": {"message": %q, "errors": [{"reason": %q}]}}`, message, reason)
	}
	info := func(reason, metadata string) string {
		return fmt.Sprintf(`{"error": {"message": "Refused.", "errors": [{"reason": "forbidden"}], "details": [
			{"@type": "type.googleapis.com/google.rpc.Help", "links": [{}]},
			{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": %q, "metadata": {%s}}]}}`, reason, metadata)
	}
	tests := map[string]struct {
		code  int
		body  string
		state wait.State
		part  string
		// is names the one predicate that holds, if any.
		errorMatches string
	}{
		"not found":            {404, older("notFound", "Gone"), wait.Pending, `network "main" was not found`, "not found"},
		"a proxy's 404":        {404, "<html>", wait.Pending, "not from the Compute Engine API", ""},
		"another server's 404": {404, `{"error": "no route"}`, wait.Pending, "compute_custom_endpoint", ""},
		"a proxy's 403":        {403, "Blocked", wait.Denied, "not from the Compute Engine API", ""},
		"unnamed permission":   {403, older("notAuthorized", "Not authorized."), wait.Denied, "permission compute.networks.get is missing", "forbidden"},
		"permission in words":  {403, older("forbidden", "Required 'compute.regionBackendServices.list' permission for 'p'"), wait.Denied, "permission compute.regionBackendServices.list is", "forbidden"},
		"permission in detail": {403, info("IAM_PERMISSION_DENIED", `"permission": "a.b.c"`), wait.Denied, "permission a.b.c is", "forbidden"},
		"disabled":             {403, info("SERVICE_DISABLED", `"consumer": "projects/42", "service": "x.googleapis.com"`), wait.Pending, "x.googleapis.com is disabled in project 42", "disabled"},
		"disabled, older":      {403, older("accessNotConfigured", "Off."), wait.Pending, "compute.googleapis.com is disabled in project demo-project", "disabled"},
		"disabled, in words": {
			403, `{"error": {"message": "X API has not been used in project p-1 before or it is disabled. See https://h/apis/api/x.googleapis.com/overview?project=p-1"}}`,
			wait.Pending, "x.googleapis.com is disabled in project p-1", "disabled",
		},
		"no billing":         {403, strings.Replace(info("BILLING_DISABLED", ""), "forbidden", "accessNotConfigured", 1), wait.Pending, "Refused.", ""},
		"billing as a 400":   {400, older("invalid", "Billing account for project '42' is not found. Billing must be enabled."), wait.Pending, "Link an open billing account", ""},
		"billing in words":   {403, older("forbidden", "The billing account for the owning project is disabled in state absent"), wait.Pending, "needs billing", ""},
		"BigQuery is off":    {400, older("invalid", "The project demo has not enabled BigQuery."), wait.Pending, "is disabled in project", "disabled"},
		"off, as a 404":      {404, older("notFound", "The Cloud Datastore API is not enabled for the project demo"), wait.Pending, "is disabled in project", "disabled"},
		"off, as forbidden":  {403, older("forbidden", "API [x.googleapis.com] not enabled on project [42]."), wait.Pending, "is disabled in project", "disabled"},
		"off, by name":       {400, older("invalid", "Service 'x.googleapis.com' has not been enabled."), wait.Pending, "is disabled in project", "disabled"},
		"off, as advice":     {403, older("forbidden", "Please enable the Cloud Run Admin API first."), wait.Pending, "is disabled in project", "disabled"},
		"a disabled account": {400, older("invalid", "Service account a@b.example is disabled."), wait.Failed, "is disabled.", ""},
		"narrow scope":       {403, info("ACCESS_TOKEN_SCOPE_INSUFFICIENT", ""), wait.Failed, "auth/cloud-platform", ""},
		"quota project":      {403, info("USER_PROJECT_DENIED", ""), wait.Denied, "serviceusage.services.use", ""},
		"invalid consumer":   {403, info("CONSUMER_INVALID", `"consumer": "projects/new"`), wait.Denied, "project new exists", ""},
		"an unfamiliar 403":  {403, info("NOVEL", ""), wait.Denied, "Refused.", ""},
		"perimeter":          {403, info("SECURITY_POLICY_VIOLATED", ""), wait.Denied, "VPC Service Controls", ""},
		"unknown API":        {403, info("SERVICE_CONFIG_NOT_FOUND_OR_PERMISSION_DENIED", ""), wait.Denied, "spelling", "forbidden"},
		"Compute's limit":    {403, older("rateLimitExceeded", "Slow down"), wait.Pending, "rate limit", "throttled"},
		"limit in detail":    {403, info("RATE_LIMIT_EXCEEDED", ""), wait.Pending, "rate limit", "throttled"},
		"limit in words":     {403, older("", "Quota exceeded for quota metric 'Queries' and limit 'Queries per minute'"), wait.Pending, "rate limit", "throttled"},
		"429 with no body":   {429, "", wait.Pending, "rate limit", "throttled"},
		"outage":             {503, older("backendError", "Code: 123"), wait.Pending, "503 Service Unavailable", ""},
		"not ready":          {400, older("resourceNotReady", "Not ready"), wait.Pending, "Not ready", ""},
		"invalid":            {400, older("invalid", "Unknown zone"), wait.Failed, "Unknown zone", ""},
		"an unfamiliar 400":  {400, older("novel", "Hmm"), wait.Pending, "Hmm", ""},
		"an unfamiliar code": {418, older("", "Tea\n  only"), wait.Pending, "Tea only", ""},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			err := fmt.Errorf("wrapped: %w", newError(networkRead, test.code, []byte(test.body)))
			verdict := waittest.WantError(t, err, test.state, test.part)
			for predicate, got := range map[string]bool{
				"not found": IsNotFound(err), "forbidden": IsPermissionMissing(err), "disabled": IsAPIDisabled(err), "throttled": verdict.Pacing.Throttled,
			} {
				if got != (predicate == test.errorMatches) {
					t.Errorf("%s is %t", predicate, got)
				}
			}
		})
	}
}

func TestReasonsDoNotDependOnRequestIDs(t *testing.T) {
	for code, message := range map[int]string{409: "Busy. Help Token: %d", 500: "Internal error. (Code: '%d')"} {
		reason := func(id int) string {
			return newError(networkRead, code, fmt.Appendf(nil, `{"error": {"message": "`+message+`"}}`, id)).Verdict().Reason
		}
		if reason(1) != reason(2) {
			t.Errorf("%q and %q differ", reason(1), reason(2))
		}
	}
}
