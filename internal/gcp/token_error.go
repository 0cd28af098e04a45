package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"cloud.google.com/go/auth"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

// responseInError matches an HTTP response in the auth library's error. During identity federation, the library
// reports the response only as text.
var responseInError = input.LazyRegexp(`(?s)status code (\d{3}): (.*)`)

// outputInError matches where the library quotes the output of a program or a metadata server, which may be a secret.
var outputInError = input.LazyRegexp(`(?s)(unable to parse "[^"]*"|unable to retrieve AWS [a-z ]+?)(?::| -) .*`)

// judgeTokenError adds a verdict to an error from a request for a token.
func judgeTokenError(err error, source string, workedEarlier bool) error {
	if _, ok := errors.AsType[*url.Error](err); ok || errors.Is(err, context.DeadlineExceeded) {
		return noResponse(tokenService, err)
	}
	code, header, body := tokenResponse(err)
	switch {
	case code == 0:
		// For example, the file or program that supplies a federated identity is missing.
		return wait.Deniedf("the Google credentials gave no token").
			Detailf("%s\n%s", wait.OneLine(outputInError().ReplaceAllString(err.Error(), "$1")), describeCredentials(source)).Err(nil)
	case code >= http.StatusInternalServerError, code == http.StatusRequestTimeout, code == http.StatusTooManyRequests:
		verdict := wait.Pendingf("%s answered %d", tokenService, code)
		verdict.Pacing.Throttled, verdict.Pacing.RetryAfter = code == http.StatusTooManyRequests, neterr.RetryAfter(header)
		return verdict.Err(nil)
	}

	verdict := wait.Deniedf("Google rejected the credentials: no token was issued").Hintf(signInAgain)
	if workedEarlier {
		verdict.Reason = "the Google credentials worked earlier and have probably expired or been revoked: no token was issued"
	}
	if source == externalSource {
		verdict.Hint = "Check audience and the attribute condition of the identity pool's provider. identity_token cannot be renewed, so it may also have expired."
	}
	return verdict.Detailf("%s answered %d %s\n%s", tokenService, code, tokenErrorMessage(body), describeCredentials(source)).Err(nil)
}

// tokenResponse returns the HTTP response behind err. The code is 0 if there was none.
func tokenResponse(err error) (code int, header http.Header, body []byte) {
	if authErr, ok := errors.AsType[*auth.Error](err); ok && authErr.Response != nil {
		return authErr.Response.StatusCode, authErr.Response.Header, authErr.Body
	}
	if match := responseInError().FindStringSubmatch(err.Error()); match != nil {
		code, _ = strconv.Atoi(match[1])
		return code, nil, []byte(match[2])
	}
	return 0, nil, nil
}

// tokenErrorMessage extracts the message from an OAuth or Google error. It ignores any other body, because a proxy's
// error page may quote the request, which holds a secret.
func tokenErrorMessage(body []byte) string {
	var oauth struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	if json.Unmarshal(body, &oauth) == nil {
		return wait.OneLine(oauth.Error + " " + oauth.Description)
	}
	return newError(Call{}, 0, body).Message
}

func describeCredentials(source string) string { return "The credentials are: " + source + "." }
