//go:build acceptance

package provider

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestLifecycleCreateAndReadDelayTheirDependents(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		site.set(http.StatusServiceUnavailable, "/data", "/resource")
		w.Configf(`
data "readiness_http" "gate" { url = "%[1]s/data" }
resource "readiness_http" "gate" {
  url           = "%[1]s/resource"
  stable_for    = "1s"
  poll_interval = "20ms"
}
resource "terraform_data" "user" { depends_on = [readiness_http.gate] }`, site.url)

		apply := w.StartApply()
		apply.AwaitProgress("/data", "pending", "503")
		site.set(http.StatusOK, "/data")
		apply.AwaitProgress("/resource", "pending", "503")
		turnedReady := time.Now()
		site.set(http.StatusOK, "/resource")
		apply.Wait().WantSuccess().WantOrder("readiness_http.gate", "terraform_data.user")

		w.WantAttribute("data.readiness_http.gate", "ready", "true")
		w.WantAttribute("readiness_http.gate", "ready", "true")
		w.WantAttribute("readiness_http.gate", "id", site.url+"/resource")
		readyAt, err := time.Parse(time.RFC3339, w.Attribute("readiness_http.gate", "ready_at"))
		if err != nil || readyAt.Before(turnedReady.Add(time.Second)) {
			t.Errorf("ready_at is %s (%v), less than stable_for after %s", readyAt, err, turnedReady)
		}

		firstRead := w.Attribute("data.readiness_http.gate", "ready_at")
		w.Apply().WantNoChanges()
		if w.Attribute("data.readiness_http.gate", "ready_at") == firstRead {
			t.Error("the data source did not wait on the second run")
		}
	})
}

func TestLifecycleGivingUpLeavesATaintedGate(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		site.set(http.StatusBadGateway, "/")
		w.Configf(`
provider "readiness" { progress_file = "own.log" }
resource "terraform_data" "first" {}
resource "readiness_http" "gate" {
  url = "%[1]s/"
  timeouts { create = "6s" }
}
data "readiness_http" "gate" {
  url        = "%[1]s/"
  depends_on = [terraform_data.first]
  timeouts { read = "6.5s" }
}
resource "terraform_data" "user" { depends_on = [readiness_http.gate] }`, site.url)

		result := w.TryApply()
		result.WantError(site.url, "was not ready after 6s", "Last seen:", "502", "Timeline:", "timeouts.create")
		result.WantError("was not ready after 6.5s", "timeouts.read")
		if state := w.State(); !strings.Contains(w.Read("terraform.tfstate"), `"tainted"`) || state.Has("terraform_data.user") {
			t.Errorf("the state holds %v", state.Addresses())
		}
		w.WantAttribute("readiness_http.gate", "ready", "false")
		if !strings.Contains(w.Read("own.log"), "502") || w.Progress() != "" {
			t.Error("progress_file did not take the place of READINESS_PROGRESS_FILE")
		}
	})
}

func TestLifecycleCtrlCEndsAHungCheck(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		site.set(hangs, "/")
		w.Configf(`
provider "readiness" { progress_file = "no/such/folder/log" }
resource "readiness_http" "gate" { url = "%s/" }`, site.url)

		apply := w.StartApply()
		apply.Await("the first check", site.checked("/"))
		apply.Interrupt()
		result := apply.Wait()
		result.WantError("when the wait was interrupted")
		result.WantWarning("progress_file cannot be written", "no/such/folder/log")
		if checks := site.takeChecks()["/"]; checks != 1 || w.Attribute("readiness_http.gate", "ready") != "false" {
			t.Errorf("%d checks, and the state holds %v", checks, w.State().Addresses())
		}
	})
}

func TestLifecycleMistakesShowBeforeAnyWait(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
resource "readiness_http" "unit" {
  url           = "%[1]s/"
  poll_interval = "5"
}
data "readiness_http" "window" {
  url        = "%[1]s/"
  stable_for = "1m"
  timeouts { read = "60s" }
}`, site.url)
		result := w.Validate()
		result.WantError(`poll_interval = "5"`, "not a duration")
		result.WantError(`stable_for = "1m"`, "not below timeouts.read")

		w.Configf(`
resource "terraform_data" "late" { input = "soon" }
resource "readiness_http" "gate" {
  url        = "%s/"
  stable_for = terraform_data.late.output
}`, site.url)
		w.TryApply().WantError("stable_for = terraform_data.late.output", `"soon" is not a duration`)
		if checks := site.takeChecks(); len(checks) > 0 {
			t.Errorf("it checked: %v", checks)
		}
	})
}
