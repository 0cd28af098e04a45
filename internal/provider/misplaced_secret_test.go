//go:build acceptance

package provider

import (
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/pki"
)

func TestAKeyInTheWrongPlaceIsNeverShown(t *testing.T) {
	key := pki.NewCA("ca").Client("alice").KeyPEM
	secret := strings.Split(key, "\n")[1]
	const waits = "\nstable_for = \"0s\"\ntimeouts { create = \"1s\" }\n}"
	const relayed = `
ephemeral "readiness_kube_connection" "it" {
  hold_for = "1s"
  kubernetes {
    config_path    = "absent"
    config_context = var.key
  }
}
provider "kubernetes" {
  host                   = ephemeral.readiness_kube_connection.it.host
  cluster_ca_certificate = ephemeral.readiness_kube_connection.it.cluster_ca_certificate
  token                  = ephemeral.readiness_kube_connection.it.token
}
data "kubernetes_all_namespaces" "it" {}`
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		for _, slip := range []struct{ variable, config, want string }{
			{"", `resource "readiness_google_access" "it" { impersonate_service_account = var.key }`, "is not a service account"},
			{"", "resource \"readiness_kube_endpoint\" \"it\" {\nkubernetes { config_path = var.key }" + waits, "config_raw"},
			{"", "resource \"readiness_kube_endpoint\" \"it\" {\nkubernetes {\nconfig_path = \"absent\"\nconfig_context = var.key\n}" + waits, "does not exist"},
			{"", relayed, "gave up on absent#"},
			{"GOOGLE_PROJECT", `resource "readiness_network_peering" "it" { network = "main" }`, "is not a project"},
			{"READINESS_PROGRESS_FILE", "resource \"readiness_kube_endpoint\" \"it\" {\nkubernetes { config_path = \"absent\" }" + waits, "does not exist"},
		} {
			w := c.Workspace(t)
			w.Config("variable \"key\" { sensitive = true }\n" + slip.config)
			w.Setenv("TF_VAR_key", key)
			w.Setenv("TF_LOG_PROVIDER", "info")
			w.Setenv("TF_LOG_PATH", filepath.Join(w.Dir, "provider.log"))
			if slip.variable != "" {
				w.Setenv(slip.variable, "absent/"+key)
			}
			result := w.TryApply()
			result.WantError(slip.want)
			if shown := result.Stdout + result.Stderr + result.Progress + w.Read("provider.log"); strings.Contains(shown, secret) {
				t.Errorf("the key is shown for %s %s:\n%s", slip.variable, slip.config, shown)
			}
			if strings.Contains(result.Progress, "-----\n") {
				t.Errorf("a progress line is broken:\n%s", result.Progress)
			}
		}
	})
}
