package transport

import (
	"context"
	"net"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/nameserver"
)

func TestASlowDNSLookupDoesNotUseUpTheConnectTimeout(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	// Nothing listens at the first address.
	dns := nameserver.Start(t, "api.example.com. 60 IN A 127.0.0.2", "api.example.com. 60 IN A 127.0.0.1")
	defer func(timeout time.Duration) { dialer.Timeout, dialer.Resolver = timeout, nil }(dialer.Timeout)
	dialer.Timeout = time.Second
	dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		time.Sleep(1100 * time.Millisecond)
		return new(net.Dialer).DialContext(ctx, network, dns.Address)
	}}

	conn, err := Dial(t.Context(), "tcp", "api.example.com.:"+port)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}
