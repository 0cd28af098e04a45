package netprobe

import (
	"strings"
	"sync/atomic"

	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

// advice has the hint for each kind of network error. Every kind is pending, even an untrusted
// certificate, since the right certificate is often what the gate waits for.
var advice = neterr.Advice{Hints: map[neterr.Kind]string{
	neterr.NameNotFound: "Check the name. A resolver may remember for some minutes that it did not exist; " +
		"a readiness_dns gate on the zone's own nameservers avoids asking too early.",
	neterr.LookupFailed: "Check this machine's resolver.",
	neterr.Timeout:      "Check the firewall rules and routes between this machine and that address.",
	neterr.Refused:      "Nothing listens there. Check the port, and that the service has started.",
	neterr.NoRoute:      "Check that this machine has a route to that address.",
	neterr.Closed:       "A new load balancer does this until it has its configuration and certificate.",
	neterr.NotTLS:       "Check the port, or use http:// in url, or plaintext = true for gRPC.",
	neterr.HandshakeRefused: "Its certificate may not be issued yet. If it wants a client certificate, set client_cert_pem and client_key_pem. " +
		"With TLS 1.2, check that it has a cipher suite with ECDHE and AES-GCM.",
	neterr.ClientCertRefused: "Set client_cert_pem and client_key_pem to a certificate that it trusts.",
	neterr.WrongName:         "The right one may not be issued yet. To test a name at a given address, target the name and put the address in connect_to.",
	neterr.Expired:           "Renew the certificate, or check this machine's clock.",
	neterr.Untrusted:         "The right one may not be issued yet. If that issuer is yours, set ca_cert_pem.",
	neterr.Other:             "Check that the port and the protocol belong together.",
}}

// attempt is what is known of one connection besides its error.
type attempt struct {
	plaintext bool
	// redirected says that the server is not the one that the user named.
	redirected bool
	// sentNoCertificate says that the server asked for a client certificate, and there was none.
	sentNoCertificate atomic.Bool
}

// explain says why the attempt failed.
func (a *attempt) explain(peer Address, err error) wait.Verdict {
	verdict := advice.Verdict(peer.String(), err)
	if _, judged := wait.Judge(err); judged {
		return verdict
	}
	kind := neterr.KindOf(err)
	// With TLS 1.2, most servers send this general alert when they get no certificate.
	refused := kind == neterr.ClientCertRefused || (kind == neterr.HandshakeRefused && strings.HasSuffix(err.Error(), "handshake failure"))
	switch {
	case a.sentNoCertificate.Load() && refused:
		return wait.Pendingf("%s requires a client certificate, and none was sent (client_cert_pem)", peer).Hintf("%s", a.certificateHint())
	case a.sentNoCertificate.Load() && kind == neterr.Closed:
		verdict.Reason += "; it asked for a client certificate, and none was sent"
		verdict.Hint = a.certificateHint() + " " + verdict.Hint
	case a.plaintext && kind == neterr.Closed:
		verdict.Reason += "; the port may expect TLS"
		verdict.Hint = "If it does, use https:// in url, or remove plaintext for gRPC. " + verdict.Hint
	}
	return verdict
}

func (a *attempt) certificateHint() string {
	if a.redirected {
		return "client_cert_pem does not follow a redirect to another server. Set url to the final one."
	}
	return advice.Hints[neterr.ClientCertRefused]
}
