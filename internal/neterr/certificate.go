package neterr

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// maxNamesShown is how many of a certificate's names a reason lists.
const maxNamesShown = 6

const reissueHint = "The certificate must be issued again: trusting its issuer does not help."

// invalidReasons word the faults of a certificate chain, other than its dates.
var invalidReasons = map[x509.InvalidReason]string{
	x509.NotAuthorizedToSign:           "its issuer is not a CA",
	x509.CANotAuthorizedForThisName:    "its CA may not issue certificates for that name",
	x509.TooManyIntermediates:          "its chain is longer than its CA allows",
	x509.IncompatibleUsage:             "its extended key usage does not allow a TLS server",
	x509.CANotAuthorizedForExtKeyUsage: "its CA may not issue certificates for TLS servers",
}

func classifyCertificate(peer string, failure *tls.CertificateVerificationError) (Kind, wait.Verdict) {
	leaf := new(x509.Certificate)
	issuer := "an unknown issuer"
	if len(failure.UnverifiedCertificates) > 0 {
		leaf = failure.UnverifiedCertificates[0]
		issuer = wait.OneLine(leaf.Issuer.String())
	}
	unusable := func(why string) (Kind, wait.Verdict) {
		return Untrusted, wait.Pendingf("%s has a certificate from %q that cannot be used: %s", peer, issuer, why).Hintf(reissueHint)
	}
	if mismatch, ok := errors.AsType[x509.HostnameError](failure.Err); ok {
		return WrongName, wait.Pendingf("%s has a certificate from %q that is not valid for %s (x509: %s)",
			peer, issuer, mismatch.Host, describeNames(mismatch.Certificate))
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](failure.Err); ok {
		if invalid.Reason == x509.Expired {
			return Expired, expired(peer, issuer, leaf, invalid)
		}
		if why := invalidReasons[invalid.Reason]; why != "" {
			return unusable(why)
		}
	}
	if _, ok := errors.AsType[x509.SystemRootsError](failure.Err); ok {
		return Untrusted, wait.Pendingf("the certificate of %s cannot be verified, because this machine's trusted roots cannot be read", peer).
			Hintf("Install the package ca-certificates, or set SSL_CERT_FILE.")
	}
	text := wait.OneLine(failure.Err.Error())
	if _, ok := errors.AsType[x509.UnknownAuthorityError](failure.Err); !ok {
		// macOS and Windows word their own errors, for an unknown issuer too.
		return Untrusted, wait.Pendingf("%s has an untrusted certificate, issued by %q (%s)", peer, issuer, text)
	}
	// What was wrong with a trusted issuer of that name is only in the error's text.
	switch {
	case strings.Contains(text, "insecure algorithm"):
		return unusable("its chain is signed with SHA-1 or MD5")
	case strings.Contains(text, "cannot sign this kind of certificate"):
		return unusable(invalidReasons[x509.NotAuthorizedToSign])
	}
	verdict := wait.Pendingf("%s has an untrusted certificate, issued by %q (x509: certificate signed by unknown authority)", peer, issuer)
	switch {
	case strings.Contains(text, "verification failure"), strings.Contains(text, "verification error"):
		verdict.Detail = "A trusted CA has that name, but another key. The CA may have been created again."
	case len(failure.UnverifiedCertificates) != 1:
	case bytes.Equal(leaf.RawIssuer, leaf.RawSubject):
		verdict.Detail = "The certificate is self-signed."
	default:
		verdict.Detail = "The server sent no intermediate certificate. If its issuer is one, the server must send it too."
	}
	return Untrusted, verdict
}

func expired(peer, issuer string, leaf *x509.Certificate, invalid x509.CertificateInvalidError) wait.Verdict {
	which := "that"
	if invalid.Cert != nil && !invalid.Cert.Equal(leaf) {
		which = "whose CA"
	}
	return wait.Pendingf("%s has a certificate from %q %s has expired or is not valid yet (x509)", peer, issuer, which).Detailf("%v.", invalid)
}

func describeNames(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		names = append(names, ip.String())
	}
	if len(names) == 0 {
		return "it has no subject alternative name, and its common name does not count"
	}
	return "it is for " + wait.OneLine(wait.SomeOf(names, maxNamesShown))
}
