package netprobe

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"terraform-provider-readiness/internal/input"
)

// ParseCertificates reads one or more certificates.
func ParseCertificates(text string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(input.PEM(text)) {
		return nil, errors.New("there is no PEM certificate in this text; to read one from a path, use file()")
	}
	return pool, nil
}

// CheckKey judges whether text holds a private key.
func CheckKey(text string) error {
	for block, rest := pem.Decode(input.PEM(text)); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			return nil
		}
	}
	return errors.New("there is no PEM private key in this text; to read one from a path, use file()")
}

// ParseKeyPair reads a client certificate and its key.
func ParseKeyPair(certificate, key string) (tls.Certificate, error) {
	pair, err := tls.X509KeyPair(input.PEM(certificate), input.PEM(key))
	if err != nil {
		return pair, errors.New("the key is not the certificate's own, or is encrypted")
	}
	return pair, nil
}
