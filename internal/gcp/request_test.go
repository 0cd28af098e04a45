package gcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// scriptedErrors answers with an error for each of its Retry-After values, and then with success.
// It uses no socket, so it works on fake time.
type scriptedErrors struct {
	code       int
	retryAfter []string
	requests   int
}

func (s *scriptedErrors) RoundTrip(*http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	if s.requests < len(s.retryAfter) {
		response.Header().Set("Retry-After", s.retryAfter[s.requests])
		response.WriteHeader(s.code)
	}
	s.requests++
	response.WriteString("{}")
	return response.Result(), nil
}

func TestRetryAfter(t *testing.T) {
	// Fake time starts at midnight on 1 January 2000.
	for name, test := range map[string]struct {
		server          scriptedErrors
		requests        int
		elapsed, passOn time.Duration
		succeeds        bool
	}{
		"short":         {scriptedErrors{code: 429, retryAfter: []string{"1", "2"}}, 3, 3 * time.Second, 0, true},
		"a date":        {scriptedErrors{code: 429, retryAfter: []string{"Sat, 01 Jan 2000 00:00:02 GMT"}}, 2, 2 * time.Second, 0, true},
		"long":          {scriptedErrors{code: 429, retryAfter: []string{"40"}}, 1, 0, 40 * time.Second, false},
		"repeated":      {scriptedErrors{code: 429, retryAfter: []string{"1", "1", "1", "1"}}, 4, 3 * time.Second, time.Second, false},
		"past the end":  {scriptedErrors{code: 429, retryAfter: []string{"3", "3"}}, 2, 5 * time.Second, 3 * time.Second, false},
		"invalid":       {scriptedErrors{code: 429, retryAfter: []string{"-1"}}, 1, 0, 0, false},
		"another error": {scriptedErrors{code: 500, retryAfter: []string{"9"}}, 1, 0, 0, false},
		"an outage":     {scriptedErrors{code: 503, retryAfter: []string{"1"}}, 1, 0, time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := NewClient(Settings{AccessToken: "token"})
				client.http.Transport = &test.server
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
				defer cancel()
				start := time.Now()
				_, err := Get[struct{}](ctx, client, networkRead)
				if (err == nil) != test.succeeds || test.server.requests != test.requests || time.Since(start) != test.elapsed {
					t.Fatalf("got %v after %d requests and %s", err, test.server.requests, time.Since(start))
				}
				if err != nil && wait.VerdictOf(err).Pacing.RetryAfter != test.passOn {
					t.Errorf("the verdict asks for a pause of %s", wait.VerdictOf(err).Pacing.RetryAfter)
				}
			})
		})
	}
}

func TestTheAddressOfAnyAPI(t *testing.T) {
	custom := Settings{
		RootURL:      "http://all.test",
		RootURLByAPI: map[string]string{"redis": "http://redis.test/root", "compute": "http://loses.test/", "iam": "http://iam.test/"},
		VersionedEndpoints: map[Service]string{
			Compute: "http://own.test/c/compute/v1/", SQL: "http://own.test/sql/v1beta4/", ResourceManager: "http://own.test/m/v1/",
		},
	}
	for _, test := range []struct {
		settings   Settings
		service    Service
		path, want string
	}{
		{Settings{}, API("redis"), "v1/x", "https://redis.googleapis.com/v1/x"},
		{Settings{UniverseDomain: "cloud.test"}, API("aiplatform").WithHost("r1-aiplatform"), "v1/x", "https://r1-aiplatform.cloud.test/v1/x"},
		{custom, API("redis").WithHost("r1-redis"), "v1/x", "http://redis.test/root/v1/x"},
		{custom, API("run"), "v2/x", "http://all.test/run/v2/x"},
		{custom, IAM, "v1/x", "http://iam.test/v1/x"},
		{custom, API("compute"), "compute/v1/x", "http://own.test/c/compute/v1/x"},
		{custom, API("compute"), "compute/beta/x", "http://own.test/c/compute/beta/x"},
		{custom, API("sqladmin"), "v1/x", "http://own.test/v1/x"},
		{custom, ResourceManagerV3, "v3/x", "http://all.test/cloudresourcemanager/v3/x"},
	} {
		if got := test.settings.url(test.service, test.path); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
	for link, want := range map[string]string{
		"http://redis.test/root/v1/x": "redis v1/x", "http://own.test/c/compute/v1/x": "compute compute/v1/x", "http://all.test/run/v2/x": "run v2/x",
		"http://redis.test/rooted/v1/x": "", "http://all.test.other.test/run/v2/x": "",
	} {
		if api, path, ok := NewClient(custom).SplitCustomEndpointURL(link); ok != (want != "") || (ok && api+" "+path != want) {
			t.Errorf("%s: got %s %s, want %q", link, api, path, want)
		}
	}
}

func TestAnInvalidAPINameOrHostSendsNothing(t *testing.T) {
	server := &scriptedErrors{}
	client := NewClient(Settings{AccessToken: "token"})
	client.http.Transport = server
	for _, service := range []Service{API(""), API("other.test/"), API("redis").WithHost("other.test#"), API("redis").WithHost("me@other.test:443/")} {
		_, err := Get[struct{}](t.Context(), client, Call{Service: service, Path: "v1/x"})
		waittest.WantError(t, err, wait.Failed, "not the name of a Google API")
	}
	if server.requests > 0 {
		t.Errorf("sent %d requests", server.requests)
	}
}

func TestTheRequestReasonIsSent(t *testing.T) {
	env := map[string]string{"CLOUDSDK_CORE_REQUEST_REASON": "from the variable"}
	for argument, want := range map[string]string{"": "from the variable", "ticket 7": "ticket 7"} {
		sim := googlesim.New(t)
		_ = readNetwork(t, clientAt(sim, settingsIn(t, Settings{AccessToken: googlesim.DefaultToken, RequestReason: argument}, env)))
		if got := sim.Requests(computeAPI)[0].Header.Get("X-Goog-Request-Reason"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
