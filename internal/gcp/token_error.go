package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"cloud.google.com/go/auth"

	"terraform-provider-readiness/internal/wait"
)

// answerInText is how the auth library tells of an answer during workload identity federation.
var answerInText = regexp.MustCompile(`(?s)status code (\d{3}): (.*)`)

// quotedOutput is how it quotes what a program or a metadata server gave it, which may be a secret.
var quotedOutput = regexp.MustCompile(`(?s)(unable to parse "[^"]*"|unable to retrieve AWS [a-z ]+?)(?::| -) .*`)

// judgeTokenError says what it means that credentials which were found gave no token.
func judgeTokenError(err error, workedEarlier bool) error {
	if _, ok := errors.AsType[*url.Error](err); ok || errors.Is(err, context.DeadlineExceeded) {
		return unanswered(tokenServer, err)
	}
	code, body := tokenAnswer(err)
	switch {
	case code == 0:
		// As when a file or program that holds a federated identity is not there.
		return wait.Deniedf("the Google credentials gave no token").Detailf("%s", wait.OneLine(quotedOutput.ReplaceAllString(err.Error(), "$1"))).Err(nil)
	case code >= http.StatusInternalServerError, code == http.StatusRequestTimeout, code == http.StatusTooManyRequests:
		verdict := wait.Pendingf("%s answered %d", tokenServer, code)
		verdict.Throttled = code == http.StatusTooManyRequests
		return verdict.Err(nil)
	}

	verdict := wait.Deniedf("Google rejected the credentials: no token was issued")
	if workedEarlier {
		verdict = wait.Deniedf("the Google credentials worked earlier and have probably expired or been revoked: no token was issued")
	}
	return verdict.Detailf("%s answered %d %s", tokenServer, code, tokenRefusal(body)).Hintf(signInAgain).Err(nil)
}

// tokenAnswer returns the HTTP answer behind err. The code is 0 if there was none.
func tokenAnswer(err error) (code int, body []byte) {
	if refusal, ok := errors.AsType[*auth.Error](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode, refusal.Body
	}
	if match := answerInText.FindStringSubmatch(err.Error()); match != nil {
		code, _ = strconv.Atoi(match[1])
		return code, []byte(match[2])
	}
	return 0, nil
}

// tokenRefusal keeps of a body only what OAuth or Google's envelope defines. A proxy's error
// page may quote the request, and the request holds a secret.
func tokenRefusal(body []byte) string {
	var oauth struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	if json.Unmarshal(body, &oauth) == nil {
		return wait.OneLine(oauth.Error + " " + oauth.Description)
	}
	return newError(Call{}, 0, body).Message
}
