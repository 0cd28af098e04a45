package netprobe

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// maxRedirects is the same as for curl.
const maxRedirects = 50

// hop is one request in a chain of redirects.
type hop struct {
	url       *url.URL
	method    string
	body      string
	redirects int
	// sameOrigin says that the chain has not left the server that the user named. Only that server gets the
	// user's headers, body and client certificate.
	sameOrigin bool
	// cookies are those that the chain has set so far. A check starts with none.
	cookies http.CookieJar
}

func (r reply) isRedirect() bool {
	return r.header.Get("Location") != "" && r.status/100 == 3
}

func (h *HTTP) follows(got reply) bool {
	return got.isRedirect() && h.Redirects != Stay && !h.accepts(got.status)
}

// target resolves a Location header.
func (at hop) target(location string) (*url.URL, bool) {
	u, err := at.url.Parse(escapeURL(location))
	if err == nil {
		u, err = ParseURL(u.String())
	}
	return u, err == nil
}

// redirect returns the request that a redirect asks for, or why it is not made.
func (h *HTTP) redirect(at hop, got reply) (hop, wait.Verdict, bool) {
	stop := func(format string, args ...any) (hop, wait.Verdict, bool) {
		return hop{}, wait.Pendingf(format, args...).
			Hintf("Set url to the page that is meant, or list %d in status_codes to accept the redirect itself.", got.status), false
	}
	to, ok := at.target(got.header.Get("Location"))
	if !ok {
		return stop("%s redirects to something that is not an HTTP URL", statusText(got.status))
	}
	next := at
	next.url = to
	next.redirects++
	next.sameOrigin = at.sameOrigin && sameServer(at.url, to)
	if becomesGet(at.method, got.status) {
		next.method = http.MethodGet
		next.body = ""
	}
	switch {
	case next.redirects > maxRedirects:
		return stop("more than %d redirects", maxRedirects)
	case next.body != "" && !next.sameOrigin:
		return stop("redirected to %s, which is not sent request_body", DisplayURL(to))
	case at.url.Scheme == "https" && to.Scheme == "http" && h.dialAddress(to) != addressOf(to):
		// Without connect_to, the answer would come from the server that connect_to is meant to bypass.
		return stop("redirected to %s, and connect_to does not go from https to http", DisplayURL(to))
	}
	return next, wait.Verdict{}, true
}

// becomesGet reports whether a redirect turns a request into a GET, as it does for curl and browsers.
func becomesGet(method string, status int) bool {
	if status == http.StatusSeeOther {
		return method != http.MethodHead
	}
	return method == http.MethodPost && (status == http.StatusMovedPermanently || status == http.StatusFound)
}

// sameServer reports whether what was sent to one URL may be sent to the next: they have one
// scheme, host and port, or the second is the usual upgrade of the first to https.
func sameServer(from, to *url.URL) bool {
	a, b := addressOf(from), addressOf(to)
	if from.Scheme == to.Scheme {
		return a == b
	}
	return to.Scheme == "https" && a.Host == b.Host && a.Port == "80" && b.Port == "443"
}

// identifiesPage reports whether the user has said what the page must hold, so that a login page would not pass.
func (h *HTTP) identifiesPage() bool {
	return h.BodyRegex != nil || slices.ContainsFunc([]string{"headers", "body", "json"}, h.Rule.ReadyWhen.Reads)
}

// onSite reports whether a URL has the host that the user named, in url or in a Host header.
// "www." and the port make no difference.
func (h *HTTP) onSite(u *url.URL) bool {
	site := func(host string) string { return strings.TrimPrefix(strings.TrimSuffix(host, "."), "www.") }
	named, _ := ParseAddress(h.Header.Get("Host"))
	return slices.Contains([]string{site(addressOf(h.URL).Host), site(named.Host)}, site(addressOf(u).Host))
}

// afterRedirects makes a verdict say where the check ended, if that is not where it began. By default,
// a page that nothing identifies does not pass on another site, and passes with a warning on this one.
func (h *HTTP) afterRedirects(at hop, verdict wait.Verdict) wait.Verdict {
	if at.redirects == 0 {
		return verdict
	}
	verdict.Reason = "redirected to " + DisplayURL(at.url) + ": " + verdict.Reason
	if verdict.State != wait.Ready || h.Redirects != FollowWithinSite || h.identifiesPage() {
		return verdict
	}
	const ifMeant = "If it is the page you mean, set follow_redirects = true, or say what it must hold with ready_when or body_regex."
	switch {
	case !h.onSite(at.url):
		return wait.Pendingf("%s, but that is another host than %s", verdict.Reason, h.URL.Hostname()).
			Hintf("A sign-on or holding page answers whether or not the service is up: send credentials, or use a path that needs none. " + ifMeant)
	case strings.TrimSuffix(at.url.Path, "/") != strings.TrimSuffix(h.URL.Path, "/"):
		return verdict.Warnf("The answer came from %s, after a redirect. If that is a login or holding page, it says nothing about the service: "+
			"set follow_redirects = false. "+ifMeant, DisplayURL(at.url))
	default:
		return verdict
	}
}
