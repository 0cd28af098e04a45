//go:build acceptance

package scenario

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

const (
	relayRecipe = "examples/guides/relay"

	recipeConfigMap = "kubernetes_config_map_v1.settings"
	recipeRelease   = "helm_release.operator"
	recipeWidget    = "kubectl_manifest.widget"
)

// recipeCluster is the recipe's cluster as GKE knows it.
var recipeCluster = googlesim.Cluster{Name: "main", Location: "us-central1-a"}

// relayStack is the guide's recipe in a workspace, with the simulator as GKE.
type relayStack struct {
	*cli.Workspace
	t      *testing.T
	sim    *googlesim.Sim
	pauses *pauses
	// server is the API server of the cluster that GKE has now, or had last.
	server *controlplane.ControlPlane
	// front, once there is one, is a proxy between GKE's address and server.
	front *controlplane.Front
}

// newRelayStack loads the recipe. No cluster exists yet.
func newRelayStack(t *testing.T, c cli.CLI) *relayStack {
	t.Helper()
	s := &relayStack{Workspace: c.Workspace(t), t: t, sim: googlesim.New(t), pauses: newPauses(t)}
	for name, value := range s.sim.Env() {
		s.Setenv(name, value)
	}
	s.Copy(relayRecipe, ".")
	decoy := useDecoyCluster(t, s.Workspace)
	t.Cleanup(func() {
		if got := decoy.Requests(); len(got) > 0 {
			t.Errorf("a provider lost its connection and fell back to another: %v", got)
		}
	})
	return s
}

// useDecoyCluster gives the providers a kubeconfig to fall back on when their host is unknown.
// Without one they would connect to port 80 of this machine, which is not the test's.
func useDecoyCluster(t *testing.T, w *cli.Workspace) *controlplane.Front {
	t.Helper()
	decoy, err := controlplane.NewFront(controlplane.Connection{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(decoy.Close)
	decoy.Handle(controlplane.Refuse(http.StatusTeapot))
	// config_path = "" would cancel KUBE_CONFIG_PATH.
	w.Setenv("KUBE_CONFIG_PATHS", w.Write("decoy.kubeconfig", string(decoy.Kubeconfig())))
	return decoy
}

// useStandIn puts a terraform_data in place of google_container_cluster, whose provider costs
// seconds a command. Each time it is created the run pauses, for the test to provide the cluster.
func (s *relayStack) useStandIn() {
	s.t.Helper()
	s.edit("versions.tf", `google     = { source = "hashicorp/google" }`, "")
	s.edit("app.tf", "google_container_cluster.main", "terraform_data.main")
	s.Write("cluster.tf", `
resource "terraform_data" "main" {
  triggers_replace = var.description
}

resource "readiness_http" "provisioning" {
  url           = "`+s.pauses.url+`/${var.description}"
  poll_interval = "50ms"
  triggers      = terraform_data.main.id
}

resource "readiness_gke_cluster" "main" {
  cluster    = var.name
  location   = var.location
  stable_for = "0s"
  on_refresh = "skip"
  triggers   = readiness_http.provisioning.ready_at
}`)
}

// edit replaces text that must be in a file of the workspace.
func (s *relayStack) edit(name, old, replacement string) {
	s.t.Helper()
	text := s.Read(name)
	if !strings.Contains(text, old) {
		s.t.Fatalf("%s does not hold %q", name, old)
	}
	s.Write(name, strings.ReplaceAll(text, old, replacement))
}

func (s *relayStack) remove(name string) {
	s.t.Helper()
	if err := os.Remove(filepath.Join(s.Dir, name)); err != nil {
		s.t.Fatal(err)
	}
}

// newServer prepares an empty API server with a CA of its own, at address unless that is empty.
func (s *relayStack) newServer(address string) *controlplane.ControlPlane {
	s.t.Helper()
	server, err := controlplane.New(controlplane.Options{Address: address, AdminTokens: []string{googlesim.DefaultToken}})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(server.Close)
	return server
}

// provide starts server, and has GKE name it as the cluster's.
func (s *relayStack) provide(server *controlplane.ControlPlane) {
	s.t.Helper()
	s.server = server
	s.startServer()
	s.sim.Delete(recipeCluster)
	s.publish(server.Address, server.CAPEM)
}

func (s *relayStack) startServer() {
	s.t.Helper()
	if err := s.server.Start(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

func (s *relayStack) publish(address, ca string) {
	cluster := recipeCluster
	cluster.Endpoint, cluster.CA = address, ca
	s.sim.Put(cluster)
}

// recipeObjects are what the recipe makes with the kubernetes, helm and kubectl providers.
func recipeObjects(configMap, release, widget string) []controlplane.Ref {
	return []controlplane.Ref{
		{APIVersion: "v1", Kind: "ConfigMap", Namespace: "default", Name: configMap},
		{APIVersion: "v1", Kind: "ConfigMap", Namespace: "default", Name: release},
		{APIVersion: "example.com/v1", Kind: "Widget", Namespace: "default", Name: widget},
	}
}

// countObjects says how many of refs the server has.
func countObjects(t *testing.T, server *controlplane.ControlPlane, refs []controlplane.Ref) int {
	t.Helper()
	count := 0
	for _, ref := range refs {
		_, err := server.Client.Get(t.Context(), ref)
		switch {
		case err == nil:
			count++
		case !errors.Is(err, controlplane.ErrNotFound):
			t.Errorf("reading %v: %v", ref, err)
		}
	}
	return count
}

// wantRecipeObjects wants so many of the recipe's three objects on the server.
func (s *relayStack) wantRecipeObjects(want int) {
	s.t.Helper()
	if got := countObjects(s.t, s.server, recipeObjects("settings", "operator", "first")); got != want {
		s.t.Fatalf("the cluster has %d of the recipe's objects, want %d", got, want)
	}
}

func (s *relayStack) wantRecipeInState() {
	s.t.Helper()
	state := s.State()
	for _, address := range []string{recipeConfigMap, recipeRelease, recipeWidget} {
		if !state.Has(address) {
			s.t.Fatalf("%s has left the state, which holds %v", address, state.Addresses())
		}
	}
}

// pauses lets a test stop a run at a readiness_http gate, change the world, and let it go on.
type pauses struct {
	url               string
	reached, released sync.Map
}

func newPauses(t *testing.T) *pauses {
	t.Helper()
	p := &pauses{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		name := strings.TrimPrefix(req.URL.Path, "/")
		p.reached.Store(name, true)
		if _, ok := p.released.Load(name); !ok {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// gate is a resource that holds the run at the pause called name, once those in after are done.
func (p *pauses) gate(name, after string) string {
	return fmt.Sprintf(`
resource "readiness_http" %q {
  url           = "%s/%s"
  poll_interval = "50ms"
  depends_on    = [%s]
}
`, name, p.url, name, after)
}

// at calls do while run is held at the pause called name.
func (p *pauses) at(run *cli.Run, name string, do func()) {
	run.Await("the pause "+name, func() bool {
		_, ok := p.reached.Load(name)
		return ok
	})
	do()
	p.released.Store(name, true)
}
