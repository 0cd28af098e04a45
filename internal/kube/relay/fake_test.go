package relay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them can run at once than there are processors. The command line still wins.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	// Every test closes its relay, so whatever is left at the end has leaked.
	goleak.VerifyTestMain(m)
}

const (
	clusterToken = "cluster-token-0123456789"
	clusterName  = `cluster "prod"`
	// testTimeout bounds what should happen at once, on a machine that may be loaded.
	testTimeout = time.Minute
)

// seen is a request as the API server got it.
type seen struct {
	conn              string
	method, uri, host string
	header            http.Header
	body              string
}

// apiServer is a scripted API server with a CA of its own. By default it is ready, takes
// clusterToken, and answers a request with its method, URI and body.
type apiServer struct {
	identity identity
	address  string
	server   *httptest.Server
	listener *switchedListener

	mu     sync.Mutex
	token  string
	readyz http.HandlerFunc
	serve  http.HandlerFunc
	// gateway, if set, stands before the other handlers.
	gateway func(next http.HandlerFunc) http.HandlerFunc
	log     []seen
}

func newAPIServer(t *testing.T) *apiServer {
	t.Helper()
	s := &apiServer{identity: mustIdentity(t), token: clusterToken, readyz: answer(http.StatusOK, "ok")}
	s.serve = func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		_, _ = fmt.Fprintf(w, "%s %s %s", req.Method, req.RequestURI, body)
	}
	// The port stays ours while the server is down, so that no parallel test can be given it.
	s.server = httptest.NewUnstartedServer(s)
	s.listener = &switchedListener{Listener: s.server.Listener}
	s.server.Listener = s.listener
	s.server.EnableHTTP2 = true
	s.server.Config.ErrorLog = discardLog()
	s.server.TLS = &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	s.server.TLS.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		config := &tls.Config{
			MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"},
			Certificates: []tls.Certificate{s.identity.certificate},
		}
		// A new cluster cannot resume the sessions of the old one.
		config.SetSessionTicketKeys([][32]byte{sha256.Sum256([]byte(s.identity.pem))})
		return config, nil
	}
	s.server.StartTLS()
	s.address = s.server.Listener.Addr().String()
	t.Cleanup(func() {
		s.server.CloseClientConnections()
		s.server.Close()
	})
	return s
}

func mustIdentity(t *testing.T) identity {
	t.Helper()
	id, err := newIdentity()
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	req.Body = io.NopCloser(strings.NewReader(string(body)))
	s.mu.Lock()
	s.log = append(s.log, seen{req.RemoteAddr, req.Method, req.RequestURI, req.Host, req.Header.Clone(), string(body)})
	token, handler, gateway := s.token, s.serve, s.gateway
	if strings.HasSuffix(req.URL.Path, "/readyz") {
		handler = s.readyz
	}
	s.mu.Unlock()
	if strings.HasSuffix(req.URL.Path, "/api") && req.UserAgent() == transport.UserAgent {
		handler = answer(http.StatusOK, `{"kind": "APIVersions", "versions": ["v1"]}`)
	}
	w.Header().Set("Audit-Id", "1")
	if gateway != nil {
		handler = gateway(handler)
	}
	if req.Header.Get("Authorization") != "Bearer "+token {
		handler = answer(http.StatusUnauthorized, "Unauthorized")
	}
	handler(w, req)
}

func (s *apiServer) set(change func(*apiServer)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s)
}

func (s *apiServer) onReadyz(h http.HandlerFunc)  { s.set(func(s *apiServer) { s.readyz = h }) }
func (s *apiServer) onRequest(h http.HandlerFunc) { s.set(func(s *apiServer) { s.serve = h }) }

// onGateway lets gateway answer in the server's place, with no Audit-Id header, or call next.
func (s *apiServer) onGateway(gateway func(w http.ResponseWriter, req *http.Request, next http.HandlerFunc)) {
	s.set(func(s *apiServer) {
		s.gateway = func(next http.HandlerFunc) http.HandlerFunc {
			return func(w http.ResponseWriter, req *http.Request) {
				w.Header().Del("Audit-Id")
				gateway(w, req, func(w http.ResponseWriter, req *http.Request) {
					w.Header().Set("Audit-Id", "1")
					next(w, req)
				})
			}
		}
	})
}

func (s *apiServer) removeGateway() { s.set(func(s *apiServer) { s.gateway = nil }) }

// setDown cuts every connection and hangs up on new ones, or stops doing so.
func (s *apiServer) setDown(down bool) {
	s.listener.down.Store(down)
	if down {
		s.server.CloseClientConnections()
	}
}

// requests returns what the server saw whose URI starts with prefix.
func (s *apiServer) requests(prefix string) []seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.log), func(r seen) bool { return !strings.HasPrefix(r.uri, prefix) })
}

func (s *apiServer) config() *rest.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &rest.Config{
		Host: "https://" + s.address, BearerToken: s.token,
		TLSClientConfig: rest.TLSClientConfig{CAData: []byte(s.identity.pem)},
	}
}

