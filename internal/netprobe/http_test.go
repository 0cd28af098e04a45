package netprobe

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func get(text string) *HTTP { return &HTTP{URL: must(ParseURL(text)), Method: http.MethodGet} }

// checkHTTP runs one check, and asserts that its verdict shows nothing that a test has marked as secret.
func checkHTTP(t *testing.T, probe *HTTP) wait.Verdict {
	t.Helper()
	answer, verdict := probe.Check(t.Context())
	if shown := answer.URL + "\n" + waittest.Text(verdict); strings.Contains(shown, "secret") {
		t.Errorf("a secret is shown: %s", shown)
	}
	return verdict
}

// serveTLS has a certificate for example.com and 127.0.0.1, and asks for the client's.
func serveTLS(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func rootsOf(server *httptest.Server) *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return roots
}

func TestHTTPVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		codes  []int
		regex  string
		got    reply
		want   wait.State
		phrase string
	}{
		"200":                 {got: reply{status: 200}, want: wait.Ready, phrase: "HTTP 200 OK"},
		"299":                 {got: reply{status: 299}, want: wait.Ready},
		"304":                 {got: reply{status: 304}, phrase: "want 2xx"},
		"401 is no denial":    {got: reply{status: 401}, phrase: "list 401"},
		"403 is no denial":    {got: reply{status: 403}, phrase: "list 403"},
		"404":                 {got: reply{status: 404}, phrase: "route"},
		"400 from a TLS port": {got: reply{status: 400}, phrase: "try https://"},
		"405":                 {got: reply{status: 405}, phrase: "does not take HEAD"},
		"503":                 {got: reply{status: 503}, phrase: "backends"},
		"listed":              {codes: []int{401, 403}, got: reply{status: 403}, want: wait.Ready},
		"not listed":          {codes: []int{401, 403}, got: reply{status: 200}, phrase: "want 401 or 403"},
		"match":               {regex: "u+p", got: reply{status: 200, body: []byte("is up")}, want: wait.Ready},
		"no match":            {regex: "^up", got: reply{status: 200, body: []byte("is up")}, phrase: "does not match"},
		"match, bad status":   {regex: "up", got: reply{status: 500, body: []byte("up")}, phrase: "HTTP 500"},
		"match before a cut":  {regex: "is", got: reply{status: 200, body: []byte("is up"), truncated: true}, want: wait.Ready},
		"match at a cut":      {regex: "up$", got: reply{status: 200, body: []byte("is up"), truncated: true}, want: wait.Failed, phrase: "4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			probe := HTTP{StatusCodes: c.codes}
			if c.regex != "" {
				probe.BodyRegex = regexp.MustCompile(c.regex)
			}
			waittest.Want(t, probe.judgeStatusAndRegex(hop{url: get("http://app.test").URL, method: http.MethodHead, sameOrigin: true}, c.got), c.want, c.phrase)
		})
	}
	if !new(HTTP).judgeStatusAndRegex(hop{}, reply{status: 429}).Pacing.Throttled {
		t.Error("429 does not slow the loop down")
	}
}

func TestHTTPRequestAsGiven(t *testing.T) {
	var seen recorder[string]
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		seen.add(strings.Join([]string{r.Method, r.Host, r.RequestURI, user, password, r.Header.Get("X-Key"), r.Header.Get("Cache-Control"), string(must(io.ReadAll(r.Body)))}, " "))
	})
	probe := get("http://me:secret@" + addressOfServer(server).String() + "/a b?key=secret too")
	probe.Method, probe.Body, probe.Header = http.MethodPost, "ping", http.Header{"X-Key": {"k"}, "Host": {"app.test"}}
	waittest.Want(t, checkHTTP(t, probe), wait.Ready)
	if got, want := seen.all()[0], "POST app.test /a%20b?key=secret%20too me secret k no-cache ping"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachCheckHasANewConnection(t *testing.T) {
	var clients recorder[string]
	note := func(_ http.ResponseWriter, r *http.Request) { clients.add(r.RemoteAddr) }
	for _, server := range []*httptest.Server{serve(t, note), serveTLS(t, note)} {
		probe := get(server.URL)
		probe.Insecure = true
		waittest.Want(t, checkHTTP(t, probe), wait.Ready)
		waittest.Want(t, checkHTTP(t, probe), wait.Ready)
	}
	if got := clients.all(); got[0] == got[1] || got[2] == got[3] {
		t.Errorf("a connection was used twice: %q", got)
	}
}

func TestCertificatesArePendingUntilTrusted(t *testing.T) {
	server := serveTLS(t, func(http.ResponseWriter, *http.Request) {})
	probe := get("https://example.com")
	probe.ConnectTo, probe.Roots = addressOfServer(server), x509.NewCertPool()
	waittest.Want(t, checkHTTP(t, probe), wait.Pending, "untrusted certificate", "Acme Co", "ca_cert_pem")
	probe.Roots = rootsOf(server)
	waittest.Want(t, checkHTTP(t, probe), wait.Ready)
	probe.URL.Host = "other.test"
	waittest.Want(t, checkHTTP(t, probe), wait.Pending, "not valid for other.test", "example.com")
	probe.Insecure = true
	waittest.Want(t, checkHTTP(t, probe), wait.Ready)
}

