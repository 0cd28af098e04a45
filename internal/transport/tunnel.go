package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// Connect opens a TCP connection to address, through a tunnel if via is a proxy. It is for clients that choose
// the address apart from the URL, or that do not speak HTTP. The connection is closed when ctx ends.
func Connect(ctx context.Context, address string, via *url.URL) (net.Conn, error) {
	if via == nil {
		return dialUntilDone(ctx, address)
	}
	conn, err := ConnectToProxy(ctx, via)
	if err != nil {
		return nil, err
	}
	if IsSOCKS(via) {
		return socksTunnel(conn, address, via)
	}
	return httpTunnel(ctx, conn, address, via)
}

// ConnectToProxy opens a connection to the proxy itself, which is closed when ctx ends. An https proxy
// is verified against the system's roots, since a gate's own CA and client certificate are for its target.
func ConnectToProxy(ctx context.Context, via *url.URL) (net.Conn, error) {
	conn, err := dialUntilDone(ctx, proxyAddress(via))
	if err != nil {
		return nil, proxyFailure(via, err)
	}
	if via.Scheme != "https" {
		return conn, nil
	}
	secure := tls.Client(conn, &tls.Config{ServerName: via.Hostname(), MinVersion: tls.VersionTLS12})
	if err := secure.HandshakeContext(ctx); err != nil {
		return nil, proxyFailure(via, err)
	}
	return secure, nil
}

func dialUntilDone(ctx context.Context, address string) (net.Conn, error) {
	conn, err := Dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

// openConn is a proxy.Dialer that hands out a connection already made.
type openConn struct{ net.Conn }

func (c openConn) Dial(_, _ string) (net.Conn, error) { return c.Conn, nil }

func socksTunnel(conn net.Conn, address string, via *url.URL) (net.Conn, error) {
	socks, err := proxy.FromURL(via, openConn{conn})
	if err != nil {
		return nil, proxyFailure(via, err)
	}
	tunnel, err := socks.Dial("tcp", address)
	if err != nil {
		return nil, judgeProxyError(via, address, err)
	}
	return tunnel, nil
}

func httpTunnel(ctx context.Context, conn net.Conn, address string, via *url.URL) (net.Conn, error) {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: address},
		Host:   address,
		Header: http.Header{"User-Agent": {UserAgent}},
	}
	if via.User != nil {
		request.Header.Set("Proxy-Authorization", BasicAuth(via.User))
	}
	if err := request.Write(conn); err != nil {
		return nil, proxyFailure(via, err)
	}
	// In TLS and HTTP the client sends first, so the buffered reader cannot consume any tunnelled data.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, MaxHeaderBytes)), request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, proxyFailure(via, err)
	}
	if err := checkTunnel(ctx, via, request, response); err != nil {
		return nil, err
	}
	return conn, nil
}

// BasicAuth returns the value of an Authorization header for the user of a URL.
func BasicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
