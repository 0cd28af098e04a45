package gcp

import (
	"context"
	"encoding/json"
	"sync"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/idtoken"

	"terraform-provider-readiness/internal/wait"
)

// IDToken returns a Google identity token for an audience, as Cloud Run and IAP require. The token
// is cached, and renewed before it expires.
func (c *Client) IDToken(ctx context.Context, audience string) (string, error) {
	return c.idTokens.forAudience(audience).get(ctx)
}

// idTokenCaches holds one identity's token for each audience.
type idTokenCaches struct {
	issue func(ctx context.Context, audience string) (token, error)

	mu         sync.Mutex
	byAudience map[string]*tokenCache
}

func (t *idTokenCaches) forAudience(audience string) *tokenCache {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byAudience == nil {
		t.byAudience = map[string]*tokenCache{}
	}
	if t.byAudience[audience] == nil {
		t.byAudience[audience] = &tokenCache{issue: func(ctx context.Context) (token, error) { return t.issue(ctx, audience) }}
	}
	return t.byAudience[audience]
}

// issueIDToken gets an identity token from the credentials, which must be those of a service account.
func (c *Client) issueIDToken(ctx context.Context, audience string) (token, error) {
	if c.settings.AccessToken != "" {
		return token{}, cannotIssueIDToken("an access token")
	}
	file, err := c.settings.findCredentialsFile(ctx)
	if err != nil {
		return token{}, err
	}

	var provider *auth.Credentials
	options := &idtoken.Options{Audience: audience, Client: c.http, Logger: noLogging}
	switch {
	case file == nil:
		if provider, err = idtoken.NewCredentials(options); err != nil {
			return token{}, noCredentials(err)
		}
		return c.tokenFrom(ctx, provider, metadataSource)
	case file.Type == credentials.ServiceAccount:
		if provider, err = idtoken.NewCredentialsFromJSON(file.Type, file.text, options); err != nil {
			return token{}, invalidCredentials(err)
		}
		return c.tokenFrom(ctx, provider, file.describe())
	default:
		return c.idTokenByImpersonation(ctx, file, audience)
	}
}

// idTokenByImpersonation gets an identity token with a credentials file that impersonates a service account. The
// file's source identity makes the request, because a service account usually may not impersonate itself. The auth
// library can do the same, but it ignores the file's endpoint and delegates.
func (c *Client) idTokenByImpersonation(ctx context.Context, file *credentialsFile, audience string) (token, error) {
	match := impersonationURL().FindStringSubmatch(file.ImpersonationURL)
	var fields map[string]json.RawMessage
	if match == nil || json.Unmarshal(file.text, &fields) != nil {
		return token{}, cannotIssueIDToken(file.describe())
	}
	source, ok := fields["source_credentials"]
	if !ok {
		delete(fields, "service_account_impersonation_url")
		source, _ = json.Marshal(fields) // Encoding cannot fail, because fields was just decoded from JSON.
	}

	settings := c.settings
	settings.Credentials, settings.credentialsVariable = string(source), file.origin
	settings.VersionedEndpoints = map[Service]string{IAMCredentials: match[1]}
	return newClient(settings, c.http).generateIDToken(ctx, match[2], file.Delegates, audience)
}

func cannotIssueIDToken(source string) error {
	return wait.Failedf("Google issues no identity token for these credentials (%s): set impersonate_service_account", source).
		Hintf("Only a service account has an identity token for an audience. Set impersonate_service_account in the provider's google block, " +
			"and grant roles/iam.serviceAccountTokenCreator on that account to these credentials.").Err(nil)
}
