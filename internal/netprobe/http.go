package netprobe

import (
	"bufio"
	"compress/gzip"
	"compress/zlib"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

const (
	maxBodyBytes = 4 << 20
	gzipMagic    = "\x1f\x8b"
)

// Redirects says what a check does with a redirect whose status is not an accepted one.
type Redirects int

const (
	// FollowWithinSite follows it, but a page on another host passes only if its content shows that it is the one meant.
	FollowWithinSite Redirects = iota
	// Follow follows it.
	Follow
	// Stay takes the redirect as the answer.
	Stay
)

// HTTP is a request, and the answer that it must get.
type HTTP struct {
	Client
	URL    *url.URL
	Method string
	Body   string

	StatusCodes []int // empty means any 2xx
	BodyRegex   *regexp.Regexp
	// Rule has expressions of HTTPScope.
	Rule      expr.Expressions
	Redirects Redirects
}

// Answer is the response that decided a check.
type Answer struct {
	StatusCode int
	// URL is where it came from, as DisplayURL gives it.
	URL string
	// Values has the results of the rule's outputs.
	Values map[string]string
}

// reply is what one request brought back.
type reply struct {
	status    int
	header    http.Header
	body      []byte // read only if it is needed
	truncated bool   // the body is incomplete: it is longer than maxBodyBytes, or it broke off
	encoded   bool   // the body is in a content encoding that was not decoded
}

// Check sends the request on a new connection and follows its redirects.
func (h *HTTP) Check(ctx context.Context) (Answer, wait.Verdict) {
	cookies, _ := cookiejar.New(nil) // It never fails.
	at := hop{url: h.URL, method: h.Method, body: h.Body, sameOrigin: true, cookies: cookies}
	for {
		got, verdict, ok := h.send(ctx, at)
		if !ok {
			return Answer{}, h.afterRedirects(at, verdict)
		}
		if !h.follows(got) {
			values, verdict := h.judge(ctx, at, got)
			return Answer{StatusCode: got.status, URL: DisplayURL(at.url), Values: values}, h.afterRedirects(at, verdict)
		}
		if at, verdict, ok = h.redirect(at, got); !ok {
			return Answer{}, verdict
		}
	}
}

func (h *HTTP) accepts(status int) bool {
	if len(h.StatusCodes) == 0 {
		return successful(status)
	}
	return slices.Contains(h.StatusCodes, status)
}

// send makes one request. If there is no reply, the verdict says why.
func (h *HTTP) send(ctx context.Context, at hop) (reply, wait.Verdict, bool) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	to := h.dialAddress(at.url)
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	var via *url.URL
	try := &attempt{plaintext: at.url.Scheme == "http", redirected: !at.sameOrigin}
	fail := func(err error) (reply, wait.Verdict, bool) {
		// A connection to a proxy does not show that the target was reached.
		if connected.Load() && via == nil && neterr.KindOf(err) == neterr.Timeout {
			return reply{}, wait.Pendingf("%s accepted the connection, but did not answer in time", to).
				Hintf("Check the service's logs, and the backends if a load balancer or tunnel is in front."), false
		}
		return reply{}, try.explain(to, err), false
	}

	via, err := proxyFor(h.Proxy, at.url.Scheme, addressOf(at.url), to)
	if err != nil {
		return fail(err)
	}
	response, err := h.roundTrip(ctx, at, via, try)
	if err != nil {
		return fail(err)
	}
	defer func() { _ = response.Body.Close() }()

	got := reply{status: response.StatusCode, header: response.Header}
	at.cookies.SetCookies(at.url, response.Cookies())
	switch {
	case h.ReadsBody() && h.accepts(got.status):
		if err := got.readBody(response); err != nil {
			return reply{}, wait.Pendingf("%s, but the body did not arrive whole", statusText(got.status)).
				Hintf("body_regex and expressions on the body need a body that ends. Leave them out for a stream."), false
		}
	case h.readsErrorBody() && !h.follows(got):
		// The verdict will be about the status, so a read error only hides the body from the expressions.
		got.truncated = got.readBody(response) != nil || got.truncated
	}
	return got, wait.Verdict{}, true
}

// readBody reads up to maxBodyBytes of the body, and decompresses it.
func (r *reply) readBody(response *http.Response) (err error) {
	buffered := bufio.NewReader(response.Body)
	var body io.Reader = buffered
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		// Some servers say gzip of a body that a proxy has already decompressed.
		if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic {
			body, err = gzip.NewReader(body)
		}
	case "deflate":
		body, err = zlib.NewReader(body)
	case "", "identity", "none", "utf-8", "utf8":
	default:
		r.encoded = true
	}
	if err != nil {
		return err
	}
	r.body, err = io.ReadAll(io.LimitReader(body, maxBodyBytes+1))
	if r.truncated = len(r.body) > maxBodyBytes; r.truncated {
		r.body = r.body[:maxBodyBytes]
	}
	return err
}

func (h *HTTP) request(ctx context.Context, at hop) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, at.method, at.url.String(), strings.NewReader(at.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", transport.UserAgent)
	request.Header.Set("Accept", "*/*")
	request.Header.Set("Cache-Control", "no-cache")
	if at.sameOrigin {
		if err := h.addUserHeaders(ctx, request); err != nil {
			return nil, err
		}
	}
	if at.url.User != nil && request.Header.Get("Authorization") == "" {
		request.Header.Set("Authorization", transport.BasicAuth(at.url.User))
	}
	for _, cookie := range at.cookies.Cookies(at.url) {
		request.AddCookie(cookie)
	}
	return request, nil
}

// addUserHeaders adds what only the server that the user named may get.
func (h *HTTP) addUserHeaders(ctx context.Context, request *http.Request) error {
	if h.URL.User != nil {
		request.Header.Set("Authorization", transport.BasicAuth(h.URL.User))
	}
	header, err := h.headers(ctx)
	if err != nil {
		return wait.VerdictOf(err).Err(err)
	}
	maps.Copy(request.Header, header)
	if host := h.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return nil
}
