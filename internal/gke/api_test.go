package gke

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
)

var (
	mainCluster  = resourcename.Name{Project: googlesim.DefaultProject, Scope: "locations/" + googlesim.DefaultZone, Kind: resourcename.Clusters, Name: "main"}
	clusterReads = googlesim.Match{Service: "container", Path: "/clusters/main$"}
	fixedToken   = gcp.Settings{AccessToken: googlesim.DefaultToken}
)

func apiAt(sim *googlesim.Sim, settings gcp.Settings) *API {
	settings.VersionedEndpoints = map[gcp.Service]string{gcp.Container: sim.Endpoint("container")}
	return NewAPI(gcp.NewClient(settings))
}

// standInServer starts a ready API server that takes the simulator's tokens, and returns a cluster that has it.
func standInServer(t *testing.T, sim *googlesim.Sim) (*controlplane.Front, googlesim.Cluster) {
	t.Helper()
	front, err := controlplane.NewFront(controlplane.Connection{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(front.Close)
	front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := sim.Authenticate(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); !ok {
			controlplane.Refuse(http.StatusUnauthorized).ServeHTTP(w, r)
			return
		}
		fmt.Fprint(w, map[string]string{"/readyz": "ok", "/api": `{"versions": ["v1"]}`}[r.URL.Path])
	}))
	return front, googlesim.Cluster{Name: "main", Endpoint: front.Address, CA: front.CAPEM}
}

// expectVerdict wants the state, and each part somewhere in the verdict's text.
func expectVerdict(t *testing.T, got wait.Verdict, state wait.State, parts ...string) {
	t.Helper()
	text := strings.Join(append([]string{got.Reason, got.Detail, got.Hint}, got.Warnings...), "\n")
	if got.State != state {
		t.Errorf("got %s, want %s:\n%s", got.State, state, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestTheGeneratedClientDoesNotRetry(t *testing.T) {
	for _, code := range []int{429, 503, 504} {
		sim := googlesim.New(t)
		sim.Put(googlesim.Cluster{Name: "main"})
		api := apiAt(sim, fixedToken)
		sim.Fail(googlesim.Match{}, googlesim.Status(code), 2)
		_, getErr := api.cluster(t.Context(), mainCluster)
		_, listErr := api.operations(t.Context(), mainCluster)
		if requests := len(sim.Requests(googlesim.Match{})); getErr == nil || listErr == nil || requests != 2 {
			t.Fatalf("%d: got %v and %v after %d requests", code, getErr, listErr, requests)
		}
		if got := wait.VerdictOf(getErr); got.State != wait.Pending || got.Pacing.Throttled != (code == 429) {
			t.Errorf("%d: got %+v", code, got)
		}
	}
}

func TestAnAnswerThatIsNoClusterIsPending(t *testing.T) {
	sim := googlesim.New(t)
	sim.Fail(clusterReads, googlesim.Raw(http.StatusOK, `{"nodePools": 7}`), 1)
	_, err := apiAt(sim, fixedToken).cluster(t.Context(), mainCluster)
	expectVerdict(t, wait.VerdictOf(err), wait.Pending, "cannot be read")
}
