//go:build acceptance

package provider

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/compare"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform-provider-readiness/internal/sandbox/acctest"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestLifecycleOfAClusterThatIsRecreatedEachNight(t *testing.T) {
	acctest.Each(t, providerFactories, func(t *testing.T, _ cli.CLI) resource.TestCase {
		const address = "readiness_gke_cluster.main"
		sim, cluster := googlesim.New(t), googlesim.Cluster{Name: "main"}
		for name, value := range sim.Env() {
			t.Setenv(name, value)
		}
		sim.Put(cluster)
		recreate := func() {
			sim.Delete(cluster)
			sim.Put(cluster)
		}
		config := func(night int, poll string) string {
			return fmt.Sprintf(`
resource "terraform_data" "cluster" {
  input            = %q
  triggers_replace = %d
}
resource "readiness_gke_cluster" "main" {
  cluster       = terraform_data.cluster.output
  endpoint      = "none"
  stable_for    = "0s"
  poll_interval = %q
}`, cluster.ID(), night, poll)
		}
		plans := func(action plancheck.ResourceActionType) resource.ConfigPlanChecks {
			return resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, action)}}
		}
		currentUID := statecheck.ExpectKnownValue(address, tfjsonpath.New("uid"), knownvalue.StringFunc(func(uid string) error {
			if want := sim.UID(cluster); uid != want {
				return fmt.Errorf("want %s", want)
			}
			return nil
		}))
		readyAt := tfjsonpath.New("ready_at")
		waited := statecheck.CompareValue(compare.ValuesDiffer())

		return resource.TestCase{Steps: []resource.TestStep{
			{
				Config:            config(1, "1s"),
				ConfigStateChecks: []statecheck.StateCheck{currentUID, waited.AddStateValue(address, readyAt)},
			},
			{
				// Terraform re-creates it, under the same id.
				PreConfig:         recreate,
				Config:            config(2, "1s"),
				ConfigPlanChecks:  plans(plancheck.ResourceActionReplace),
				ConfigStateChecks: []statecheck.StateCheck{currentUID, waited.AddStateValue(address, readyAt)},
			},
			{
				// Someone else does: the refresh finds another cluster, and the gate waits in an update.
				PreConfig:         recreate,
				Config:            config(2, "1s"),
				ConfigPlanChecks:  plans(plancheck.ResourceActionUpdate),
				ConfigStateChecks: []statecheck.StateCheck{currentUID, waited.AddStateValue(address, readyAt)},
			},
		}}
	})
}
