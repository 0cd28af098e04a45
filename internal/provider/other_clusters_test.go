//go:build acceptance

package provider

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
)

func TestTheRecipesForOtherClustersConnectToStandIns(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, w := controlplane.Shared(t), c.Workspace(t)
		root, err := tools.Root()
		if err != nil {
			t.Fatal(err)
		}
		withoutLogin := cluster.Connection
		withoutLogin.Token = "asks-for-a-login"
		for name, output := range map[string][]byte{
			"aws": cluster.Kubeconfig(), "oci": cluster.Kubeconfig(), "az": withoutLogin.Kubeconfig(),
			"kubelogin": fmt.Appendf(nil, `{"status": {"token": %q}}`, cluster.Token),
		} {
			if err := os.Chmod(w.Write("bin/"+name, "#!/bin/sh\ncat <<'END'\n"+string(output)+"\nEND\n"), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		w.Setenv("PATH", filepath.Join(w.Dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))

		rancher, routes := cluster.Front(), http.NewServeMux()
		for _, path := range []string{"/api", "/api/", "/apis", "/apis/", "/version"} {
			routes.Handle("/k8s/clusters/local"+path, http.StripPrefix("/k8s/clusters/local", rancher.Upstream))
		}
		rancher.Handle(routes)
		w.Setenv("SSL_CERT_FILE", w.Write("roots.pem", rancher.CAPEM))
		w.Write("pod/ca.crt", cluster.CAPEM)
		standIns := strings.NewReplacer(
			"https://rancher.example.com", rancher.Host, "https://kubernetes.default.svc", cluster.Host,
			"/var/run/secrets/kubernetes.io/serviceaccount", filepath.Dir(w.Write("pod/token", cluster.Token)))

		var config string
		recipes := map[string]string{"eks": "", "aks": "", "oke": `cluster_id = "ocid1"`, "rancher": fmt.Sprintf("rancher_token = %q", cluster.Token), "in-cluster": ""}
		for name, variables := range recipes {
			recipe, err := os.ReadFile(filepath.Join(root, "examples/guides/other-clusters", name, "main.tf"))
			if err != nil {
				t.Fatal(err)
			}
			w.Write(name+"/main.tf", standIns.Replace(string(recipe))+fmt.Sprintf(`
terraform {
  required_providers {
    readiness = { source = %q }
  }
}
resource "readiness_kube_endpoint" "it" {
  stable_for   = "0s"
  denial_grace = "0s"
}`, cli.Source))
			config += fmt.Sprintf("module %q {\n  source = \"./%[1]s\"\n  %s\n}\n", name, variables)
		}
		w.Config(config)

		w.Apply().WantNoWarnings()
		if got := w.State().Passed(); len(got) != len(recipes) {
			t.Errorf("the state has %v", got)
		}
	})
}
