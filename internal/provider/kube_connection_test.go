//go:build acceptance

package provider

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// The scenarios try the connection with real providers, and hold_for and when_absent with them.

func TestKubeConnectionGivesAScriptTheProvidersConnection(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.Shared(t)
		kubectl, err := tools.Kubectl.Path(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		w := c.Workspace(t)
		w.Setenv("PATH", filepath.Dir(kubectl)+string(os.PathListSeparator)+w.Env["PATH"])
		// The host is unknown in the plan, and the connection must open all the same.
		w.Configf(`
resource "terraform_data" "cluster" {
  input = %q
}

provider "readiness" {
  kubernetes {
    host                   = terraform_data.cluster.output
    cluster_ca_certificate = %q
    token                  = %q
  }
}

ephemeral "readiness_kube_connection" "main" {}

resource "terraform_data" "script" {
  provisioner "local-exec" {
    command     = "printenv CONFIG > config && kubectl --kubeconfig config --namespace %s create configmap made"
    environment = { CONFIG = ephemeral.readiness_kube_connection.main.kubeconfig }
  }
}`, cluster.Host, cluster.CAPEM, cluster.Token, cluster.Namespace)

		w.Apply().WantNoWarnings()
		if !cluster.Exists(cluster.Ref("v1", "ConfigMap", "made")) {
			t.Error("the script did not reach the cluster")
		}
		if config := w.Read("config"); strings.Contains(config, cluster.Token) || strings.Contains(config, cluster.Address) {
			t.Errorf("the script was given the cluster's own connection:\n%s", config)
		}
	})
}

func TestKubeConnectionDoesNotConnectWhileItsSettingsAreUnknown(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		front, err := controlplane.NewFront(controlplane.Connection{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(front.Close)
		w := c.Workspace(t)
		w.Configf(`
resource "terraform_data" "token" {
  input = "a-token"
}

provider "readiness" {
  kubernetes {
    host  = %q
    token = terraform_data.token.output
  }
}

ephemeral "readiness_kube_connection" "main" {}

provider "readiness" {
  alias = "relayed"
  kubernetes {
    host                   = ephemeral.readiness_kube_connection.main.host
    cluster_ca_certificate = ephemeral.readiness_kube_connection.main.cluster_ca_certificate
    token                  = ephemeral.readiness_kube_connection.main.token
  }
}

data "readiness_kube_endpoint" "relayed" {
  provider = readiness.relayed
}`, front.Host)

		plan := w.StartPlan()
		plan.AwaitProgress("readiness_kube_endpoint", "not known until apply")
		plan.Interrupt()
		plan.Wait()
		if got := front.Connections(); got != 0 {
			t.Errorf("%d connections were made", got)
		}
	})
}

func TestKubeConnectionRefusesBadArguments(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		w.Config(`
ephemeral "readiness_kube_connection" "main" {
  hold_for    = "4"
  when_absent = "ignore"
  kubernetes {
    cluster_ca_certificate = "not a certificate"
  }
}`)
		result := w.Validate()
		result.WantError("hold_for", "not a duration")
		result.WantError("when_absent", `"fail", "empty"`)
		result.WantError("kubernetes.cluster_ca_certificate")

		w.Config(`
ephemeral "readiness_kube_connection" "main" {}

provider "readiness" {
  alias = "relayed"
  kubernetes {
    host = ephemeral.readiness_kube_connection.main.host
  }
}

data "readiness_kube_endpoint" "relayed" {
  provider = readiness.relayed
}`)
		w.TryPlan().WantError("add a kubernetes block")
	})
}
