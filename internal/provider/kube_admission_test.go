//go:build acceptance

package provider_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/sandbox/webhook"
)

// awaitWebhookInForce waits until the API server refuses a ConfigMap for the webhook's sake.
func awaitWebhookInForce(t *testing.T, cluster *controlplane.Cluster, hook *webhook.Server) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		_, err := cluster.Client.Do(t.Context(), http.MethodPost, "/api/v1/namespaces/"+cluster.Namespace+"/configmaps?dryRun=All",
			"application/json", []byte(`{"metadata": {"name": "early"}}`))
		if err != nil && strings.Contains(err.Error(), hook.Name) {
			return
		}
	}
	t.Fatal("the API server never called the webhook")
}

func TestKubeAdmissionHoldsUntilTheWebhookServesSteadily(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, hook := controlplane.Shared(t), webhook.Start(t)
		hook.Down()
		registration := webhook.Registration{Namespace: cluster.Namespace, Resource: "configmaps", CAPEM: pki.NewCA("not injected yet").PEM}
		cluster.Apply(hook.Configuration(registration))
		awaitWebhookInForce(t, cluster, hook)
		var calls int
		var lastFault atomic.Pointer[time.Time]
		hook.Decide(func(webhook.Request) webhook.Answer {
			if calls++; calls == 2 {
				lastFault.Store(new(time.Now()))
			}
			return webhook.Answer{Crash: calls == 2}
		})

		w := c.Workspace(t)
		w.Configf(`
			resource "readiness_kube_admission" "issuer" {
			  %s
			  namespace = %q
			  webhooks  = [%q]
			  yaml      = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "probe" } })
			  # The webhook's certificate is not the cluster's, so it must not count as a refusal.
			  denial_grace = "1ms"
			}`, cluster.Block(), cluster.Namespace, hook.Name)
		apply := w.StartApply()
		apply.AwaitNextProgress("failed calling webhook", hook.Name, "connection refused")
		if err := hook.Up(); err != nil {
			t.Fatal(err)
		}
		apply.AwaitNextProgress("pending", "x509: certificate signed by unknown authority")
		registration.CAPEM = ""
		cluster.Apply(hook.Configuration(registration))
		apply.AwaitNextProgress("is admitted", "must hold for 3s")
		apply.AwaitNextProgress("failed calling webhook", "crashed")
		apply.AwaitNextProgress("is admitted")
		apply.Wait().WantSuccess().WantNoWarnings()

		if held := time.Since(*lastFault.Load()); held < 3*time.Second {
			t.Errorf("the gate passed %s after the last fault", held)
		}
		if cluster.Exists(cluster.Ref("v1", "ConfigMap", "probe")) {
			t.Error("the sample was stored")
		}
		w.WantAttribute("readiness_kube_admission.issuer", "id", "ConfigMap/probe")
	})
}

const injectorGate = `
	data "readiness_kube_admission" %q {
	  namespace  = %q
	  webhooks   = %s
	  ready_when = "object.spec.containers[0].image != 'auto'"
	  stable_for = "0s"
	  yaml = yamlencode({
	    apiVersion = "v1", kind = "Pod", metadata = { generateName = "probe-" }
	    spec       = { containers = [{ name = "proxy", image = "auto" }] }
	  })
	  timeouts { read = %q }
	}
`

func rewriteImage(webhook.Request) webhook.Answer {
	return webhook.Answer{Patch: `[{"op": "replace", "path": "/spec/containers/0/image", "value": "proxy:1"}]`}
}

