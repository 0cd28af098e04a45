package netprobe

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"terraform-provider-readiness/internal/sandbox/pki"
)

// answer reads a request and writes these bytes.
func answer(conn net.Conn, response string) {
	_, _ = http.ReadRequest(bufio.NewReader(conn))
	io.WriteString(conn, response)
}

func compressed[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var packed bytes.Buffer
	writer := newWriter(&packed)
	io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

func TestResponsesAsCurl(t *testing.T) {
	ca := pki.NewCA("site")
	config := ca.Server(site).TLSConfig()
	const ok, sized, chunks = "HTTP/1.1 200 OK\r\n", "Content-Length: 2\r\n\r\nup", "\r\n2\r\nup\r\n0\r\n\r\n"
	cases := map[string]request{}
	for name, c := range map[string]struct {
		response string
		request
	}{
		"HTTP/1.0 until the end":     {"HTTP/1.0 200 OK\r\n\r\nup", request{curl: curlVaries}},
		"bare line feeds":            {"HTTP/1.1 200 OK\nContent-Length: 2\n\nup", request{}},
		"no phrase":                  {"HTTP/1.1 200\r\n" + sized, request{}},
		"HTTP/2 as the version":      {"HTTP/2 200\r\n" + sized, request{curl: curlVaries}},
		"early hints":                {"HTTP/1.1 103 Early Hints\r\nX(a): b\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + ok + "X(a): b\r\n" + sized, request{}},
		"odd names":                  {ok + "X Frame: a\r\nX/y@z: b\r\nX-Größe: c\r\nX-Late : d\r\n" + sized, request{}},
		"an empty name":              {ok + ": a\r\n" + sized, request{curl: curlVaries}},
		"no colon":                   {ok + "just text\r\n" + sized, request{curl: curlVaries}},
		"control characters":         {ok + "X-A: a\x01\x1b[0m\x7f\xe9\r\n" + sized, request{}},
		"a folded header":            {ok + "X-A: a\r\n\tb\r\n" + sized, request{}},
		"an indented first header":   {ok + " X-A: a\r\n" + sized, request{curl: curlVaries}},
		"a long header":              {ok + "X-A: " + strings.Repeat("a", 90_000) + "\r\n" + sized, request{}},
		"the length twice":           {ok + "Content-Length: 2, 2\r\n" + sized, request{}},
		"more than the length":       {ok + sized + "\r\n", request{}},
		"chunked twice":              {ok + "Transfer-Encoding: chunked\r\nTransfer-Encoding: Chunked\r\n" + chunks, request{curl: curlVaries}},
		"chunked with a length":      {ok + "Content-Length: 9\r\nTransfer-Encoding: chunked\r\n" + chunks, request{}},
		"identity":                   {ok + "Transfer-Encoding: identity\r\n" + sized, request{curl: curlVaries}},
		"a forbidden trailer":        {ok + "Trailer: Content-Length\r\nTransfer-Encoding: chunked\r\n" + chunks, request{}},
		"a charset as the encoding":  {ok + "Content-Encoding: UTF-8\r\n" + sized, request{}},
		"gzip":                       {encodedResponse("gzip", compressed(gzip.NewWriter, "up")), request{header: "Accept-Encoding: gzip"}},
		"x-gzip":                     {encodedResponse("x-gzip", compressed(gzip.NewWriter, "up")), request{header: "Accept-Encoding: gzip"}},
		"deflate":                    {encodedResponse("deflate", compressed(zlib.NewWriter, "up")), request{header: "Accept-Encoding: deflate"}},
		"gzip in name only":          {encodedResponse("gzip", "up"), request{}},
		"half a body":                {ok + "Content-Length: 9\r\n\r\nup", request{curl: curlRefuses, refusal: "did not arrive whole"}},
		"SSH":                        {"SSH-2.0-OpenSSH_9.6\r\n", request{curl: curlRefuses, refusal: "speaks SSH"}},
		"no status line":             {"up and running\r\n", request{curl: curlRefuses, refusal: "it is not HTTP"}},
		"half the headers":           {ok + "X-A: up", request{curl: curlVaries, refusal: "closed the connection", listed: "headers that break off"}},
		"two lengths":                {ok + "Content-Length: 9\r\n" + sized, request{curl: curlVaries, refusal: "invalid Content-Length", listed: "two different lengths"}},
		"chunks with bare line feed": {ok + "Transfer-Encoding: chunked\r\n\r\n2\nup\n0\n\n", request{curl: curlVaries, refusal: "did not arrive whole", listed: "malformed chunks"}},
	} {
		c.wantBody = "up"
		c.url = "http://" + listen(t, func(conn net.Conn) { answer(conn, c.response) }).String()
		cases[name] = c.request
		c.ca = ca.PEM
		c.url = named("https://" + listen(t, func(conn net.Conn) {
			secure := tls.Server(conn, config)
			answer(secure, c.response)
			_ = secure.Close()
		}).String())
		cases[name+", with TLS"] = c.request
	}
	cases["an answer before the request"] = request{wantBody: "up", url: "http://" + listen(t, func(conn net.Conn) {
		io.WriteString(conn, ok+sized)
		io.Copy(io.Discard, conn)
	}).String()}

	both := config.Clone()
	both.NextProtos = []string{"h2", "http/1.1"}
	cases["HTTP/1.1 required"] = request{ca: ca.PEM, wantBody: "up", url: named("https://" + listen(t, func(conn net.Conn) {
		secure := tls.Server(conn, both)
		if secure.HandshakeContext(t.Context()) == nil && secure.ConnectionState().NegotiatedProtocol == "h2" {
			requireHTTP1(secure)
			return
		}
		answer(secure, ok+sized)
	}).String())}
	compareWithCurl(t, cases)
}

func encodedResponse(encoding, body string) string {
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s", encoding, len(body), body)
}

// requireHTTP1 resets each request of an HTTP/2 connection, as IIS does.
func requireHTTP1(conn net.Conn) {
	_, _ = io.ReadFull(conn, make([]byte, len(http2.ClientPreface)))
	framer := http2.NewFramer(conn, conn)
	_ = framer.WriteSettings()
	for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
		if frame.Header().Type == http2.FrameHeaders {
			_ = framer.WriteRSTStream(frame.Header().StreamID, http2.ErrCodeHTTP11Required)
		}
	}
}

// redirector redirects to the parameter "to", with the parameter "status". Its other pages repeat the request.
func redirector(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	hops, _ := strconv.Atoi(query.Get("hops"))
	status, _ := strconv.Atoi(query.Get("status"))
	switch {
	case hops > 0:
		http.Redirect(w, r, "/?hops="+strconv.Itoa(hops-1), http.StatusFound)
	case status > 0:
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1"})
		w.Header().Set("Location", query.Get("to"))
		w.WriteHeader(status)
	default:
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "%s %s q=%s body=%s basic=%s:%s cookie=%s key=%s type=%s.", r.Method, r.URL.EscapedPath(), query.Get("q"),
			must(io.ReadAll(r.Body)), user, password, r.Header.Get("Cookie"), r.Header.Get("X-Key"), r.Header.Get("Content-Type"))
	}
}

