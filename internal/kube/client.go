package kube

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

const (
	maxErrorBody = 64 << 10
	maxBody      = 64 << 20
	// clockTolerance allows for the Date header, which is in whole seconds.
	clockTolerance = 2 * time.Second
)

// Client makes requests to the cluster that a Source finds. It does not limit its own
// rate, and never caches an object. Every error it returns is a wait.JudgedError, and has the
// server's Status in its chain if there was one.
//
// Gates may share a Client. It needs no closing: its sockets close soon after their last request.
type Client struct {
	source  connection.Source
	catalog catalog

	readyCheck apiserver.ReadyCheck
	// accepted is true if the server has ever accepted the credentials, and working if it accepted them last
	// time.
	accepted, working atomic.Bool
	// clockOffset is how far the server's clock is ahead of this machine's, as a time.Duration.
	clockOffset atomic.Int64

	mu      sync.Mutex
	current *session
}

// session is a connection and what has been discovered through it. Both are dropped when it fails.
type session struct {
	*apiserver.Conn
	settings [sha256.Size]byte
	// cluster identifies the cluster, and stays the same when the credential is renewed.
	cluster   string
	resources sync.Map // schema.GroupVersionKind to Resource
	// readyAt is how many sockets the connection had opened when /readyz last passed. A higher count means
	// that the server may have restarted since.
	readyAt atomic.Int64
	// uid is the result of Client.UID, once that is known.
	uid atomic.Pointer[string]
}

// NewClient returns a Client for source. It does no I/O.
func NewClient(source connection.Source) *Client { return &Client{source: source} }

// Source returns where the Client finds its cluster.
func (c *Client) Source() connection.Source { return c.source }

func (c *Client) String() string { return c.source.String() }

// Request is one call to the API server.
type Request struct {
	Method string // GET if empty
	// Path starts with a slash and is not escaped. Check what users put into it with CheckName.
	Path   string
	Query  url.Values
	Header http.Header // Accept and Content-Type are JSON unless set
	Body   []byte
}

// Do sends a request and returns the body of a successful answer.
func (c *Client) Do(ctx context.Context, request Request) ([]byte, error) {
	answer, err := c.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	return answer.read(ctx)
}

// Answer is a successful response whose body is yet to be read.
type Answer struct {
	*http.Response
	client  *Client
	session *session
	path    string
}

func (a *Answer) close() { _ = a.Body.Close() }

func (a *Answer) read(ctx context.Context) ([]byte, error) {
	defer a.close()
	body, err := io.ReadAll(io.LimitReader(a.Body, maxBody))
	if err != nil {
		return nil, a.client.transportError(ctx, a.session, err)
	}
	return body, nil
}

// Decode reads the body as JSON, and closes it.
func (a *Answer) Decode(ctx context.Context, into any) error {
	body, err := a.read(ctx)
	if err != nil {
		return err
	}
	if json.Unmarshal(body, into) != nil {
		return a.notKubernetesError()
	}
	return nil
}

// notKubernetesError returns the error for a successful response whose body cannot be from an API server.
func (a *Answer) notKubernetesError() error {
	return wait.Pendingf("%s does not answer %s as a Kubernetes API server does", a.session.URL.Host, a.path).
		Hintf("Check the host and its port, and whether a login page or a proxy is in between.").Err(nil)
}

func (c *Client) send(ctx context.Context, request Request) (*Answer, error) {
	session, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	address := *session.URL
	address.Path += request.Path
	address.RawQuery = request.Query.Encode()
	outgoing, err := http.NewRequestWithContext(ctx, cmp.Or(request.Method, http.MethodGet), address.String(), bytes.NewReader(request.Body))
	if err != nil {
		return nil, wait.Failedf("no request can be made for %q", request.Path).Err(err)
	}
	outgoing.Header.Set("Accept", "application/json")
	if request.Body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	for name, values := range request.Header {
		outgoing.Header[name] = values
	}
	response, err := session.RoundTrip(outgoing) //nolint:bodyclose // The answer closes it.
	if err != nil {
		return nil, c.transportError(ctx, session, err)
	}
	wait.Answered(ctx)
	c.noteClock(response)
	got := &Answer{Response: response, client: c, session: session, path: request.Path}
	if response.StatusCode/100 == 2 || response.StatusCode == http.StatusNotModified {
		if request.Path != "/readyz" { // It is open to anonymous users, so it says nothing about the credentials.
			c.accepted.Store(true)
			c.working.Store(true)
		}
		return got, nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	got.close()
	status := apiserver.StatusError(response.StatusCode, body)
	if response.StatusCode == http.StatusUnauthorized {
		c.working.Store(false)
		c.retire(session)
	}
	verdict := apiserver.JudgeStatus(session.URL.Host, request.Path, status.ErrStatus, c.accepted.Load())
	return nil, withRetryAfter(verdict, response, status.ErrStatus.Message).Err(status)
}

func (c *Client) noteClock(response *http.Response) {
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.clockOffset.Store(int64(time.Until(date)))
	}
}

// Now returns the time by the cluster's clock, since this machine's may be wrong.
func (c *Client) Now() time.Time {
	if offset := time.Duration(c.clockOffset.Load()); offset.Abs() > clockTolerance {
		return time.Now().Add(offset)
	}
	return time.Now()
}

// transportError judges a request that got no complete answer, and makes the next one reconnect.
func (c *Client) transportError(ctx context.Context, session *session, err error) error {
	if !errors.Is(ctx.Err(), context.Canceled) {
		c.retire(session)
	}
	return apiserver.JudgeTransport(session.URL.Host, err).Err(err)
}

// retire makes the next request open a new session. Other gates' requests on the old one can still finish.
func (c *Client) retire(session *session) {
	c.mu.Lock()
	current := c.current == session
	if current {
		c.current = nil
	}
	c.mu.Unlock()
	if current {
		c.source.Forget()
	}
	session.CloseIdleConnections()
}

// Disconnect closes the Client's sockets, so that the next request tests a new connection.
// It ends requests under way, so it is not for a shared Client.
func (c *Client) Disconnect() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.Close()
		c.current = nil
	}
}

// Cluster returns a text that tells the cluster of the present connection from any other, or "" if there is none.
func (c *Client) Cluster() string {
	if session := c.currentSession(); session != nil {
		return session.cluster
	}
	return ""
}

// KnowsSiblings reports whether discovery has shown another kind in the same API group. It makes no request.
func (c *Client) KnowsSiblings(resource Resource) bool {
	found := false
	if session := c.currentSession(); session != nil {
		session.resources.Range(func(key, _ any) bool {
			other, _ := key.(schema.GroupVersionKind)
			found = other.Group == resource.Group && other.Kind != resource.Kind
			return !found
		})
	}
	return found
}

func (c *Client) currentSession() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// connect returns the session to use, and opens a new one if the settings have changed. It asks the source
// each time, because an old cluster may go on answering after a kubeconfig has been pointed at a new one.
func (c *Client) connect(ctx context.Context) (*session, error) {
	config, err := c.source.Config(ctx)
	if err != nil {
		return nil, err
	}
	settings := connection.Fingerprint(config)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && c.current.settings == settings {
		return c.current, nil
	}
	conn, err := apiserver.NewConn(config)
	if err != nil {
		return nil, err
	}
	cluster := fmt.Sprintf("%s %.8x", conn.URL, sha256.Sum256(config.CAData))
	c.current = &session{Conn: conn, settings: settings, cluster: cluster}
	return c.current, nil
}
