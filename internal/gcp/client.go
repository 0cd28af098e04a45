package gcp

import (
	"context"
	"net/http"
	"time"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/transport"
)

// Client calls Google's APIs as one identity. It is safe for concurrent use. Every error that it returns is a
// wait.JudgedError and contains no secret.
type Client struct {
	settings Settings
	http     *http.Client
	tokens   *tokenCache
	idTokens *idTokenCaches
	// optionalQuotaProject repeats a call without the quota project if the identity may not use that project.
	optionalQuotaProject bool
}

// NewClient returns a client for the settings. It does no I/O: credentials are loaded by the first call.
func NewClient(settings Settings) *Client {
	c := newClient(settings, newHTTPClient())
	switch {
	case settings.External != nil:
		// As in hashicorp/google, impersonate_service_account does not apply to external credentials.
		return c.Impersonating(settings.External.ServiceAccountEmail)
	case settings.ImpersonateServiceAccount != "":
		return c.Impersonating(settings.ImpersonateServiceAccount, settings.Delegates...)
	default:
		return c
	}
}

// newClient returns a client that acts as the credentials themselves, with no impersonation.
func newClient(settings Settings, httpClient *http.Client) *Client {
	c := &Client{settings: settings, http: httpClient}
	c.tokens = &tokenCache{issue: c.issueAccessToken, fixed: settings.AccessToken != ""}
	c.idTokens = &idTokenCaches{issue: c.issueIDToken}
	return c
}

func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: transport.New(transport.Options{IdleTimeout: 90 * time.Second}),
		// Google's APIs do not redirect. Following a proxy's redirect could send the token to another server.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Defaults returns the provider's project, region and zone.
func (c *Client) Defaults() resourcename.Defaults {
	return resourcename.Defaults{Project: c.settings.Project, Region: c.settings.Region, Zone: c.settings.Zone}
}

// Resolve parses a resource's name. Missing parts come from the gate's arguments, then from the provider's defaults.
func (c *Client) Resolve(text string, place resourcename.Place, wanted ...resourcename.Kind) (resourcename.Name, error) {
	return resourcename.Resolve(text, place, c.Defaults(), wanted...)
}

// Token returns a current access token for use with another server, such as a Kubernetes API server. Pass the status
// of that server's response to RecordTokenStatus.
func (c *Client) Token(ctx context.Context) (string, error) { return c.tokens.get(ctx) }

// RecordTokenStatus records the HTTP status of a request that used the token, so that a 401 renews the token.
func (c *Client) RecordTokenStatus(value string, status int) {
	switch {
	case status == http.StatusUnauthorized:
		c.tokens.markRejected(value)
	case status < http.StatusBadRequest:
		c.tokens.markAccepted(value)
	}
}

// CredentialSource describes the client's credentials, as in "the access token in GOOGLE_OAUTH_ACCESS_TOKEN". Until
// the first token has been issued, it returns a generic description.
func (c *Client) CredentialSource() string { return c.tokens.source() }

// withoutUserProjectOverride returns a client of the same identity that ignores user_project_override.
func (c *Client) withoutUserProjectOverride() *Client {
	copied := *c
	copied.settings.UserProjectOverride = nil
	return &copied
}
