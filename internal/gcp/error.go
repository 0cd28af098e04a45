package gcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// Error is a response other than 2xx. It is a wait.JudgedError.
type Error struct {
	Call Call
	Code int
	// Message is the API's own message, on one line.
	Message string
	// FromAPI is true if the body was in Google's JSON error format. It is false for a proxy's page,
	// and for the page that Google serves for a path that no API has.
	FromAPI bool

	status string
	// reasons holds the reason of the ErrorInfo detail, and those of the older errors list.
	reasons    []string
	metadata   map[string]string
	retryAfter time.Duration

	credentialSource string
	// unauthorized is the verdict for a 401. It depends on the kind of credentials.
	unauthorized wait.Verdict
	// fixedToken is true if the response is a 401 and the token cannot be renewed.
	fixedToken bool
}

// Some APIs send no ErrorInfo, and report these things only in the message.
var (
	disabledProject = input.LazyRegexp(`has not been used in project (\S+) before or it is disabled`)
	disabledAPI     = input.LazyRegexp(`/apis/api/([a-z0-9.-]+)/overview`)
	// disabledMessage needs the word "API" or an API's name, because keys and service accounts can be disabled too.
	disabledMessage = input.LazyRegexp(`(?i)has not been used in project \S+ before|\bproject \S+ (has|is) not enabled |` +
		`(\bAPI|\.googleapis\.com)\b\W? ((\[\S+|is|was|has|have|been|must|be|yet) )*(disabled|not (yet )?(been )?(enabled|activated))\b|` +
		`\b(please|must) enable (the )?[\w .-]{0,60}(\bAPI|\.googleapis\.com)\b|\bAPI must be enabled`)
	permissionMessage = input.LazyRegexp(`(?:Required|Permission) ['"]([a-zA-Z]+(?:\.[a-zA-Z]+){2,})['"]`)
	rateLimitMessage  = input.LazyRegexp(`Quota exceeded for quota (?:metric|group) .* per minute`)
	consumerMessage   = input.LazyRegexp(`Permission denied on resource project |Consumer '[^']*' has been suspended|` +
		`Project \S+ (has been deleted|is not found and cannot be used)`)
	billingMessage = input.LazyRegexp(`(?i)requires billing to be enabled|\bbilling (must be|has not been|is not) enabled|` +
		`\bbilling (account )?(for [\w '"-]+ )?is (disabled|not found|not open)`)
	perimeterMessage = input.LazyRegexp(`Request is prohibited by organization's policy`)
)

// iamReasons are the reasons that the APIs give for a missing IAM permission.
var iamReasons = []string{
	"forbidden", "notAuthorized", "accessDenied", "insufficientPermissions",
	"PERMISSION_DENIED", "IAM_PERMISSION_DENIED", "AUTH_PERMISSION_DENIED", "SERVICE_CONFIG_NOT_FOUND_OR_PERMISSION_DENIED",
}

func newError(call Call, code int, body []byte) *Error {
	var envelope struct {
		Error *struct {
			Message string
			Status  string
			Errors  []struct{ Reason string }
			Details []struct {
				Type     string `json:"@type"`
				Reason   string
				Metadata map[string]string
			}
		}
	}
	e := &Error{Call: call, Code: code, Message: http.StatusText(code)}
	if json.Unmarshal(body, &envelope) != nil || envelope.Error == nil {
		return e
	}
	e.FromAPI, e.status = true, envelope.Error.Status
	e.Message = cmp.Or(wait.OneLine(envelope.Error.Message), e.Message)
	for _, item := range envelope.Error.Errors {
		e.reasons = append(e.reasons, item.Reason)
	}
	for _, detail := range envelope.Error.Details {
		if strings.HasSuffix(detail.Type, "google.rpc.ErrorInfo") {
			e.reasons = append(e.reasons, detail.Reason)
			e.metadata = detail.Metadata
		}
	}
	return e
}

func (e *Error) Error() string { return e.Verdict().Reason }

// hasReason reports whether one of the given words is the error's status or among its reasons.
func (e *Error) hasReason(reasons ...string) bool {
	return slices.ContainsFunc(reasons, func(reason string) bool { return reason == e.status || slices.Contains(e.reasons, reason) })
}

func (e *Error) notFound() bool {
	return e.Code == http.StatusNotFound && e.FromAPI && !e.apiDisabled()
}

// throttled reports whether a rate limit was reached. Compute answers 403 for that, instead of 429.
func (e *Error) throttled() bool {
	return e.Code == http.StatusTooManyRequests || rateLimitMessage().MatchString(e.Message) ||
		e.hasReason("RATE_LIMIT_EXCEEDED", "RESOURCE_EXHAUSTED", "rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded", "quotaExceeded")
}

func (e *Error) denied() bool { return e.Code == http.StatusForbidden && e.FromAPI && !e.throttled() }

func (e *Error) clientError() bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound}, e.Code) && !e.throttled()
}

// apiDisabled reports whether the API says that it is not enabled. Most do that with a 403, and some with a 400 or 404.
func (e *Error) apiDisabled() bool {
	// A project without billing gets accessNotConfigured too.
	return e.clientError() && !e.billingDisabled() && !e.consumerRejected() &&
		(e.hasReason("SERVICE_DISABLED", "SERVICE_NOT_ACTIVATED", "accessNotConfigured") || disabledMessage().MatchString(e.Message))
}

