package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"terraform-provider-readiness/internal/transport"
)

const (
	secretPath    = "/api/v1/namespaces/a/secrets/b"
	forbiddenBody = `{"kind": "Status", "reason": "Forbidden", "code": 403}`
	notFoundBody  = `{"kind": "Status", "reason": "NotFound", "code": 404}`
)

func typed(code int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", contentType)
		answer(code, body)(w, req)
	}
}

// gatewayPages are what gateways answer when no API server is behind them.
var gatewayPages = map[string]http.HandlerFunc{
	"plain 404":     http.NotFound,
	"JSON 404":      typed(http.StatusNotFound, "application/json", `{"error": {"code": 404}}`),
	"Status 404":    typed(http.StatusNotFound, "application/json", notFoundBody),
	"410":           typed(http.StatusGone, "text/html", "<html>"),
	"login page":    typed(http.StatusOK, "text/html", "<html>Sign in"),
	"200 ok":        answer(http.StatusOK, "ok"),
	"empty object":  typed(http.StatusOK, "application/json", "{}"),
	"204":           answer(http.StatusNoContent, ""),
	"redirect":      func(w http.ResponseWriter, req *http.Request) { http.Redirect(w, req, "/login", http.StatusFound) },
	"no backend":    answer(http.StatusServiceUnavailable, "no healthy upstream"),
	"firewall page": typed(http.StatusForbidden, "text/html", "<html>Blocked"),
}

func TestAGatewaysOwnAnswerNeverReachesAClient(t *testing.T) {
	t.Parallel()
	for name, page := range gatewayPages {
		for _, passesChecks := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, passes checks %t", name, passesChecks), func(t *testing.T) {
				t.Parallel()
				server := newAPIServer(t)
				c := open(t, sourceOf(server), Options{trustFor: time.Hour, readyzGrace: time.Nanosecond})
				c.get(secretPath).want(t, http.StatusOK)
				c.post("/api/x", "").want(t, http.StatusOK)
				server.onGateway(func(w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
					if passesChecks && req.UserAgent() == transport.UserAgent {
						next(w, req)
						return
					}
					page(w, req)
				})

				deleted := c.send(c.request(http.MethodDelete, secretPath, ""))
				if name == "firewall page" {
					deleted.want(t, http.StatusForbidden)
				} else {
					deleted.wantStatus(t, http.StatusBadGateway, "outcome unknown")
				}
				before := len(server.requests("/"))
				held := c.start(c.request(http.MethodGet, secretPath, ""))
				eventually(t, "another attempt", func() bool { return len(server.requests("/")) > before+3 })
				c.Interrupt()
				held().wantStatus(t, http.StatusServiceUnavailable, server.address)
				if !passesChecks {
					wantCount(t, server.requests(secretPath), 2)
				}
				if report := c.Close(); report.LostReads != 1 {
					t.Errorf("got %+v, want a lost read", report)
				}
			})
		}
	}
}

func TestAReadIsHeldUntilTheGatewayRoutesAgain(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	c := open(t, sourceOf(server), Options{trustFor: time.Hour})
	c.get("/apis/apps/v1/x").want(t, http.StatusOK)
	server.onGateway(func(w http.ResponseWriter, req *http.Request, _ http.HandlerFunc) { http.NotFound(w, req) })
	held := c.start(c.request(http.MethodGet, "/apis/apps/v1/x", ""))
	c.awaitProgress("holding requests")
	server.removeGateway()
	held().want(t, http.StatusOK)
	wantNothingToReport(t, c)
}

func TestAGatewayThatStripsTheAuditID(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	c := open(t, sourceOf(server), Options{trustFor: time.Hour})
	for uri, handler := range map[string]struct {
		code              int
		contentType, body string
	}{
		"/version":                        {http.StatusOK, "application/json", `{"gitVersion": "v1.34.0"}`},
		"/api/v1/secrets":                 {http.StatusOK, "application/json; charset=utf-8", `{"kind": "SecretList"}`},
		"/api/v1/pods":                    {http.StatusOK, "application/vnd.kubernetes.protobuf", "k8s"},
		"/api/v1/namespaces/a/pods/b/log": {http.StatusOK, "text/plain", "a line"},
		secretPath:                        {http.StatusNotFound, "application/json", notFoundBody},
		"/apis/removed.example.com/v1":    {http.StatusNotFound, "text/plain", "404 page not found"},
		"/apis/metrics.k8s.io/v1beta1":    {http.StatusServiceUnavailable, "text/plain", "service unavailable"},
		"/healthz":                        {http.StatusNotFound, "text/plain", "404 page not found"},
	} {
		server.onRequest(typed(handler.code, handler.contentType, handler.body))
		server.set(func(s *apiServer) {
			s.gateway = func(next http.HandlerFunc) http.HandlerFunc {
				return func(w http.ResponseWriter, req *http.Request) {
					w.Header().Del("Audit-Id")
					next(w, req)
				}
			}
		})
		c.get(uri).want(t, handler.code, handler.body)
	}
	wantNothingToReport(t, c)
}