func TestBodyLimit(t *testing.T) {
	// The body is endless, and small on the wire.
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packer := must(gzip.NewWriterLevel(w, gzip.BestSpeed))
		_, err := io.WriteString(packer, strings.Repeat(" ", maxBodyBytes-3)+"in out")
		for err == nil {
			_, err = packer.Write(make([]byte, 1<<16))
		}
	})
	probe := get(server.URL)
	waittest.Want(t, checkHTTP(t, probe), wait.Ready)
	probe.BodyRegex = regexp.MustCompile("in")
	waittest.Want(t, checkHTTP(t, probe), wait.Ready)
	probe.BodyRegex = regexp.MustCompile("out")
	waittest.Want(t, checkHTTP(t, probe), wait.Failed, "4 MiB")
}

func TestBrokenServers(t *testing.T) {
	answer := func(reply string) func(net.Conn) {
		return func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 1<<16))
			_, _ = io.WriteString(conn, reply)
		}
	}
	for name, c := range map[string]struct {
		serve          func(net.Conn)
		scheme, phrase string
	}{
		"echo":          {func(conn net.Conn) { _, _ = io.Copy(conn, conn) }, "http", "no valid answer"},
		"hangs up":      {answer(""), "http", "closed the connection"},
		"no TLS":        {answer("HTTP/1.1 400 Bad Request\r\n\r\n"), "https", "does not speak TLS"},
		"TLS alert":     {answer("\x15\x03\x03\x00\x02\x02\x28"), "https", "refused the TLS handshake: handshake failure"},
		"half a body":   {answer("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nup"), "http", "did not arrive whole"},
		"own phrase":    {answer("HTTP/1.1 401 bad secret\r\nContent-Length: 6\r\n\r\nsecret"), "http", "HTTP 401 Unauthorized"},
		"bad redirect":  {answer("HTTP/1.1 302 Found\r\nLocation: file:///secret\r\n\r\n"), "http", "not an HTTP URL"},
		"half redirect": {answer("HTTP/1.1 302 Found\r\n\r\n"), "http", "HTTP 302"},
	} {
		t.Run(name, func(t *testing.T) {
			probe := get(c.scheme + "://" + listen(t, c.serve).String() + "/?key=secret")
			probe.BodyRegex = regexp.MustCompile("up")
			waittest.Want(t, checkHTTP(t, probe), wait.Pending, c.phrase)
		})
	}
}

func TestSilentServerEndsWithTheCheck(t *testing.T) {
	for _, scheme := range []string{"http", "https"} {
		ctx, cancel := context.WithCancel(t.Context())
		closed := make(chan struct{})
		silent := listen(t, func(conn net.Conn) {
			cancel()
			_, _ = io.Copy(io.Discard, conn)
			close(closed)
		})
		_, verdict := get(scheme + "://" + silent.String()).Check(ctx)
		waittest.Want(t, verdict, wait.Pending, "did not answer in time")
		<-closed
	}
}

func TestSlowServerIsNotBlamedOnTheFirewall(t *testing.T) {
	for _, start := range []func(*testing.T, http.HandlerFunc) *httptest.Server{serve, serveTLS} {
		ctx, cancel := context.WithCancel(t.Context())
		looked := make(chan struct{})
		probe := get(start(t, func(http.ResponseWriter, *http.Request) {
			cancel()
			<-looked
		}).URL)
		probe.Insecure = true
		_, verdict := probe.Check(ctx)
		close(looked)
		waittest.Want(t, verdict, wait.Pending, "accepted the connection", "logs")
	}
}

func TestBodyIsMatchedUnderTheUsersAcceptEncoding(t *testing.T) {
	page := strings.Repeat("up ", 100)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
		packer := gzip.NewWriter(w)
		_, _ = io.WriteString(packer, page)
		_ = packer.Close()
	})
	probe := get(server.URL)
	probe.BodyRegex, probe.Header = regexp.MustCompile(page), http.Header{"Accept-Encoding": {"gzip"}}
	waittest.Want(t, checkHTTP(t, probe), wait.Ready)
	probe.Header.Set("Accept-Encoding", "br")
	waittest.Want(t, checkHTTP(t, probe), wait.Pending, "compressed", "Accept-Encoding")
}

func TestHostHeaderThatWouldNotBeSentIsRefused(t *testing.T) {
	for value, ok := range map[string]bool{
		"app.test": true, "app.test:8443": true, "[::1]:80": true, "bücher.test": true,
		"": false, "https://app.test": false, "app.test/": false, "app test": false, "me@app.test": false,
	} {
		if err := CheckHostHeader(value); (err == nil) != ok {
			t.Errorf("%q: got %v", value, err)
		}
	}
}
