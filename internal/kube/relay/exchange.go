package relay

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// releaseReadPause is the least time between two tries of a release read that the server answers with an error.
const releaseReadPause = 500 * time.Millisecond

// isRead reports whether req may be sent any number of times. An upgrade may not: a GET that
// opens a WebSocket can run a command in a Pod.
func isRead(req *http.Request) bool {
	safe := req.Method == http.MethodGet || req.Method == http.MethodHead || req.Method == http.MethodOptions
	return safe && !isUpgrade(req)
}

// exchange is one client request and the attempts to get its response.
type exchange struct {
	upstream *upstream
	events   *eventRecorder
	req      *http.Request
	body     []byte
	// isReleaseRead says that Helm takes any failure of req for a deleted release, so only a success ends it.
	isReleaseRead bool
	// holds is cancelled when the run is interrupted.
	holds context.Context

	// One of these is set when the exchange has finished.
	response *http.Response
	err      error

	// held says that an attempt has failed, or that the server is not ready.
	held atomic.Bool
	// firstUnauthorized is when the request first got a 401.
	firstUnauthorized time.Time
	// gotServerError says that the last attempt at a read got a 5xx.
	gotServerError bool
}

func (x *exchange) finished() bool { return x.response != nil || x.err != nil }

// tryTrustedConn sends a read without a readiness check, if the server has just answered normally. It drops a
// response that a server which is not ready could have given, so that the read is tried again.
func (x *exchange) tryTrustedConn() {
	if !isRead(x.req) {
		return
	}
	c := x.upstream.trustedConn()
	if c == nil {
		return
	}
	resp, _, err := x.send(c)
	switch {
	case err != nil:
	case isDoubtful(resp), x.isReleaseRead && resp.StatusCode != http.StatusOK:
		x.gotServerError = resp.StatusCode >= http.StatusInternalServerError
		_ = resp.Body.Close()
	default:
		x.response = resp
	}
}

// try checks the server and sends the request once. It returns Ready when the exchange has its final response or
// error. ctx limits only the connecting: the client decides how long a sent request may take.
func (x *exchange) try(ctx context.Context) wait.Verdict {
	c, ready, err := x.upstream.connect(ctx, x.req)
	switch {
	case errors.Is(err, connection.ErrClusterGone):
		return x.end(nil, err)
	case errors.Is(err, errUnauthorized) && !x.isReleaseRead:
		return x.end(nil, x.events.gaveUp(x.req, http.StatusUnauthorized, wait.VerdictOf(err)))
	case err != nil:
		x.gotServerError = false
		return wait.VerdictOf(err)
	}

	if !ready {
		x.held.Store(true)
	}
	resp, sent, err := x.send(c)
	switch {
	case x.err != nil:
		return x.end(nil, x.err)
	case err != nil && sent && !isRead(x.req):
		verdict := x.upstream.failed(x.req.Context(), c.route, c.route.judge(err))
		return x.end(nil, refusef(http.StatusBadGateway,
			"outcome unknown: the request was sent to %s, but the API server's answer did not arrive (%s). It was not sent again. Check whether it took effect, then apply again or import the object. %s",
			x.events.cluster, verdict.Reason, x.events.helmNote()))
	case err != nil:
		return x.upstream.failed(x.req.Context(), c.route, c.route.judge(err))
	case resp.StatusCode == http.StatusUnauthorized:
		return x.unauthorized(c.route, resp, ready)
	case x.isReleaseRead && resp.StatusCode != http.StatusOK:
		return x.judgeReleaseRead(c.route, resp)
	case resp.StatusCode >= http.StatusInternalServerError && isRead(x.req) && !x.gotServerError:
		// The server may have begun to stop just after the check, so only a second 5xx is passed on.
		x.gotServerError = true
		_ = resp.Body.Close()
		return wait.Pendingf("the API server answered a read with %d", resp.StatusCode)
	}
	x.recordFailedRead(resp.StatusCode, ready)
	return x.end(resp, nil)
}

