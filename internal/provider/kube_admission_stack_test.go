//go:build acceptance

package provider_test

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/webhook"
)

const clusterIssuerDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterissuers.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Cluster
  names: {kind: ClusterIssuer, plural: clusterissuers}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// The stack's names are cluster-wide, so each run has a cluster of its own.
func TestCertManagerStackWaitsForTheWebhookAndTheIssuer(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, hook := controlplane.Started(t, controlplane.Options{}), webhook.Start(t)
		hook.Name = "webhook.cert-manager.io"
		hook.Down()
		configuration := hook.Configuration(webhook.Registration{Namespace: "any", Group: "cert-manager.io", Resource: "clusterissuers"})

		w := c.Workspace(t)
		w.Copy("examples/stacks/cert-manager", ".")
		w.Write("chart/Chart.yaml", "{apiVersion: v2, name: stand-in, version: 1.0.0}")
		w.Write("chart/templates/all.yaml", clusterIssuerDefinition+"---"+strings.Replace(configuration, "scope: Namespaced", "scope: Cluster", 1))
		w.Write("override.tf", `
			resource "helm_release" "cert_manager" {
			  repository = null
			  chart      = "./chart"
			}`)
		apply := w.StartApply("-var=kubeconfig=" + w.Write("kubeconfig", string(cluster.Kubeconfig())))

		apply.AwaitProgress("failed calling webhook", "connection refused")
		if err := hook.Up(); err != nil {
			t.Fatal(err)
		}
		apply.AwaitProgress("condition Ready is not reported yet")
		cluster.PatchStatus(cluster.Ref("cert-manager.io/v1", "ClusterIssuer", "self-signed"), `{conditions: [{type: Ready, status: "True"}]}`)
		apply.Wait().WantSuccess().
			WantOrder("helm_release.cert_manager", "readiness_kube_admission.cert_manager", "kubectl_manifest.issuer", "readiness_kube_object.issuer")
		w.WantOutput("issuer", "self-signed")
	})
}