func TestRequestsAndRedirectsAsCurl(t *testing.T) {
	home, away := serve(t, redirector).URL, named(serve(t, redirector).URL)
	secure := serveTLS(t, redirector).URL
	redirect := func(from string, status int, to string) string {
		return fmt.Sprintf("%s/old/page?status=%d&to=%s", from, status, url.QueryEscape(to))
	}
	withUser := func(address string) string { return strings.Replace(address, "//", "//me:p%40ss@", 1) }
	const unmatched = "does not match"
	compareWithCurl(t, map[string]request{
		"dot segments":        {url: home + "/a/./b/../c//d", wantBody: "GET /a/c//d "},
		"an encoded slash":    {url: home + "/a%2Fb/é?q=é#top", wantBody: "GET /a%2Fb/%C3%A9 q=é ", curl: curlVaries},
		"a password":          {url: withUser(home), wantBody: "basic=me:p@ss"},
		"relative":            {url: redirect(home, 302, "../new?q=1"), wantBody: "GET /new q=1 "},
		"no scheme":           {url: redirect(home, 301, strings.TrimPrefix(away, "http:")+"/new"), wantBody: "GET /new "},
		"spaces and accents":  {url: redirect(home, 302, "/a b?q=é è"), wantBody: "GET /a%20b q=é è "},
		"a stray percent":     {url: redirect(home, 302, "/new#100%"), wantBody: "GET /new "},
		"300":                 {url: redirect(home, 300, "/new"), wantBody: "GET /new "},
		"to https":            {url: redirect(home, 308, secure+"/new"), insecure: true, wantBody: "GET /new "},
		"to http":             {url: redirect(secure, 302, home+"/new"), insecure: true, wantBody: "GET /new "},
		"POST becomes GET":    {url: redirect(home, 302, "/new"), body: "ping", wantBody: "GET /new q= body= "},
		"POST stays":          {url: redirect(home, 307, "/new"), body: "ping", wantBody: "POST /new q= body=ping "},
		"OPTIONS stays":       {url: redirect(home, 301, "/new"), method: http.MethodOptions, wantBody: "OPTIONS /new "},
		"a cookie":            {url: redirect(home, 302, "/old/new"), wantBody: "cookie=visit=1 "},
		"a cookie stays home": {url: redirect(home, 302, away+"/old/new"), wantBody: "cookie= "},
		"a password stays":    {url: redirect(withUser(home), 302, away), wantBody: "basic=: "},
		"a password follows":  {url: redirect(withUser(home), 302, "/new"), wantBody: "basic=me:p@ss "},
		"a new password":      {url: redirect(home, 302, withUser(away)), wantBody: "basic=me:p@ss ", curl: curlVaries},
		"50 redirects":        {url: home + "/?hops=50"},
		"51 redirects":        {url: home + "/?hops=51", curl: curlRefuses, refusal: "more than 50"},

		"a header for another server": {url: redirect(home, 302, away), header: "X-Key: k", wantBody: "key=k", refusal: unmatched, listed: "to another server"},
		"a body for another server":   {url: redirect(home, 307, away), body: "ping", refusal: "not sent request_body", listed: "to another server"},
		"the type of a body":          {url: home, body: "a=b", wantBody: "urlencoded", refusal: unmatched, listed: "`Content-Type`"},
	})
}