func TestAGatewayThatServesNoReadyzIsUsedAtOnce(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.onGateway(func(w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		if !strings.HasPrefix(req.URL.Path, "/api") {
			next = http.NotFound
		}
		next(w, req)
	})
	c := open(t, sourceOf(server), Options{readyzGrace: time.Hour})
	c.get("/api/x").want(t, http.StatusOK)
	c.post("/api/x", "").want(t, http.StatusOK)
	if progress := c.progress(); progress != "" {
		t.Errorf("requests were held:\n%s", progress)
	}
	wantNothingToReport(t, c)
}

func TestAGatewayThatClosesEveryConnection(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.onGateway(func(w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		w.Header().Set("Connection", "close")
		next(w, req)
	})
	wantReadsAndWrites(t, server.config())
	wantCount(t, server.requests("/api/x"), 8)
}

func TestAnErrorThatHelmWouldHideIsALostRead(t *testing.T) {
	t.Parallel()
	const releases = "/api/v1/namespaces/a/secrets?labelSelector=name%3Dweb%2Cowner%3Dhelm"
	for _, tc := range []struct {
		uri, agent string
		code, lost int
	}{
		{"/version", "Helm", http.StatusForbidden, 1},
		{releases, transport.UserAgent, http.StatusForbidden, 0},
	} {
		server := newAPIServer(t)
		server.onRequest(answer(tc.code, "as sent"))
		c := open(t, sourceOf(server), Options{})
		req := c.request(http.MethodGet, tc.uri, "")
		req.Header.Set("User-Agent", tc.agent)
		c.send(req).want(t, tc.code, "as sent")
		if report := c.Close(); report.LostReads != tc.lost || len(report.Releases) > 0 {
			t.Errorf("%+v gave %+v", tc, report)
		}
	}
}

func TestEveryReadThatTheRelayRefusesIsLost(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.onRequest(func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, "https://login.invalid/", http.StatusFound)
	})
	config := server.config()
	config.Impersonate = rest.ImpersonationConfig{UserName: "viewer"}
	for reason, header := range map[string]string{"token": "Authorization", "impersonates": "Impersonate-User", "redirect": "Accept"} {
		c := open(t, fixedSource(config), Options{})
		req := c.request(http.MethodGet, secretPath, "")
		req.Header.Set(header, "other")
		c.send(req)
		if report := c.Close(); report.LostReads != 1 || !strings.Contains(report.FirstVerdict.Reason, reason) {
			t.Errorf("got %+v, want a read lost to: %s", report, reason)
		}
	}
}

// blockedSource never answers, like a kubeconfig in a pipe that nobody writes to.
type blockedSource struct {
	*source
	asked, timedOut chan struct{}
}

func (s blockedSource) Config(ctx context.Context) (*rest.Config, error) {
	s.asked <- struct{}{}
	<-ctx.Done()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		s.timedOut <- struct{}{}
	}
	return nil, ctx.Err()
}

func TestAnInterruptEndsRequestsThatAreStillConnecting(t *testing.T) {
	t.Parallel()
	blocked := blockedSource{failingSource(nil), make(chan struct{}, 10), make(chan struct{}, 10)}
	c := open(t, blocked, Options{HoldFor: time.Hour})
	held := c.start(c.helmRequest("/version"))
	<-blocked.asked
	c.Interrupt()
	held().want(t, http.StatusOK)
	c.send(c.helmRequest(webRelease)).wantStatus(t, http.StatusServiceUnavailable, "interrupted")
	if len(blocked.timedOut) > 0 {
		t.Error("an attempt ran into its own time limit")
	}
}
