package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	kubetransport "k8s.io/client-go/transport"

	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// route is the result of one lookup of the cluster's address, CA and credentials, with the
// connections that were made from it.
type route struct {
	config *rest.Config
	// auth adds the credentials to a request, and sends it on the conn in its context.
	auth *apiserver.Conn
	// Reads use HTTP/2 where they can, whose pings notice a dead connection. Writes use HTTP/1.1,
	// where a server announces in a response that it will close the connection. HTTP/2's GOAWAY can
	// cross a write in transit. An upgrade takes over its connection, so that pool keeps none.
	reads, writes, upgrades *pool
	// sendsAuditID says that the API server's Audit-Id header arrives, and no gateway strips it.
	sendsAuditID atomic.Bool
	// discovery is the last response to /api that had that header.
	discovery atomic.Pointer[[]byte]

	trustFor time.Duration
	// confirmedAt is when a ready server last responded normally. It is nil before the first passed readiness
	// check, and after a response for which isDoubtful is true, until a check passes again.
	confirmedAt atomic.Pointer[time.Time]
}

func newRoute(config *rest.Config, trustFor time.Duration) (*route, error) {
	var base transport.Transport
	pinned := rest.CopyConfig(config)
	pinned.WrapTransport = kubetransport.Wrappers(func(next http.RoundTripper) http.RoundTripper {
		base, _ = next.(transport.Transport)
		return connTransport{}
	}, config.WrapTransport)
	auth, err := apiserver.NewConn(pinned)
	if err != nil {
		return nil, err
	}
	// Resuming a TLS session makes each further connection cheaper.
	sessions := tls.NewLRUClientSessionCache(1)
	http1, http2 := newTransport(base, sessions, false), newTransport(base, sessions, true)
	return &route{
		config: config, auth: auth, trustFor: trustFor,
		reads:    &pool{transport: http2},
		writes:   &pool{transport: http1},
		upgrades: &pool{transport: http1, drained: true},
	}, nil
}

func newTransport(base transport.Transport, sessions tls.ClientSessionCache, http2 bool) transport.Transport {
	t := transport.Transport{Transport: base.Clone()}
	t.TLSClientConfig = cmp.Or(t.TLSClientConfig, &tls.Config{MinVersion: tls.VersionTLS12})
	t.TLSClientConfig.ClientSessionCache, t.TLSClientConfig.NextProtos = sessions, nil
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	t.Protocols.SetHTTP2(http2)
	t.IdleConnTimeout = 0       // The pool decides.
	t.DisableCompression = true // The client decides.
	return t
}

func (r *route) poolFor(req *http.Request) *pool {
	switch {
	case isRead(req):
		return r.reads
	case isUpgrade(req):
		return r.upgrades
	default:
		return r.writes
	}
}

// dial returns a new connection of pool's type, reserved for one request. The error is a wait.JudgedError.
func (r *route) dial(ctx context.Context, pool *pool) (*serverConn, error) {
	address := r.auth.URL
	client, err := pool.transport.NewClientConn(ctx, address.Scheme, net.JoinHostPort(address.Hostname(), address.Port()))
	if err != nil {
		return nil, r.judge(err).Err(nil)
	}
	c := newServerConn(r, pool.transport, client)
	if client.Reserve() != nil {
		c.release()
		return nil, r.judge(io.EOF).Err(nil)
	}
	return c, nil
}

// isTrusted reports whether a ready server has answered so recently that a pooled connection needs
// no new check. No server restarts in that time, and a dead one would not have answered.
func (r *route) isTrusted() bool {
	at := r.confirmedAt.Load()
	return at != nil && time.Since(*at) < r.trustFor
}

// trust records a passed readiness check.
func (r *route) trust() { r.confirmedAt.Store(new(time.Now())) }

// extendTrust records a normal response. After distrust it does nothing until a readiness check has passed.
func (r *route) extendTrust() {
	if at := r.confirmedAt.Load(); at != nil {
		r.confirmedAt.CompareAndSwap(at, new(time.Now()))
	}
}

func (r *route) distrust() { r.confirmedAt.Store(nil) }

// judge returns the verdict for a request that got no complete response.
func (r *route) judge(err error) wait.Verdict { return apiserver.JudgeTransport(r.auth.URL.Host, err) }

func (r *route) unauthorized() wait.Verdict {
	return apiserver.JudgeAnswer(r.auth.URL.Host, "", http.StatusUnauthorized, nil)
}

// resolve returns the cluster's URL for a path and query. Nothing else of in is used.
func (r *route) resolve(in *url.URL) *url.URL {
	root := r.auth.URL
	return &url.URL{
		Scheme: root.Scheme, Host: root.Host, RawQuery: in.RawQuery,
		Path: root.Path + in.Path, RawPath: root.EscapedPath() + in.EscapedPath(),
	}
}

// rewriteLocation turns the Location of an answer into a path on the relay. A redirect to anywhere
// else is refused: a client would follow it, with the relay's token and the request's body.
func (r *route) rewriteLocation(resp *http.Response, asked *url.URL) error {
	location := resp.Header.Get("Location")
	resp.Header.Del("Location")
	if location == "" {
		return nil
	}
	if to, err := asked.Parse(location); err == nil && to.Scheme == asked.Scheme && to.Host == asked.Host {
		if path, ok := strings.CutPrefix(to.RequestURI(), r.auth.URL.EscapedPath()+"/"); ok {
			resp.Header.Set("Location", "/"+path)
			return nil
		}
	}
	if resp.StatusCode/100 != 3 {
		return nil
	}
	return refusef(http.StatusBadGateway, "%s answered with a redirect (%d) out of the cluster, which is not followed", asked.Host, resp.StatusCode)
}
