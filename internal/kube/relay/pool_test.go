package relay

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func countConnections(requests []seen) int {
	conns := map[string]bool{}
	for _, request := range requests {
		conns[request.conn] = true
	}
	return len(conns)
}

func TestABurstCostsOneRoundTripForEachRequest(t *testing.T) {
	t.Parallel()
	const workers, creates = 10, 20
	server := newAPIServer(t)
	c := open(t, sourceOf(server), Options{trustFor: time.Hour})
	c.get("/api/first").want(t, http.StatusOK)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := range creates {
				write, read := c.send(c.request(writeMethods[i%len(writeMethods)], "/api/x", "data")), c.get("/api/x")
				if write.code != http.StatusOK || read.code != http.StatusOK {
					t.Errorf("got %+v and %+v", write, read)
				}
			}
		})
	}
	group.Wait()
	wantCount(t, server.requests("/api/x"), 2*workers*creates)
	conns := countConnections(server.requests("/"))
	wantCount(t, server.requests("/readyz"), conns)
	// net/http may close an HTTP/1.1 connection on a stalled machine, so this leaves room.
	if conns > 2*workers {
		t.Errorf("%d workers used %d connections", workers, conns)
	}
}

func TestARequestAfterAPauseWaitsForANewCheck(t *testing.T) {
	t.Parallel()
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		server := newAPIServer(t)
		c := open(t, sourceOf(server), Options{trustFor: defaultTrustFor})
		c.send(c.request(method, "/api/x", "")).want(t, http.StatusOK)
		// Behind a gateway, the connection survives a restart of the server.
		server.onReadyz(answer(http.StatusInternalServerError, "starting"))
		time.Sleep(defaultTrustFor)
		held := c.start(c.request(method, "/api/held", ""))
		c.awaitProgress("holding requests")
		wantCount(t, server.requests("/api/held"), 0)
		server.onReadyz(answer(http.StatusOK, "ok"))
		held().want(t, http.StatusOK)
	}
}

func TestALaterCheckCostsOneRoundTripUnlessAGatewayMayHaveAnswered(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	c := open(t, sourceOf(server), Options{})
	discoveries := func() []seen {
		return slices.DeleteFunc(server.requests("/api"), func(request seen) bool { return request.uri != "/api" })
	}
	for range 3 {
		c.get("/api/x").want(t, http.StatusOK)
		c.post("/api/x", "").want(t, http.StatusOK)
	}
	wantCount(t, server.requests("/readyz"), 6)
	wantCount(t, discoveries(), 1)

	server.onGateway(func(w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		if req.URL.Path == "/readyz" {
			next = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }
		}
		next(w, req)
	})
	c.get("/api/x").want(t, http.StatusOK)
	wantCount(t, discoveries(), 2)
}

func TestAWriteAfterADoubtfulResponseWaitsForANewCheck(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusForbidden, http.StatusInternalServerError} {
		server := newAPIServer(t)
		server.onRequest(inTurn(answer(code, ""), answer(http.StatusOK, "")))
		c := open(t, sourceOf(server), Options{trustFor: time.Hour})
		c.post("/api/x", "").want(t, code)
		c.post("/api/x", "").want(t, http.StatusOK)
		wantCount(t, server.requests("/readyz"), 2)
	}
}

// breakableConn fails on its next write, as a connection does that a firewall has silently dropped.
type breakableConn struct {
	net.Conn
	broken *atomic.Bool
}

func (c breakableConn) Write(p []byte) (int, error) {
	if c.broken.Swap(false) {
		_ = c.Close()
	}
	return c.Conn.Write(p)
}

func TestAWriteIsNotLostToAConnectionThatDiedSilently(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	var broken atomic.Bool
	config := server.config()
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return breakableConn{conn, &broken}, nil
	}
	c := open(t, fixedSource(config), Options{trustFor: defaultTrustFor})
	c.post("/api/x", "").want(t, http.StatusOK)
	broken.Store(true)
	time.Sleep(defaultTrustFor)
	c.post("/api/x", "").want(t, http.StatusOK)
	wantCount(t, server.requests("/api/x"), 2)
}

func TestOnlyWritesInFlightAreLostWhenTheServerIsKilled(t *testing.T) {
	t.Parallel()
	const inFlight, idle = 3, 5
	server := newAPIServer(t)
	allOpen := make(chan struct{})
	server.onRequest(func(_ http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/api/before":
			<-allOpen
		case "/api/in-flight":
			<-req.Context().Done()
		}
	})
	c := open(t, sourceOf(server), Options{trustFor: time.Hour})
	startAll := func(count int, uri string) (replies []func() reply) {
		for i := range count {
			replies = append(replies, c.start(c.request(http.MethodPost, uri, fmt.Sprint(i))))
		}
		return replies
	}
	before := startAll(inFlight+idle, "/api/before")
	eventually(t, "a connection for each write", func() bool { return len(server.requests("/api/before")) == inFlight+idle })
	close(allOpen)
	for _, reply := range before {
		reply().want(t, http.StatusOK)
	}
	lost := startAll(inFlight, "/api/in-flight")
	eventually(t, "writes in flight", func() bool { return len(server.requests("/api/in-flight")) == inFlight })

	server.setDown(true)
	for _, reply := range lost {
		reply().wantStatus(t, http.StatusBadGateway, "outcome unknown")
	}
	after := startAll(idle, "/api/after")
	c.awaitProgress("holding requests")
	server.setDown(false)
	for _, reply := range after {
		reply().want(t, http.StatusOK)
	}
	wantCount(t, server.requests("/api/in-flight"), inFlight)
	wantCount(t, server.requests("/api/after"), idle)
}

func TestAConnectionThatClosedWhileIdleIsNotReused(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	c := open(t, sourceOf(server), Options{trustFor: time.Hour})
	c.post("/api/x", "").want(t, http.StatusOK)
	server.server.CloseClientConnections()
	writes := c.upstream.route.writes
	eventually(t, "the close to arrive", func() bool {
		return !slices.ContainsFunc(writes.conns, func(c *serverConn) bool { return c.client.Err() == nil })
	})
	c.post("/api/x", "").want(t, http.StatusOK)
	wantCount(t, server.requests("/readyz"), 2)
	if progress := c.progress(); strings.Contains(progress, "holding") {
		t.Errorf("the write was held:\n%s", progress)
	}
}
