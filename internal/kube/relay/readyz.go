package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/wait"
)

const (
	maxCheckBody = 1 << 20
	// maxFailureGap is the longest pause between two failed checks that still count as consecutive.
	maxFailureGap = 20 * time.Second
)

// errUnauthorized is in the chain of a check's error once the server has answered 401 for the
// whole grace period.
var errUnauthorized = errors.New("the credentials are rejected")

// serverCheck decides whether requests may be sent on a connection.
type serverCheck struct {
	// grace is how long a running API server may fail /readyz, or answer 401, before the relay stops waiting.
	grace  time.Duration
	events *eventRecorder

	check apiserver.ReadyCheck
	// noKeepAlive says that the other end closes the connection after each response.
	noKeepAlive atomic.Bool

	mu sync.Mutex
	// These are the times of the first and the latest of the consecutive failed checks.
	firstFailure, lastFailure time.Time
}

// connect runs the readiness check and returns a connection that is reserved for one request. It uses the
// connection pooled, or a new one if that is nil. ready is false if the server is used although it has failed
// /readyz for the whole grace period.
func (r *serverCheck) connect(ctx context.Context, route *route, pool *pool, pooled *serverConn) (c *serverConn, ready bool, err error) {
	for retried := false; ; retried, pooled = true, nil {
		client := &checkClient{route: route, pool: pool, conn: pooled, reused: pooled != nil}
		ready, err = r.judge(ctx, client)
		if err == nil && !client.closed {
			r.noKeepAlive.Store(false)
			return client.conn, ready, nil
		}
		client.release()
		if err != nil {
			return nil, false, err
		}
		// The check passed, but its connection was closed. A new connection may reach another server, so the check
		// is repeated once. If that connection closes too, a gateway closes every connection after one response,
		// and the request has to use a new one.
		if retried || r.noKeepAlive.Load() {
			r.noKeepAlive.Store(true)
			c, err = route.dial(ctx, pool)
			return c, ready, err
		}
	}
}

func (r *serverCheck) judge(ctx context.Context, client *checkClient) (ready bool, err error) {
	host := client.route.auth.URL.Host
	err = r.check.CheckNow(ctx, host, client.get)
	if err == nil {
		r.resetGrace()
		return true, nil
	}
	verdict := wait.VerdictOf(err)
	// A server that is stopping answers 429, and backing off would find its replacement late.
	verdict.Pacing = wait.Pacing{}
	switch {
	case client.lastCode == http.StatusUnauthorized:
		if r.graceExpired() {
			return false, verdict.Err(errUnauthorized)
		}
	case errors.Is(err, apiserver.ErrNotReady) && !client.startingOrStopping && apiserver.CheckDiscovery(ctx, host, client.get) == nil:
		if r.graceExpired() {
			r.events.warnf("Requests were let through after %s without a passed /readyz: %s. A server that is not ready can hide objects that exist, so read the plan with care.",
				r.grace, verdict.Reason)
			return false, nil
		}
	case !errors.Is(ctx.Err(), context.Canceled):
		// No running API server answered, so the grace period starts again when one does.
		r.resetGrace()
	}
	return false, verdict.Err(nil)
}

// graceExpired records a failed check, and reports whether checks have failed for the whole grace period.
func (r *serverCheck) graceExpired() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	alreadyExpired := r.lastFailure.Sub(r.firstFailure) >= r.grace
	if !alreadyExpired && now.Sub(r.lastFailure) > maxFailureGap {
		r.firstFailure = now
	}
	r.lastFailure = now
	return now.Sub(r.firstFailure) >= r.grace
}

func (r *serverCheck) resetGrace() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.firstFailure, r.lastFailure = time.Time{}, time.Time{}
}

// checkClient makes the requests of one readiness check, on one connection if it can.
type checkClient struct {
	route *route
	pool  *pool
	// conn is reserved for the next request, or nil.
	conn *serverConn
	// reused says that conn has carried a request before, and so may have been closed since.
	reused bool
	// closed says that a connection was closed after it had answered a part of the check.
	closed   bool
	lastCode int
	// startingOrStopping says that /readyz gave that as its reason, so no request is let through.
	startingOrStopping bool
	// serverSaidReady says that /readyz passed, and that the API server itself answered it.
	serverSaidReady bool
}

// get requests one path for the readiness check, and reconnects if a reused connection has been closed. It is a
// apiserver.Getter.
func (c *checkClient) get(ctx context.Context, path string) (code int, body []byte, err error) {
	// The check reads /api to tell an API server from a gateway. The Audit-Id header has done that already.
	if discovery := c.route.discovery.Load(); path == "/api" && c.serverSaidReady && discovery != nil {
		return http.StatusOK, *discovery, nil
	}
	if c.conn == nil {
		if c.conn, err = c.route.dial(ctx, c.pool); err != nil {
			return 0, nil, err
		}
		c.reused = false
	}
	code, body, err = c.send(ctx, path)
	if err == nil {
		c.lastCode = code
	}
	if err != nil || c.conn.client.Reserve() != nil {
		c.conn.release()
		c.conn, c.closed = nil, c.lastCode != 0
	}
	if err != nil && c.reused && ctx.Err() == nil {
		return c.get(ctx, path)
	}
	c.reused = true
	return code, body, err
}

// send makes one GET request. It redacts the credential in an error response, since a message may quote that body.
func (c *checkClient) send(ctx context.Context, path string) (code int, body []byte, err error) {
	req := &http.Request{
		Method: http.MethodGet, URL: c.route.resolve(&url.URL{Path: path}),
		Header: http.Header{"Accept": {"application/json, */*"}},
	}
	resp, err := c.conn.roundTrip(req.WithContext(ctx))
	if err != nil {
		return 0, nil, c.route.judge(err).Err(nil)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxCheckBody)); err != nil {
		return 0, nil, c.route.judge(err).Err(nil)
	}
	if path == "/readyz" {
		c.startingOrStopping = apiserver.IsStartingOrStopping(body)
		c.serverSaidReady = resp.StatusCode == http.StatusOK && hasAuditID(resp)
	}
	if path == "/api" && resp.StatusCode == http.StatusOK {
		c.route.sendsAuditID.Store(hasAuditID(resp))
		if hasAuditID(resp) {
			c.route.discovery.Store(new(body))
		}
	}
	if _, credential, _ := strings.Cut(resp.Request.Header.Get("Authorization"), " "); credential != "" && resp.StatusCode != http.StatusOK {
		body = bytes.ReplaceAll(body, []byte(credential), []byte(input.Redacted))
	}
	return resp.StatusCode, body, nil
}

func (c *checkClient) release() {
	if c.conn != nil {
		c.conn.client.Release()
		c.conn.release()
	}
}
