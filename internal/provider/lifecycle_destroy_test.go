//go:build acceptance

package provider

import (
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// heldGroups returns a workspace whose Google has the groups a and b, each held by a backend
// service of the same name.
func heldGroups(t *testing.T, c cli.CLI) (*cli.Workspace, *googlesim.Sim) {
	t.Helper()
	w, sim := workspaceAtGoogle(t, c)
	for _, name := range []string{"a", "b"} {
		group := googlesim.InstanceGroup{Name: name}
		sim.Put(group, googlesim.BackendService{Name: name, Backends: []googlesim.Backend{{Group: group.ID()}}})
	}
	w.Write("groups.tf", `locals { groups = "projects/demo-project/zones/us-central1-a/instanceGroups" }`)
	return w, sim
}

func TestLifecycleADestroyGateWaitsOnlyOnItsOldTarget(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		const address = "readiness_compute_unused.gate"
		w, sim := heldGroups(t, c)
		w.Config(`
variable "group" { default = "a" }
variable "trigger" { default = 1 }
variable "generation" { default = 1 }
resource "terraform_data" "held" {
  input            = local.groups
  triggers_replace = var.generation
}
resource "readiness_compute_unused" "gate" {
  resources     = ["${terraform_data.held.output}/${var.group}"]
  triggers      = var.trigger
  poll_interval = "50ms"
}`)
		w.Apply()
		w.WantAttribute(address, "ready", "true")
		w.Plan("-var=trigger=2").WantChanges(map[string]string{address: "replace"})

		w.Apply("-var=group=b").WantChanges(map[string]string{address: "update"})
		w.WantAttribute(address, "id", googlesim.InstanceGroup{Name: "b"}.ID())
		if requests := sim.Requests(googlesim.Match{}); len(requests) > 0 {
			t.Errorf("create, refresh or a known edit checked: %v", requests)
		}

		// The target is unknown in the plan. Group a, the new target, stays held.
		apply := w.StartApply("-var=generation=2")
		apply.AwaitProgress("pending", "backendServices/b")
		if apply.SoFar().Index("apply_start", "terraform_data.held") >= 0 {
			t.Error("the held thing was touched while it was held")
		}
		sim.Delete(googlesim.BackendService{Name: "b"})
		apply.Wait().WantSuccess().WantChanges(map[string]string{address: "replace", "terraform_data.held": "replace"})
	})
}

func TestLifecycleAStuckDestroyHasTwoWaysOut(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, _ := heldGroups(t, c)
		w.Config(`
resource "readiness_compute_unused" "fail" {
  resources = ["${local.groups}/a"]
  timeouts { delete = "6s" }
}
resource "readiness_compute_unused" "warn" {
  resources  = ["${local.groups}/b"]
  on_timeout = "warn"
  timeouts { delete = "6s" }
}`)
		w.Write("data.tf", `
data "readiness_compute_unused" "warn" {
  resources  = ["${local.groups}/b"]
  on_timeout = "warn"
  timeouts { read = "1s" }
}`)
		w.Apply().WantWarning("was not released after 1s")
		w.WantAttribute("data.readiness_compute_unused.warn", "ready", "false")
		w.WantAttribute("data.readiness_compute_unused.warn", "ready_at", "null")
		w.Write("data.tf", "")

		destroy := w.TryDestroy()
		destroy.WantError("was not released after 6s", "backendServices/a", "READINESS_SKIP_DESTROY_WAITS=1")
		destroy.WantWarning("was not released after 6s", "backendServices/b", "on_timeout")
		if state := w.State(); !state.Has("readiness_compute_unused.fail") || state.Has("readiness_compute_unused.warn") {
			t.Errorf("the state holds %v", state.Addresses())
		}

		w.Setenv("READINESS_SKIP_DESTROY_WAITS", "1")
		w.Destroy().WantWarning("skipped", "instanceGroups/a")
	})
}
