package gcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"golang.org/x/net/http/httpguts"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

const (
	tokenServer = "Google's token service" //nolint:gosec // A name for messages.
	signInAgain = "Check that the key or account still exists and is enabled, or sign in again with `gcloud auth application-default login`."
)

// scopes are hashicorp/google's. Without the second, Kubernetes RBAC sees a service account's
// number in place of its address.
var scopes = []string{"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"}

// fixedToken takes the token or the path of a file that holds it, as hashicorp/google does.
func fixedToken(pathOrText string) (token, error) {
	if file, err := os.ReadFile(input.ExpandHome(pathOrText)); err == nil {
		pathOrText = string(file)
	}
	value := strings.TrimSpace(pathOrText) // A command's output ends in a line break.
	if value == "" || !httpguts.ValidHeaderFieldValue(value) {
		return token{}, wait.Failedf("the Google access token is blank or has a line break in it").
			Hintf("Check access_token or GOOGLE_OAUTH_ACCESS_TOKEN. A key goes in credentials.").Err(nil)
	}
	return token{value: value}, nil
}

// issueToken finds the credentials anew each time. The library has no other way to drop a token
// that it holds, and so a file that was rewritten mid-wait is picked up too.
func issueToken(ctx context.Context, settings Settings, client *http.Client, workedEarlier bool) (token, error) {
	found, err := findCredentials(settings, client)
	if err != nil {
		return token{}, err
	}
	issued, err := found.Token(ctx)
	if err != nil {
		return token{}, judgeTokenError(err, workedEarlier)
	}
	if issued.Value == "" {
		return token{}, wait.Pendingf("%s answered without a token", tokenServer).Err(nil)
	}
	return token{value: issued.Value, expiry: issued.Expiry}, nil
}

func findCredentials(settings Settings, client *http.Client) (*auth.Credentials, error) {
	// The library's own logger would print tokens if GOOGLE_SDK_GO_LOGGING_LEVEL were set.
	options := credentials.DetectOptions{Scopes: scopes, Client: client, DisableAsyncRefresh: true, Logger: slog.New(slog.DiscardHandler)}
	if settings.Credentials != "" {
		file, err := readCredentials(settings.Credentials)
		if err != nil {
			return nil, unusableCredentials(err)
		}
		return credentialsFromFile(file, settings.universe(), options)
	}

	found, err := credentials.DetectDefault(new(options))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// The path is not named, since it may be the key itself.
		err = fmt.Errorf("GOOGLE_APPLICATION_CREDENTIALS is not the path of a file that can be read: %w. A key's text goes in GOOGLE_CREDENTIALS", failure.Err)
	}
	switch {
	case err != nil:
		return nil, wait.Failedf("no usable Google credentials were found").Detailf("%v", err).
			Hintf("Set credentials or access_token in the provider's google block, or run `gcloud auth application-default login`.").Err(nil)
	case found.JSON() != nil:
		return credentialsFromFile(found.JSON(), settings.universe(), options)
	default:
		return found, nil // the metadata server's
	}
}

func credentialsFromFile(file []byte, universe string, options credentials.DetectOptions) (*auth.Credentials, error) {
	header, err := parseCredentials(file)
	if err != nil {
		return nil, unusableCredentials(err)
	}
	// Credentials of one cloud must not be sent to another.
	if own := cmp.Or(header.Universe, defaultUniverse); own != universe {
		return nil, wait.Failedf("the Google credentials are for %s, but universe_domain is %s", own, universe).
			Hintf("Set universe_domain in the provider's google block to match the credentials.").Err(nil)
	}
	options.TokenURL = header.TokenURL // The library ignores a user's, and hashicorp/google does not.
	if header.Source.Certificate != nil {
		options.Client = nil // Only a client that the library makes presents a workload's X.509 certificate.
	}
	found, err := credentials.NewCredentialsFromJSON(header.Type, file, &options)
	if err != nil {
		return nil, unusableCredentials(err)
	}
	return found, nil
}

func unusableCredentials(err error) error {
	return wait.Failedf("the Google credentials cannot be used: %v", err).
		Hintf("credentials, or GOOGLE_CREDENTIALS, takes the path or the JSON text of a credentials file, and not base64 of it.").Err(nil)
}

// CheckCredentials says what is wrong with credentials given as text, without repeating them.
// A path is not opened: the file may be written later in the run.
func CheckCredentials(pathOrText string) error {
	if !isJSONText(pathOrText) {
		return nil
	}
	_, err := parseCredentials([]byte(pathOrText))
	return err
}

func isJSONText(pathOrText string) bool { return strings.HasPrefix(strings.TrimSpace(pathOrText), "{") }

// readCredentials never names the path in an error, since it may be a key in some other encoding.
func readCredentials(pathOrText string) ([]byte, error) {
	if isJSONText(pathOrText) {
		return []byte(pathOrText), nil
	}
	file, err := os.ReadFile(input.ExpandHome(pathOrText))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, errors.New("the value is not JSON, nor a file that can be read: " + failure.Err.Error())
	}
	return file, err
}

type credentialsHeader struct {
	Type     credentials.CredType `json:"type"`
	Universe string               `json:"universe_domain"`
	TokenURL string               `json:"token_uri"`
	Source   struct {
		Certificate *struct{} `json:"certificate"`
	} `json:"credential_source"`
}

func parseCredentials(file []byte) (credentialsHeader, error) {
	var header credentialsHeader
	if json.Unmarshal(file, &header) != nil {
		return header, errors.New("the text is not valid JSON")
	}
	if header.Type == "" {
		return header, errors.New(`the JSON has no "type", such as "service_account"`)
	}
	return header, nil
}
