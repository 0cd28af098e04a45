package neterr

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"terraform-provider-readiness/internal/wait"
)

// Kind is one way in which a request can fail.
type Kind int

// The kinds of failure.
const (
	Other             Kind = iota
	NameNotFound           // DNS says that the name does not exist
	LookupFailed           // DNS gave no answer
	Timeout                // also a request that was cancelled
	Refused                // nothing listens on the port
	NoRoute                // any other error of the socket
	Closed                 // the peer closed the connection before it answered
	NotTLS                 // the peer does not speak TLS
	HandshakeRefused       // the peer ended the TLS handshake
	ClientCertRefused      // the peer ended it because of the client's certificate
	WrongName              // the peer's certificate is for another name
	Expired                // the peer's certificate has expired, or is not valid yet
	Untrusted              // the peer's certificate is from an unknown issuer, or cannot be used
)

// Advice says how one client reports each kind of failure.
type Advice struct {
	// Hints has the next step for each kind. The hint for Other covers the kinds that are left out.
	Hints map[Kind]string
	// Denied lists the kinds that count as a refusal. The rest are pending.
	Denied []Kind
}

// Verdict says why a request to peer failed. An error that carries a verdict keeps it.
//
// The verdict does not quote err. Go's errors hold client ports, which differ on each check, and
// the bytes of a malformed answer, which may be our own request sent back.
func (a Advice) Verdict(peer string, err error) wait.Verdict {
	if verdict, ok := wait.Judge(err); ok {
		return verdict
	}
	kind, verdict := classify(peer, err)
	verdict.Hint = cmp.Or(verdict.Hint, a.Hints[kind], a.Hints[Other])
	if slices.Contains(a.Denied, kind) {
		verdict.State = wait.Denied
	}
	if kind == Timeout || kind == Refused || kind == NoRoute {
		return verdict.Because(wait.Unreachable)
	}
	return verdict
}

// KindOf classifies err.
func KindOf(err error) Kind {
	kind, _ := classify("", err)
	return kind
}

func classify(peer string, err error) (Kind, wait.Verdict) {
	if request, ok := errors.AsType[*url.Error](err); ok {
		// Its text has the URL, which must not be searched.
		err = request.Err
	}
	if kind, verdict, ok := classifyByText(peer, err); ok {
		return kind, verdict
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return classifyAlert(peer, op.Err)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return NameNotFound, wait.Pendingf("the name %s does not resolve", lookup.Name)
		}
		return LookupFailed, wait.Pendingf("the DNS lookup of %s failed", lookup.Name)
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return classifyCertificate(peer, failure)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return NotTLS, wait.Pendingf("%s does not speak TLS", peer)
	}
	if kind, verdict, ok := classifyLocalTLS(peer, err); ok {
		return kind, verdict
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case timedOut(err):
		return Timeout, wait.Pendingf("%s did not answer in time", peer)
	case errno == syscall.ECONNREFUSED:
		return Refused, wait.Pendingf("cannot connect to %s: connection refused", peer)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errno == syscall.ECONNRESET, errno == syscall.EPIPE:
		return Closed, wait.Pendingf("%s closed the connection before it answered", peer)
	case errno != 0:
		return NoRoute, wait.Pendingf("cannot connect to %s: %v", peer, errno)
	default:
		return Other, wait.Pendingf("%s gave no valid answer", peer)
	}
}

// timedOut reports whether err is a timeout. That includes a connection that was closed because its check ran out of time.
func timedOut(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return (ok && netErr.Timeout()) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, net.ErrClosed)
}

// classifyAlert classifies a TLS alert by its text, because crypto/tls does not export the type of a received alert.
func classifyAlert(peer string, alert error) (Kind, wait.Verdict) {
	text := strings.TrimPrefix(alert.Error(), "tls: ")
	if text == "certificate required" {
		return ClientCertRefused, wait.Pendingf("%s requires a client certificate, and none was sent (TLS alert: %s)", peer, text)
	}
	if strings.Contains(text, "certificate") {
		return ClientCertRefused, wait.Pendingf("%s refused the client certificate in the TLS handshake: %s", peer, text)
	}
	return HandshakeRefused, wait.Pendingf("%s refused the TLS handshake: %s", peer, text)
}
