package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/transport"
)

// serverConn is one connection to the API server. Unlike an http.Transport, it never reconnects or sends
// a request again by itself, so a request uses the same connection that passed the readiness check.
type serverConn struct {
	route *route
	// opener is the transport that opened client, and knows its proxy.
	opener transport.Transport
	client *http.ClientConn

	// users counts those who hold the connection: the pool, and each request that has reserved it. The connection
	// is closed when the count reaches zero.
	users      atomic.Int32
	answeredAt atomic.Pointer[time.Time]
}

func newServerConn(route *route, opener transport.Transport, client *http.ClientConn) *serverConn {
	c := &serverConn{route: route, opener: opener, client: client}
	c.retain()
	c.answeredAt.Store(new(time.Now()))
	return c
}

func (c *serverConn) retain() { c.users.Add(1) }

func (c *serverConn) release() {
	if c.users.Add(-1) == 0 {
		_ = c.client.Close() // Nothing is in flight, so nothing is lost.
	}
}

func (c *serverConn) idleFor() time.Duration { return time.Since(*c.answeredAt.Load()) }

// send sends a client's request to the cluster. It releases c when the answer is closed, or at
// once if there is none.
func (c *serverConn) send(ctx context.Context, req *http.Request, body []byte) (*http.Response, error) {
	out := req.Clone(ctx)
	out.URL, out.Host, out.RequestURI = c.route.resolve(req.URL), "", ""
	out.Body, out.ContentLength, out.TransferEncoding = nil, int64(len(body)), nil
	if len(body) > 0 {
		out.Body = io.NopCloser(bytes.NewReader(body))
	}
	if c.route.config.Impersonate.UserName != "" && impersonates(req.Header) {
		c.client.Release()
		c.release()
		return nil, refusef(http.StatusForbidden, "this connection already impersonates a user, and a request cannot choose another")
	}
	resp, err := c.roundTrip(out)
	if err != nil {
		c.release()
		return nil, err
	}
	c.answeredAt.Store(new(time.Now()))
	resp.Body = releasing(resp.Body, sync.OnceFunc(c.release))
	if err := c.route.rewriteLocation(resp, out.URL); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

type connKey struct{}

// roundTrip adds the cluster's credentials to req and sends it on c.
func (c *serverConn) roundTrip(req *http.Request) (*http.Response, error) {
	return c.route.auth.RoundTrip(req.WithContext(context.WithValue(req.Context(), connKey{}, c)))
}

// connTransport sends a request on the conn in its context. client-go's credential wrappers call
// it, so that all connections of a route can share them.
type connTransport struct{}

func (connTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c, ok := req.Context().Value(connKey{}).(*serverConn)
	if !ok {
		return nil, errors.New("the request has no connection")
	}
	resp, err := c.client.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if err := c.opener.CheckProxyAuth(req, resp); err != nil {
		return nil, err
	}
	return resp, nil
}

func impersonates(header http.Header) bool {
	for name := range header {
		if strings.HasPrefix(name, impersonatePrefix) {
			return true
		}
	}
	return false
}

// releasing wraps body so that closing it also calls release. The body of an upgraded connection stays writable.
func releasing(body io.ReadCloser, release func()) io.ReadCloser {
	released := releasingBody{ReadCloser: body, release: release}
	if writer, ok := body.(io.Writer); ok {
		return struct {
			releasingBody
			io.Writer
		}{released, writer}
	}
	return released
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
