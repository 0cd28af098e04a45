package provider

import (
	"errors"
	"strconv"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/netprobe"
)

// tcpCheckTimeout limits one connection attempt, and allows for two lost packets. After that the operating
// system retries so seldom that a new attempt notices an opened firewall sooner.
const tcpCheckTimeout = 5 * time.Second

type tcpArgs struct {
	Host     string `tfsdk:"host"`
	Port     int64  `tfsdk:"port"`
	ProxyURL string `tfsdk:"proxy_url"`
}

var tcpGate = definition[tcpArgs, struct{}]{
	Name:         "tcp",
	Description:  "Waits until a TCP port accepts connections.",
	PollInterval: time.Second,
	Attributes: []schema.Attribute{
		{Name: "host", Required: true, Check: schema.Parses(netprobe.ParseHost), Description: "A name or an IP address."},
		{Name: "port", Kind: schema.Int, Required: true, CheckInt: schema.Between(1, 65535), Description: "The port."},
		proxyURLAttribute(emptyOr(schema.Parses(netprobe.ParseProxy)),
			"An `http://`, `https://` or `socks5://` proxy to connect through. Default: `ALL_PROXY`, except for the hosts in `NO_PROXY`."),
	},
	Bind: bindTCP,
}

func bindTCP(_ *env, args tcpArgs) (gate.Subject[struct{}], error) {
	probe := netprobe.TCP{Address: netprobe.Address{Port: strconv.FormatInt(args.Port, 10)}}
	err := errors.Join(
		parseInto(&probe.Address.Host, "host", args.Host, netprobe.ParseHost),
		parseInto(&probe.Proxy, "proxy_url", args.ProxyURL, netprobe.ParseProxy),
	)
	return gate.Subject[struct{}]{
		ID:           probe.Address.String(),
		What:         "TCP port " + probe.Address.String(),
		Goal:         "open",
		Probe:        probe.Check,
		CheckTimeout: tcpCheckTimeout,
	}, err
}