func TestKubeAdmissionNeedsEvidenceThatAnInjectorRan(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, hook := controlplane.Shared(t), webhook.Start(t)
		hook.Decide(func(webhook.Request) webhook.Answer { return webhook.Answer{Crash: true} })
		w := c.Workspace(t)
		w.Config(`provider "readiness" {` + cluster.Block() + "}\n" +
			fmt.Sprintf(injectorGate, "injector", cluster.Namespace, "null", "5m"))

		apply := w.StartApply()
		apply.AwaitProgress("accepted but not mutated")
		cluster.Apply(hook.Configuration(webhook.Registration{Namespace: cluster.Namespace, Resource: "pods", Mutating: true, FailurePolicy: "Ignore"}))
		apply.Await("a second check after a failed call was ignored", func() bool { return len(hook.Reviews()) >= 2 })
		if progress := w.Progress(); strings.Contains(progress, "ready_when holds") {
			t.Fatalf("the gate passed with the injector down:\n%s", progress)
		}
		hook.Decide(rewriteImage)
		apply.AwaitProgress("ready_when holds")
		apply.Wait().WantSuccess()
	})
}

func TestKubeAdmissionSaysWhyItGaveUp(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster, injector, validator := controlplane.Shared(t), webhook.Start(t), webhook.Start(t)
		injector.Decide(rewriteImage)
		validator.Decide(func(webhook.Request) webhook.Answer { return webhook.Answer{Deny: "a solver is required"} })
		cluster.Apply(injector.Configuration(webhook.Registration{Namespace: cluster.Namespace, Resource: "pods", Mutating: true}))
		cluster.Apply(validator.Configuration(webhook.Registration{Namespace: cluster.Namespace, Resource: "configmaps"}))
		awaitWebhookInForce(t, cluster, validator)

		w := c.Workspace(t)
		w.Config(`provider "readiness" {` + cluster.Block() + "}\n" +
			fmt.Sprintf(injectorGate, "unselected", cluster.NewNamespace(), `["`+injector.Name+`"]`, "0s") +
			fmt.Sprintf(`
				locals {
				  sample = "{apiVersion: v1, kind: ConfigMap, metadata: {name: probe, namespace: %s}}"
				}
				data "readiness_kube_admission" "rejected" {
				  yaml = local.sample
				  timeouts { read = "0s" }
				}
				data "readiness_kube_admission" "enforced" {
				  yaml       = local.sample
				  denied_by  = %q
				  stable_for = "0s"
				}`, cluster.Namespace, validator.Name))
		result := w.TryApply()
		result.WantError("unselected", "accepted but not mutated", "namespaceSelector (kubernetes.io/metadata.name="+cluster.Namespace+") does not match")
		rejected := result.WantError("rejected", "answers but rejects the sample", "a solver is required")
		if strings.Contains(rejected.Detail, "failed calling") || len(result.Errors) != 2 || !strings.Contains(result.Progress, "is refused by webhook") {
			t.Errorf("want two errors, neither about reaching the webhook, and one gate passed:\n%s\n%s", result, result.Progress)
		}
	})
}

func TestKubeAdmissionRefusesBadInputAtValidate(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		const sample = `yaml = "{apiVersion: v1, kind: Pod, metadata: {name: a}}"` + "\n"
		cases := map[string]string{
			"document 2, line 3":          `yaml = "{apiVersion: v1, kind: Pod}\n---\na: b: c"`,
			"metadata.generateName":       `yaml = "{apiVersion: v1, kind: Pod}"`,
			"is not a name":               `yaml = "{apiVersion: v1, kind: Pod, metadata: {name: ../b}}"`,
			"must be true or false":       sample + `ready_when = "1 + 1"`,
			"not the name of a webhook":   sample + `webhooks = ["config/hook"]`,
			"the list is empty":           sample + `webhooks = []`,
			"denied_by":                   sample + "ready_when = \"true\"\ndenied_by = \"a\"",
			`namespace = "No_Such_Thing"`: sample + `namespace = "No_Such_Thing"`,
		}
		var config strings.Builder
		for _, arguments := range cases {
			fmt.Fprintf(&config, "resource \"readiness_kube_admission\" \"g%d\" {\n%s\n}\n", config.Len(), arguments)
		}
		w := c.Workspace(t)
		w.Config(config.String())
		result := w.Validate()
		for want := range cases {
			result.WantError(want)
		}
	})
}
