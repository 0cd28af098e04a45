package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

const (
	// DefaultHoldFor is shorter than Helm's five-minute timeout, so that the user sees the relay's error.
	DefaultHoldFor = 4 * time.Minute
	// defaultReadyzGrace is how long requests are held for a server that answers but fails /readyz.
	defaultReadyzGrace = 30 * time.Second
	// defaultDenialGrace is longer than defaultReadyzGrace, so that a lasting 401 gets its own error first.
	defaultDenialGrace = 2 * defaultReadyzGrace
	// defaultTrustFor is how long after a normal response a connection is reused with no new check.
	// A burst of requests needs no checks, and the first request after a pause gets one.
	defaultTrustFor = 250 * time.Millisecond
)

var errInterrupted = errors.New("the run was interrupted")

// Options says how a Relay treats a cluster that does not answer.
type Options struct {
	// HoldFor is how long a request may wait for the cluster. Zero means DefaultHoldFor.
	HoldFor time.Duration
	// EmptyWhenAbsent makes a cluster that does not exist look empty, instead of failing requests.
	EmptyWhenAbsent bool
	// OnChange, if set, is told why requests are held, and when they go on. Calls do not overlap.
	OnChange func(wait.Change)
	// OnWarning, if set, is told of each warning as it is added to the Report.
	OnWarning func(text string)
	// OnLostRelease, if set, is called once for each release that Helm takes for deleted without having read it,
	// before Helm gets the response. The advice names the release and says how to restore it.
	OnLostRelease func(advice string)

	// Tests set these to replace the defaults.
	readyzGrace, denialGrace, trustFor time.Duration
}

// Relay is an open relay to one cluster.
type Relay struct {
	// Host is the relay's URL, CertificatePEM is what its clients must trust, and Token is what
	// they must present. They stop working when the relay is closed.
	Host, CertificatePEM, Token string

	server   *http.Server
	served   chan struct{}
	upstream *upstream
	events   *eventRecorder

	endHolds    context.CancelCauseFunc
	endRequests context.CancelFunc
	// serving is held for reading by each request, so that Close can wait for the last one.
	serving sync.RWMutex
}

// Open starts a relay to the cluster that source names. It asks source for nothing until a
// request comes. The caller must call Close.
func Open(source connection.Source, options Options) (*Relay, error) {
	identity, err := newIdentity()
	if err != nil {
		return nil, fmt.Errorf("making the relay's certificate: %w", err)
	}
	requests, endRequests := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(requests, "tcp4", "127.0.0.1:0")
	if err != nil {
		endRequests()
		return nil, fmt.Errorf("listening on loopback: %w", err)
	}
	holds, endHolds := context.WithCancelCause(requests)

	r := &Relay{
		Host: "https://" + listener.Addr().String(), CertificatePEM: identity.pem, Token: identity.token,
		served: make(chan struct{}), endHolds: endHolds, endRequests: endRequests,
		events: &eventRecorder{
			cluster: input.Redact(source.String()), opened: time.Now(),
			onChange: options.OnChange, onWarning: options.OnWarning, onLostRelease: options.OnLostRelease,
		},
	}
	r.upstream = newUpstream(source, options, r.events)
	handler := newHandler(identity, r.Host, r.events, &holdingTransport{
		upstream: r.upstream, events: r.events, holds: holds,
		holdFor: cmp.Or(options.HoldFor, DefaultHoldFor), emptyWhenAbsent: options.EmptyWhenAbsent,
		denialGrace: cmp.Or(options.denialGrace, defaultDenialGrace),
	})
	r.server = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			r.serving.RLock()
			defer r.serving.RUnlock()
			if requests.Err() != nil {
				panic(http.ErrAbortHandler)
			}
			handler.ServeHTTP(w, req)
		}),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{identity.certificate}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ConnContext:       rememberClientConn,
		ErrorLog:          discardLog(),
	}
	go func() {
		defer close(r.served)
		_ = r.server.ServeTLS(listener, "", "") // It ends with ErrServerClosed.
	}()
	return r, nil
}

// Interrupt fails the requests that are held, and holds no more. Requests that the cluster can
// answer still go through, so that work in progress can finish cleanly.
func (r *Relay) Interrupt() { r.endHolds(errInterrupted) }

// Close ends every request and connection, and reports what the user needs to know.
func (r *Relay) Close() Report {
	r.endRequests()
	_ = r.server.Close() // Its only error is the listener's, which is closed either way.
	<-r.served
	r.serving.Lock()
	defer r.serving.Unlock()
	r.upstream.close()
	if warning := connection.WarningOf(r.upstream.source); warning != "" {
		r.events.warnf("%s", warning)
	}
	return r.events.report()
}

// discardLog drops net/http's own log lines. They are about clients that disconnected, and the standard
// logger would write them to the plugin's stderr.
func discardLog() *log.Logger { return log.New(io.Discard, "", 0) }
