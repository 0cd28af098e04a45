//go:build acceptance

package scenario

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

// TestConnectionThroughAClustersLife takes the guide's recipe from nothing to nothing. API servers
// are costly, so each step starts from the cluster and the state that the one before it left.
func TestConnectionThroughAClustersLife(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		s := newRelayStack(t, c)
		s.useStandIn()
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"everything is created in one apply", s.createFromNothing},
			{"the cluster is replaced at another address", s.replaceElsewhere},
			{"the cluster is replaced at the same address with another CA", s.replaceInPlace},
			{"the API server is killed mid-apply", s.killMidApply},
			{"the API server restarts just before a refresh", s.restartBeforeRefresh},
			{"the token expires mid-apply", s.expireTokenMidApply},
			{"hold_for runs out during a refresh", s.exceedHold},
			{"Ctrl-C while requests are held", s.interruptHold},
			{"the cluster is deleted outside Terraform", s.deleteOutsideTerraform},
			{"the cluster gets a new name", s.rename},
			{"everything is destroyed in one run", s.destroyAll},
		} {
			t.Log("step:", step.name)
			step.run()
		}
	})
}

// applyNewCluster creates or replaces the stand-in, and calls provide in the middle of that.
func (s *relayStack) applyNewCluster(description string, provide func()) *cli.Result {
	s.t.Helper()
	s.Setenv("TF_VAR_description", description)
	apply := s.StartApply()
	s.pauses.at(apply, description, provide)
	result := apply.Wait().WantSuccess()
	s.wantRecipeObjects(3)
	return result
}

func (s *relayStack) createFromNothing() {
	s.applyNewCluster("first", func() { s.provide(s.newServer("")) }).WantNoWarnings()
}

func (s *relayStack) replaceElsewhere() {
	s.replace("elsewhere", func() {
		old := s.server
		next := s.newServer("")
		old.Close()
		s.provide(next)
	})
}

func (s *relayStack) replaceInPlace() {
	s.replace("in-place", func() {
		old := s.server
		old.Kill()
		next := s.newServer(old.Address)
		old.Close()
		s.provide(next)
	})
}

func (s *relayStack) replace(description string, swap func()) {
	s.t.Helper()
	s.applyNewCluster(description, func() {
		s.wantRecipeObjects(0) // The deletes have reached the old cluster.
		swap()
	}).WantNoWarnings()
	s.Plan().WantNoChanges()
}

func (s *relayStack) deleteOutsideTerraform() {
	s.remove("early.tf")
	s.remove("expired.tf")
	s.server.Close()
	s.sim.Delete(recipeCluster)
	before := s.Read("terraform.tfstate")

	s.TryApply().WantError(recipeConfigMap, recipeCluster.ID()+" does not exist", "when_absent")
	s.wantRecipeInState()

	s.edit("connection.tf", `"fail"`, `"empty"`)
	if progress := s.Destroy().Progress; !strings.Contains(progress, "shown as empty") {
		s.t.Errorf("the progress file does not say why the objects left the state: %q", progress)
	}
	if left := s.State().Addresses(); len(left) > 0 {
		s.t.Fatalf("the destroy left %v", left)
	}

	s.Write("terraform.tfstate", before)
	s.applyNewCluster("reborn", func() {
		s.provide(s.newServer(""))
		s.front, _ = s.googleFront()
	}).WantWarning(recipeCluster.ID(), "shown as empty")
	s.edit("connection.tf", `"empty"`, `"fail"`)
}

func (s *relayStack) rename() {
	renamed := recipeCluster
	renamed.Name = "renamed"
	s.Setenv("TF_VAR_name", renamed.Name)
	s.TryPlan().WantError(renamed.ID()+" does not exist", "a new name or location")

	s.edit("connection.tf", `"fail"`, `"empty"`)
	s.applyNewCluster("renamed", func() {
		s.wantRecipeObjects(3) // No delete has reached the old cluster.
		s.server.Close()
		s.server = s.newServer("")
		s.startServer()
		s.front, _ = s.googleFront()
		s.sim.Delete(recipeCluster)
		renamed.Endpoint, renamed.CA = s.front.Address, s.front.CAPEM
		s.sim.Put(renamed)
	}).WantWarning(renamed.ID(), "shown as empty")
	s.edit("connection.tf", `"empty"`, `"fail"`)
}

func (s *relayStack) destroyAll() {
	s.Destroy().WantNoWarnings().WantOrder(recipeWidget, recipeRelease, "terraform_data.main")
	s.wantRecipeObjects(0)
	if left := s.State().Addresses(); len(left) > 0 {
		s.t.Errorf("the destroy left %v", left)
	}
}
