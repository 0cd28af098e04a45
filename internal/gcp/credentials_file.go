package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/externalaccount"

	"terraform-provider-readiness/internal/input"
)

// credentialsFile is a service account key, a user's login or a federation configuration. It has only the fields that
// this package needs. The auth library parses the rest from text.
type credentialsFile struct {
	Type        credentials.CredType `json:"type"`
	Universe    string               `json:"universe_domain"`
	TokenURI    string               `json:"token_uri"`
	ClientEmail string               `json:"client_email"`

	ImpersonationURL string   `json:"service_account_impersonation_url"`
	Delegates        []string `json:"delegates"`

	// These belong to identity federation.
	Audience         string `json:"audience"`
	SubjectTokenType string `json:"subject_token_type"`
	TokenURL         string `json:"token_url"`
	ClientID         string `json:"client_id"`
	ClientSecret     string `json:"client_secret"`
	UserProject      string `json:"workforce_pool_user_project"`
	Source           struct {
		File        string          `json:"file"`
		Format      tokenFileFormat `json:"format"`
		Certificate *struct{}       `json:"certificate"`
	} `json:"credential_source"`
	Impersonation struct {
		Lifetime int `json:"token_lifetime_seconds"`
	} `json:"service_account_impersonation"`

	text []byte
	// origin says where the file came from, for messages.
	origin string
}

// tokenFileFormat says whether a token file is plain text or JSON, and which JSON field has the token.
type tokenFileFormat struct {
	Type  string `json:"type"`
	Field string `json:"subject_token_field_name"`
}

// impersonationURL splits a service_account_impersonation_url into an endpoint and an account.
var impersonationURL = input.LazyRegexp(`^(.*/)projects/[^/]+/serviceAccounts/([^/:]+):generateAccessToken$`)

// CheckCredentials validates credentials that are given as JSON text. The error never quotes the credentials. A path
// is not opened, because the file may be written later in the run.
func CheckCredentials(pathOrText string) error {
	text := input.Text([]byte(pathOrText))
	if !isJSONText(text) {
		return nil
	}
	_, err := parseCredentialsFile(text)
	return err
}

func isJSONText(pathOrText string) bool { return strings.HasPrefix(strings.TrimSpace(pathOrText), "{") }

func parseCredentialsFile(text string) (*credentialsFile, error) {
	file := &credentialsFile{text: []byte(text)}
	if err := json.Unmarshal(file.text, file); err != nil {
		// The parser's own message quotes the text, so give only the line.
		if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("the text is not valid JSON at line %d", 1+strings.Count(text[:syntaxErr.Offset], "\n"))
		}
		return nil, errors.New("the text is not valid JSON")
	}
	if file.Type == "" {
		return nil, errors.New(`the JSON has no "type", such as "service_account"`)
	}
	return file, nil
}

// describe says whose credentials these are and where they came from.
func (f *credentialsFile) describe() string {
	who := "a federated identity"
	switch match := impersonationURL().FindStringSubmatch(f.ImpersonationURL); {
	case match != nil:
		who = match[2]
	case f.ClientEmail != "":
		who = f.ClientEmail
	case f.Type == credentials.AuthorizedUser:
		who = "a user's login"
	}
	return who + ", from " + f.origin
}

func (f *credentialsFile) provider(options *credentials.DetectOptions) (auth.TokenProvider, error) {
	// Read the token file here, because the auth library cannot handle a byte order mark or UTF-16.
	if f.Type == credentials.ExternalAccount && f.Source.File != "" {
		return externalaccount.NewCredentials(&externalaccount.Options{
			Audience: f.Audience, SubjectTokenType: f.SubjectTokenType, TokenURL: f.TokenURL, UniverseDomain: f.Universe,
			ServiceAccountImpersonationURL: f.ImpersonationURL, ServiceAccountImpersonationLifetimeSeconds: f.Impersonation.Lifetime,
			ClientID: f.ClientID, ClientSecret: f.ClientSecret, WorkforcePoolUserProject: f.UserProject,
			SubjectTokenProvider: subjectToken{file: f.Source.File, format: f.Source.Format},
			Scopes:               scopes, Client: options.Client, Logger: noLogging,
		})
	}
	options.TokenURL = f.TokenURI // hashicorp/google uses the token_uri of a user's login, but the auth library ignores it.
	if f.Source.Certificate != nil {
		options.Client = nil // Only the auth library's own HTTP client presents a workload's X.509 certificate.
	}
	return credentials.NewCredentialsFromJSON(f.Type, f.text, options)
}

// ExternalCredentials are an OIDC token that workload identity federation exchanges for a service account's token.
type ExternalCredentials struct {
	Audience            string
	ServiceAccountEmail string
	IdentityToken       string
}

// externalProvider returns a source of tokens for the federated identity itself. NewClient adds the impersonation.
func (c *Client) externalProvider() (auth.TokenProvider, error) {
	external := c.settings.External
	provider, err := externalaccount.NewCredentials(&externalaccount.Options{
		Audience: external.Audience, SubjectTokenType: "urn:ietf:params:oauth:token-type:jwt",
		TokenURL: c.settings.url(API("sts"), "v1/token"), UniverseDomain: c.settings.universe(),
		SubjectTokenProvider: subjectToken{text: external.IdentityToken},
		Scopes:               scopes[:1], Client: c.http, Logger: noLogging,
	})
	if err != nil {
		return nil, invalidCredentials(err)
	}
	return provider, nil
}

// subjectToken gives the auth library the token of an external identity provider, from text or from a file.
type subjectToken struct {
	text, file string
	format     tokenFileFormat
}

func (s subjectToken) SubjectToken(ctx context.Context, _ *externalaccount.RequestOptions) (string, error) {
	text := input.Text([]byte(s.text))
	if s.file != "" {
		var err error
		if text, err = input.ReadFileOrPipe(ctx, s.file); err != nil {
			return "", err
		}
	}
	if s.format.Type == "json" {
		var fields map[string]json.RawMessage
		var value string
		// The parser's error is dropped, because it may quote the token.
		if json.Unmarshal([]byte(text), &fields) != nil || json.Unmarshal(fields[s.format.Field], &value) != nil || value == "" {
			return "", fmt.Errorf("the token file %s is not a JSON object with the string field %q", s.file, s.format.Field)
		}
		text = value
	}
	input.AddSecret(text)
	return strings.TrimSpace(text), nil
}
