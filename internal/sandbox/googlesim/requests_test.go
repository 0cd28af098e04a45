package googlesim

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestFaultsAndScripts(t *testing.T) {
	c := newClient(t)
	c.Fail(Match{Service: "compute"}, RateLimit(), 1)
	c.Script(Match{Path: "/networks$"}, nil, nil, func() { c.Put(Network{Name: "third"}) })
	stop := c.Fail(Match{Service: "sqladmin"}, RateLimit(), Always)

	c.want(networksURL, 403, "rateLimitExceeded")
	c.want(networksURL, 200, "!third")
	c.want(networksURL, 200, "third")
	c.want("GET "+sqlURL+"instances", 429)
	c.want("GET "+sqlURL+"instances", 429)
	stop()
	c.want("GET "+sqlURL+"instances", 200)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := c.Await(ctx, Match{Service: "compute"}, 3); err != nil {
		t.Error(err)
	}
	if err := c.Await(ctx, Match{Service: "compute"}, 4); !errors.Is(err, context.Canceled) {
		t.Errorf("a wait for a request that never came ended with %v", err)
	}
}

func TestTrapsRefuseAndReport(t *testing.T) {
	c := newClient(t)
	c.want("GET "+c.URL+"/computeMetadata/v1/instance/service-accounts/default/token", 403)
	if got, want := c.Strays(), []string{"metadata /computeMetadata/v1/instance/service-accounts/default/token"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