type switchedListener struct {
	net.Listener
	down atomic.Bool
}

func (l *switchedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || !l.down.Load() {
			return conn, err
		}
		_ = conn.Close()
	}
}

func answer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

// hangUp loses the answer to a request that the server has read.
func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// inTurn uses each handler for one request, and the last for all that follow.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var calls atomic.Int32
	return func(w http.ResponseWriter, req *http.Request) {
		handlers[min(int(calls.Add(1)), len(handlers))-1](w, req)
	}
}

// source remembers what it looked up until it is told to forget, as GKE's does.
type source struct {
	mu         sync.Mutex
	lookUp     func() (*rest.Config, error)
	remembered *rest.Config
	lookups    int
}

func sourceOf(s *apiServer) *source {
	return &source{lookUp: func() (*rest.Config, error) { return s.config(), nil }}
}

func fixedSource(config *rest.Config) *source {
	return &source{lookUp: func() (*rest.Config, error) { return config, nil }}
}

func failingSource(err error) *source {
	return &source{lookUp: func() (*rest.Config, error) { return nil, err }}
}

func (s *source) Config(context.Context) (*rest.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.remembered == nil {
		s.lookups++
		config, err := s.lookUp()
		if err != nil {
			return nil, err
		}
		s.remembered = config
	}
	return rest.CopyConfig(s.remembered), nil
}

func (s *source) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remembered = nil
}

func (s *source) String() string { return clusterName }

func (s *source) pointAt(server *apiServer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lookUp = sourceOf(server).lookUp
}

func (s *source) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lookups
}

// client is a user of one relay.
type client struct {
	*Relay
	t         *testing.T
	transport *http.Transport

	mu      sync.Mutex
	changes []wait.Change
}

func open(t *testing.T, source connection.Source, options Options) *client {
	t.Helper()
	c := &client{t: t}
	// Unless a test says otherwise, every request is checked, so that none depends on the machine's speed.
	options.trustFor = cmp.Or(options.trustFor, time.Nanosecond)
	options.OnChange = func(change wait.Change) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changes = append(c.changes, change)
	}
	relay, err := Open(source, options)
	if err != nil {
		t.Fatal(err)
	}
	c.Relay = relay
	c.transport = &http.Transport{TLSClientConfig: c.tlsConfig(), ForceAttemptHTTP2: true}
	t.Cleanup(func() {
		relay.Close()
		c.transport.CloseIdleConnections()
	})
	return c
}

func (c *client) tlsConfig() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(c.CertificatePEM))
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}

func (c *client) request(method, uri, body string) *http.Request {
	c.t.Helper()
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.Host+uri, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	return req
}

// reply is a whole answer, or the error that came in its place.
type reply struct {
	code   int
	header http.Header
	body   string
	err    error
}

func (c *client) send(req *http.Request) reply {
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return reply{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, string(body), err}
}

func (c *client) get(uri string) reply        { return c.send(c.request(http.MethodGet, uri, "")) }
func (c *client) post(uri, body string) reply { return c.send(c.request(http.MethodPost, uri, body)) }

// start sends req in the background, and returns a function that waits for the reply.
func (c *client) start(req *http.Request) func() reply {
	replies := make(chan reply, 1)
	go func() { replies <- c.send(req) }()
	return func() reply { return <-replies }
}

func (c *client) progress() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines strings.Builder
	for _, change := range c.changes {
		lines.WriteString(change.Reason + "\n")
	}
	return lines.String()
}

func (c *client) awaitProgress(text string) {
	c.t.Helper()
	eventually(c.t, "progress that says "+text, func() bool { return strings.Contains(c.progress(), text) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// want fails the test unless r has the code, and a body with all the parts.
func (r reply) want(t *testing.T, code int, parts ...string) {
	t.Helper()
	if r.err != nil || r.code != code {
		t.Fatalf("got %d %.300q (%v), want %d", r.code, r.body, r.err, code)
	}
	wantText(t, r.body, parts...)
}

// wantStatus is want for an answer of the relay's own, which clients must be able to decode.
func (r reply) wantStatus(t *testing.T, code int, parts ...string) {
	t.Helper()
	r.want(t, code)
	var status metav1.Status
	if err := json.Unmarshal([]byte(r.body), &status); err != nil || status.Kind != "Status" || int(status.Code) != code {
		t.Fatalf("got %q (%v), want a Status with code %d", r.body, err, code)
	}
	if after := r.header.Get("Retry-After"); after != "" {
		t.Errorf("Retry-After is %q, so client-go would send the request again", after)
	}
	wantText(t, status.Message, parts...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.500q does not hold %q", text, part)
		}
	}
}

func wantCount(t *testing.T, requests []seen, want int) {
	t.Helper()
	if len(requests) != want {
		t.Fatalf("the server saw %d such requests, want %d", len(requests), want)
	}
}

func wantNothingToReport(t *testing.T, c *client) {
	t.Helper()
	if report := c.Close(); report.LostReads != 0 || len(report.Warnings) != 0 {
		t.Errorf("got the report %+v, want none", report)
	}
}
