package netprobe

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"net"
	"slices"
)

// tlsConfig returns the settings for a connection to host. They are curl's where Go's are stricter,
// since a gate often replaces a curl loop, and must not wait for a server that curl reaches.
func (c Client) tlsConfig(host string, try *attempt) *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS12,
		CipherSuites: cipherSuites(),
		// With TLS 1.2, IIS and Apache ask for a client certificate in this way once they know the path.
		Renegotiation: tls.RenegotiateFreelyAsClient,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			try.sentNoCertificate.Store(len(c.Certificates) == 0)
			return c.clientCertificate(), nil
		},
		// VerifyConnection replaces Go's own verification.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if c.Insecure {
				return nil
			}
			return verifyServer(state.PeerCertificates, host, c.Roots)
		},
	}
}

// cipherSuites returns Go's suites for TLS 1.2, and the other AES suites that it has. Go prefers its own.
func cipherSuites() []uint16 {
	suites := []uint16{
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256,
		tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256,
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256,
		tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA,
		tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}

// clientCertificate returns the user's certificate whichever issuers the server names. Go would
// send none to a server that names only the root, and knows the intermediate CA itself.
func (c Client) clientCertificate() *tls.Certificate {
	if len(c.Certificates) == 0 {
		return new(tls.Certificate)
	}
	return &c.Certificates[0]
}

// verifyServer verifies a server's certificates as Go does, except that the common name counts
// if the certificate has no alternative names.
func verifyServer(chain []*x509.Certificate, host string, roots *x509.CertPool) error {
	leaf := *chain[0]
	if name := leaf.Subject.CommonName; name != "" && len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 {
		if ip := net.ParseIP(name); ip != nil {
			leaf.IPAddresses = []net.IP{ip}
		} else {
			leaf.DNSNames = []string{name}
		}
		// Go applies a CA's name constraints only to a certificate that has this extension.
		subjectAltName := pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, 17}}
		leaf.Extensions = append(slices.Clip(leaf.Extensions), subjectAltName)
	}
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, Intermediates: intermediates}); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: slices.Clone(chain), Err: err}
	}
	return nil
}
