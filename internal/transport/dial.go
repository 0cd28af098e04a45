package transport

import (
	"cmp"
	"context"
	"net"
	"strings"
	"time"
)

// NextAddressDelay is how long one address of a host is tried alone, before the next is tried too.
const NextAddressDelay = 300 * time.Millisecond

// dialer opens TCP connections. Its timeout is short because the kernel retries at growing intervals, and a new
// attempt finds a restarted server sooner. Keep-alives end a request whose server has disappeared.
var dialer = net.Dialer{
	Timeout:         5 * time.Second,
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 3},
}

// Dial connects to a host and port. The DNS lookup does not count towards the connect timeout, as it would in
// net.Dialer, because one unresponsive DNS server would use up that timeout.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := Lookup(ctx, host)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	connect := func(ctx context.Context, ip net.IPAddr) (net.Conn, error) {
		return dialer.DialContext(ctx, network, net.JoinHostPort(ip.String(), port))
	}
	return FirstSuccess(ctx, ips, NextAddressDelay, connect, func(conn net.Conn) { _ = conn.Close() })
}

// Lookup returns the addresses of a host, of which there is at least one. Names under "localhost" are
// loopback addresses (RFC 6761), which not every resolver knows.
func Lookup(ctx context.Context, host string) ([]net.IPAddr, error) {
	if strings.HasSuffix(strings.TrimSuffix(host, "."), ".localhost") {
		return []net.IPAddr{{IP: net.IPv4(127, 0, 0, 1)}, {IP: net.IPv6loopback}}, nil
	}
	return dialer.Resolver.LookupIPAddr(ctx, host)
}

// FirstSuccess tries candidates in order, and returns the first success or else the first error.
// It starts the next candidate when one fails, or after delay. Later successes go to discard.
func FirstSuccess[C, T any](ctx context.Context, candidates []C, delay time.Duration, try func(context.Context, C) (T, error), discard func(T)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	returned := make(chan struct{})
	defer close(returned)
	successes, failures := make(chan T), make(chan error, len(candidates))
	attempt := func(candidate C) {
		value, err := try(ctx, candidate)
		if err != nil {
			failures <- err
			return
		}
		select {
		case successes <- value:
		case <-returned:
			discard(value)
		}
	}

	var firstErr error
	for started, failed := 0, 0; failed < len(candidates); {
		var startNext <-chan time.Time
		if started < len(candidates) {
			go attempt(candidates[started])
			started++
			startNext = time.After(delay)
		}
		select {
		case value := <-successes:
			return value, nil
		case err := <-failures:
			failed++
			firstErr = cmp.Or(firstErr, err)
		case <-startNext:
		}
	}
	var zero T
	return zero, firstErr
}
