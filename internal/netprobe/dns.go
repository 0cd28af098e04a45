package netprobe

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"

	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

const (
	// queryTimeout is short because a lost datagram is never answered: the next check asks again.
	queryTimeout = 3 * time.Second
	// udpSize is the largest answer that crosses common networks unfragmented.
	udpSize = 1232
)

// DNS is a set of records that must be published. Its name and values are in canonical form.
type DNS struct {
	Name string
	Type string
	// Expected lists the values that must be there. If it is empty, any record will do.
	Expected []string
	// AllowExtra lets there be records besides the expected ones.
	AllowExtra bool
	// Nameservers must all agree. If there are none, this machine's resolvers are asked.
	Nameservers []Address
}

// response is what one nameserver said.
type response struct {
	server  string
	message *dns.Msg
	err     error
}

// Check asks the nameservers, and returns the records, sorted.
func (d DNS) Check(ctx context.Context) ([]string, wait.Verdict) {
	if len(d.Nameservers) == 0 {
		return d.judge([]response{d.askAny(ctx, systemResolvers(ctx))})
	}
	responses := make([]response, len(d.Nameservers))
	var group sync.WaitGroup
	for i, server := range d.Nameservers {
		group.Go(func() { responses[i] = d.ask(ctx, server) })
	}
	group.Wait()
	return d.judge(responses)
}

// askAny uses servers as the system resolver does: each is tried if the one before it fails.
func (d DNS) askAny(ctx context.Context, servers []Address) response {
	last := response{err: wait.Pendingf("this machine has no DNS resolver").Hintf("Set nameservers.").Err(nil)}
	for _, server := range servers {
		last = d.ask(ctx, server)
		if last.err == nil && (last.message.Rcode == dns.RcodeSuccess || last.message.Rcode == dns.RcodeNameError) {
			break
		}
	}
	return last
}

func (d DNS) ask(ctx context.Context, server Address) response {
	ips, err := transport.Lookup(ctx, server.Host)
	if err != nil {
		return response{server: server.String(), err: err}
	}
	addresses := make([]string, len(ips))
	for i, ip := range ips {
		addresses[i] = net.JoinHostPort(ip.String(), cmp.Or(server.Port, "53"))
	}
	message, err := d.queryAny(ctx, addresses)
	return response{server: server.String(), message: message, err: err}
}

// queryAny returns the first answer from the addresses of one server. UDP has no handshake, so only
// the query itself shows that an address is silent, as IPv6 often is.
func (d DNS) queryAny(ctx context.Context, addresses []string) (*dns.Msg, error) {
	return transport.FirstSuccess(ctx, addresses, transport.NextAddressDelay, d.query, func(*dns.Msg) {})
}

func (d DNS) query(ctx context.Context, address string) (*dns.Msg, error) {
	question := new(dns.Msg).SetQuestion(d.Name, dns.StringToType[d.Type]).SetEdns0(udpSize, false)
	message, err := exchange(ctx, "udp", address, question)
	if err == nil && message.Rcode == dns.RcodeFormatError {
		// The server may not know EDNS.
		question.Extra = nil
		message, err = exchange(ctx, "udp", address, question)
	}
	// A message cut in the middle of a record comes with an error, but its header is good.
	if message != nil && message.Truncated {
		message, err = exchange(ctx, "tcp", address, question)
	}
	if err == nil && (!message.Response || message.Truncated) {
		err = errors.New("not a whole answer")
	}
	return message, err
}

func exchange(ctx context.Context, network, address string, question *dns.Msg) (*dns.Msg, error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	client := dns.Client{Net: network, Timeout: queryTimeout}
	conn, err := client.DialContext(ctx, address)
	if err != nil {
		return nil, err
	}
	// The client honours a context's deadline, but not its cancellation.
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	message, _, err := client.ExchangeWithConnContext(ctx, question, conn)
	return message, err
}

// systemResolvers returns this machine's resolvers. Go knows how to find them on every system but
// has no call for it, so this records the addresses that its resolver would connect to. Nothing is sent.
func systemResolvers(ctx context.Context) []Address {
	var (
		mutex   sync.Mutex
		servers []Address
	)
	resolver := net.Resolver{PreferGo: true, Dial: func(_ context.Context, _, address string) (net.Conn, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if host, port, err := net.SplitHostPort(address); err == nil && !slices.Contains(servers, Address{host, port}) {
			servers = append(servers, Address{host, port})
		}
		return nil, errors.ErrUnsupported
	}}
	_, _ = resolver.LookupTXT(ctx, "invalid.")
	mutex.Lock()
	defer mutex.Unlock()
	return slices.Clone(servers)
}
