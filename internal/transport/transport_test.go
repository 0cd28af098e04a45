package transport

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"
	"time"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// listen serves each connection to a loopback port, and returns its address.
func listen(t *testing.T, serve func(net.Conn)) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serve(conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// httpReply is a proxy that gives every request the same response.
func httpReply(head string) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		io.WriteString(conn, "HTTP/1.1 "+head+"\r\nContent-Length: 0\r\n\r\n")
	}
}

// socksReplies is a proxy that answers each message with the next reply.
func socksReplies(replies ...string) func(net.Conn) {
	return func(conn net.Conn) {
		for _, reply := range replies {
			_, _ = conn.Read(make([]byte, 512))
			io.WriteString(conn, reply)
		}
	}
}

func TestEveryWayOfConnectingJudgesAProxyAlike(t *testing.T) {
	for name, c := range map[string]struct {
		scheme string
		serve  func(net.Conn)
		state  wait.State
		says   string
		pause  time.Duration
	}{
		"407":            {"http", httpReply("407 No"), wait.Denied, "refused the credentials (407)", 0},
		"403":            {"http", httpReply("403 No"), wait.Denied, "does not allow a connection to app.test:443", 0},
		"503":            {"http", httpReply("503 No\r\nRetry-After: 9"), wait.Pending, "could not connect to app.test:443: HTTP 503", 9 * time.Second},
		"no TLS":         {"https", socksReplies("HTTP/1.1 400 Bad Request\r\n\r\n"), wait.Pending, "does not speak TLS", 0},
		"SOCKS password": {"socks5", socksReplies("\x05\x02", "\x01\x01"), wait.Denied, "refused the credentials", 0},
		"SOCKS refused":  {"socks5", socksReplies("\x05\x00", "\x05\x05\x00\x01\x00\x00\x00\x00\x00\x00"), wait.Pending, "could not connect to app.test:443: connection refused", 0},
	} {
		t.Run(name, func(t *testing.T) {
			via := &url.URL{Scheme: c.scheme, Host: listen(t, c.serve), User: url.UserPassword("me", "s3cret")}
			transport := New(Options{Proxy: http.ProxyURL(via)})
			_, pooled := transport.RoundTrip(get(t, "https://app.test:443")) //nolint:bodyclose // There is no response.
			_, single := transport.NewClientConn(t.Context(), "https", "app.test:443")
			_, tunnel := Connect(t.Context(), "app.test:443", via)
			for _, err := range []error{pooled, single, tunnel} {
				verdict := waittest.WantError(t, err, c.state, "proxy "+via.Host, c.says, "!s3cret")
				if verdict.Pacing.RetryAfter != c.pause {
					t.Errorf("the verdict asks for a pause of %s", verdict.Pacing.RetryAfter)
				}
			}
		})
	}
}

func TestA407OverPlainHTTPIsADenialOnlyFromAProxy(t *testing.T) {
	address := listen(t, httpReply("407 No"))
	t.Setenv("HTTP_PROXY", address)
	t.Setenv("NO_PROXY", "other.test")
	_, err := New(Options{}).RoundTrip(get(t, "http://app.test")) //nolint:bodyclose // There is no response.
	waittest.WantError(t, err, wait.Denied, "proxy "+address+" wants credentials")

	response, err := New(Options{}).RoundTrip(get(t, "http://"+address))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

func get(t *testing.T, address string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	return request
}
