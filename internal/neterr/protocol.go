package neterr

import (
	"errors"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

const (
	noALPN     = "does not offer HTTP/2 in the TLS handshake (ALPN)"
	noALPNHint = "gRPC needs it. Enable HTTP/2, or add h2 to the ALPN protocols, wherever TLS ends: often in a load balancer."
	oldTLSHint = "Enable TLS 1.2 or 1.3 there, with a cipher suite that has ECDHE and AES-GCM."
	headerHint = "Correct the server, or what is in front of it."
)

// fault is a known cause of an error that has no type of its own.
type fault struct {
	// text is part of the library's message.
	text string
	kind Kind
	// reason follows the peer's name. hint, if set, replaces the client's advice.
	reason, hint string
}

// faults are tried in order. Their reasons are fixed, because the messages may quote the peer's bytes.
var faults = []fault{
	{"missing selected ALPN property", HandshakeRefused, noALPN, noALPNHint},
	{"tls: no application protocol", HandshakeRefused, noALPN, noALPNHint},
	{"tls: server selected unsupported protocol version", HandshakeRefused, "offers only TLS versions older than 1.2", oldTLSHint},
	{"tls: protocol version not supported", HandshakeRefused, "accepts neither TLS 1.2 nor TLS 1.3", oldTLSHint},
	{"tls: server chose an unconfigured cipher suite", HandshakeRefused, "chose a TLS cipher suite that was not offered", oldTLSHint},
	{"tls: unrecognized name", HandshakeRefused, "has no certificate for that name (TLS alert: unrecognized name)", ""},
	{"tls: no renegotiation", HandshakeRefused, "wants to renegotiate TLS, which is not supported", "Have it ask for a client certificate in the first handshake."},
	{"server gave HTTP response to HTTPS client", NotTLS, "does not speak TLS", ""},
	{`malformed HTTP response "\x15\x03`, Other, "answers plain HTTP with TLS", "Use https://."},
	{`malformed HTTP response "\x00\x00`, Other, "speaks only HTTP/2 without TLS, as a gRPC server does", "Check the port. For gRPC, use readiness_grpc."},
	{`malformed HTTP response "SSH-`, Other, "speaks SSH, not HTTP", "Check the port."},
	{"malformed HTTP", Other, "gave no valid answer: it is not HTTP", ""},
	{"malformed MIME header", Other, "answers with a malformed header", headerHint},
	{"Content-Length", Other, "answers with an invalid Content-Length", headerHint},
	{"transfer encoding", Other, "answers with an unsupported Transfer-Encoding", headerHint},
	{"server response headers exceeded", Other, "answers with more than 1 MiB of headers", headerHint},
	{"header list larger than", Other, "answers with more than 1 MiB of headers", headerHint},
	{"server closed idle connection", Closed, "closed the connection before it answered", ""},
	{"server sent GOAWAY", Closed, "closed the connection before it answered (HTTP/2 GOAWAY)", ""},
	{"http2: client connection lost", Timeout, "stopped answering on an open connection", ""},
	{"stream error:", Closed, "reset the request before it answered (HTTP/2)", "Check its logs, and the backends if it is a load balancer."},
}

// classifyByText recognises the errors of crypto/tls, net/http and gRPC that have no type.
func classifyByText(peer string, err error) (Kind, wait.Verdict, bool) {
	text := err.Error()
	for _, known := range faults {
		if strings.Contains(text, known.text) {
			return known.kind, wait.Pendingf("%s %s", peer, known.reason).Hintf("%s", known.hint), true
		}
	}
	return Other, wait.Verdict{}, false
}

// classifyLocalTLS recognises a handshake that this side ended. crypto/tls does not quote what was sent.
func classifyLocalTLS(peer string, err error) (Kind, wait.Verdict, bool) {
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		text, ok := strings.CutPrefix(inner.Error(), "tls: ")
		if !ok {
			continue
		}
		if why, ok := strings.CutPrefix(text, "failed to parse certificate from server: "); ok {
			return Untrusted, wait.Pendingf("%s has a certificate that cannot be read (%s)", peer, wait.OneLine(why)).Hintf(reissueHint), true
		}
		return HandshakeRefused, wait.Pendingf("TLS with %s failed: %s", peer, wait.OneLine(text)).Hintf("Check its certificate and TLS settings."), true
	}
	return Other, wait.Verdict{}, false
}
