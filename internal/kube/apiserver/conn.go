package apiserver

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	kubetransport "k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// idleTimeout is just long enough to reuse a socket for the next check or gate.
const idleTimeout = 2 * time.Second

// Conn is an authenticated transport to one API server. It shares no socket with any other,
// and neither throttles, retries nor follows redirects.
type Conn struct {
	// URL is the server's address, with the path prefix of a gateway if there is one.
	URL *url.URL

	authenticated http.RoundTripper
	base          transport.Transport
	sockets       *connrotation.Dialer
	dials         atomic.Int64
}

// NewConn returns a Conn for config. It honours config.Dial, and speaks HTTP/1.1 alone if
// config.NextProtos leaves out "h2". The error is a wait.JudgedError.
func NewConn(config *rest.Config) (*Conn, error) {
	address, err := connection.ParseHost(config.Host)
	if err != nil {
		return nil, wait.Failedf("the API server's address %s", err).Err(nil)
	}
	unusable := func(err error) error {
		return wait.Failedf("the settings for %s cannot be used: %s", address.Host, wait.OneLine(err.Error())).Err(nil)
	}
	// The Source has already run the plugin, and client-go must not run it too.
	withoutPlugin := *config
	withoutPlugin.ExecProvider = nil
	settings, err := withoutPlugin.TransportConfig()
	if err != nil {
		return nil, unusable(err)
	}
	if settings.UserAgent == "" {
		settings.UserAgent = transport.UserAgent
	}
	conn := &Conn{URL: address}
	if err := conn.setBase(settings); err != nil {
		return nil, unusable(err)
	}
	if conn.authenticated, err = kubetransport.HTTPWrappersForConfig(settings, conn.base); err != nil {
		return nil, unusable(err)
	}
	return conn, nil
}

func (c *Conn) setBase(settings *kubetransport.Config) error {
	tlsConfig, err := kubetransport.TLSConfigFor(settings)
	if err != nil {
		return err
	}
	dial := transport.Dial
	if settings.DialHolder != nil {
		dial = settings.DialHolder.Dial
	}
	c.sockets = connrotation.NewDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		c.dials.Add(1)
		return dial(ctx, network, address)
	})
	c.base = transport.New(transport.Options{
		TLS:                tlsConfig,
		Proxy:              settings.Proxy,
		Dial:               c.sockets.DialContext,
		IdleTimeout:        idleTimeout,
		HTTP1Only:          len(settings.TLS.NextProtos) > 0 && !slices.Contains(settings.TLS.NextProtos, "h2"),
		DisableCompression: settings.DisableCompression,
	})
	return nil
}

var errOtherHost = errors.New("the request is for another host than the API server")

// RoundTrip sends a request with the connection's credentials. Its URL must have the scheme
// and host of c.URL.
func (c *Conn) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.URL.Scheme || request.URL.Host != c.URL.Host {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errOtherHost
	}
	return c.authenticated.RoundTrip(request)
}

// Dials returns how many sockets the Conn has tried to open.
func (c *Conn) Dials() int64 { return c.dials.Load() }

// CloseIdleConnections closes the sockets that carry no request. The others close by
// themselves soon after their last one.
func (c *Conn) CloseIdleConnections() { c.base.CloseIdleConnections() }

// Close closes every socket, and so ends the requests in flight.
func (c *Conn) Close() {
	c.base.CloseIdleConnections()
	c.sockets.CloseAll()
}