// unauthorized handles a 401. It proves that the request was not acted on, so even a write is
// sent again, with new credentials.
func (x *exchange) unauthorized(route *route, resp *http.Response, ready bool) wait.Verdict {
	_ = resp.Body.Close()
	verdict := x.upstream.failed(x.req.Context(), route, route.unauthorized())
	switch {
	case x.isReleaseRead:
	case x.firstUnauthorized.IsZero():
		x.firstUnauthorized = time.Now()
	case !ready || time.Since(x.firstUnauthorized) >= x.upstream.serverCheck.grace:
		// The server's own response says only "Unauthorized".
		return x.end(nil, x.events.gaveUp(x.req, http.StatusUnauthorized, verdict))
	}
	return verdict
}

// judgeReleaseRead returns the verdict for an error response to Helm's read of a release, and closes it.
func (x *exchange) judgeReleaseRead(route *route, resp *http.Response) wait.Verdict {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxCheckBody)) // The code is enough for a verdict.
	verdict := apiserver.JudgeAnswer(route.auth.URL.Host, x.req.URL.Path, resp.StatusCode, body)
	verdict = transport.WithRetryAfter(verdict, resp.StatusCode, resp.Header)
	verdict.Pacing.RetryAfter = max(verdict.Pacing.RetryAfter, releaseReadPause)
	return verdict
}

// recordFailedRead adds an error response to the report's lost reads if the client is likely to ignore that error,
// as Helm does.
func (x *exchange) recordFailedRead(code int, ready bool) {
	if !isRead(x.req) || code < http.StatusBadRequest {
		return
	}
	verdict := wait.Pendingf("the API server answered a read with %d", code)
	switch {
	// A 503 is how any server reports an aggregated API that is down, and clients expect it.
	case !ready && code >= http.StatusInternalServerError && code != http.StatusServiceUnavailable:
		x.events.lostRead(x.req, verdict.Hintf("The server has not passed /readyz either. Run again when it does."))
	// The helm command tests its connection with this read. Clients retry a 429.
	case x.req.URL.Path == "/version" && isReadByOthers(x.req) && code != http.StatusTooManyRequests:
		x.events.lostRead(x.req, verdict.Hintf("Check that the cluster is healthy, and that this identity may get /version."))
	}
}

func (x *exchange) end(response *http.Response, err error) wait.Verdict {
	x.response, x.err = response, err
	return wait.Readyf("the request is over")
}

// send sends the request on c, and releases c when the response is closed. When err is set, sent says whether the
// API server may have received the request. If the relay itself refuses the request, send also sets x.err.
func (x *exchange) send(c *serverConn) (resp *http.Response, sent bool, err error) {
	var wrote atomic.Bool
	ctx := httptrace.WithClientTrace(x.req.Context(), &httptrace.ClientTrace{
		WroteHeaderField: func(string, []string) { wrote.Store(true) },
	})
	// A server whose storage is down takes a minute to fail a read, and an interrupt must not wait for that.
	if isRead(x.req) && x.held.Load() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer afterInterrupt(x.holds, cancel)()
	}
	if resp, err = c.send(ctx, x.req, x.body); err == nil {
		err = x.inspect(c.route, resp)
	}
	if err != nil || isDoubtful(resp) {
		c.route.distrust()
	} else {
		c.route.extendTrust()
	}
	if err != nil {
		if refused, ok := errors.AsType[*refusal](err); ok {
			x.err = refused
		}
		// The connection has failed or has responded by now, so wrote can no longer change.
		return nil, wrote.Load(), err
	}
	return resp, true, nil
}

// inspect buffers the start of the response body. It closes resp and returns an error if the body is cut off, or
// if the response comes from a gateway and not from the API server.
func (x *exchange) inspect(route *route, resp *http.Response) error {
	if streams(x.req) || isUpgrade(x.req) {
		return nil
	}
	limit := int64(maxReadAhead)
	if x.isReleaseRead {
		limit = maxReleaseReadAhead
	}
	err := readAhead(resp, limit, func(cut error) {
		if isRead(x.req) && x.req.Context().Err() == nil {
			x.events.lostRead(x.req, route.judge(cut))
		}
	})
	if err != nil || resp.StatusCode == http.StatusUnauthorized || !isFromGateway(x.req, resp, route.sendsAuditID.Load()) {
		return err
	}
	_ = resp.Body.Close()
	return wait.Pendingf("%s answers %d, but not as a Kubernetes API server does", route.auth.URL.Host, resp.StatusCode).
		Hintf("Check that the gateway or load balancer at that address still routes to the cluster.").Err(nil)
}