func TestProxiesAsCurl(t *testing.T) {
	say := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, text) }
	}
	plainProxy, _ := httpProxy(t, addressOfServer(serve(t, say("proxied"))))
	tlsProxy, _ := httpProxy(t, addressOfServer(serveTLS(t, say("proxied"))))
	socks, _ := socksProxy(t, addressOfServer(serveTLS(t, say("proxied"))))
	socks.Scheme = "socks5h"
	byAddress := serve(t, say("direct")).URL
	plain, secure := named(byAddress), named(serveTLS(t, say("direct")).URL)
	dead := "http://" + closedPort(t).String()
	cases := map[string]request{
		"named":        {url: plain, proxy: plainProxy.String(), wantBody: "proxied"},
		"a tunnel":     {url: secure, proxy: tlsProxy.String(), wantBody: "proxied"},
		"SOCKS":        {url: secure, proxy: socks.String(), wantBody: "proxied"},
		"no scheme":    {url: secure, env: "https_proxy=" + strings.TrimPrefix(tlsProxy.String(), "http://") + "/", wantBody: "proxied"},
		"http_proxy":   {url: plain, env: "http_proxy=" + plainProxy.String() + ";https_proxy=" + dead, wantBody: "proxied"},
		"HTTPS_PROXY":  {url: secure, env: "HTTPS_PROXY=" + tlsProxy.String() + ";ALL_PROXY=" + dead, wantBody: "proxied"},
		"both cases":   {url: secure, env: "https_proxy=" + tlsProxy.String() + ";HTTPS_PROXY=" + dead, refusal: "connection refused", listed: "prefers upper case"},
		"all_proxy":    {url: secure, env: "all_proxy=" + socks.String(), wantBody: "proxied"},
		"an empty one": {url: secure, env: "https_proxy=;http_proxy=" + dead, wantBody: "direct"},
		"not exempt":   {url: secure, env: "https_proxy=" + tlsProxy.String() + ";no_proxy=pp.localhost", wantBody: "proxied"},
		"no password":  {url: secure, proxy: tlsProxy.Host, curl: curlRefuses, refusal: "wants credentials"},

		"HTTP_PROXY": {url: plain, env: "HTTP_PROXY=" + dead, refusal: "connection refused", listed: "`HTTP_PROXY`"},
		"loopback":   {url: byAddress, env: "http_proxy=" + plainProxy.String(), wantBody: "proxied", refusal: "does not match", listed: "loopback"},
	}
	for _, exempt := range []string{"*", site, "." + site, "APP.localhost.", "localhost", "a.test, " + site} {
		cases["no_proxy "+exempt] = request{url: secure, env: "https_proxy=" + dead + ";no_proxy=" + exempt, wantBody: "direct"}
	}
	cases["no_proxy with spaces"] = request{url: secure, env: "https_proxy=" + dead + ";NO_PROXY=a.test " + site, wantBody: "direct", curl: curlVaries}
	for name, c := range cases {
		c.insecure = true
		cases[name] = c
	}
	compareWithCurl(t, cases)
}
