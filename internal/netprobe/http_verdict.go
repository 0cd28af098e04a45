package netprobe

import (
	"net/http"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

const smallerPageHint = "Point url at a smaller page, such as a health check."

func successful(status int) bool { return status >= 200 && status < 300 }

// statusText formats a status with its standard phrase. The server's own phrase could contain anything.
func statusText(status int) string {
	return strings.TrimSpace("HTTP " + strconv.Itoa(status) + " " + http.StatusText(status))
}

// judgeStatusAndRegex applies status_codes and body_regex. It never quotes the body, which may repeat the request's headers.
func (h *HTTP) judgeStatusAndRegex(at hop, got reply) wait.Verdict {
	if !h.accepts(got.status) {
		return h.wrongStatus(at, got)
	}
	status := statusText(got.status)
	if h.BodyRegex == nil {
		return wait.Readyf("%s", status)
	}
	match := h.BodyRegex.FindIndex(got.body)
	switch {
	// A match at the very end of a truncated body proves nothing: "ok$" may not match the whole body.
	case got.truncated && (match == nil || match[1] == len(got.body)):
		return wait.Failedf("%s, but body_regex has no match within the limit of %d MiB, and the body is longer", status, maxBodyBytes>>20).
			Hintf(smallerPageHint)
	case match == nil && got.encoded:
		return unknownEncoding(status)
	case match == nil:
		return wait.Pendingf("%s, but the body does not match body_regex", status).
			Detailf("The body has %d bytes.", len(got.body)).
			Hintf("Fetch the URL by hand and compare. A body often ends in a newline, which \"$\" does not skip.")
	}
	return wait.Readyf("%s, and the body matches", status)
}

func unknownEncoding(status string) wait.Verdict {
	return wait.Pendingf("%s, but the body is compressed in a way that the gate cannot read", status).
		Hintf("Leave Accept-Encoding out of the request's headers, or set it to gzip.")
}

func (h *HTTP) wrongStatus(at hop, got reply) wait.Verdict {
	wanted := "2xx"
	if len(h.StatusCodes) > 0 {
		codes := make([]string, len(h.StatusCodes))
		for i, code := range h.StatusCodes {
			codes[i] = strconv.Itoa(code)
		}
		wanted = strings.Join(codes, " or ")
	}
	verdict := wait.Pendingf("%s, want %s", statusText(got.status), wanted)
	verdict = transport.WithRetryAfter(verdict, got.status, got.header)
	refused := got.status == http.StatusUnauthorized || got.status == http.StatusForbidden
	switch {
	case got.isRedirect():
		if to, ok := at.target(got.header.Get("Location")); ok {
			verdict.Reason += "; it points to " + DisplayURL(to)
		}
		return verdict.Hintf("follow_redirects is false. If that is a login page, send credentials in request_headers.")
	case refused && !at.sameOrigin:
		return verdict.Hintf("Headers and client certificates do not follow a redirect to another server. Set url to the final one.")
	case refused:
		return verdict.Hintf("Check the credentials and their grants. If a refusal is enough to show that the service is up, list %d in status_codes.", got.status)
	case got.status == http.StatusTooManyRequests:
		verdict.Pacing.Throttled = true
		return verdict.Hintf("Raise poll_interval.")
	case got.status == http.StatusNotFound:
		return verdict.Hintf("Check the path, and that the load balancer or ingress has a route for this host.")
	case got.status == http.StatusMethodNotAllowed:
		return verdict.Hintf("The server does not take %s on this path: check method.", at.method)
	case got.status == http.StatusUnsupportedMediaType:
		return verdict.Hintf("Set Content-Type in request_headers: the gate sends none by itself.")
	case got.status == http.StatusBadRequest && at.url.Scheme == "http":
		return verdict.Hintf("A port that wants TLS answers plain HTTP in this way: try https://. Otherwise check the request's headers and body.")
	case got.status >= http.StatusInternalServerError:
		return verdict.Hintf("Check the service's logs, and the health of the backends if a load balancer is in front.")
	default:
		return verdict.Hintf("If that status means ready, list it in status_codes.")
	}
}
