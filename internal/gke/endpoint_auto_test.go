package gke

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/kube/endpoint"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
)

func TestAutoPassesOverAnEndpointThatNeverAnswers(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	sim := googlesim.New(t)
	private, cluster := standInServer(t, sim)
	cluster.Endpoint, cluster.PrivateEndpoint = silent.Addr().String(), private.Address
	sim.Put(cluster)
	source := apiAt(sim, fixedToken).Source(mainCluster, Auto)

	kubetest.Eventually(t, endpoint.Endpoint{}.Probe(source).Check, wait.Ready)
	kubetest.WantText(t, source.Warning(), "public endpoint (https://"+cluster.Endpoint, "private endpoint ("+private.Host, `endpoint = "private"`)
}

func TestAutoFallsBackDuringAnOutageAndReturns(t *testing.T) {
	t.Parallel()
	sim := googlesim.New(t)
	public, cluster := standInServer(t, sim)
	private, _ := standInServer(t, sim)
	cluster.PrivateEndpoint, cluster.CA = private.Address, public.CAPEM+private.CAPEM
	sim.Put(cluster)
	source := apiAt(sim, fixedToken).Source(mainCluster, Auto)
	probe := endpoint.Endpoint{}.Probe(source)
	readyAt := func(host string) wait.Probe[struct{}] {
		return func(ctx context.Context) (struct{}, wait.Verdict) {
			_, verdict := probe.Check(ctx)
			if !strings.HasPrefix(verdict.Identity, host) {
				verdict.State = wait.Pending
			}
			return struct{}{}, verdict
		}
	}

	kubetest.Eventually(t, readyAt(public.Host), wait.Ready)
	public.Down()
	kubetest.Eventually(t, readyAt(private.Host), wait.Ready)
	kubetest.WantText(t, source.Warning(), "could not be reached")
	if err := public.Up(); err != nil {
		t.Fatal(err)
	}
	kubetest.Eventually(t, readyAt(public.Host), wait.Ready)
	if warning := source.Warning(); warning != "" {
		t.Errorf("back on the public endpoint, it warns: %s", warning)
	}
}

func TestAutoSearchesThroughTheProxy(t *testing.T) {
	sim := googlesim.New(t)
	public, cluster := standInServer(t, sim)
	cluster.PrivateEndpoint = "127.0.0.3:1"
	sim.Put(cluster)
	proxy := httptest.NewServer(kubetest.Answering(http.StatusProxyAuthRequired, ""))
	defer proxy.Close()
	source := apiAt(sim, fixedToken).Source(mainCluster, Auto)
	source.Proxy = &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()}

	serverCheck(t, source)(wait.Denied, "proxy "+source.Proxy.Host+" wants credentials (407)")
	if public.Connections() > 0 {
		t.Error("a connection bypassed the proxy")
	}
}
