//go:build acceptance

package provider

import (
	"maps"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

// writeAppModule writes a module whose server is replaced whenever its data source is deferred.
func writeAppModule(w *cli.Workspace) {
	w.Write("app/main.tf", `
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "${path.module}/network.tfstate" }
}
resource "terraform_data" "server" { triggers_replace = data.terraform_remote_state.network.outputs.zone }`)
	w.Write("app/network.tfstate", `{"version": 4, "serial": 1, "lineage": "a", "outputs": {"zone": {"value": "a", "type": "string"}}}`)
}

func TestLifecycleAdoptingAGateWithTargetReplacesNothing(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		const gate = "readiness_http.gate"
		w := c.Workspace(t)
		writeAppModule(w)
		w.Config(`module "app" { source = "./app" }`)
		w.Apply()

		w.Configf(`
resource "readiness_http" "gate" { url = "%s/" }
module "app" {
  source     = "./app"
  depends_on = [readiness_http.gate]
}`, newLifecycleSite(t).url)
		w.Plan().WantChanges(map[string]string{
			gate: "create", "module.app.data.terraform_remote_state.network": "read", "module.app.terraform_data.server": "replace",
		})
		w.Apply("-target=" + gate).WantChanges(map[string]string{gate: "create"})
		w.Plan().WantNoChanges()
	})
}

func TestLifecycleDefaultsAndSkippingReplaceNothing(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		writeAppModule(w)
		w.Configf(`
variable "timeout" { default = null }
variable "on_refresh" { default = null }
variable "own_timeout" { default = null }
provider "readiness" {
  defaults {
    timeout      = var.timeout
    denial_grace = var.timeout
    on_refresh   = var.on_refresh
  }
}
resource "readiness_http" "gate" {
  url = "%[1]s/gate"
  timeouts { create = var.own_timeout }
}
resource "readiness_http" "write_only" {
  url                = "%[1]s/write_only"
  request_headers_wo = { X-Key = "k" }
}
module "app" {
  source     = "./app"
  depends_on = [readiness_http.gate]
}`, site.url)
		w.Apply()

		// This is what the provider's defaults are there to avoid.
		if got := w.Plan("-var=own_timeout=1h").Changes["module.app.terraform_data.server"]; got != "replace" {
			t.Fatalf("editing the gate's own timeout plans %q for the server", got)
		}

		site.set(http.StatusServiceUnavailable, "/gate", "/write_only")
		site.takeChecks()
		w.Plan("-var=timeout=1h", "-var=on_refresh=warn").WantNoChanges().WantWarning("/gate is not ready now")
		if got, want := site.takeChecks(), map[string]int{"/gate": 1}; !maps.Equal(got, want) {
			t.Errorf("the refresh checked %v, want %v", got, want)
		}

		w.Setenv("READINESS_SKIP_WAITS", "1")
		w.Plan("-var=on_refresh=warn").WantNoChanges().WantNoWarnings()
		if got := site.takeChecks(); len(got) > 0 {
			t.Errorf("a skipped refresh checked %v", got)
		}

		w.Unsetenv("READINESS_SKIP_WAITS")
		w.TryApply("-var=timeout=1s", "-replace=readiness_http.gate").WantError("was not ready after 1s")
	})
}

