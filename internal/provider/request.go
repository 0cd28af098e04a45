package provider

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/netprobe"
)

// requestArgs are the arguments that readiness_http and readiness_grpc share.
type requestArgs struct {
	RequestHeaders   map[string]string `tfsdk:"request_headers"`
	RequestHeadersWO map[string]string `tfsdk:"request_headers_wo"`
	IDTokenAudience  string            `tfsdk:"google_id_token_audience"`
	CACertPEM        string            `tfsdk:"ca_cert_pem"`
	ClientCertPEM    string            `tfsdk:"client_cert_pem"`
	ClientKeyPEM     string            `tfsdk:"client_key_pem"`
	Insecure         bool              `tfsdk:"insecure"`
	ConnectTo        string            `tfsdk:"connect_to"`
	ProxyURL         string            `tfsdk:"proxy_url"`
}

var requestAttributes = []schema.Attribute{
	{
		Name: "request_headers", Kind: schema.StringMap, Role: schema.Credential, Sensitive: true,
		CheckKey: netprobe.CheckHeaderName, Check: schema.Parses(netprobe.ParseHeaderValue),
		Description: "Headers to send, `Host` included. They are kept in state.",
	},
	{
		Name: "request_headers_wo", Kind: schema.StringMap, Role: schema.Credential, Sensitive: true, WriteOnly: true,
		CheckKey: netprobe.CheckHeaderName, Check: schema.Parses(netprobe.ParseHeaderValue),
		Description: "More headers, which are kept out of plan and state and may be ephemeral. Needs Terraform or OpenTofu 1.11, and `on_refresh = \"skip\"`.",
	},
	{
		Name: "google_id_token_audience", Role: schema.Credential, Public: schema.AllPublic, Check: filled(checkAudience),
		Description: "Send a Google identity token for this audience, from the provider's `google` credentials: a Cloud Run service's URL, or an IAP client ID.",
	},
	{
		Name: "ca_cert_pem", Check: filled(parsesValue(input.ParseCertificates)),
		Description: "The certificates to trust in place of the system's, as PEM or base64 of PEM.",
	},
	{
		Name: "client_cert_pem", Role: schema.Credential, Check: filled(parsesValue(input.ParseCertificates)),
		Description: "A client certificate, as PEM or base64 of PEM.",
	},
	{
		Name: "client_key_pem", Role: schema.Credential, Sensitive: true, Check: filled(parsesValue(input.ParsePrivateKey)),
		Description: "The key of `client_cert_pem`. It is kept in state.",
	},
	{Name: "insecure", Kind: schema.Bool, Description: "Accept any certificate. Default `false`."},
	{
		Name: "connect_to", Check: filled(schema.Parses(netprobe.ParseAddress)),
		Description: "A `host` or `host:port` to connect to in place of the target. The `Host` header and the name checked in the certificate stay the target's.",
	},
	proxyURLAttribute(emptyOr(schema.Parses(netprobe.ParseProxy)),
		"An `http://`, `https://` or `socks5://` proxy. Default: `HTTPS_PROXY` or `HTTP_PROXY`, then `ALL_PROXY`, except for the hosts in `NO_PROXY`."),
}

// parsesValue is schema.Parses for the parsers of package input, whose errors need a subject.
func parsesValue(parse func(string) ([]byte, error)) func(string) error {
	return func(text string) error {
		if _, err := parse(text); err != nil {
			return fmt.Errorf("the value %w", err)
		}
		return nil
	}
}

func checkAudience(audience string) error {
	if strings.ContainsAny(audience, " \t\r\n") {
		return errors.New("an audience is a URL or a client ID, with no spaces")
	}
	return nil
}

// client parses the arguments. withIDToken adds the identity token later, since that needs the provider's credentials.
func (a requestArgs) client() (netprobe.Client, error) {
	client := netprobe.Client{Header: http.Header{}, Insecure: a.Insecure}
	switch {
	case a.Insecure && a.CACertPEM != "":
		return client, schema.On("insecure", errors.New("with insecure, ca_cert_pem would not be checked: remove one of them"))
	case a.ClientCertPEM != "" && a.ClientKeyPEM == "":
		return client, schema.On("client_cert_pem", errors.New("a client certificate needs client_key_pem"))
	case a.ClientCertPEM == "" && a.ClientKeyPEM != "":
		return client, schema.On("client_key_pem", errors.New("a client key needs client_cert_pem"))
	case a.ClientKeyPEM != "":
		pair, err := input.ParseKeyPair(input.PEM(a.ClientCertPEM), input.PEM(a.ClientKeyPEM))
		if err != nil {
			return client, schema.On("client_key_pem", fmt.Errorf("the value %w", err))
		}
		client.Certificates = []tls.Certificate{pair}
	}
	if a.CACertPEM != "" {
		client.Roots = x509.NewCertPool()
		client.Roots.AppendCertsFromPEM(input.PEM(a.CACertPEM))
	}
	err := errors.Join(
		parseInto(&client.ConnectTo, "connect_to", a.ConnectTo, netprobe.ParseAddress),
		parseInto(&client.Proxy, "proxy_url", a.ProxyURL, netprobe.ParseProxy),
		schema.On("request_headers", addHeaders(client.Header, a.RequestHeaders)),
		schema.On("request_headers_wo", addHeaders(client.Header, a.RequestHeadersWO)),
	)
	if err == nil && a.IDTokenAudience != "" && client.Header.Values("Authorization") != nil {
		err = schema.On("google_id_token_audience", errors.New("the token is sent as the Authorization header, which is already set: remove one of them"))
	}
	return client, err
}

// withIDToken makes client send an identity token, if the gate asks for one.
func (a requestArgs) withIDToken(e *env, client *netprobe.Client) error {
	if a.IDTokenAudience == "" {
		return nil
	}
	google, err := e.google()
	client.Token = func(ctx context.Context) (string, error) { return google.IDToken(ctx, a.IDTokenAudience) }
	return err
}

// id adds connect_to to the name of the target.
func (a requestArgs) id(target string, client netprobe.Client) string {
	if a.ConnectTo == "" {
		return target
	}
	return target + " at " + client.ConnectTo.String()
}

func addHeaders(header http.Header, given map[string]string) error {
	for name, text := range given {
		if header.Values(name) != nil {
			return fmt.Errorf("the header %s is given twice", http.CanonicalHeaderKey(name))
		}
		value, err := netprobe.ParseHeaderValue(text)
		if err == nil && http.CanonicalHeaderKey(name) == "Host" {
			err = netprobe.CheckHostHeader(value)
		}
		if err != nil {
			return err
		}
		header.Set(name, value)
	}
	return nil
}
