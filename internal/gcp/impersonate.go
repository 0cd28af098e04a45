package gcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// ErrCannotImpersonate is the cause of an error when Google refuses to issue a service account's token.
var ErrCannotImpersonate = errors.New("impersonation was denied")

// idTokenLifetime is how long every identity token from IAM Credentials is valid.
const idTokenLifetime = time.Hour

// Impersonating returns a client that acts as a service account. The chain of impersonation starts at c's identity and
// passes through each delegate. It does no I/O.
func (c *Client) Impersonating(account string, delegates ...string) *Client {
	return &Client{
		settings: c.settings,
		http:     c.http,
		tokens: &tokenCache{issue: func(ctx context.Context) (token, error) {
			return c.generateAccessToken(ctx, account, delegates)
		}},
		idTokens: &idTokenCaches{issue: func(ctx context.Context, audience string) (token, error) {
			return c.generateIDToken(ctx, account, delegates, audience)
		}},
	}
}

// ImpersonatingForCheck returns a client that acts as an account whose access a gate checks. If that account may not
// use the provider's quota project, the client repeats the call without a quota project.
func (c *Client) ImpersonatingForCheck(account string) *Client {
	other := c.Impersonating(account)
	other.optionalQuotaProject = true
	return other
}

// tokenRequest is the body of generateAccessToken or of generateIdToken.
type tokenRequest struct {
	Delegates    []string `json:"delegates,omitempty"`
	Scope        []string `json:"scope,omitempty"`
	Audience     string   `json:"audience,omitempty"`
	IncludeEmail bool     `json:"includeEmail,omitempty"`
}

func (c *Client) generateAccessToken(ctx context.Context, account string, delegates []string) (token, error) {
	return c.generateToken(ctx, account, "generateAccessToken", "iam.serviceAccounts.getAccessToken", tokenRequest{Delegates: delegates, Scope: scopes})
}

// generateIDToken gets the account's identity token. The token includes the email, because IAP requires it.
func (c *Client) generateIDToken(ctx context.Context, account string, delegates []string, audience string) (token, error) {
	request := tokenRequest{Delegates: delegates, Audience: audience, IncludeEmail: true}
	return c.generateToken(ctx, account, "generateIdToken", "iam.serviceAccounts.getOpenIdToken", request)
}

// generateToken calls a method of IAM Credentials. The auth library is not used, because it ignores custom endpoints.
func (c *Client) generateToken(ctx context.Context, account, method, permission string, request tokenRequest) (token, error) {
	type response struct {
		AccessToken string    `json:"accessToken"`
		ExpireTime  time.Time `json:"expireTime"`
		IDToken     string    `json:"token"`
	}
	var delegates []string
	for _, delegate := range request.Delegates {
		delegates = append(delegates, "projects/-/serviceAccounts/"+AccountEmail(delegate))
	}
	request.Delegates, account = delegates, AccountEmail(account)
	call := Call{
		Service:    IAMCredentials,
		Path:       resourcename.Path("projects", "-", "serviceAccounts", account) + ":" + method,
		Permission: permission,
		What:       fmt.Sprintf("service account %q", account),
	}

	// As in hashicorp/google, billing_project applies only to the impersonated account. The source identity often has
	// permission to impersonate and nothing else.
	issued, err := Post[response](ctx, c.withoutUserProjectOverride(), call, request)
	source := account + ", impersonated with " + c.CredentialSource()
	switch {
	case err != nil:
		return token{}, impersonationError(err)
	case issued.AccessToken != "":
		return token{value: issued.AccessToken, expiry: issued.ExpireTime, source: source}, nil
	case issued.IDToken != "":
		return token{value: issued.IDToken, expiry: time.Now().Add(idTokenLifetime), source: source}, nil
	default:
		return token{}, wait.Pendingf("impersonation failed: IAM Credentials answered without a token").Err(nil)
	}
}

// impersonationError converts an error from IAM Credentials. The result does not wrap err, so that callers cannot
// mistake its 404 or 403 for a response about their own resource.
func impersonationError(err error) error {
	verdict := wait.VerdictOf(err)
	verdict.Reason = "impersonation failed: " + verdict.Reason
	if IsPermissionMissing(err) || IsNotFound(err) {
		verdict.Hint = "Check that the account exists, and grant roles/iam.serviceAccountTokenCreator on it to the identity that the provider uses " +
			"(roles/iam.workloadIdentityUser for a federated identity). Google's own service agents cannot be impersonated."
	}
	if IsDenied(err) || errors.Is(err, ErrCannotImpersonate) {
		return verdict.Err(ErrCannotImpersonate)
	}
	return verdict.Err(nil)
}

// AccountEmail returns the email in a google_service_account's email, id, name or member.
func AccountEmail(account string) string {
	if _, email, ok := strings.Cut(account, "/serviceAccounts/"); ok {
		return email
	}
	return strings.TrimPrefix(account, "serviceAccount:")
}

// accountPattern matches a service account's email or its unique id.
var accountPattern = input.LazyRegexp(`^([-\w.]+@[-\w.]+|[0-9]+)$`)

// CheckServiceAccount validates the name of a service account.
func CheckServiceAccount(account string) error {
	if !accountPattern().MatchString(AccountEmail(account)) {
		return fmt.Errorf("%q is not a service account: pass the email of a google_service_account", account)
	}
	return nil
}
