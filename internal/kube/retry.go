package kube

import (
	"context"
	"net/http"
	"strings"

	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// Open sends a request, and repeats it after a short rate limit.
func (c *Client) Open(ctx context.Context, request Request) (*Answer, error) {
	return transport.RetryRateLimited(ctx, func() (*Answer, error) { return c.sendAuthenticated(ctx, request) })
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
	return transport.WithRetryAfter(verdict, response.StatusCode, response.Header)
}
