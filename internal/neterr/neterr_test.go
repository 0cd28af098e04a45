package neterr

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestEachFailureHasItsKindAndReason(t *testing.T) {
	dial := func(err error) error { return &net.OpError{Op: "dial", Err: err} }
	alert := func(text string) error { return &net.OpError{Op: "remote error", Err: errors.New(text)} }
	certificate := func(err error) error { return &tls.CertificateVerificationError{Err: err} }
	for _, tc := range []struct {
		err    error
		kind   Kind
		reason string
	}{
		{dial(&net.DNSError{Name: "a.test", IsNotFound: true}), NameNotFound, "a.test does not resolve"},
		{dial(&net.DNSError{Name: "a.test", IsTimeout: true}), LookupFailed, "lookup of a.test failed"},
		{context.DeadlineExceeded, Timeout, "in time"},
		{dial(syscall.ECONNREFUSED), Refused, "connection refused"},
		{dial(syscall.EHOSTUNREACH), NoRoute, "no route to host"},
		{io.EOF, Closed, "closed the connection"},
		{tls.RecordHeaderError{}, NotTLS, "does not speak TLS"},
		{alert("tls: handshake failure"), HandshakeRefused, "handshake failure"},
		{alert("tls: certificate required"), ClientCertRefused, "certificate required"},
		{certificate(x509.HostnameError{Host: "a.test", Certificate: &x509.Certificate{DNSNames: []string{"b.test"}}}), WrongName, "it is for b.test"},
		{certificate(x509.CertificateInvalidError{Reason: x509.Expired}), Expired, "has expired"},
		{certificate(x509.UnknownAuthorityError{}), Untrusted, "unknown authority"},
		{errors.New("malformed response: s3cret"), Other, "no valid answer"},
	} {
		err := &url.Error{URL: "https://a.test/?key=s3cret", Err: tc.err}
		if got := KindOf(err); got != tc.kind {
			t.Errorf("%v: got the kind %d, want %d", tc.err, got, tc.kind)
		}
		advice := Advice{Hints: map[Kind]string{tc.kind: "Try this."}, Denied: []Kind{tc.kind}}
		waittest.Want(t, advice.Verdict("peer", err), wait.Denied, tc.reason, "Try this.", "!s3cret")

		verdict := Advice{Hints: map[Kind]string{Other: "Try that."}}.Verdict("peer", err)
		waittest.Want(t, verdict, wait.Pending, "Try that.")
		if want := tc.kind == Timeout || tc.kind == Refused || tc.kind == NoRoute; verdict.Has(wait.Unreachable) != want {
			t.Errorf("%v: unreachable should be %t", tc.err, want)
		}
	}
}
