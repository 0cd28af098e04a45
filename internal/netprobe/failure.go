package netprobe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"

	"terraform-provider-readiness/internal/wait"
)

// connectionVerdict says why talking to peer failed. It goes by the error's type and does not
// quote it: Go's errors hold client ports, which differ on each look, and the bytes of a
// malformed answer, which may be our own request sent back.
func connectionVerdict(peer string, err error) wait.Verdict {
	if verdict, ok := wait.Judge(err); ok {
		return verdict
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return wait.Pendingf("%s does not resolve", lookup.Name).
				Hintf("Check the name. A resolver may remember for some minutes that it did not exist; a readiness_dns gate on the zone's own nameservers avoids asking too early.")
		}
		return wait.Pendingf("the DNS look-up of %s failed", lookup.Name).Hintf("Check this machine's resolver.")
	}
	if verdict, ok := tlsVerdict(peer, err); ok {
		return verdict
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case timedOut(err):
		return wait.Pendingf("%s did not answer in time", peer).
			Hintf("Check the firewall rules and routes between this machine and that address.")
	case errno == syscall.ECONNREFUSED:
		return wait.Pendingf("%s: connection refused", peer).
			Hintf("Nothing listens there. Check the port, and that the service has started.")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errno == syscall.ECONNRESET, errno == syscall.EPIPE:
		return wait.Pendingf("%s closed the connection before it had answered", peer).
			Hintf("A new load balancer does this until it has its configuration and certificate.")
	case errno != 0:
		return wait.Pendingf("%s: %v", peer, errno).Hintf("Check that this machine has a route to that address.")
	default:
		return wait.Pendingf("%s gave no valid answer", peer).Hintf("Check that the port and the protocol belong together.")
	}
}

// timedOut reports whether err is the end of the look's time, which also closes its connections.
func timedOut(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.Canceled) || errors.Is(err, net.ErrClosed) || ok && netErr.Timeout()
}

// tlsVerdict is pending even for an untrusted certificate: the right one is often what is awaited.
func tlsVerdict(peer string, err error) (wait.Verdict, bool) {
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return wait.Pendingf("%s does not speak TLS", peer).Hintf("Check the port, or use http://."), true
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return wait.Pendingf("%s refused the TLS handshake: %s", peer, strings.TrimPrefix(op.Err.Error(), "tls: ")).
			Hintf("Its certificate may not be issued yet. If it wants a client certificate, set client_cert_pem and client_key_pem."), true
	}
	failure, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || len(failure.UnverifiedCertificates) == 0 {
		return wait.Verdict{}, false
	}
	leaf := failure.UnverifiedCertificates[0]
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return wait.Pendingf("%s has a certificate that is not for %s", peer, mismatch.Host).
			Detailf("The certificate is for the names %q and the addresses %v, from %q.", leaf.DNSNames, leaf.IPAddresses, leaf.Issuer).
			Hintf("The right one may not be issued yet. To test a name at a given address, put the name in url and the address in connect_to."), true
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return wait.Pendingf("%s has a certificate that has expired or is not valid yet", peer).
			Detailf("%v.", invalid).Hintf("Renew the certificate, or check this machine's clock."), true
	}
	return wait.Pendingf("%s has an untrusted certificate, issued by %q", peer, leaf.Issuer).
		Hintf("The right one may not be issued yet. If that issuer is yours, set ca_cert_pem."), true
}
