package relay

import (
	"slices"
	"sync"
	"time"

	"terraform-provider-readiness/internal/transport"
)

const (
	// maxIdle is how long a connection may go without a response and still be reused. A check on it takes one
	// round trip, where a new connection takes three.
	maxIdle = 15 * time.Second
	// maxUncheckedIdle is the same limit for a write that follows no check on its connection. It is far below the
	// idle timeouts of load balancers, so that no write races with one.
	maxUncheckedIdle = time.Second
)

// pool holds connections that have passed the readiness check, for requests to reuse.
type pool struct {
	// transport opens new connections. Its own pool is not used.
	transport transport.Transport

	mu      sync.Mutex
	conns   []*serverConn
	drained bool
}

// take returns a connection that is reserved for one request, or nil.
func (p *pool) take() *serverConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = slices.DeleteFunc(p.conns, func(c *serverConn) bool {
		expired := c.client.Err() != nil || c.idleFor() > maxIdle
		if expired {
			c.release()
		}
		return expired
	})
	// The first connections are used most, and so are the least likely to need a check.
	for _, c := range p.conns {
		if c.client.Reserve() == nil {
			c.retain()
			return c
		}
	}
	return nil
}

func (p *pool) add(c *serverConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.drained && !slices.Contains(p.conns, c) {
		c.retain()
		p.conns = append(p.conns, c)
	}
}

// drain removes every connection from the pool, and makes the pool refuse new ones. Each connection closes when
// its last request ends.
func (p *pool) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.conns {
		c.release()
	}
	p.conns, p.drained = nil, true
}
