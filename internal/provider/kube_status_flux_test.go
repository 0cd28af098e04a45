//go:build acceptance

package provider_test

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

const fluxValuesDefinition = `
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.%[1]s.toolkit.fluxcd.io}
spec:
  group: %[1]s.toolkit.fluxcd.io
  scope: Namespaced
  names: {plural: %[2]s, kind: %[3]s}
  versions:
  - name: %[4]s
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// The test stands in for Flux, which acknowledges the annotation in the last write of a reconciliation.
func TestTheFluxValuesRecipeWaitsForNewValues(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.Shared(t)
		cluster.Apply(fmt.Sprintf(fluxValuesDefinition, "helm", "helmreleases", "HelmRelease", "v2") +
			fmt.Sprintf(fluxValuesDefinition, "source", "ocirepositories", "OCIRepository", "v1"))
		const ready = `observedGeneration: 1, conditions: [{type: Ready, status: "True", observedGeneration: 1}]`
		source := cluster.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop}}`)[0]
		cluster.PatchStatus(source, "{"+ready+"}")

		w := c.Workspace(t)
		w.Copy("examples/guides/flux-values", ".")
		w.Config(strings.ReplaceAll(w.Read("main.tf"), `"default"`, strconv.Quote(cluster.Namespace)))
		w.Write("providers.tf", fmt.Sprintf(`
			provider "kubectl" { config_path = %[1]q }
			provider "readiness" {
			  kubernetes { config_path = %[1]q }
			}`, cluster.KubeconfigFile()))
		for _, values := range []string{"replicas: 1", "replicas: 2"} {
			apply := w.StartApply("-var=values=" + values)
			apply.AwaitNextProgress("a reconciliation was requested")
			cluster.PatchStatus(cluster.Ref("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop"),
				fmt.Sprintf(`{lastHandledReconcileAt: "%x", %s}`, sha256.Sum256([]byte(values)), ready))
			apply.Wait().WantSuccess()
		}
	})
}
