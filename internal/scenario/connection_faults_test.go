//go:build acceptance

package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/transport"
)

// faultSeed picks the command that meets each fault, and the request at which the fault starts.
const faultSeed = 1

// gatewayStack has a config map and a Helm release for each name in TF_VAR_names. The providers
// are configured as in the guide, and reach the cluster through the relay and a gateway.
type gatewayStack struct {
	*cli.Workspace
	t       *testing.T
	cluster *controlplane.Cluster
	gateway *controlplane.Front
	// state and objects are what the first apply left.
	state, objects string
}

func newGatewayStack(t *testing.T, c cli.CLI) *gatewayStack {
	cluster := controlplane.Shared(t)
	s := &gatewayStack{Workspace: c.Workspace(t), t: t, cluster: cluster, gateway: cluster.Front()}
	s.Copy(relayRecipe+"/chart", "chart")
	useDecoyCluster(t, s.Workspace)
	_, providers, _ := strings.Cut(recipeFile(t, c, "connection.tf"), `provider "kubernetes"`)
	providers, _, _ = strings.Cut(providers, `provider "kubectl"`)
	s.Configf(`
variable "names" {
  type    = set(string)
  default = ["first"]
}
variable "hold_for" { default = "4m" }
variable "check_environment" { default = true }

ephemeral "readiness_kube_connection" "main" {
  hold_for          = var.hold_for
  check_environment = var.check_environment
  %[1]s
}

provider "kubernetes" %[2]s

resource "kubernetes_config_map_v1" "map" {
  for_each = var.names
  metadata {
    name      = "${each.key}-map"
    namespace = %[3]q
  }
}

resource "helm_release" "release" {
  for_each  = var.names
  name      = "${each.key}-release"
  namespace = %[3]q
  chart     = "./chart"
  skip_crds = true
}`, s.gateway.Block(), providers, cluster.Namespace)
	s.Apply().WantNoWarnings()

	s.state = s.Read("terraform.tfstate")
	for _, ref := range []controlplane.Ref{
		cluster.Ref("v1", "ConfigMap", "first-map"), cluster.Ref("v1", "ConfigMap", "first-release"),
		cluster.Ref("v1", "Secret", "sh.helm.release.v1.first-release.v1"),
	} {
		object := cluster.Get(ref)
		object.SetUID("")
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		text, err := json.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		s.objects += "---\n" + string(text) + "\n"
	}
	return s
}

func recipeFile(t *testing.T, c cli.CLI, name string) string {
	w := c.Workspace(t)
	w.Copy(relayRecipe, ".")
	return w.Read(name)
}

// reset goes back to what the first apply left, which is quicker than another apply.
func (s *gatewayStack) reset() {
	s.gateway.Handle(nil)
	s.Write("terraform.tfstate", s.state)
	s.cluster.Apply(s.objects)
}

// wantNothingForgotten checks that each object in the cluster is in the state, or is named by an error.
func (s *gatewayStack) wantNothingForgotten(result *cli.Result, names ...string) {
	s.t.Helper()
	state, errors := s.State(), fmt.Sprint(result.Errors)
	for _, name := range names {
		for object, address := range map[string]string{
			name + "-map":     fmt.Sprintf("kubernetes_config_map_v1.map[%q]", name),
			name + "-release": fmt.Sprintf("helm_release.release[%q]", name),
		} {
			named := strings.Contains(errors, address) || strings.Contains(errors, object)
			// Once another resource has failed, the CLI drops the relay's own error. That resource's error
			// may be older than Helm's read, and then points to the releases that the run lists as destroyed.
			if !strings.Contains(errors, "The connection could not read") && strings.HasPrefix(address, "helm_release") {
				named = named || strings.Contains(errors, "may still be installed") && result.Index("apply_complete", address) >= 0
			}
			if s.cluster.Exists(s.cluster.Ref("v1", "ConfigMap", object)) && !state.Has(address) && (!named || result.ExitCode == 0) {
				s.t.Errorf("%s is in the cluster, but not in the state or in an error:\n%s", object, result.Outcome)
			}
		}
	}
}

type gatewayFault struct {
	name string
	// harmless says that the run must succeed in spite of it.
	harmless bool
	serve    func(w http.ResponseWriter, req *http.Request, upstream http.Handler)
}

func gatewayPage(code int, contentType, body string) func(http.ResponseWriter, *http.Request, http.Handler) {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(code)
		io.WriteString(w, body)
	}
}

