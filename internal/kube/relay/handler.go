package relay

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// methods are those that the Kubernetes API uses. CONNECT would name another host, and TRACE
// would echo the cluster's credentials.
var methods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions,
	http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// Only headers that Kubernetes clients are known to need are passed on: a load balancer in
// front of the cluster may route by any other. The API server refuses a WebSocket watch that has no Origin.
var (
	passedHeaders = []string{
		"Accept", "Accept-Encoding", "Audit-Id", "Cache-Control", "Connection", "Content-Encoding",
		"Content-Type", "If-Modified-Since", "If-None-Match", "Origin", "Range", "Traceparent", "Tracestate",
		"Upgrade", "User-Agent", "X-Stream-Protocol-Version",
	}
	passedHeaderPrefixes = []string{impersonatePrefix, "Kubectl-", "Sec-Websocket-"}
)

const impersonatePrefix = "Impersonate-"

// handler serves the relay's clients. It decides which requests and headers are forwarded.
type handler struct {
	identity identity
	events   *eventRecorder
	proxy    *httputil.ReverseProxy
}

func newHandler(identity identity, host string, events *eventRecorder, transport http.RoundTripper) *handler {
	h := &handler{identity: identity, events: events}
	h.proxy = &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { dropHeaders(r.Out) },
		Transport:  transport,
		BufferPool: new(copyBuffers),
		ModifyResponse: func(resp *http.Response) error {
			// A cookie may itself be a credential.
			resp.Header.Del("Set-Cookie")
			if location := resp.Header.Get("Location"); location != "" {
				resp.Header.Set("Location", host+location)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, req *http.Request, err error) {
			refused, ok := errors.AsType[*refusal](err)
			if !ok {
				refused = refusef(http.StatusBadGateway, "%v", err)
			}
			h.refuse(w, req, refused)
		},
		ErrorLog: discardLog(),
	}
	return h
}

// refuse sends the relay's own error response. A refused read is reported as lost, so that the run fails.
func (h *handler) refuse(w http.ResponseWriter, req *http.Request, refused *refusal) {
	// Three reads are not recorded here: one that eventRecorder.gaveUp has recorded, a 404 that when_absent =
	// "empty" asks for, and one that its client has cancelled.
	if isRead(req) && !refused.gaveUp && refused.code != http.StatusNotFound && req.Context().Err() == nil {
		h.events.lostRead(req, wait.Failedf("%s", strings.TrimPrefix(refused.message, refusalPrefix)))
	}
	refused.write(w, req)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if refused := h.validate(req); refused != nil {
		h.refuse(w, req, refused)
		return
	}
	if conn, ok := req.Context().Value(clientConnKey{}).(net.Conn); ok && isUpgrade(req) {
		// http.Server.Close does not close upgraded connections.
		defer context.AfterFunc(req.Context(), func() { _ = conn.Close() })()
	}
	h.proxy.ServeHTTP(w, req)
}

// validate returns why req must not be forwarded, or nil.
func (h *handler) validate(req *http.Request) *refusal {
	switch {
	case !h.identity.accepts(req.Header.Get("Authorization")):
		return refusef(http.StatusUnauthorized, "the request does not carry this connection's token")
	case !slices.Contains(methods, req.Method):
		return refusef(http.StatusMethodNotAllowed, "the method %s is not relayed", req.Method)
	case req.URL.IsAbs() || !staysBelowRoot(req.URL.Path):
		return refusef(http.StatusBadRequest, "only a plain path on the cluster is relayed")
	}
	return nil
}

// staysBelowRoot reports whether path, however a server reads it, names no other host and has
// no ".." segment. Gateways such as Rancher's tell their clusters apart by a prefix of the path.
func staysBelowRoot(path string) bool {
	path = strings.ReplaceAll(path, `\`, "/")
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		return false
	}
	for segment := range strings.SplitSeq(path, "/") {
		if name, _, _ := strings.Cut(segment, ";"); name == ".." {
			return false
		}
	}
	return true
}

func dropHeaders(req *http.Request) {
	req.Trailer = nil
	for name := range req.Header {
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if !slices.Contains(passedHeaders, name) && !slices.ContainsFunc(passedHeaderPrefixes, hasPrefix) {
			delete(req.Header, name)
		}
	}
}

func isUpgrade(req *http.Request) bool { return req.Header.Get("Upgrade") != "" }

type clientConnKey struct{}

func rememberClientConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, clientConnKey{}, conn)
}
