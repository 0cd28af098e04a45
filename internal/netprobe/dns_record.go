package netprobe

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"terraform-provider-readiness/internal/input"
)

// recordExamples has a value of each type of record that the gate supports.
var recordExamples = map[string]string{
	"A":     "192.0.2.7",
	"AAAA":  "2001:db8::7",
	"CAA":   `0 issue "pki.goog"`,
	"CNAME": "www.example.com.",
	"MX":    "10 mail.example.com.",
	"NS":    "ns1.example.com.",
	"PTR":   "www.example.com.",
	"SRV":   "0 5 5060 sip.example.com.",
	"TXT":   "v=spf1 -all",
}

// RecordTypes lists the types of record that the gate supports.
func RecordTypes() []string { return slices.Sorted(maps.Keys(recordExamples)) }

// ParseDNSName returns a name in canonical form. For a PTR record it may be an IP address.
func ParseDNSName(recordType, text string) (string, error) {
	text = strings.TrimSpace(text)
	if reverse, err := dns.ReverseAddr(text); err == nil {
		if recordType != "PTR" {
			return "", errors.New(`an IP address has only records of type "PTR"`)
		}
		return reverse, nil
	}
	rest, wildcard := strings.CutPrefix(text, "*.")
	name, ok := asciiName(rest)
	if !ok {
		return "", errors.New("this must be a domain name alone, such as www.example.com")
	}
	if wildcard {
		name = "*." + name
	}
	return dns.Fqdn(name), nil
}

// ParseRecord returns a record's value in canonical form. It reads what a zone file has after
// the type, with or without the last dot of a name; a TXT value may also be bare text.
func ParseRecord(recordType, text string) (string, error) {
	if recordType == "TXT" && !strings.HasPrefix(text, `"`) {
		return text, nil
	}
	text = strings.TrimSpace(text)
	// A line break would start another record, or a directive.
	if text != "" && !strings.ContainsAny(text, "\r\n") {
		if record, ok := dns.NewZoneParser(strings.NewReader(". 0 IN "+recordType+" "+text), ".", "").Next(); ok {
			if value := recordValue(record); value != "" && !invalidTarget(record) {
				return value, nil
			}
		}
	}
	return "", fmt.Errorf("%q is not a value of type %s, such as %s", text, recordType, recordExamples[recordType])
}

// invalidTarget reports whether a record points at a URL, an address, a host and port or a list. The zone
// file parser would accept those as names. Other unusual names are allowed, such as the "0/25" of a classless reverse zone.
func invalidTarget(record dns.RR) bool {
	switch record.(type) {
	case *dns.CNAME, *dns.MX, *dns.NS, *dns.SRV:
		target := dns.Field(record, dns.NumField(record))
		_, err := netip.ParseAddr(strings.TrimSuffix(target, "."))
		return err == nil || strings.ContainsAny(target, ":,")
	default:
		return false
	}
}

// recordValue returns the canonical form: the shortest for an address, lower case and a last dot
// for a name, and for TXT its strings joined, without quotes or escapes.
func recordValue(record dns.RR) string {
	switch r := record.(type) {
	case *dns.A:
		return addressValue(r.A.To4())
	case *dns.AAAA:
		return addressValue(r.AAAA)
	case *dns.CAA:
		return fmt.Sprintf("%d %s %q", r.Flag, strings.ToLower(r.Tag), unescape(r.Value))
	case *dns.CNAME:
		return nameValue(r.Target)
	case *dns.MX:
		return fmt.Sprintf("%d %s", r.Preference, nameValue(r.Mx))
	case *dns.NS:
		return nameValue(r.Ns)
	case *dns.PTR:
		return nameValue(r.Ptr)
	case *dns.SRV:
		return fmt.Sprintf("%d %d %d %s", r.Priority, r.Weight, r.Port, nameValue(r.Target))
	case *dns.TXT:
		return unescape(strings.Join(r.Txt, ""))
	default:
		return ""
	}
}

func addressValue(ip []byte) string {
	if address, ok := netip.AddrFromSlice(ip); ok {
		return address.String()
	}
	return ""
}

func nameValue(name string) string {
	if ascii, ok := asciiName(name); ok {
		return ascii
	}
	return strings.ToLower(name)
}

var escapePattern = input.LazyRegexp(`\\([0-9]{3}|.)`)

// unescape decodes a zone file's \X and \DDD. Terraform's strings are UTF-8, so other bytes are replaced.
func unescape(text string) string {
	return strings.ToValidUTF8(escapePattern().ReplaceAllStringFunc(text, func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 10, 8); err == nil && len(escape) > 2 {
			return string([]byte{byte(code)})
		}
		return escape[1:]
	}), "\uFFFD")
}