var (
	plainNotFound = gatewayPage(http.StatusNotFound, "text/plain", "404 page not found")

	gatewayFaults = []gatewayFault{
		{"plain 404", false, plainNotFound},
		{"404 as a Status", false, gatewayPage(http.StatusNotFound, "application/json", `{"kind": "Status", "apiVersion": "v1", "reason": "NotFound", "code": 404}`)},
		{"200 with an empty object", false, gatewayPage(http.StatusOK, "application/json", "{}")},
		{"no backend", false, gatewayPage(http.StatusServiceUnavailable, "text/plain", "no healthy upstream")},
		{"lost responses", false, func(w http.ResponseWriter, req *http.Request, upstream http.Handler) {
			upstream.ServeHTTP(discardedResponse{w}, req)
			panic(http.ErrAbortHandler)
		}},
		{"no /readyz", true, func(w http.ResponseWriter, req *http.Request, upstream http.Handler) {
			root, _, _ := strings.Cut(req.URL.Path[1:], "/")
			if !slices.Contains([]string{"api", "apis", "openapi", "version"}, root) {
				upstream = http.NotFoundHandler()
			}
			upstream.ServeHTTP(w, req)
		}},
		{"no keep-alive", true, func(w http.ResponseWriter, req *http.Request, upstream http.Handler) {
			w.Header().Set("Connection", "close")
			upstream.ServeHTTP(w, req)
		}},
	}
)

type discardedResponse struct{ http.ResponseWriter }

func (discardedResponse) WriteHeader(int)             {}
func (discardedResponse) Write(p []byte) (int, error) { return len(p), nil }

// failAfter starts fault once the providers have made so many requests. It returns whether it has started.
func (s *gatewayStack) failAfter(requests int32, fault gatewayFault) (started func() bool) {
	var count atomic.Int32
	started = func() bool { return count.Load() > requests }
	s.gateway.Handle(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.UserAgent() != transport.UserAgent || requests == 0 {
			count.Add(1)
		}
		if started() {
			fault.serve(w, req, s.gateway.Upstream)
			return
		}
		s.gateway.Upstream.ServeHTTP(w, req)
	}))
	return started
}

func TestNoObjectIsForgottenBehindAFailingGateway(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGatewayStack(t, c)

		t.Log("step: the gateway answers 404 to everything before a destroy")
		s.failAfter(0, gatewayFaults[0])
		s.TryDestroy("-var=hold_for=1s").WantError("does not answer /api as a Kubernetes API server does")
		if got := s.State().Addresses(); len(got) != 2 {
			t.Fatalf("the state holds %v", got)
		}

		t.Log("step: it starts to do so between the plan of a destroy and its apply")
		s.reset()
		plan := s.Plan("-destroy", "-var=hold_for=3s", "-target=helm_release.release")
		s.failAfter(0, gatewayFaults[0])
		plan.StartApply().Wait().WantError("terraform import ADDRESS "+s.cluster.Namespace+"/first-release", "helm uninstall")

		// requests is a little under the number that each command makes.
		commands := []struct {
			name     string
			requests int32
		}{{"destroy", 15}, {"apply", 15}, {"refresh", 5}}
		random := rand.New(rand.NewPCG(faultSeed, 0))
		for turn, i := range random.Perm(len(gatewayFaults)) {
			fault, command, added := gatewayFaults[i], commands[turn%len(commands)], fmt.Sprint("added", turn)
			after, holdFor := random.Int32N(command.requests), "-var=hold_for=1s"
			if fault.harmless {
				after, holdFor = 0, "-var=hold_for=4m"
			}
			t.Logf("step: %s after %d requests of a %s (seed %d)", fault.name, after, command.name, faultSeed)
			s.reset()
			started := s.failAfter(after, fault)
			var result *cli.Result
			switch command.name {
			case "destroy":
				result = s.TryDestroy(holdFor)
			case "apply":
				result = s.TryApply(holdFor, fmt.Sprintf(`-var=names=["first", %q]`, added))
			default: // A plan that writes what it has read to the state.
				result = s.TryApply(holdFor, "-refresh-only")
			}
			if fault.harmless {
				result.WantSuccess().WantNoWarnings()
			}
			// On a stalled machine, the short hold can end a run before the fault starts.
			if !started() && result.ExitCode == 0 {
				t.Errorf("the run ended before the fault started")
			}
			s.wantNothingForgotten(result, "first", added)
		}

		t.Log("step: the environment names a proxy")
		s.reset()
		s.destroyWithProxyInEnvironment()
	})
}

// destroyWithProxyInEnvironment shows that the guide's provider blocks cancel the variables.
func (s *gatewayStack) destroyWithProxyInEnvironment() {
	proxy := useDecoyCluster(s.t, s.Workspace)
	s.Unsetenv("KUBE_CONFIG_PATHS")
	s.Setenv("KUBE_CONFIG_PATH", s.proxiedKubeconfig(proxy))
	s.Setenv("KUBE_PROXY_URL", proxy.Host)
	s.Setenv("KUBE_TLS_SERVER_NAME", "kubernetes.invalid")
	s.Setenv("KUBE_INSECURE", "true")

	s.TryPlan().WantError("KUBE_PROXY_URL", `proxy_url = ""`, "KUBE_CONFIG_PATH", "KUBE_TLS_SERVER_NAME", "KUBE_INSECURE", "check_environment")
	s.Destroy("-var=check_environment=false").WantNoWarnings()
	for _, name := range []string{"first-map", "first-release"} {
		if s.cluster.Exists(s.cluster.Ref("v1", "ConfigMap", name)) {
			s.t.Errorf("the destroy left %s in the cluster", name)
		}
	}
	if got := proxy.Connections(); got != 0 {
		s.t.Errorf("the proxy got %d connections", got)
	}
}