func (e *Error) billingDisabled() bool {
	return e.clientError() &&
		(e.hasReason("BILLING_DISABLED", "billingNotEnabled", "UREQ_PROJECT_BILLING_NOT_FOUND") || billingMessage().MatchString(e.Message))
}

func (e *Error) outsidePerimeter() bool {
	return e.hasReason("SECURITY_POLICY_VIOLATED", "vpcServiceControls") || perimeterMessage().MatchString(e.Message)
}

func (e *Error) consumerRejected() bool {
	return consumerMessage().MatchString(e.Message) ||
		slices.ContainsFunc(e.reasons, func(reason string) bool { return strings.HasPrefix(reason, "CONSUMER_") })
}

// permissionMissing reports whether a 403 is due to a missing IAM permission. It accepts only the known reasons,
// because Google has many other reasons for a 403 and keeps adding more.
func (e *Error) permissionMissing() bool {
	otherReason := slices.ContainsFunc(e.reasons, func(reason string) bool { return reason != "" && !slices.Contains(iamReasons, reason) })
	return e.denied() && !otherReason && !e.apiDisabled() && !e.billingDisabled() && !e.outsidePerimeter() && !e.consumerRejected()
}

// Consumer is the id or number of the project that the call was charged to, if the response says.
func (e *Error) Consumer() string {
	return cmp.Or(strings.TrimPrefix(e.metadata["consumer"], "projects/"), submatch(disabledProject(), e.Message))
}

// API is the name of the API that the response is about.
func (e *Error) API() string {
	return cmp.Or(e.metadata["service"], submatch(disabledAPI(), e.Message), e.Call.Service.API())
}

// Permission is the permission that the response names, or else the one that the call needs.
func (e *Error) Permission() string {
	return cmp.Or(e.metadata["permission"], submatch(permissionMessage(), e.Message), e.Call.Permission)
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// errorMatches reports whether err is an *Error that passes the test.
func errorMatches(err error, test func(*Error) bool) bool {
	apiErr, ok := errors.AsType[*Error](err)
	return ok && test(apiErr)
}

// IsNotFound reports whether the API itself answered that the resource does not exist.
// It is false for a 404 from a proxy, or for a service account that could not be impersonated.
func IsNotFound(err error) bool { return errorMatches(err, (*Error).notFound) }

// IsProjectNotFound reports whether Compute answered that the project itself does not exist.
func IsProjectNotFound(err error) bool {
	return errorMatches(err, func(e *Error) bool {
		return e.notFound() && strings.Contains(e.Message, "'projects/"+e.Call.Project+"'")
	})
}

// IsBadRequest reports whether the response was a 400, other than one that says that the API is not enabled.
func IsBadRequest(err error) bool {
	return errorMatches(err, func(e *Error) bool { return e.Code == http.StatusBadRequest && !e.apiDisabled() })
}

// IsPermanentRejection reports whether the response was a 400 or 403 that a retry is unlikely to fix. That excludes a
// rate limit, a disabled API (which may just have been enabled) and a resource that is not ready.
func IsPermanentRejection(err error) bool {
	return errorMatches(err, func(e *Error) bool {
		return !e.apiDisabled() && (e.denied() || (e.Code == http.StatusBadRequest && !e.hasReason("resourceNotReady")))
	})
}

// IsDenied reports whether the API answered 403 for any reason other than a rate limit.
func IsDenied(err error) bool { return errorMatches(err, (*Error).denied) }

// IsPermissionMissing reports whether the call was denied because an IAM permission is missing.
func IsPermissionMissing(err error) bool { return errorMatches(err, (*Error).permissionMissing) }

// IsAPIDisabled reports whether the call was denied because its API is not enabled.
func IsAPIDisabled(err error) bool { return errorMatches(err, (*Error).apiDisabled) }

// IsConsumerRejected reports whether the API does not accept calls for the project, because the
// project is too new, suspended or deleted.
func IsConsumerRejected(err error) bool {
	return errorMatches(err, func(e *Error) bool { return e.denied() && e.consumerRejected() })
}

// IsFixedTokenRejected reports whether Google rejected an access token that cannot be renewed.
func IsFixedTokenRejected(err error) bool {
	return errorMatches(err, func(e *Error) bool { return e.fixedToken })
}

// IsClientError reports whether the response was a 400, 403 or 404, other than a rate limit.
func IsClientError(err error) bool { return errorMatches(err, (*Error).clientError) }

// IsBillingDisabled reports whether the call was refused because the project has no open billing account.
func IsBillingDisabled(err error) bool { return errorMatches(err, (*Error).billingDisabled) }

// IsBlockedByPolicy reports whether the call was refused for where it came from or how it was made: by VPC Service
// Controls or an organization policy. Such an answer says nothing about the target.
func IsBlockedByPolicy(err error) bool {
	return errorMatches(err, func(e *Error) bool {
		return e.outsidePerimeter() || e.hasReason(
			"ORG_RESTRICTION_VIOLATION", "RESOURCE_USAGE_RESTRICTION_VIOLATED", "ENDPOINT_USAGE_RESTRICTION_VIOLATED",
			"LOCATION_POLICY_VIOLATED", "LOCATION_TAX_POLICY_VIOLATED")
	})
}

// IsQuotaProjectDenied reports whether the caller may not charge calls to the quota project.
func IsQuotaProjectDenied(err error) bool {
	return errorMatches(err, func(e *Error) bool { return e.hasReason("USER_PROJECT_DENIED") })
}
