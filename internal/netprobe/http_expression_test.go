package netprobe

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestExpressionsJudgeTheResponse(t *testing.T) {
	const health = `{"status": "UP", "version": "1.4.0", "build": 9007199254740993, "dependencies": {"db": {"version": "2.0.0"}}, "note": "s3cret"}`
	for name, tc := range map[string]struct {
		status                      int
		body, readyWhen, failedWhen string
		state                       wait.State
		says                        string
	}{
		"true":                    {body: health, readyWhen: `json.version == "1.4.0" && status == 200`, state: wait.Ready},
		"a dependency's version":  {body: health, readyWhen: `json.version == "2.0.0"`, says: `json.version is "1.4.0"`},
		"a large integer":         {body: health, readyWhen: `json.build == 9007199254740992`, says: "9007199254740993"},
		"a missing field":         {body: health, readyWhen: `json.ready`, says: `"ready"`},
		"a list":                  {body: `[{"up": true}]`, readyWhen: `json.all(x, x.up)`, state: wait.Ready},
		"a byte order mark":       {body: "\ufeff" + health, readyWhen: `json.status == "UP"`, state: wait.Ready},
		"text":                    {body: "ok\n", readyWhen: `body.startsWith("ok")`, state: wait.Ready},
		"headers in either case":  {readyWhen: `headers["x-release"] == "a, b" && headers["X-Release"] == "a, b"`, state: wait.Ready},
		"not JSON":                {body: "<html>s3cret", readyWhen: `!has(json.error)`, says: "the body is not JSON"},
		"empty":                   {readyWhen: `json.status == "UP"`, says: "the body is not JSON"},
		"JSON and more":           {body: health + "}", readyWhen: `json.status == "UP"`, says: "the body is not JSON"},
		"not JSON in failed_when": {body: "<html>", failedWhen: `json.status == "DOWN"`, says: "the body is not JSON"},
		"status_codes applies":    {status: 503, body: health, readyWhen: `json.status == "UP"`, says: "HTTP 503 Service Unavailable, want 2xx"},
		"failed":                  {body: health, readyWhen: "true", failedWhen: `json.status == "UP"`, state: wait.Failed, says: "failed_when is true"},
		"failed with an error":    {status: 500, body: `{"status": "FATAL"}`, failedWhen: `json.status == "FATAL"`, state: wait.Failed, says: "HTTP 500"},
		"an error page":           {status: 502, body: "<html>", failedWhen: `json.status == "FATAL"`, says: "HTTP 502 Bad Gateway, want 2xx"},
		"what is down":            {status: 503, body: `{"db": {"status": "DOWN"}, "note": "s3cret"}`, readyWhen: `json.db.status == "UP"`, says: `json.db.status is "DOWN"`},
		"a gateway's JSON":        {status: 404, body: `{"status": 404}`, readyWhen: `json.status == "404"`, failedWhen: `json.status.startsWith("FATAL")`, says: "want 2xx"},
		"a gateway's number":      {status: 502, body: `{"code": 502}`, failedWhen: `json.code > "5"`, says: "want 2xx"},
		"too long":                {body: strings.Repeat("a", maxBodyBytes+1), readyWhen: `!body.contains("b")`, state: wait.Failed, says: "4 MiB"},
		"too long but not read":   {body: strings.Repeat("a", maxBodyBytes+1), readyWhen: `status == 200`, state: wait.Ready},
	} {
		t.Run(name, func(t *testing.T) {
			probe := get(serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header()["X-Release"] = []string{"a", "b"}
				w.WriteHeader(cmp.Or(tc.status, http.StatusOK))
				io.WriteString(w, tc.body)
			}).URL)
			if tc.readyWhen != "" {
				probe.Rule.ReadyWhen = must(HTTPScope.CompileBool(tc.readyWhen))
			}
			if tc.failedWhen != "" {
				probe.Rule.FailedWhen = must(HTTPScope.CompileBool(tc.failedWhen))
			}
			waittest.Want(t, verdictOf(probe.Check(t.Context())), tc.state, tc.says, "!s3cret")
		})
	}
}

func TestOutputsComeFromTheResponseThatPassed(t *testing.T) {
	probe := get(serve(t, func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, `{"build": 7, "zones": ["a"]}`) }).URL)
	probe.Rule.Outputs = map[string]*expr.Expression{"build": must(HTTPScope.Compile("json.build")), "zones": must(HTTPScope.Compile("json.zones"))}
	answer, verdict := probe.Check(t.Context())
	waittest.Want(t, verdict, wait.Ready)
	if want := map[string]string{"build": "7", "zones": `["a"]`}; !maps.Equal(answer.Values, want) {
		t.Errorf("got %v", answer.Values)
	}
	probe.Rule.Outputs["late"] = must(HTTPScope.Compile("json.late"))
	waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Pending, `output "late"`)
}

func TestATokenIsFetchedForEachCheckAndDoesNotFollowARedirect(t *testing.T) {
	var seen recorder[string]
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { seen.add(r.Header.Get("Authorization")) })
	probe := get(serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen.add(r.Header.Get("Authorization"))
		http.Redirect(w, r, elsewhere.URL, http.StatusFound)
	}).URL)
	token := ""
	probe.Token = func(context.Context) (string, error) {
		token += "x"
		return token, nil
	}
	for range 2 {
		waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Ready)
	}
	if got := strings.Join(seen.all(), ","); got != "Bearer x,,Bearer xx," {
		t.Errorf("the servers got %q", got)
	}
	probe.Token = func(context.Context) (string, error) { return "", wait.Failedf("no token").Err(nil) }
	waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Failed, "no token")
}

func TestRetryAfterReachesTheVerdict(t *testing.T) {
	for status, want := range map[int]time.Duration{429: 7 * time.Second, 503: 7 * time.Second, 404: 0} {
		probe := get(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(status)
		}).URL)
		if _, verdict := probe.Check(t.Context()); verdict.Pacing.RetryAfter != want {
			t.Errorf("%d: got %s", status, verdict.Pacing.RetryAfter)
		}
	}
}
