package netprobe

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

const maxBodyBytes = 4 << 20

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
	Rule      expr.Rule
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
	at := hop{url: h.URL, method: h.Method, body: h.Body, sameOrigin: true}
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
	fail := func(err error) (reply, wait.Verdict, bool) {
		// A connection to a proxy does not show that the target was reached.
		if connected.Load() && via == nil && neterr.KindOf(err) == neterr.Timeout {
			return reply{}, wait.Pendingf("%s accepted the connection, but did not answer in time", to).
				Hintf("Check the service's logs, and the backends if a load balancer or tunnel is in front."), false
		}
		return reply{}, advice.Verdict(to.String(), err), false
	}

	via, err := proxyFor(h.Proxy, at.url.Scheme, addressOf(at.url), to)
	if err != nil {
		return fail(err)
	}
	request, err := h.request(ctx, at)
	if err != nil {
		return fail(err)
	}
	transport := h.transport(ctx, at, via)
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fail(err)
	}
	defer func() { _ = response.Body.Close() }()

	got := reply{status: response.StatusCode, header: response.Header}
	if via != nil && got.status == http.StatusProxyAuthRequired {
		return reply{}, proxyDenial(via), false
	}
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

// readBody reads up to maxBodyBytes of the body. It decodes gzip itself, since Go does so only if the request has no Accept-Encoding of the user's.
func (r *reply) readBody(response *http.Response) (err error) {
	var body io.Reader = response.Body
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	default:
		r.encoded = true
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
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "*/*")
	request.Header.Set("Cache-Control", "no-cache")
	if !at.sameOrigin {
		return request, nil
	}
	if h.URL.User != nil {
		request.Header.Set("Authorization", basicAuth(h.URL.User))
	}
	header, err := h.headers(ctx)
	if err != nil {
		return nil, wait.VerdictOf(err).Err(err)
	}
	maps.Copy(request.Header, header)
	if host := h.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return request, nil
}

// transport returns a transport for one request. Its connection ends with ctx.
func (h *HTTP) transport(ctx context.Context, at hop, via *url.URL) *http.Transport {
	to := h.dialAddress(at.url)
	transport := &http.Transport{
		DialContext:            func(context.Context, string, string) (net.Conn, error) { return dial(ctx, to, via) },
		DisableKeepAlives:      true,
		ForceAttemptHTTP2:      true,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	switch {
	case at.url.Scheme == "https":
		transport.TLSClientConfig = h.tlsConfig()
		if !at.sameOrigin {
			transport.TLSClientConfig.Certificates = nil
		}
	case via != nil && !isSOCKS(via) && to == addressOf(at.url) && h.Header.Get("Host") == "":
		// Many proxies tunnel only to port 443, so plain HTTP is sent to the proxy as an ordinary request.
		// The proxy routes that by the Host header, so with connect_to or another Host a tunnel is needed.
		transport.Proxy = http.ProxyURL(via)
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return dialProxy(ctx, via) }
	}
	return transport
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

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