func TestLifecycleAGateThatNeverPassedWaitsLater(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		const skipped, gaveUp = "readiness_http.skipped", "readiness_http.gave_up"
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
variable "on_refresh" { default = "warn" }
resource "readiness_http" "skipped" {
  url        = "%[1]s/skipped"
  on_refresh = var.on_refresh
}
resource "readiness_kube_gone" "no_connection" {
  api_version = "v1"
  kind        = "Pod"
}
data "readiness_http" "skipped" { url = "%[1]s/data" }`, site.url)
		wantNotPassed := func(address string) {
			t.Helper()
			w.WantAttribute(address, "ready", "false")
			w.WantAttribute(address, "ready_at", "null")
			w.WantAttribute(address, "status_code", "null")
		}

		w.Setenv("READINESS_SKIP_WAITS", "1")
		apply := w.Apply()
		apply.WantWarning("skipped", "/skipped was not checked")
		apply.WantWarning("skipped", "/data was not checked", "outputs are null")
		wantNotPassed(skipped)
		wantNotPassed("data.readiness_http.skipped")
		w.WantAttribute(skipped, "waited_seconds", "null")
		if got := site.takeChecks(); len(got) > 0 {
			t.Errorf("skipped gates checked %v", got)
		}

		w.Unsetenv("READINESS_SKIP_WAITS")
		site.set(http.StatusServiceUnavailable, "/gave_up")
		w.Write("warn.tf", `
variable "limit" { default = "1s" }
resource "readiness_http" "gave_up" {
  url        = "`+site.url+`/gave_up"
  on_refresh = var.on_refresh
  on_timeout = "warn"
  timeouts { create = var.limit }
}`)
		w.Apply().WantChanges(map[string]string{skipped: "update", gaveUp: "create"}).WantWarning("was not ready after 1s", "on_timeout")
		w.WantAttribute(skipped, "ready", "true")
		w.WantAttribute(skipped, "status_code", "200")
		wantNotPassed(gaveUp)
		if waited, _ := strconv.ParseFloat(w.Attribute(gaveUp, "waited_seconds"), 64); waited < 1 {
			t.Errorf("waited_seconds is %v", waited)
		}

		// While its target is down it only warns, unless it is asked to wait. It then gives up again, which is no error.
		w.Plan().WantNoChanges().WantWarning("/gave_up is not ready now", "has never passed")
		w.Apply("-var=on_refresh=wait").WantWarning("/gave_up was not ready after 1s")
		wantNotPassed(gaveUp)

		// A gate that has passed before keeps its outputs when it gives up.
		site.set(http.StatusOK, "/gave_up")
		w.Apply("-var=on_refresh=wait", "-var=limit=5m")
		site.set(http.StatusServiceUnavailable, "/gave_up")
		w.Apply("-var=on_refresh=wait").WantWarning("/gave_up was not ready after 1s")
		w.WantAttribute(gaveUp, "ready", "false")
		w.WantAttribute(gaveUp, "status_code", "200")

		// Without on_refresh = "wait", it neither waits nor plans to.
		site.takeChecks()
		w.Apply("-var=on_refresh=skip", "-refresh=false").WantNoWarnings()
		if got := site.takeChecks()["/gave_up"]; got > 0 {
			t.Errorf("a change of on_refresh made %d checks", got)
		}
		w.Plan("-var=on_refresh=skip").WantNoChanges()

		w.Setenv("READINESS_SKIP_WAITS", "1")
		w.Apply("-var=on_refresh=wait")
		w.Plan("-var=on_refresh=wait").WantNoChanges().WantWarning("skipped", "/gave_up was not checked")
		w.Destroy("-var=on_refresh=wait").WantWarning("skipped", "v1/Pod was not checked")
	})
}

func TestLifecycleACheckBlockChecksOnce(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Copy("examples/guides/check", ".")
		w.Setenv("TF_VAR_health_url", site.url+"/")
		w.Write("window.tf", `
data "readiness_http" "window" {
  url        = "${var.health_url}window"
  stable_for = "1h"
  on_timeout = "warn"
  timeouts { read = "0s" }
}`)
		w.Plan().WantNoWarnings()
		site.set(http.StatusServiceUnavailable, "/", "/window")
		plan := w.Plan()
		plan.WantWarning("/ is not ready", "Checked once", "503")
		plan.WantWarning("/window is not ready", "Checked once", "The run continues")
		if got, want := site.takeChecks(), map[string]int{"/": 2, "/window": 2}; !maps.Equal(got, want) {
			t.Errorf("two plans made the checks %v, want %v", got, want)
		}
	})
}

func TestLifecycleReasonsReachTheCLIsOwnOutput(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		w.Configf(`
provider "readiness" { progress_file = "/dev/stderr" }
resource "readiness_http" "gate" { url = "%s/" }`, newLifecycleSite(t).url)
		result := w.Apply()
		if runtime.GOOS != "linux" {
			result.WantWarning("progress_file cannot be written", "only on Linux", "/dev/tty")
		} else if result.WantNoWarnings(); !strings.Contains(result.Stderr, "] ready: HTTP 200 OK\n") {
			t.Errorf("standard error has %q", result.Stderr)
		}
	})
}
