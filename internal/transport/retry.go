package transport

import (
	"context"
	"net/http"
	"time"

	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

const (
	// maxRetries is how often a rate-limited request is repeated within one check.
	maxRetries = 3
	// maxRetryPause is the longest Retry-After that a check waits for. The wait loop honours longer ones.
	maxRetryPause = 3 * time.Second
)

// RetryRateLimited calls send, and calls it again when the server says if its error is a rate limit with
// a short Retry-After. One refusal then does not discard the other requests of a check.
func RetryRateLimited[T any](ctx context.Context, send func() (T, error)) (T, error) {
	for retries := 0; ; retries++ {
		result, err := send()
		verdict, _ := wait.Judge(err)
		pause := verdict.Pacing.RetryAfter
		if !verdict.Pacing.Throttled || pause <= 0 || pause > maxRetryPause || retries == maxRetries {
			return result, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return result, err
		}
	}
}

// WithRetryAfter adds to a verdict the pause that a 429 or a 503 asks for.
func WithRetryAfter(verdict wait.Verdict, status int, header http.Header) wait.Verdict {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		verdict.Pacing.RetryAfter = neterr.RetryAfter(header)
	}
	return verdict
}
