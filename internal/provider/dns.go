package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/netprobe"
	"terraform-provider-readiness/internal/wait"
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

func init() {
	register(definition[dnsArgs, dnsOut]{
		Name:         "dns",
		Description:  "Waits until a DNS name has the expected records, on every nameserver that is named.",
		PollInterval: 2 * time.Second,
		Attributes: []gate.Attribute{
			{
				Name: "name", Required: true,
				Description: "The whole name, with or without its last dot; no search domain is added. For `PTR` it may be an IP address.",
			},
			{
				Name: "type", Check: gate.OneOf(netprobe.RecordTypes()...),
				Description: "`A` (default), `AAAA`, `CAA`, `CNAME`, `MX`, `NS`, `PTR`, `SRV` or `TXT`.",
			},
			{
				Name: "expected", Kind: gate.Strings,
				Description: "The values, in any order, as a zone file or the `rrdatas` of a `google_dns_record_set` has them. Default: any record will do.",
			},
			{
				Name: "allow_extra", Kind: gate.Bool,
				Description: "Whether there may be records besides the `expected` ones. Default `true` for `TXT`, and `false` for the rest, where an old value still draws traffic.",
			},
			{
				Name: "nameservers", Kind: gate.Strings, Check: gate.Parses(netprobe.ParseAddress),
				Description: "The servers to ask, each a `host` or `host:port`. All must give the same records. Default: this machine's resolver.",
			},
			{Name: "records", Kind: gate.Strings, Role: gate.Output, Description: "The values found, in canonical form and sorted."},
		},
		Validate: func(args dnsArgs) error {
			_, err := args.probe()
			return err
		},
		Bind: bindDNS,
	})
}

func bindDNS(_ *env, args dnsArgs) (gate.Subject[dnsOut], error) {
	probe, err := args.probe()
	return gate.Subject[dnsOut]{
		ID:   probe.Name + "/" + probe.Type,
		What: fmt.Sprintf("The %s record of %q", probe.Type, probe.Name),
		Probe: func(ctx context.Context) (dnsOut, wait.Verdict) {
			records, verdict := probe.Look(ctx)
			return dnsOut{Records: records}, verdict
		},
	}, err
}

func (a dnsArgs) probe() (netprobe.DNS, error) {
	recordType := cmp.Or(a.Type, "A")
	name, err := netprobe.ParseDNSName(recordType, a.Name)
	probe := netprobe.DNS{Name: name, Type: recordType, AllowExtra: gate.Or(a.AllowExtra, recordType == "TXT")}
	mistakes := []error{gate.On("name", err), refuseEmpty("expected", a.Expected), refuseEmpty("nameservers", a.Nameservers)}
	for i, text := range a.Expected {
		value, err := netprobe.ParseRecord(recordType, text)
		probe.Expected, mistakes = append(probe.Expected, value), append(mistakes, gate.On(fmt.Sprintf("expected.%d", i), err))
	}
	if recordType == "CNAME" && len(slices.Compact(slices.Clone(probe.Expected))) > 1 {
		mistakes = append(mistakes, gate.On("expected", errors.New("a name has only one CNAME, and every value here must be there: keep one")))
	}
	for i, text := range a.Nameservers {
		server, err := netprobe.ParseAddress(text)
		probe.Nameservers, mistakes = append(probe.Nameservers, server), append(mistakes, gate.On(fmt.Sprintf("nameservers.%d", i), err))
	}
	return probe, errors.Join(mistakes...)
}

// refuseEmpty is for a list whose absence has a meaning. An empty one usually comes from a value
// that has not been filled in, and taking it for absent would check less than was meant.
func refuseEmpty(attribute string, list []string) error {
	if list != nil && len(list) == 0 {
		return gate.On(attribute, errors.New("the list is empty: check the value that feeds it"))
	}
	return nil
}

// filled is refuseEmpty for an optional text, ahead of its own check.
func filled(check func(string) error) func(string) error {
	return func(text string) error {
		if text == "" {
			return errors.New("the value is empty: check what feeds it, or pass null to leave it out")
		}
		return check(text)
	}
}
