package netprobe

import (
	"context"
	"fmt"
	"net"
	"slices"
	"testing"

	"github.com/miekg/dns"

	"terraform-provider-readiness/internal/sandbox/nameserver"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func serveDNS(t *testing.T, records ...string) Address {
	t.Helper()
	return must(ParseAddress(nameserver.Start(t, records...).Address))
}

func TestRecordsCompareInCanonicalForm(t *testing.T) {
	for _, c := range []struct{ recordType, published, expected, canonical string }{
		{"A", "192.0.2.7", " 192.0.2.7\n", "192.0.2.7"},
		{"AAAA", "2001:db8::7", "2001:0DB8:0:0::0007", "2001:db8::7"},
		{"CNAME", "LB.Example.", "lb.example", "lb.example."},
		{"CNAME", "xn--bcher-kva.example.", "bücher.example", "xn--bcher-kva.example."},
		{"CNAME", "7.0/25.2.0.192.in-addr.arpa.", "7.0/25.2.0.192.in-addr.arpa", "7.0/25.2.0.192.in-addr.arpa."},
		{"NS", "ns1.example.", "NS1.example.", "ns1.example."},
		{"PTR", "www.example.", "www.example", "www.example."},
		{"MX", "10 Mail.example.", "10   mail.example", "10 mail.example."},
		{"MX", "0 .", "0 .", "0 ."},
		{"SRV", "0 5 5060 SIP.example.", "0 5 5060 sip.example", "0 5 5060 sip.example."},
		{"CAA", `0 issue "pki.goog; a=b"`, `0 ISSUE "pki.goog; a=b"`, `0 issue "pki.goog; a=b"`},
		{"TXT", `"v=DKIM1; " "p=Ab"`, "v=DKIM1; p=Ab", "v=DKIM1; p=Ab"},
		{"TXT", `"v=spf1 -all"`, `"v=spf1" " -all"`, "v=spf1 -all"},
		{"TXT", `"a \"b\" \\ \195\169"`, `a "b" \ é`, `a "b" \ é`},
	} {
		t.Run(c.recordType+" "+c.published, func(t *testing.T) {
			probe := DNS{
				Name: must(ParseDNSName(c.recordType, "App.Test")), Type: c.recordType,
				Expected:    []string{must(ParseRecord(c.recordType, c.expected))},
				Nameservers: []Address{serveDNS(t, "APP.test. "+c.recordType+" "+c.published)},
			}
			records, verdict := probe.Check(t.Context())
			waittest.Want(t, verdict, wait.Ready)
			if !slices.Equal(records, []string{c.canonical}) {
				t.Errorf("got %q, want %q", records, c.canonical)
			}
		})
	}
}

func TestBadRecordsAndNames(t *testing.T) {
	for _, c := range [][2]string{
		{"A", ""}, {"A", "lb.example"}, {"A", "2001:db8::7"}, {"A", "192.0.2.7 192.0.2.8"}, {"A", "192.0.2.7\n. A 192.0.2.8"},
		{"AAAA", "192.0.2.7"}, {"MX", "mail.example"}, {"SRV", "1 2 sip.example"}, {"TXT", `"open`}, {"CNAME", "a b"},
		{"CNAME", "https://lb.example"}, {"CNAME", "192.0.2.7"}, {"CNAME", "lb.example:443"}, {"NS", "ns1.example,ns2.example"},
		{"MX", "10 192.0.2.7"}, {"SRV", "0 5 5060 sip.example:5060"},
	} {
		if got, err := ParseRecord(c[0], c[1]); err == nil {
			t.Errorf("%q was read as %q", c, got)
		}
	}
	for given, want := range map[[2]string]string{
		{"TXT", "_acme-challenge.App.test"}: "_acme-challenge.app.test.", {"A", "*.app.test."}: "*.app.test.",
		{"PTR", "192.0.2.7"}: "7.2.0.192.in-addr.arpa.", {"A", "192.0.2.7"}: "", {"A", "https://app.test"}: "", {"A", "a..test"}: "",
	} {
		if got, err := ParseDNSName(given[0], given[1]); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestDNSVerdicts(t *testing.T) {
	const one, two = "app.test. A 192.0.2.1", "app.test. A 192.0.2.2"
	first := []string{"192.0.2.1"}
	for name, c := range map[string]struct {
		zones  [][]string
		probe  DNS
		want   wait.State
		phrase string
	}{
		"any record":          {[][]string{{one}}, DNS{}, wait.Ready, `is "192.0.2.1"`},
		"no name":             {[][]string{{}}, DNS{}, wait.Pending, "no such name"},
		"other type":          {[][]string{{"app.test. TXT x"}}, DNS{}, wait.Pending, "no A record"},
		"old value":           {[][]string{{two}}, DNS{Expected: first}, wait.Pending, `has "192.0.2.2", and lacks "192.0.2.1"`},
		"old value lingers":   {[][]string{{one, two}}, DNS{Expected: first}, wait.Pending, "allow_extra"},
		"extra allowed":       {[][]string{{one, two}}, DNS{Expected: first, AllowExtra: true}, wait.Ready, ""},
		"any order":           {[][]string{{one, two}, {two, one}}, DNS{}, wait.Ready, ""},
		"one server lags":     {[][]string{{one}, {}}, DNS{}, wait.Pending, "no such name"},
		"servers differ":      {[][]string{{one}, {one}, {two}}, DNS{}, wait.Pending, "disagree"},
		"extras differ":       {[][]string{{one}, {one, two}}, DNS{Expected: first, AllowExtra: true}, wait.Pending, "disagree"},
		"alias":               {[][]string{{"app.test. CNAME lb.test.", "lb.test. A 192.0.2.1"}}, DNS{Expected: first}, wait.Ready, ""},
		"alias leads nowhere": {[][]string{{"app.test. CNAME lb.example."}}, DNS{}, wait.Pending, "alias for lb.example."},
		"alias loop":          {[][]string{{"app.test. CNAME b.test.", "b.test. CNAME app.test."}}, DNS{}, wait.Pending, "no A record"},
	} {
		t.Run(name, func(t *testing.T) {
			c.probe.Name, c.probe.Type = "app.test.", "A"
			for _, zone := range c.zones {
				c.probe.Nameservers = append(c.probe.Nameservers, serveDNS(t, zone...))
			}
			_, verdict := c.probe.Check(t.Context())
			waittest.Want(t, verdict, c.want, c.phrase)
		})
	}
}

func TestAnswersThatProveNothing(t *testing.T) {
	probe := DNS{Name: "app.test.", Type: "A"}
	stray := &dns.Msg{Answer: []dns.RR{must(dns.NewRR("other.test. A 192.0.2.1"))}}
	for phrase, message := range map[string]*dns.Msg{
		"no A record":              stray,
		`refers to "ns1.example."`: {Ns: []dns.RR{must(dns.NewRR("app.test. NS ns1.example."))}},
		"has no A record":          {MsgHdr: dns.MsgHdr{Authoritative: true}, Ns: []dns.RR{must(dns.NewRR("test. NS ns1.example."))}},
		"SERVFAIL":                 {MsgHdr: dns.MsgHdr{Rcode: dns.RcodeServerFailure}},
		"REFUSED":                  {MsgHdr: dns.MsgHdr{Rcode: dns.RcodeRefused}},
		"TTL":                      {MsgHdr: dns.MsgHdr{Rcode: dns.RcodeNameError, RecursionAvailable: true}},
	} {
		_, verdict := probe.judge([]response{{server: "ns", message: message}})
		waittest.Want(t, verdict, wait.Pending, phrase)
	}
}

func TestTextThatLostItsSpacesIsExplained(t *testing.T) {
	probe := DNS{Name: "app.test.", Type: "TXT", Expected: []string{"v=spf1 -all"}}
	for published, phrase := range map[string]string{"v=spf1 -all": "lost its spaces", `"v=spf1 ~all"`: "Check the record"} {
		probe.Nameservers = []Address{serveDNS(t, "app.test. TXT "+published)}
		_, verdict := probe.Check(t.Context())
		waittest.Want(t, verdict, wait.Pending, phrase)
	}
}

func TestDelegationIsReadFromAReferral(t *testing.T) {
	referral := &dns.Msg{Ns: []dns.RR{must(dns.NewRR("app.test. NS ns1.example."))}}
	for name, want := range map[string]wait.State{"app.test.": wait.Ready, "below.app.test.": wait.Pending} {
		_, verdict := DNS{Name: name, Type: "NS"}.judge([]response{{server: "ns", message: referral}})
		waittest.Want(t, verdict, want)
	}
}

func TestTruncatedAnswerIsFetchedOverTCP(t *testing.T) {
	var zone []string
	for i := range 200 {
		zone = append(zone, fmt.Sprintf("app.test. A 192.0.2.%d", i))
	}
	records, verdict := DNS{Name: "app.test.", Type: "A", Nameservers: []Address{serveDNS(t, zone...)}}.Check(t.Context())
	waittest.Want(t, verdict, wait.Ready, "194 more")
	if len(records) != len(zone) {
		t.Errorf("got %d records of %d", len(records), len(zone))
	}
}

func TestSilentNameserverKeepsTheGateWaitingAndEndsWithTheCheck(t *testing.T) {
	silent := must(new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = silent.Close() })
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _, _ = silent.ReadFrom(make([]byte, udpSize))
		cancel()
	}()
	address := must(ParseAddress(silent.LocalAddr().String()))
	_, verdict := DNS{Name: "app.test.", Type: "A", Nameservers: []Address{serveDNS(t, "app.test. A 192.0.2.1"), address}}.Check(ctx)
	waittest.Want(t, verdict, wait.Pending, "nameserver "+address.String()+" did not answer")
}

func TestSystemResolversStandInForEachOther(t *testing.T) {
	if servers := systemResolvers(t.Context()); len(servers) == 0 || servers[0].Port != "53" {
		t.Errorf("got the resolvers %v", servers)
	}
	refusing := nameserver.Start(t)
	refusing.Refuse()
	down, empty, full := must(ParseAddress(refusing.Address)), serveDNS(t), serveDNS(t, "app.test. A 192.0.2.1")
	probe := DNS{Name: "app.test.", Type: "A"}
	for want, servers := range map[Address][]Address{full: {down, full, empty}, empty: {empty, full}} {
		if got := probe.askAny(t.Context(), servers).server; got != want.String() {
			t.Errorf("of %v, %s was believed; want %s", servers, got, want)
		}
	}
}

func TestAServersSilentAddressDoesNotHideItsOthers(t *testing.T) {
	silent := must(new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"))
	defer silent.Close()
	server := serveDNS(t, "app.test. A 192.0.2.7")
	probe := DNS{Name: "app.test.", Type: "A"}
	message, err := probe.queryAny(t.Context(), []string{silent.LocalAddr().String(), server.String()})
	if err != nil || len(message.Answer) != 1 {
		t.Errorf("got %v, %v", message, err)
	}
	probe.Nameservers = []Address{{"ns.localhost", server.Port}}
	waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Ready)
}

func TestAServerWithoutEDNSIsAskedAgain(t *testing.T) {
	conn := must(new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"))
	started := make(chan struct{})
	server := &dns.Server{PacketConn: conn, NotifyStartedFunc: func() { close(started) }}
	server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetRcodeFormatError(query)
		if query.IsEdns0() == nil {
			reply.SetReply(query).Answer = []dns.RR{must(dns.NewRR("app.test. A 192.0.2.7"))}
		}
		_ = w.WriteMsg(reply)
	})
	go func() { _ = server.ActivateAndServe() }()
	<-started
	defer func() { _ = server.Shutdown() }()
	probe := DNS{Name: "app.test.", Type: "A", Nameservers: []Address{must(ParseAddress(conn.LocalAddr().String()))}}
	waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Ready)
}
