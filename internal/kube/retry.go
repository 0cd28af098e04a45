package kube

import (
	"context"
	"net/http"
	"strings"
	"time"

	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

const (
	// maxRetries is how often a rate-limited request is repeated within one check.
	maxRetries = 3
	// maxRetryPause is the longest Retry-After that a check waits for. The wait loop honours longer ones.
	maxRetryPause = 2 * time.Second
)

// Open sends a request. If it is rate limited, it is repeated when the server says, so that one
// refusal does not discard the other requests of a check.
func (c *Client) Open(ctx context.Context, request Request) (*Answer, error) {
	for retries := 0; ; retries++ {
		answer, err := c.sendAuthenticated(ctx, request)
		verdict, _ := wait.Judge(err)
		if !verdict.Pacing.Throttled || verdict.Pacing.RetryAfter == 0 || verdict.Pacing.RetryAfter > maxRetryPause || retries == maxRetries {
			return answer, err
		}
		select {
		case <-time.After(verdict.Pacing.RetryAfter):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// sendAuthenticated sends a request, and sends it once more if the credential has just expired.
// The server did not act on the first one, and the source may have a new credential.
func (c *Client) sendAuthenticated(ctx context.Context, request Request) (*Answer, error) {
	wasWorking := c.working.Load()
	answer, err := c.send(ctx, request)
	if wasWorking && StatusOf(err).Code == http.StatusUnauthorized {
		return c.send(ctx, request)
	}
	return answer, err
}

// withRetryAfter adds the pause that an overloaded server asks for. An API server that is starting
// or stopping sends the header too, but with a fixed value that is far longer than it needs.
func withRetryAfter(verdict wait.Verdict, response *http.Response, message string) wait.Verdict {
	starting := strings.Contains(message, "before all known HTTP paths have been installed")
	if !verdict.Pacing.Throttled && (response.StatusCode != http.StatusServiceUnavailable || starting) {
		return verdict
	}
	verdict.Pacing.RetryAfter = neterr.RetryAfter(response.Header)
	return verdict
}
