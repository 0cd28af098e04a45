//go:build acceptance

package provider

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestCtrlCEndsEveryWaitWhileApplyIsPlanning(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		var hangs atomic.Bool
		var hanging atomic.Int32
		site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
			if hangs.Load() && req.URL.Path == "/refreshed" {
				hanging.Add(1)
				<-req.Context().Done()
			}
		}))
		t.Cleanup(site.Close)
		w := c.Workspace(t)
		w.Configf(`
resource "readiness_http" "refreshed" {
  url        = "%s/refreshed"
  on_refresh = "warn"
  timeouts {
    read = "1h"
  }
}`, site.URL)
		w.Apply()

		// With one slot, the data source and the refresh wait in turn, so one of them begins after the interrupt.
		w.Write("data.tf", `
data "readiness_kube_endpoint" "never" {
  kubernetes {
    config_path = "never-written"
  }
}`)
		hangs.Store(true)
		for _, parallelism := range []string{"10", "1"} {
			hanging.Store(0)
			before := len(w.Progress())
			apply := w.StartApply("-parallelism=" + parallelism)
			apply.Await("a wait", func() bool {
				refreshes, reads := hanging.Load() > 0, len(w.Progress()) > before
				return refreshes && reads || parallelism == "1" && (refreshes || reads)
			})
			apply.Interrupt()
			apply.Wait().WantError("data.readiness_kube_endpoint.never", "interrupted")
		}
	})
}
