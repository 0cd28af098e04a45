package netprobe

import (
	"context"
	"net/url"

	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// TCP is a port that must accept connections.
type TCP struct {
	Address Address
	// Proxy, if nil, comes from ALL_PROXY and NO_PROXY.
	Proxy *url.URL
}

// Check connects, sends nothing and disconnects.
func (t TCP) Check(ctx context.Context) (struct{}, wait.Verdict) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	via, err := proxyFor(t.Proxy, "", t.Address)
	if err == nil {
		_, err = transport.Connect(ctx, t.Address.String(), via)
	}
	if err != nil {
		return struct{}{}, advice.Verdict(t.Address.String(), err)
	}
	return struct{}{}, wait.Readyf("%s accepts connections", t.Address)
}
