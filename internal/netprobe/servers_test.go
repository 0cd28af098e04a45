package netprobe

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		_, _ = os.Unsetenv(name), os.Unsetenv(strings.ToLower(name))
	}
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verdictOf[T any](_ T, verdict wait.Verdict) wait.Verdict { return verdict }

// recorder holds what a server has seen.
type recorder[T any] struct {
	mutex   sync.Mutex
	entries []T
}

func (j *recorder[T]) add(entry T) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.entries = append(j.entries, entry)
}

func (j *recorder[T]) all() []T {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.entries)
}

// listen serves each connection to a loopback port with serve, and then closes it.
func listen(t *testing.T, serve func(net.Conn)) Address {
	t.Helper()
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return must(ParseAddress(listener.Addr().String()))
}

// closedPort is the client end of a connection: no other test can take it, and nothing listens on it.
func closedPort(t *testing.T) Address {
	t.Helper()
	server := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	return must(ParseAddress(must(transport.Connect(t.Context(), server.String(), nil)).LocalAddr().String()))
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func addressOfServer(server *httptest.Server) Address {
	return must(ParseAddress(server.Listener.Addr().String()))
}

func splice(client, server net.Conn) {
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// httpProxy sends everything to upstream, whatever was asked for, so that tests can use made-up
// names. It wants the user "me" with the password "proxy-secret".
func httpProxy(t *testing.T, upstream Address) (*url.URL, *recorder[string]) {
	t.Helper()
	seen, user := new(recorder[string]), url.UserPassword("me", "proxy-secret")
	address := listen(t, func(client net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(client))
		if err != nil {
			return
		}
		seen.add(request.Method + " " + request.RequestURI)
		if request.Header.Get("Proxy-Authorization") != transport.BasicAuth(user) {
			_, _ = io.WriteString(client, "HTTP/1.1 407 No\r\n\r\n")
			return
		}
		server, err := transport.Connect(t.Context(), upstream.String(), nil)
		switch {
		case err != nil:
			_, _ = io.WriteString(client, "HTTP/1.1 502 No\r\n\r\n")
			return
		case request.Method == http.MethodConnect:
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		default:
			_ = request.Write(server)
		}
		splice(client, server)
	})
	return &url.URL{Scheme: "http", Host: address.String(), User: user}, seen
}

// socksProxy is as httpProxy, for clients that ask for a name and need no password.
func socksProxy(t *testing.T, upstream Address) (*url.URL, *recorder[string]) {
	t.Helper()
	seen := new(recorder[string])
	address := listen(t, func(client net.Conn) {
		read := func(n byte) []byte {
			buffer := make([]byte, n)
			_, _ = io.ReadFull(client, buffer)
			return buffer
		}
		read(read(2)[1])
		_, _ = client.Write([]byte{5, 0})
		name, port := read(read(5)[4]), read(2)
		seen.add(string(name) + ":" + strconv.Itoa(int(port[0])<<8|int(port[1])))
		server, err := transport.Connect(t.Context(), upstream.String(), nil)
		if err != nil {
			_, _ = client.Write([]byte{5, 5, 0, 1, 0, 0, 0, 0, 0, 0})
			return
		}
		_, _ = client.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		splice(client, server)
	})
	return &url.URL{Scheme: "socks5", Host: address.String()}, seen
}
