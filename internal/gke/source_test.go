package gke

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/kube/endpoint"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// age makes the last lookup older, in place of waiting.
func (a *API) age(by time.Duration) {
	seen := a.cached(mainCluster)
	seen.began, seen.ended = seen.began.Add(-by), seen.ended.Add(-by)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cache[mainCluster] = seen
}

// setLookupEnd is like age, but the time that the test has taken so far does not add to it.
func (a *API) setLookupEnd(at time.Time) {
	seen := a.cached(mainCluster)
	seen.ended = at
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cache[mainCluster] = seen
}

// serverCheck returns a function that checks the API server and wants a verdict.
func serverCheck(t *testing.T, source connection.Source) func(wait.State, ...string) {
	probe := endpoint.Endpoint{}.Probe(source).Check
	return func(state wait.State, parts ...string) {
		t.Helper()
		_, got := probe(t.Context())
		waittest.Want(t, got, state, parts...)
	}
}

func TestChecksOfAServerCostFewGoogleReads(t *testing.T) {
	sim := googlesim.New(t)
	front, cluster := standInServer(t, sim)
	sim.Put(cluster)
	api := apiAt(sim, fixedToken)
	check := serverCheck(t, api.Source(mainCluster, Auto))
	check(wait.Ready)
	api.age(time.Hour)
	check(wait.Ready)
	if reads := len(sim.Requests(clusterReads)); reads != 1 {
		t.Fatalf("a server that answers cost %d reads", reads)
	}

	front.Down()
	start := time.Now()
	var gates sync.WaitGroup
	for range 10 {
		gates.Go(func() {
			check := serverCheck(t, api.Source(mainCluster, Auto))
			for range 10 {
				check(wait.Pending, "connection refused")
			}
		})
	}
	gates.Wait()
	if reads, most := len(sim.Requests(clusterReads))-1, 1+int(time.Since(start)/lookupInterval); reads < 1 || reads > most {
		t.Errorf("100 failed checks cost %d reads, want 1 to %d", reads, most)
	}
}

func TestASourceFollowsAClusterThatIsRecreated(t *testing.T) {
	sim := googlesim.New(t)
	oldFront, old := standInServer(t, sim)
	sim.Put(old)
	api := apiAt(sim, fixedToken)
	check := serverCheck(t, api.Source(mainCluster, Auto))
	check(wait.Ready)

	sim.Delete(old)
	oldFront.Down()
	check(wait.Pending, "connection refused")
	api.age(lookupInterval)
	check(wait.Pending, "does not exist")

	_, renewed := standInServer(t, sim)
	sim.Put(renewed)
	api.age(lookupInterval)
	check(wait.Ready)
}

func TestOnlyGKEsOwn404MeansGone(t *testing.T) {
	sim := googlesim.New(t)
	key := gcp.Settings{Credentials: sim.Key("deployer@demo-project.iam.gserviceaccount.com")}
	gone := func(settings gcp.Settings) bool {
		_, err := apiAt(sim, settings).Source(mainCluster, Auto).Config(t.Context())
		if _, judged := wait.Judge(err); !judged {
			t.Errorf("got %v, want a judged error", err)
		}
		return errors.Is(err, connection.ErrClusterGone)
	}
	for name, fault := range map[string]googlesim.Fault{
		"401": googlesim.Status(401), "403": googlesim.Status(403), "503": googlesim.Status(503),
		"a rate limit": googlesim.RateLimit(), "a proxy's 404": googlesim.Raw(404, "<html>"), "no answer": googlesim.Drop(),
	} {
		if sim.Fail(clusterReads, fault, 1); gone(fixedToken) {
			t.Errorf("%s reads as gone", name)
		}
	}
	if sim.Fail(googlesim.Match{Service: "oauth2"}, googlesim.Status(404), 1); gone(key) {
		t.Error("a 404 from the token service reads as gone")
	}
	if !gone(key) {
		t.Error("GKE's 404 does not read as gone")
	}
}

func TestTheLastAddressIsKeptWhileGKECannotBeRead(t *testing.T) {
	sim := googlesim.New(t)
	_, cluster := standInServer(t, sim)
	sim.Put(cluster)
	api := apiAt(sim, fixedToken)
	source := api.Source(mainCluster, Auto)
	check := serverCheck(t, source)
	check(wait.Ready)

	sim.Fail(clusterReads, googlesim.RateLimit(), googlesim.Always)
	for range 3 {
		source.Forget()
		api.setLookupEnd(time.Now().Add(-lookupInterval))
		check(wait.Ready)
	}
	if reads := len(sim.Requests(clusterReads)); reads != 2 {
		t.Errorf("got %d reads, want none after the rate limit", reads)
	}
}

func TestATokenThatExpiresAtTheAPIServer(t *testing.T) {
	sim := googlesim.New(t)
	_, cluster := standInServer(t, sim)
	sim.Put(cluster)
	renewable := serverCheck(t, apiAt(sim, gcp.Settings{Credentials: sim.Key("deployer@demo-project.iam.gserviceaccount.com")}).Source(mainCluster, Auto))
	api := apiAt(sim, fixedToken)
	fixed := serverCheck(t, api.Source(mainCluster, Auto))
	renewable(wait.Ready)
	fixed(wait.Ready)

	sim.ExpireTokens()
	renewable(wait.Ready)
	api.age(lookupInterval)
	fixed(wait.Denied, "Google access token worked earlier and has probably expired", "application default credentials")
}

func TestConfigEndsWithItsContext(t *testing.T) {
	sim := googlesim.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sim.Before(clusterReads, func(googlesim.Request) { cancel() })
	sim.Fail(clusterReads, googlesim.Hang(), 1)
	if _, err := apiAt(sim, fixedToken).Source(mainCluster, Auto).Config(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheTokenGoesToTheClusterAlone(t *testing.T) {
	sim := googlesim.New(t)
	_, cluster := standInServer(t, sim)
	other, _ := standInServer(t, sim)
	cluster.CA += other.CAPEM
	sim.Put(cluster)
	config, err := apiAt(sim, fixedToken).Source(mainCluster, Auto).Config(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := apiserver.NewConn(config)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if response, err := (&http.Client{Transport: conn}).Get(other.Host); err == nil {
		response.Body.Close()
	}
	if got := other.Requests(); len(got) > 0 {
		t.Errorf("another host got %v", got)
	}
}
