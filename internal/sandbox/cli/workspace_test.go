//go:build acceptance

package cli

import (
	"testing"
)

func TestWorkspaceReportsPlansStateAndErrors(t *testing.T) {
	Each(t, func(t *testing.T, c CLI) {
		w := c.Workspace(t)
		w.Write("clock/main.tf", `resource "time_static" "now" { count = 1 }`)
		w.Config(`
module "clock" { source = "./clock" }
resource "terraform_data" "last" {
  input      = "text"
  depends_on = [module.clock]
}
output "list" { value = [1, "a"] }`)
		plan := w.Plan()
		plan.WantNoWarnings().WantChanges(map[string]string{"module.clock.time_static.now[0]": "create", "terraform_data.last": "create"})
		plan.Apply().WantOrder("module.clock.time_static.now[0]", "terraform_data.last")
		w.WantAttribute("module.clock.time_static.now[0]", "triggers", "null")
		w.WantOutput("list", `[1,"a"]`)

		w.Config(`resource "time_sleep" "bad" { create_duration = "soon" }`)
		w.Validate().WantError(`create_duration = "soon"`)
	})
}
