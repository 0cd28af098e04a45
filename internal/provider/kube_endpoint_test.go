//go:build acceptance

package provider

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/knownvalue"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

func TestKubeEndpointBasic(t *testing.T) {
	testBasicLifecycle(t, func(t *testing.T) basicGate {
		cluster := controlplane.Shared(t)
		return basicGate{
			Type: "readiness_kube_endpoint", Arguments: `stable_for = "0s"` + cluster.Block(),
			Want: map[string]knownvalue.Check{"id": knownvalue.StringExact(cluster.Host)},
		}
	})
}

func TestKubeEndpointWaitsForKindsPermissionsAndNodes(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, w := controlplane.Shared(t), c.Workspace(t)
		name := cluster.Namespace
		// Nodes are cluster-wide, so the front shows this test only its own.
		front := cluster.Front()
		front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/v1/nodes" {
				r.URL.RawQuery += "&fieldSelector=metadata.name%3D" + name
			}
			front.Upstream.ServeHTTP(w, r)
		}))
		front.Down()
		quick := `stable_for = "0s"; `
		w.Config(kubeGate("kube_endpoint", "nodes", quick+"min_ready_nodes = 1; "+front.Block()) +
			kubeGate("kube_endpoint", "kinds", quick+`api_resources = ["v1/Pod", "`+name+`.example.com/v1/Cog"]; `+cluster.Block()) +
			kubeGate("kube_endpoint", "allowed", quick+cluster.User(name).Block()+
				`; permission {; verb = "create"; group = "apps"; resource = "deployments"; namespace = "`+name+`"; }`))

		apply := w.StartApply()
		apply.AwaitProgress("connection refused")
		if err := front.Up(); err != nil {
			t.Fatal(err)
		}
		apply.AwaitProgress("0 of 1 wanted nodes")
		apply.AwaitProgress(`no matches for kind "Cog"`)
		apply.AwaitProgress("not allowed to create deployments of apps in namespace " + name)
		refs := cluster.Apply(fmt.Sprintf(`---
{apiVersion: v1, kind: Node, metadata: {name: %[1]s}, status: {conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{apiGroups: [apps], resources: [deployments], verbs: [create]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: %[1]s}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cogs.%[1]s.example.com}
spec:
  group: %[1]s.example.com
  scope: Cluster
  names: {kind: Cog, plural: cogs}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`, name))
		defer cluster.Delete(refs[0])
		apply.Wait().WantSuccess()
		w.WantAttribute("readiness_kube_endpoint.kinds", "id", cluster.Host)
	})
}

func TestEveryArgumentOfAKubernetesConnection(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, w := controlplane.Shared(t), c.Workspace(t)
		good := string(cluster.Kubeconfig())
		w.Write("good", good)
		w.Write("broken", `current-context: broken
contexts:
- {name: broken, context: {cluster: absent, user: absent}}
- {name: no-user, context: {cluster: sandbox, user: absent}}
- {name: no-cluster, context: {cluster: absent, user: sandbox}}`)
		w.Write("ca.pem", cluster.CAPEM)
		w.Write("admin.pem", cluster.AdminCertificate.CertPEM)
		w.Write("admin.key", cluster.AdminCertificate.KeyPEM)
		named := cluster.Front()
		named.Present(named.CA.Server("kubernetes.default"))
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }))
		defer proxy.Close()

		// These reach the provider's connection, and would break any gate's own.
		w.Setenv("KUBE_CONFIG_PATHS", "broken:good")
		w.Setenv("KUBE_CTX", "no-user")
		w.Setenv("KUBE_CTX_AUTH_INFO", "sandbox")
		const tuning = `stable_for = "0s"; denial_grace = "0s"; timeouts { create = "1m" }; `
		config := kubeGate("kube_endpoint", "variables", tuning)

		both := `config_paths = ["broken", "good"]; `
		direct := fmt.Sprintf(`host = %q; cluster_ca_certificate = filebase64("ca.pem"); `, cluster.Address)
		connections := map[string]string{
			"path":        `config_path = "good"`,
			"command":     `config_command = ["cat", "good"]`,
			"raw":         `config_raw = file("good")`,
			"context":     both + `config_context = "sandbox"`,
			"user":        both + `config_context = "no-user"; config_context_auth_info = "sandbox"`,
			"cluster":     both + `config_context = "no-cluster"; config_context_cluster = "sandbox"`,
			"token":       direct + fmt.Sprintf("token = %q", cluster.Token+"\n"),
			"certificate": direct + `client_certificate = file("admin.pem"); client_key = file("admin.key")`,
			"insecure":    fmt.Sprintf("host = %q; token = %q; insecure = true", cluster.Host, cluster.Token),
			"server_name": named.Arguments() + `; tls_server_name = "kubernetes.default"`,
			"exec": direct + fmt.Sprintf(`exec {; api_version = "client.authentication.k8s.io/v1"; command = "printenv"; args = ["PRINTED"]; `+
				`env = { PRINTED = jsonencode({ status = { token = %q } }) }; }`, cluster.Token),
			"proxy": cluster.Arguments() + fmt.Sprintf("; proxy_url = %q", proxy.URL),
		}
		for name, arguments := range connections {
			config += kubeGate("kube_endpoint", name, tuning+"kubernetes {; "+arguments+"; }")
		}
		w.Config(config)

		result := w.TryApply()
		result.WantError("readiness_kube_endpoint.proxy", "wants credentials (407)")
		if len(result.Errors) != 1 || len(w.State().Passed()) != len(connections) || strings.Contains(result.Stdout+result.Progress, cluster.Token) {
			t.Errorf("only the gate behind the proxy should fail, and show no token:\n%s", result)
		}
	})
}

func TestAKubernetesConnectionThatNamesNoClusterFailsThePlan(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		w.Setenv("KUBECONFIG", w.Write("config", string(controlplane.Shared(t).Kubeconfig())))
		w.Config(kubeGate("kube_endpoint", "none", "") +
			kubeGate("kube_endpoint", "blank", "kubernetes {}") +
			kubeGate("kube_endpoint", "empty", `kubernetes { host = "" }`))
		result := w.TryPlan()
		result.WantError(`"none"`, "no Kubernetes connection is configured")
		result.WantError(`"blank"`, "the block names no cluster")
		result.WantError(`"empty"`, "Invalid kubernetes.host", "host is empty")
	})
}
