package provider

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/netprobe"
)

type grpcArgs struct {
	requestArgs
	Address   string `tfsdk:"address"`
	Service   string `tfsdk:"service"`
	Plaintext bool   `tfsdk:"plaintext"`
}

var grpcGate = definition[grpcArgs, struct{}]{
	Name:         "grpc",
	Description:  "Waits until a gRPC server's standard health service answers `SERVING`.",
	PollInterval: time.Second,
	Attributes: slices.Concat(requestAttributes, []schema.Attribute{
		{
			Name: "address", Required: true, Check: schema.Parses(netprobe.ParseAddress),
			Description: "`host:port`, with no scheme. With TLS, the port defaults to 443.",
		},
		{Name: "service", Description: "The service to ask about, such as `shop.v1.Orders`. Default: the server as a whole."},
		{Name: "plaintext", Kind: schema.Bool, Description: "Connect without TLS. Default `false`."},
	}),
	Validate: func(args grpcArgs) error {
		_, err := args.probe()
		return err
	},
	Bind: bindGRPC,
}

func bindGRPC(e *env, args grpcArgs) (gate.Subject[struct{}], error) {
	probe, err := args.probe()
	err = errors.Join(err, args.withIDToken(e, &probe.Client))
	id := args.id(strings.TrimSuffix(probe.Address.String()+"/"+probe.Service, "/"), probe.Client)
	return gate.Subject[struct{}]{ID: id, What: "gRPC service " + id, Goal: "serving", Probe: probe.Check}, err
}

func (a grpcArgs) probe() (netprobe.GRPC, error) {
	client, err := a.client()
	probe := netprobe.GRPC{Client: client, Service: strings.TrimSpace(a.Service), Plaintext: a.Plaintext}
	err = errors.Join(err,
		parseInto(&probe.Address, "address", a.Address, netprobe.ParseAddress),
		schema.On("request_headers", checkMetadata(a.RequestHeaders)),
		schema.On("request_headers_wo", checkMetadata(a.RequestHeadersWO)),
	)
	switch {
	case err != nil:
	case a.Plaintext && probe.Address.Port == "":
		err = schema.On("address", errors.New(`without TLS there is no default port: write "host:port"`))
	case a.Plaintext && (a.Insecure || a.CACertPEM != "" || a.ClientCertPEM != ""):
		err = schema.On("plaintext", errors.New("plaintext turns TLS off, so insecure, ca_cert_pem and client_cert_pem would be ignored: remove them, or plaintext"))
	}
	probe.Address.Port = cmp.Or(probe.Address.Port, "443")
	return probe, err
}

func checkMetadata(headers map[string]string) error {
	for name, value := range headers {
		if err := netprobe.CheckMetadata(name, value); err != nil {
			return err
		}
	}
	return nil
}
