//go:build acceptance

package provider

import (
	"maps"
	"net/http"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestLifecycleOnlyTargetsAndTriggersWaitAgain(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
variable "night" { default = 1 }
locals { first = var.night == 1 }

# Re-created each night, with the same output.
resource "terraform_data" "server" {
  input            = "%[1]s"
  triggers_replace = var.night
}

resource "readiness_http" "same_id" { url = "${terraform_data.server.output}/same_id" }
resource "readiness_http" "target" { url = "%[1]s/target${var.night}" }
resource "readiness_http" "value" {
  url      = "%[1]s/value"
  triggers = { night = var.night, nothing = null, set = toset(["a"]) }
}
resource "readiness_http" "type" {
  url      = "%[1]s/type"
  triggers = jsondecode(local.first ? "1" : "\"1\"")
}
resource "readiness_http" "unknown_part" {
  url      = "%[1]s/unknown_part"
  triggers = [1, { server = terraform_data.server.output }]
}
resource "readiness_http" "whole_resource" {
  url      = "%[1]s/whole_resource"
  triggers = terraform_data.server
}

resource "readiness_http" "depends" {
  url        = "%[1]s/depends"
  triggers   = [null, {}, [], tolist(["a"]), pow(2, 0.5), 1 / 3, toset([{ share = pow(10, -1) }])]
  depends_on = [terraform_data.server]
}
resource "readiness_http" "tuning" {
  url           = "%[1]s/tuning"
  stable_for    = local.first ? null : "10m"
  poll_interval = "${var.night}s"
  denial_grace  = "${var.night}m"
  fail_fast     = local.first
  on_refresh    = local.first ? null : "skip"
  timeouts { create = "${var.night}h" }
}
resource "readiness_http" "credential" {
  url             = "%[1]s/credential"
  request_headers = { X-Key = terraform_data.server.id }
}`, site.url)
		w.Apply()
		w.Plan().WantNoChanges()
		before := w.State()
		site.takeChecks()

		plan := w.Plan("-var=night=2")
		plan.WantChanges(map[string]string{
			"terraform_data.server":         "replace",
			"readiness_http.same_id":        "replace",
			"readiness_http.target":         "replace",
			"readiness_http.value":          "replace",
			"readiness_http.type":           "replace",
			"readiness_http.unknown_part":   "replace",
			"readiness_http.whole_resource": "replace",
			"readiness_http.tuning":         "update",
			"readiness_http.credential":     "update",
		})
		if checks := site.takeChecks(); len(checks) > 0 {
			t.Errorf("the plan checked: %v", checks)
		}

		// The saved plan waits for what it finds when it is applied.
		site.set(http.StatusServiceUnavailable, "/same_id")
		apply := plan.StartApply()
		apply.AwaitProgress("/same_id", "503")
		site.set(http.StatusOK, "/same_id")
		apply.Wait().WantSuccess()

		checks := site.takeChecks()
		delete(checks, "/same_id")
		if want := map[string]int{"/target2": 1, "/value": 1, "/type": 1, "/unknown_part": 1, "/whole_resource": 1}; !maps.Equal(checks, want) {
			t.Errorf("got the checks %v, want %v", checks, want)
		}
		for _, address := range []string{"readiness_http.tuning", "readiness_http.credential", "readiness_http.depends"} {
			for _, name := range []string{"id", "ready", "ready_at", "status_code"} {
				w.WantAttribute(address, name, before.Resources[address][name])
			}
		}
		w.WantAttribute("readiness_http.tuning", "stable_for", "10m")

		w.Destroy("-var=night=2")
		if checks := site.takeChecks(); len(checks) > 0 || len(w.State().Addresses()) > 0 {
			t.Errorf("the destroy checked %v, and left %v", checks, w.State().Addresses())
		}
	})
}
