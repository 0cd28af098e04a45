package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/netprobe"
)

type dnsArgs struct {
	Name        string   `tfsdk:"name"`
	Type        string   `tfsdk:"type"`
	Expected    []string `tfsdk:"expected"`
	AllowExtra  *bool    `tfsdk:"allow_extra"`
	Nameservers []string `tfsdk:"nameservers"`
}

type dnsOut struct {
	Records []string `tfsdk:"records"`
}

var dnsGate = definition[dnsArgs, dnsOut]{
	Name:         "dns",
	Description:  "Waits until a DNS name has the expected records, on every nameserver that is named.",
	PollInterval: 2 * time.Second,
	Attributes: []schema.Attribute{
		{
			Name: "name", Required: true,
			Description: "The whole name, with or without its last dot; no search domain is added. For `PTR` it may be an IP address.",
		},
		{
			Name: "type", Check: schema.OneOf(netprobe.RecordTypes()...),
			Description: "`A` (default), `AAAA`, `CAA`, `CNAME`, `MX`, `NS`, `PTR`, `SRV` or `TXT`.",
		},
		{
			Name: "expected", Kind: schema.Strings,
			Description: "The values, in any order, as a zone file or the `rrdatas` of a `google_dns_record_set` has them. Default: any record will do.",
		},
		{
			Name: "allow_extra", Kind: schema.Bool,
			Description: "Whether there may be records besides the `expected` ones. Default `true` for `TXT`, and `false` for the rest, where an old value still gets traffic.",
		},
		{
			Name: "nameservers", Kind: schema.Strings, Check: schema.Parses(netprobe.ParseAddress),
			Description: "The servers to ask, each a `host` or `host:port`. All must give the same records. Default: this machine's resolver.",
		},
		{Name: "records", Kind: schema.Strings, Role: schema.Output, Description: "The values found, in canonical form and sorted."},
	},
	Validate: func(args dnsArgs) error {
		_, err := args.probe()
		return err
	},
	WhenSkipped: func(args dnsArgs) (dnsArgs, bool) {
		args.Expected = nil
		return args, true
	},
	Bind: bindDNS,
}

func bindDNS(_ *env, args dnsArgs) (gate.Subject[dnsOut], error) {
	probe, err := args.probe()
	return gate.Subject[dnsOut]{
		ID:    probe.Name + "/" + probe.Type,
		What:  fmt.Sprintf("The %s record of %q", probe.Type, probe.Name),
		Probe: withOutputs(probe.Check, func(records []string) dnsOut { return dnsOut{Records: records} }),
	}, err
}

func (a dnsArgs) probe() (netprobe.DNS, error) {
	recordType := cmp.Or(a.Type, "A")
	name, nameErr := netprobe.ParseDNSName(recordType, a.Name)
	expected, expectedErr := parseEach("expected", a.Expected, func(text string) (string, error) { return netprobe.ParseRecord(recordType, text) })
	if expectedErr == nil && recordType == "CNAME" && len(slices.Compact(slices.Clone(expected))) > 1 {
		expectedErr = schema.On("expected", errors.New("a name has only one CNAME, and every value here must be there: keep one"))
	}
	servers, serversErr := parseEach("nameservers", a.Nameservers, netprobe.ParseAddress)
	probe := netprobe.DNS{Name: name, Type: recordType, Expected: expected, AllowExtra: schema.Or(a.AllowExtra, recordType == "TXT"), Nameservers: servers}
	return probe, errors.Join(schema.On("name", nameErr), refuseEmpty("expected", a.Expected), refuseEmpty("nameservers", a.Nameservers), expectedErr, serversErr)
}
