package netprobe

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strings"

	"terraform-provider-readiness/internal/transport"
)

// roundTrip sends the request of a hop on a new connection, which ends with ctx. A server may refuse
// HTTP/2 for one request, as IIS does where it wants a client certificate, and then gets HTTP/1.1.
func (h *HTTP) roundTrip(ctx context.Context, at hop, via *url.URL, try *attempt) (*http.Response, error) {
	send := func(protocols ...string) (*http.Response, error) {
		request, err := h.request(ctx, at)
		if err != nil {
			return nil, err
		}
		return h.transport(ctx, at, via, protocols, try).RoundTrip(request)
	}
	response, err := send("h2", "http/1.1")
	// net/http does not export the types of HTTP/2's errors.
	if err != nil && strings.Contains(err.Error(), "HTTP_1_1_REQUIRED") {
		return send("http/1.1")
	}
	return response, err
}

// transport returns a transport for one request, which offers the given protocols in TLS.
func (h *HTTP) transport(ctx context.Context, at hop, via *url.URL, protocols []string, try *attempt) transport.Transport {
	to := h.dialAddress(at.url)
	connect := func() (net.Conn, error) { return transport.Connect(ctx, to.String(), via) }
	var forwarder *url.URL
	if at.url.Scheme == "http" && via != nil && !transport.IsSOCKS(via) && to == addressOf(at.url) && h.Header.Get("Host") == "" {
		// Many proxies tunnel only to port 443, so plain HTTP is sent to the proxy as an ordinary request.
		// The proxy routes that by the Host header, so with connect_to or another Host a tunnel is needed.
		connect = func() (net.Conn, error) { return transport.ConnectToProxy(ctx, via) }
		// The scheme is http because ConnectToProxy has done any TLS.
		forwarder = &url.URL{Scheme: "http", User: via.User, Host: addressOf(via).String()}
	}
	t := transport.New(transport.Options{
		Proxy:              http.ProxyURL(forwarder),
		DisableCompression: true,
		Dial: func(context.Context, string, string) (net.Conn, error) {
			conn, err := connect()
			if err != nil {
				return nil, err
			}
			return newLenientConn(conn), nil
		},
	})
	t.DisableKeepAlives = true
	t.DialTLSContext = func(context.Context, string, string) (net.Conn, error) {
		conn, err := connect()
		if err != nil {
			return nil, err
		}
		return h.handshake(ctx, conn, at, protocols, try)
	}
	return t
}

func (h *HTTP) handshake(ctx context.Context, conn net.Conn, at hop, protocols []string, try *attempt) (net.Conn, error) {
	client := h.Client
	if !at.sameOrigin {
		client.Certificates = nil
	}
	host := addressOf(at.url).Host
	config := client.tlsConfig(host, try)
	config.ServerName = host
	config.NextProtos = protocols
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	if secure.ConnectionState().NegotiatedProtocol == "h2" {
		return secure, nil
	}
	return newLenientConn(secure), nil
}

// dialAddress returns the address to connect to for u. ConnectTo replaces the host of the gate's own
// URL, and that URL's port. It does not apply to other hosts and ports that a redirect leads to.
func (h *HTTP) dialAddress(u *url.URL) Address {
	to, origin := addressOf(u), addressOf(h.URL)
	if h.ConnectTo.Host == "" || to.Host != origin.Host {
		return to
	}
	if h.ConnectTo.Port != "" && to.Port == origin.Port {
		return h.ConnectTo
	}
	return Address{Host: h.ConnectTo.Host, Port: to.Port}
}
