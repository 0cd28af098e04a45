//go:build acceptance

package scenario

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/command"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// fixWorkspace runs tfready fix, and returns the -target arguments of each step that it prints.
func fixWorkspace(t *testing.T, w *cli.Workspace, flags ...string) (steps [][]string) {
	t.Helper()
	var out bytes.Buffer
	if status := command.Run(t.Context(), command.Program{Stdout: &out, Stderr: &out}, append([]string{"fix", w.Dir}, flags...)); status != 0 {
		t.Fatalf("exit status %d:\n%s", status, &out)
	}
	t.Log(&out)
	for line := range strings.Lines(out.String()) {
		if _, targets, isStep := strings.Cut(line, " apply -"); isStep {
			steps = append(steps, strings.Fields("-"+targets))
		}
	}
	return steps
}

// newSleepingStack loads a stack of three modules with five sleeps.
func newSleepingStack(t *testing.T, c cli.CLI) *googleStack {
	t.Helper()
	s := &googleStack{Workspace: c.Workspace(t), sim: googlesim.New(t), t: t}
	maps.Copy(s.Env, s.sim.Env())
	s.Setenv("TF_VAR_project", googlesim.DefaultProject)
	s.Setenv("TF_VAR_sleep", "1s")
	s.Copy("internal/scenario/testdata/sleeping-stack", ".")
	s.hostClusters()
	return s
}

func TestFixReplacesNothingInAStackThatIsApplied(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newSleepingStack(t, c)
		useDecoyCluster(t, s.Workspace)
		s.Apply()
		s.Unsetenv("KUBE_CONFIG_PATHS") // From here on the providers' host is always known.

		if steps := fixWorkspace(t, s.Workspace); len(steps) > 0 {
			t.Errorf("the safe edits need the steps %q", steps)
		}
		s.Apply().WantChanges(map[string]string{
			"module.network.readiness_network_peering.peering": "create", "module.network.time_sleep.peering": "delete",
			"module.network.readiness_sql_instance.database": "create", "module.network.time_sleep.database": "delete",
		})

		steps := fixWorkspace(t, s.Workspace, "-unsafe")
		s.hurry("cluster/readiness_gke_cluster.cluster", "apps/readiness_kube_endpoint.crds")
		if change := s.Plan().Changes["module.apps.kubernetes_config_map_v1.zone"]; change != "replace" {
			t.Errorf("without the steps the ConfigMap has the change %q, so the test shows nothing", change)
		}
		changes := map[string]string{}
		for _, targets := range steps {
			maps.Copy(changes, s.Apply(targets...).Changes)
		}
		want := map[string]string{
			"module.cluster.readiness_gke_cluster.cluster": "create", "module.cluster.time_sleep.cluster": "delete",
			"module.apps.readiness_kube_endpoint.crds": "create", "module.apps.time_sleep.crds": "delete",
			"module.apps.readiness_kube_gone.cleanup": "create", "module.apps.time_sleep.cleanup": "delete",
		}
		if !maps.Equal(changes, want) {
			t.Errorf("the steps made the changes %v, want %v", changes, want)
		}
		s.Plan().WantNoChanges()
	})
}

func TestFixedStackComesUpAndGoesDownInOneRunEach(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newSleepingStack(t, c)
		fixWorkspace(t, s.Workspace, "-unsafe")
		if _, findings := scanWorkspace(t, s.Workspace); len(findings) > 0 {
			t.Errorf("after the fix there are the findings %+v", findings)
		}
		s.hurry("cluster/readiness_gke_cluster.cluster", "apps/readiness_kube_endpoint.crds")
		s.Apply().
			WantOrder("module.network.readiness_network_peering.peering", "module.network.google_sql_database_instance.main",
				"module.network.readiness_sql_instance.database", "module.network.terraform_data.schema").
			WantOrder("module.cluster.readiness_gke_cluster.cluster", "module.apps.helm_release.operator",
				"module.apps.readiness_kube_endpoint.crds", "module.apps.helm_release.widgets")
		s.Destroy().WantOrder("module.apps.kubernetes_service_v1.web", "module.apps.readiness_kube_gone.cleanup", "module.apps.helm_release.operator")
		wantNone[googlesim.Network](s, "after the destroy")
	})
}
