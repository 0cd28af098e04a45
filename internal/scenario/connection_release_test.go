//go:build acceptance

package scenario

import (
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

const firstRelease = `helm_release.release["first"]`

// TestNoHelmReleaseIsLostUnnamed covers the ways in which the helm provider can take an installed release for deleted.
func TestNoHelmReleaseIsLostUnnamed(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		s := newGatewayStack(t, c)
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"a kubeconfig in the environment names a proxy", s.refuseProxiedKubeconfig},
			{"Ctrl-C while apply is still planning", s.interruptPlanning},
			{"Ctrl-C while a delete is held", s.interruptDelete},
			{"the server fails the read of the release for a while", s.failReleaseReads},
		} {
			t.Log("step:", step.name)
			s.reset()
			step.run()
		}
	})
}

func (s *gatewayStack) wantRelease(inState, installed bool) {
	s.t.Helper()
	gotInState := s.State().Has(firstRelease)
	gotInstalled := s.cluster.Exists(s.cluster.Ref("v1", "ConfigMap", "first-release"))
	if gotInState != inState || gotInstalled != installed {
		s.t.Fatalf("in the state: %t, installed: %t; want %t and %t", gotInState, gotInstalled, inState, installed)
	}
}

// proxiedKubeconfig writes a kubeconfig that sends every request to the proxy, and returns its path.
func (s *gatewayStack) proxiedKubeconfig(proxy *controlplane.Front) string {
	proxied := strings.Replace(string(proxy.Kubeconfig()), "cluster: {server", "cluster: {proxy-url: '"+proxy.Host+"', server", 1)
	return s.Write("proxied.kubeconfig", proxied)
}

func (s *gatewayStack) refuseProxiedKubeconfig() {
	proxy := useDecoyCluster(s.t, s.Workspace)
	s.Setenv("KUBE_CONFIG_PATHS", s.proxiedKubeconfig(proxy))
	for _, refresh := range []string{"-refresh=true", "-refresh=false"} {
		s.TryDestroy(refresh).WantError("KUBE_CONFIG_PATHS names a kubeconfig that has a proxy-url")
		s.wantRelease(true, true)
	}
	useDecoyCluster(s.t, s.Workspace)
}

func (s *gatewayStack) interruptPlanning() {
	s.gateway.Handle(controlplane.Refuse(http.StatusServiceUnavailable))
	destroy := s.StartDestroy("-var=hold_for=1h")
	destroy.AwaitProgress("holding requests")
	destroy.Interrupt()
	destroy.Wait().WantError("the run was interrupted")
	s.wantRelease(true, true)
}

func (s *gatewayStack) interruptDelete() {
	plan := s.Plan("-destroy", "-var=hold_for=1h", "-target="+firstRelease)
	s.gateway.Handle(controlplane.Refuse(http.StatusServiceUnavailable))
	destroy := plan.StartApply()
	destroy.AwaitProgress("holding requests")
	destroy.Interrupt()
	result := destroy.Wait()
	s.wantRelease(false, true)

	// Elsewhere a provider cannot write to the CLI's standard error.
	id := s.cluster.Namespace + "/first-release"
	if runtime.GOOS == "linux" && !regexp.MustCompile(`(?m)terraform import ADDRESS `+id+`$`).MatchString(result.Stderr) {
		s.t.Fatalf("the CLI's output does not say how to restore the release:\n%s", result.Outcome)
	}
	s.gateway.Handle(nil)
	s.Run("import", "-no-color", firstRelease, id).WantSuccess()
	s.wantRelease(true, true)
}

func (s *gatewayStack) failReleaseReads() {
	plan := s.Plan("-destroy", "-target="+firstRelease)
	var failures atomic.Int32
	s.gateway.Handle(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasSuffix(req.URL.Path, "/secrets") && failures.Add(1) <= 4 {
			controlplane.Refuse(http.StatusInternalServerError).ServeHTTP(w, req)
			return
		}
		s.gateway.Upstream.ServeHTTP(w, req)
	}))
	plan.Apply()
	s.wantRelease(false, false)
}
