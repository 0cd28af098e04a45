package transport

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	// UserAgent names the provider to servers and proxies.
	UserAgent = "terraform-provider-readiness"
	// MaxHeaderBytes bounds the headers of a response.
	MaxHeaderBytes = 1 << 20

	handshakeTimeout = 10 * time.Second
	// pingAfter is how long an HTTP/2 connection may be silent before a ping, and how long the ping may take.
	// Without pings, every check would queue on a connection that a NAT has dropped.
	pingAfter      = 10 * time.Second
	maxIdlePerHost = 25
)

// DialFunc opens a connection, as Dial does.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Options are what differs between clients. The zero value is usable.
type Options struct {
	// TLS is copied. Nil means the system's roots, and no client certificate.
	TLS *tls.Config
	// Proxy returns the proxy for a request, or nil for none. The default is ProxyFromEnvironment.
	Proxy func(*http.Request) (*url.URL, error)
	// Dial connects to the server or the proxy. The default is Dial.
	Dial DialFunc
	// IdleTimeout is how long an unused connection stays open. Zero means until it is closed.
	IdleTimeout time.Duration
	// HTTP1Only turns HTTP/2 off.
	HTTP1Only bool
	// DisableCompression leaves Accept-Encoding, and decoding the body, to the caller.
	DisableCompression bool
}

// Transport is an http.Transport whose errors from a proxy carry a verdict that names the proxy.
// It follows no redirect.
type Transport struct{ *http.Transport }

// New returns a Transport that shares no connection with any other.
func New(options Options) Transport {
	base := &http.Transport{
		Proxy:                  options.Proxy,
		ProxyConnectHeader:     http.Header{"User-Agent": {UserAgent}},
		OnProxyConnectResponse: checkTunnel,
		DialContext:            options.Dial,
		TLSClientConfig:        options.TLS.Clone(),
		TLSHandshakeTimeout:    handshakeTimeout,
		IdleConnTimeout:        options.IdleTimeout,
		MaxIdleConnsPerHost:    maxIdlePerHost,
		MaxResponseHeaderBytes: MaxHeaderBytes,
		DisableCompression:     options.DisableCompression,
		Protocols:              new(http.Protocols),
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingAfter},
	}
	base.Protocols.SetHTTP1(true)
	base.Protocols.SetHTTP2(!options.HTTP1Only)
	if base.Proxy == nil {
		base.Proxy = ProxyFromEnvironment
	}
	if base.DialContext == nil {
		base.DialContext = Dial
	}
	if base.TLSClientConfig != nil {
		// net/http fills this in from Protocols.
		base.TLSClientConfig.NextProtos = nil
	}
	return Transport{base}
}

// RoundTrip sends one request. A proxy's 407 is an error, also over plain HTTP.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, t.withProxyVerdict(request, err)
	}
	if err := t.CheckProxyAuth(request, response); err != nil {
		return nil, err
	}
	return response, nil
}

// NewClientConn opens one connection, which is not pooled. Pass its responses to CheckProxyAuth.
func (t Transport) NewClientConn(ctx context.Context, scheme, address string) (*http.ClientConn, error) {
	conn, err := t.Transport.NewClientConn(ctx, scheme, address)
	if err != nil {
		return nil, t.withProxyVerdict(&http.Request{URL: &url.URL{Scheme: scheme, Host: address}}, err)
	}
	return conn, nil
}

// CheckProxyAuth closes a response and returns an error if it is a proxy's demand for credentials.
// Plain HTTP is not tunnelled, so that demand arrives in place of the server's response.
func (t Transport) CheckProxyAuth(request *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusProxyAuthRequired {
		return nil
	}
	via, _ := t.Proxy(request)
	if via == nil {
		return nil
	}
	_ = response.Body.Close()
	return proxyDenial(via)
}

// withProxyVerdict adds a verdict to an error that arose between this machine and the request's proxy.
func (t Transport) withProxyVerdict(request *http.Request, err error) error {
	if via, _ := t.Proxy(request); via != nil {
		return judgeProxyError(via, request.URL.Host, err)
	}
	return err
}
