package netprobe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
)

// Client holds the settings that HTTP and gRPC requests share.
type Client struct {
	Header http.Header
	// Token, if set, is called for each request, and its result is sent as a bearer token.
	Token func(context.Context) (string, error)

	Roots        *x509.CertPool // nil means the system's
	Certificates []tls.Certificate
	Insecure     bool
	// ConnectTo, if it has a host, is connected to in place of the target.
	ConnectTo Address
	// Proxy, if nil, comes from the environment.
	Proxy *url.URL
}

// headers returns the user's headers, with the token if there is one.
func (c Client) headers(ctx context.Context) (http.Header, error) {
	if c.Token == nil {
		return c.Header, nil
	}
	token, err := c.Token(ctx)
	header := http.Header{"Authorization": {"Bearer " + token}}
	for name, values := range c.Header {
		header[name] = values
	}
	return header, err
}
