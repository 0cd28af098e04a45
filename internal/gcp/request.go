package gcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// maxBody is far more than a page of 500 of the largest resources.
const maxBody = 64 << 20

// Call is one request to an API.
type Call struct {
	Service Service
	// Path must be escaped. Build it with resourcename.Path or Name.Path.
	Path  string
	Query url.Values
	// Project is the project that the call is about.
	Project string
	// Permission is the IAM permission that the call needs. A 403 names it.
	Permission string
	// What describes the subject of the call in messages, as in `network "main"` or `the firewalls of project "p"`.
	What string
}

// Get sends a GET and decodes the response.
func Get[T any](ctx context.Context, c *Client, call Call) (T, error) {
	return sendAndDecode[T](ctx, c, http.MethodGet, call, nil)
}

// Post sends a POST with a JSON body and decodes the response. It is for the reads that Google
// serves as a POST, such as getHealth.
func Post[T, Body any](ctx context.Context, c *Client, call Call, body Body) (T, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		var zero T
		return zero, wait.Failedf("the request for %s cannot be encoded: %v", call.What, err).Err(err)
	}
	return sendAndDecode[T](ctx, c, http.MethodPost, call, encoded)
}

func sendAndDecode[T any](ctx context.Context, c *Client, method string, call Call, body []byte) (T, error) {
	var value, zero T
	response, err := c.send(ctx, method, call, body)
	if err != nil {
		return zero, err
	}
	if err := json.Unmarshal(response, &value); err != nil {
		return zero, UnreadableResponse(call, err)
	}
	return value, nil
}

// send makes a request and returns the JSON body of a 2xx response.
func (c *Client) send(ctx context.Context, method string, call Call, body []byte) ([]byte, error) {
	return transport.RetryRateLimited(ctx, func() ([]byte, error) { return c.sendAuthenticated(ctx, method, call, body) })
}

// sendAuthenticated sends the request with a token. It retries once if Google rejects a renewable token or an optional
// quota project, because those errors say nothing about the target.
func (c *Client) sendAuthenticated(ctx context.Context, method string, call Call, body []byte) ([]byte, error) {
	token, err := c.tokens.get(ctx)
	if err != nil {
		return nil, err
	}
	response, err := c.sendOnce(ctx, token, method, call, body)
	apiErr, ok := errors.AsType[*Error](err)
	switch {
	case ok && apiErr.Code == http.StatusUnauthorized:
		renewed, err := c.tokens.get(ctx)
		if err != nil {
			return nil, err
		}
		if renewed != token {
			return c.sendOnce(ctx, renewed, method, call, body)
		}
	case ok && c.optionalQuotaProject && apiErr.hasReason("USER_PROJECT_DENIED"):
		return c.withoutUserProjectOverride().sendOnce(ctx, token, method, call, body)
	}
	return response, err
}

func (c *Client) sendOnce(ctx context.Context, token, method string, call Call, body []byte) ([]byte, error) {
	request, err := c.newRequest(ctx, method, call, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)

	response, err := c.http.Do(request)
	if err != nil {
		return nil, noResponse(call.Service.title(), err)
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return nil, noResponse(call.Service.title(), err)
	}

	if response.StatusCode/100 != 2 {
		// A proxy's error page may quote the request's headers.
		apiErr := newError(call, response.StatusCode, bytes.ReplaceAll(content, []byte(token), []byte("(token)")))
		apiErr.retryAfter, apiErr.credentialSource = neterr.RetryAfter(response.Header), c.CredentialSource()
		if apiErr.Code == http.StatusUnauthorized {
			apiErr.unauthorized, apiErr.fixedToken = c.tokens.markRejected(token), c.tokens.fixed
		} else if apiErr.FromAPI && apiErr.Code < http.StatusInternalServerError {
			c.tokens.markAccepted(token)
		}
		return nil, apiErr
	}
	if len(content) > maxBody {
		return nil, UnreadableResponse(call, fmt.Errorf("it is longer than %d MiB", maxBody>>20))
	}
	// An empty body or a null would decode as an empty list, and be taken for "nothing is left".
	if !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return nil, UnreadableResponse(call, errors.New("it is not a JSON object"))
	}
	c.tokens.markAccepted(token)
	return content, nil
}

func (c *Client) newRequest(ctx context.Context, method string, call Call, body []byte) (*http.Request, error) {
	// The API's name and host may come from the configuration. Validate them, so that the URL stays in the universe
	// domain.
	service := call.Service
	if host := cmp.Or(service.host, service.name); !hostPattern().MatchString(service.name) || !hostPattern().MatchString(host) {
		return nil, wait.Failedf("%q is not the name of a Google API", host).Err(nil)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.settings.url(service, service.basePath+call.Path), bytes.NewReader(body))
	if err != nil {
		return nil, wait.Failedf("the URL for %s is invalid", call.What).Hintf("Check %s.", service.Argument()).Err(nil)
	}
	request.URL.RawQuery = call.Query.Encode()
	request.Header.Set("User-Agent", transport.UserAgent)
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if project := c.settings.quotaProject(call.Project); project != "" {
		request.Header.Set("X-Goog-User-Project", project)
	}
	if reason := c.settings.RequestReason; reason != "" {
		request.Header.Set("X-Goog-Request-Reason", reason)
	}
	return request, nil
}
