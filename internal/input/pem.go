package input

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"strings"
)

// pemBoundary matches the line that starts or ends a block.
var pemBoundary = LazyRegexp(`-----(?:BEGIN|END) [A-Z0-9 ]+-----`)

// PEM returns text as plain PEM. It undoes base64, a byte order mark, the indentation of a heredoc, and line
// breaks that were changed, escaped as in JSON, or lost in a variable or between two files.
func PEM(text string) []byte {
	text = Text([]byte(text))
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
		text = Text(decoded)
	}
	text = strings.NewReplacer("\r", "\n", `\r`, "\n", `\n`, "\n").Replace(text)
	var data []byte
	for line := range strings.Lines(pemBoundary().ReplaceAllString(text, "\n$0\n")) {
		if line = strings.TrimSpace(line); line != "" {
			data = append(data, line+"\n"...)
		}
	}
	return data
}

// The errors below have no subject. The caller puts the name of the argument in front.

// ParseCertificates reads one or more certificates, and returns them as plain PEM.
func ParseCertificates(text string) ([]byte, error) {
	data := PEM(text)
	if !x509.NewCertPool().AppendCertsFromPEM(data) {
		return nil, errors.New("holds no certificate: give PEM text or base64 of it, and read a file with file()")
	}
	return data, nil
}

// ParsePrivateKey reads a private key, and returns it as plain PEM.
func ParsePrivateKey(text string) ([]byte, error) {
	data := PEM(text)
	if !bytes.Contains(data, []byte("PRIVATE KEY-----")) {
		return nil, errors.New("holds no private key: give PEM text or base64 of it, and read a file with file()")
	}
	return data, nil
}

// ParseKeyPair reads a client certificate and its key, both as plain PEM. The error is about the key.
func ParseKeyPair(certificate, key []byte) (tls.Certificate, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return pair, errors.New("is not the unencrypted key of the client certificate")
	}
	return pair, nil
}
