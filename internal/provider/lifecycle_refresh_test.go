//go:build acceptance

package provider

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestLifecycleRefreshChecksOnceAndNeverFails(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
resource "readiness_http" "skip" { url = "%[1]s/skip" }
resource "readiness_http" "warn" {
  for_each   = toset(["down", "hung", "changed"])
  url        = "%[1]s/${each.key}"
  on_refresh = "warn"
  timeouts { read = each.key == "hung" ? "5s" : "5m" }
}
resource "readiness_http" "wait" {
  for_each   = { instant = "0s", window = "10ms" }
  url        = "%[1]s/${each.key}"
  on_refresh = "wait"
  stable_for = each.value
}`, site.url)
		w.Apply()
		before := w.State()
		site.takeChecks()

		site.set(http.StatusServiceUnavailable, "/skip", "/down", "/instant", "/window")
		site.set(hangs, "/hung")
		site.set(http.StatusAccepted, "/changed")
		refresh := w.Apply("-refresh-only")
		refresh.WantWarning("/down is not ready now", "503", `on_refresh = "wait"`)
		refresh.WantWarning("/hung is not ready now")
		refresh.WantWarning("/window is not ready now", "an apply waits for it again")
		if checks, want := site.takeChecks(), map[string]int{"/down": 1, "/hung": 1, "/changed": 1, "/instant": 1, "/window": 1}; !maps.Equal(checks, want) {
			t.Errorf("got the checks %v, want %v", checks, want)
		}
		if got := w.State().Addresses(); !slices.Equal(got, before.Addresses()) {
			t.Errorf("the state holds %v", got)
		}
		w.WantAttribute(`readiness_http.warn["down"]`, "ready", "true")
		w.WantAttribute(`readiness_http.warn["changed"]`, "status_code", "202")
		w.WantAttribute(`readiness_http.warn["changed"]`, "ready_at", before.Resources[`readiness_http.warn["changed"]`]["ready_at"])
		w.WantAttribute(`readiness_http.wait["instant"]`, "ready", "false")

		// One good check proves a gate without a window, and no other.
		site.set(http.StatusOK, "/down", "/hung", "/instant", "/window")
		w.Plan().WantNoWarnings().WantChanges(map[string]string{`readiness_http.wait["window"]`: "update"})
	})
}

func TestLifecycleAGateFoundNotReadyWaitsAgain(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		const address = "readiness_http.gate"
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
variable "limit" { default = null }
variable "release" { default = 1 }
resource "readiness_http" "gate" {
  url           = "%s/"
  on_refresh    = "wait"
  poll_interval = "20ms"
  timeouts { update = var.limit }
}
resource "terraform_data" "user" { input = "${var.release}:${readiness_http.gate.status_code}" }`, site.url)
		w.Apply()
		firstPass := w.Attribute(address, "ready_at")

		site.set(http.StatusServiceUnavailable, "/")
		w.TryApply("-var=limit=1s").WantError("was not ready after 1s", "timeouts.update")
		w.WantAttribute(address, "ready", "false")
		w.WantAttribute(address, "ready_at", firstPass)

		plan := w.Plan()
		plan.WantChanges(map[string]string{address: "update"})
		for _, change := range plan.Show().ResourceChanges {
			if change.Address != address {
				continue
			}
			after, _ := change.Change.After.(map[string]any)
			unknown, _ := change.Change.AfterUnknown.(map[string]any)
			maps.DeleteFunc(unknown, func(_ string, is any) bool { return is != true })
			if after["ready"] != true || !maps.Equal(unknown, map[string]any{"ready_at": true, "waited_seconds": true}) {
				t.Errorf("planned %v, with %v unknown", after, unknown)
			}
		}
		apply := plan.StartApply()
		apply.AwaitProgress("503")
		site.set(http.StatusOK, "/")
		apply.Wait().WantSuccess()
		w.WantAttribute(address, "ready", "true")
		if w.Attribute(address, "ready_at") == firstPass {
			t.Error("ready_at is as it was")
		}

		// The target comes back changed, after its user was planned with the old output.
		site.set(http.StatusServiceUnavailable, "/")
		apply = w.StartApply("-var=release=2")
		apply.AwaitProgress("503")
		site.set(http.StatusAccepted, "/")
		apply.Wait().WantError("apply once more", "status_code")
		w.WantAttribute(address, "status_code", "202")
		w.WantAttribute(address, "ready", "true")
		if got := w.Attribute("terraform_data.user", "input"); !slices.Contains([]string{"1:200", `{"value":"1:200","type":"string"}`}, got) {
			t.Errorf("the user was handed %s", got)
		}
		w.Apply("-var=release=2").WantChanges(map[string]string{"terraform_data.user": "update"})
	})
}
