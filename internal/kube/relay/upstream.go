package relay

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

// reconnectInterval is the least time between two attempts while the cluster is failing, however
// many requests are held. Each attempt may cost a lookup, or a run of a credential plugin.
const reconnectInterval = 400 * time.Millisecond

// upstream is the state of the cluster that all requests share: its route, and its last failure.
type upstream struct {
	source      connection.Source
	trustFor    time.Duration
	serverCheck serverCheck

	mu    sync.Mutex
	route *route // nil until a request needs it, and after a failure
	// While failure is set, only one request at a time tries to connect, and not before reconnectAt. The other
	// requests get failure as their error.
	failure     error
	reconnectAt time.Time
	connecting  bool
}

func newUpstream(source connection.Source, options Options, events *eventRecorder) *upstream {
	return &upstream{
		source: source, trustFor: cmp.Or(options.trustFor, defaultTrustFor),
		serverCheck: serverCheck{grace: cmp.Or(options.readyzGrace, defaultReadyzGrace), events: events},
	}
}

// trustedConn returns a connection on which a read can be sent with no check, or nil.
func (u *upstream) trustedConn() *serverConn {
	u.mu.Lock()
	route := u.route
	u.mu.Unlock()
	if route == nil || !route.isTrusted() {
		return nil
	}
	return route.reads.take()
}

// connect returns a connection that is reserved for req. For a read it always checks the server
// first. A write skips the check if the connection has just been used and the route is trusted.
// ready is false if the server is used although it fails /readyz.
func (u *upstream) connect(ctx context.Context, req *http.Request) (c *serverConn, ready bool, err error) {
	done, err := u.beginAttempt()
	if err != nil {
		return nil, false, err
	}
	defer done()

	route, err := u.currentRoute(ctx)
	if err != nil {
		u.failed(ctx, route, wait.VerdictOf(err))
		if errors.Is(err, connection.ErrClusterGone) {
			u.recovered() // This is not cached: the cluster may be created at any moment.
		}
		return nil, false, err
	}
	pool := route.poolFor(req)
	if c = pool.take(); c != nil && !isRead(req) && route.isTrusted() && c.idleFor() < max(maxUncheckedIdle, u.trustFor) {
		return c, true, nil
	}
	if c, ready, err = u.serverCheck.connect(ctx, route, pool, c); err != nil {
		u.failed(ctx, route, wait.VerdictOf(err))
		return nil, false, err
	}
	u.recovered()
	if ready {
		route.trust()
		pool.add(c)
	} else {
		route.distrust()
	}
	return c, ready, nil
}

// currentRoute returns the route for the source's current settings. It asks the source each time, since an old
// cluster may go on answering after a kubeconfig has been pointed at a new one. With an error it returns the route
// that was in use.
func (u *upstream) currentRoute(ctx context.Context) (*route, error) {
	config, err := u.source.Config(ctx)
	u.mu.Lock()
	defer u.mu.Unlock()
	if err != nil || (u.route != nil && connection.SameSettings(u.route.config, config)) {
		return u.route, err
	}
	u.dropRoute()
	u.route, err = newRoute(config, u.trustFor)
	return u.route, err
}

// dropRoute stops using the current route and its connections. The caller holds mu.
func (u *upstream) dropRoute() {
	if u.route != nil {
		u.route.reads.drain()
		u.route.writes.drain()
		u.route = nil
	}
}

// beginAttempt limits reconnecting while the cluster is failing. It returns the last failure if another request is
// connecting or it is too soon. Otherwise the caller connects and then calls done.
func (u *upstream) beginAttempt() (done func(), failure error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.failure == nil:
		return func() {}, nil
	case u.connecting || time.Now().Before(u.reconnectAt):
		return nil, u.failure
	}
	u.connecting = true
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.connecting = false
	}, nil
}

// failed records that route, which may be nil, did not work, so that the next attempt looks up the address, CA and
// credentials again. It ignores the failure of a cancelled request. It returns verdict unchanged.
func (u *upstream) failed(ctx context.Context, route *route, verdict wait.Verdict) wait.Verdict {
	if errors.Is(ctx.Err(), context.Canceled) {
		return verdict
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if route != u.route {
		return verdict // Another request has dealt with it.
	}
	// If one request's hold ends just as it connects, the others keep the real reason, and not a timeout.
	if cutShort := ctx.Err() != nil && time.Since(u.reconnectAt) < time.Second; !cutShort || u.failure == nil {
		u.failure = verdict.Err(nil)
	}
	u.reconnectAt = time.Now().Add(reconnectInterval)
	u.dropRoute()
	u.source.Forget()
	return verdict
}

func (u *upstream) recovered() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.failure = nil
}

// close closes the connections to the cluster. Call it after the last request has ended.
func (u *upstream) close() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.dropRoute()
}
