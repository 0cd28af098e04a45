package gcp

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"terraform-provider-readiness/internal/wait"
)

const (
	// renewEarly is how long before its end a token is replaced. It is less than the time
	// that the metadata server leaves on a token before it hands out another.
	renewEarly = 2 * time.Minute
	// unprovenLife is how long a token that has only ever been rejected is kept. A starting API
	// server rejects every token, and each look at it must not cost a new one.
	unprovenLife = 10 * time.Second
	issueTimeout = 30 * time.Second
)

type token struct {
	value  string
	expiry time.Time // zero if it is not known
}

// tokenCache holds the access token of one identity.
type tokenCache struct {
	// issue gets a new token. Its errors are judged.
	issue func(ctx context.Context) (token, error)
	// fixed says that issue only repeats the token that the user gave.
	fixed  bool
	flight singleflight.Group

	mu       sync.Mutex
	current  token
	issuedAt time.Time
	proven   bool // current has been accepted
	worked   bool // some token has been accepted
}

func newTokenCache(settings Settings, client *http.Client) *tokenCache {
	if settings.AccessToken != "" {
		return &tokenCache{fixed: true, issue: func(context.Context) (token, error) { return fixedToken(settings.AccessToken) }}
	}
	cache := &tokenCache{}
	cache.issue = func(ctx context.Context) (token, error) {
		return issueToken(ctx, settings, client, cache.hasWorked())
	}
	return cache
}

// get returns a token, and returns when ctx ends even if the search for credentials does not.
func (t *tokenCache) get(ctx context.Context) (string, error) {
	t.mu.Lock()
	current := t.current
	t.mu.Unlock()
	if current.value != "" && (current.expiry.IsZero() || time.Until(current.expiry) > renewEarly) {
		return current.value, nil
	}

	// Parallel gates share one request, so it must outlive the look that began it.
	issued := t.flight.DoChan("", func() (any, error) { return t.renew(context.WithoutCancel(ctx)) })
	select {
	case result := <-issued:
		if result.Err != nil && time.Now().Before(current.expiry) {
			return current.value, nil
		}
		value, _ := result.Val.(string)
		return value, result.Err
	case <-ctx.Done():
		return "", unanswered(tokenServer, ctx.Err())
	}
}

func (t *tokenCache) renew(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, issueTimeout)
	defer cancel()
	issued, err := t.issue(ctx)
	if err != nil {
		return "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current, t.issuedAt, t.proven = issued, time.Now(), false
	return issued.value, nil
}

func (t *tokenCache) hasWorked() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.worked
}

func (t *tokenCache) accepted(value string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.worked = true
	t.proven = t.proven || value == t.current.value
}

// rejected drops a token that got a 401, so that the next call has a new one, and says what the 401 means.
func (t *tokenCache) rejected(value string) wait.Verdict {
	t.mu.Lock()
	defer t.mu.Unlock()
	if value == t.current.value && (t.proven || time.Since(t.issuedAt) > unprovenLife) {
		t.current = token{}
	}

	const renewable = "A fixed access token cannot be renewed, and lasts an hour at most. " +
		"Use credentials or application default credentials, which renew themselves."
	switch {
	case t.fixed && t.worked:
		return wait.Deniedf("the Google access token worked earlier and has probably expired (401)").Hintf(renewable)
	case t.fixed:
		return wait.Deniedf("Google rejected the credentials (401)").
			Hintf("Check access_token or GOOGLE_OAUTH_ACCESS_TOKEN. One kept in a saved plan may have expired since. " + renewable)
	case t.worked:
		return wait.Deniedf("the Google credentials worked earlier and have probably expired or been revoked (401)").Hintf(signInAgain)
	default:
		return wait.Deniedf("Google rejected the credentials (401)").Hintf(signInAgain)
	}
}

// Token returns a current access token, for a server other than Google's APIs. Tell
// TokenAnswered what became of it.
func (c *Client) Token(ctx context.Context) (string, error) { return c.tokens.get(ctx) }

// TokenAnswered records the HTTP status that a request with the token got, so that a 401 renews it.
func (c *Client) TokenAnswered(value string, status int) {
	switch {
	case status == http.StatusUnauthorized:
		c.tokens.rejected(value)
	case status < http.StatusBadRequest:
		c.tokens.accepted(value)
	}
}
