//go:build acceptance

package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/knownvalue"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

const (
	kubeWebYAML = `
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "web:1"}]}
`
	kubeWebRolledOut = `{observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: "True"}]}`
)

func kubeWorkspace(t *testing.T, c cli.CLI) (*cli.Workspace, *controlplane.Cluster) {
	cluster, w := controlplane.Shared(t), c.Workspace(t)
	w.Write("provider.tf", fmt.Sprintf("provider \"readiness\" {\n%s\n}\nlocals { namespace = %q }\n", cluster.Block(), cluster.Namespace))
	return w, cluster
}

// kubeGate writes a resource whose body is given on one line, with "; " for each line break.
func kubeGate(gate, name, body string) string {
	return fmt.Sprintf("resource \"readiness_%s\" %q {\n%s\n}\n", gate, name, strings.ReplaceAll(body, "; ", "\n"))
}

func TestKubeObjectBasic(t *testing.T) {
	testBasicLifecycle(t, func(t *testing.T) basicGate {
		cluster := controlplane.Shared(t)
		cluster.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: live}}")
		return basicGate{
			Type: "readiness_kube_object", Rest: fmt.Sprintf("provider \"readiness\" {\n%s\n}", cluster.Block()),
			Arguments: fmt.Sprintf(`
				api_version = "v1"
				kind        = "ConfigMap"
				namespace   = %q
				name        = "settings"
				outputs     = { mode = "object.data.mode" }`, cluster.Namespace),
			Want: map[string]knownvalue.Check{
				"id":     knownvalue.StringExact("v1/ConfigMap/" + cluster.Namespace + "/settings"),
				"values": knownvalue.MapExact(map[string]knownvalue.Check{"mode": knownvalue.StringExact("live")}),
			},
		}
	})
}

func TestKubeObjectWaitsAndGivesItsOutputs(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, cluster := kubeWorkspace(t, c)
		shard := func(name, labels string) string {
			return fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: %s}}\n", name, labels)
		}
		refs := cluster.Apply(kubeWebYAML + `
---
{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {user: me}}` +
			shard("a", "{role: shard}") + shard("spare", "{role: shard}") + shard("other", "{}"))
		web := `namespace = local.namespace; api_version = "apps/v1"; kind = "Deployment"; name = "web"; `
		core := `namespace = local.namespace; api_version = "v1"; `
		w.Config(kubeGate("kube_object", "web", web+`outputs = { image = "object.spec.template.spec.containers[0].image" }`) +
			kubeGate("kube_object", "condition", web+`conditions = { Custom = "False" }`) +
			kubeGate("kube_object", "expression", web+`ready_when = "object.status.replicas == 7"`) +
			kubeGate("kube_object", "front", core+`kind = "Service"; name = "front"`) +
			kubeGate("kube_object", "db", core+`kind = "Secret"; name = "db"; outputs = { password = "object.data.password" }`) +
			kubeGate("kube_object", "shards", core+`kind = "ConfigMap"; label_selector = "role=shard"; field_selector = "metadata.name!=spare"; min_count = 2`) +
			`data "readiness_kube_object" "web" {` + "\n" + strings.ReplaceAll(web, "; ", "\n") + "depends_on = [readiness_kube_object.web]\n}")

		apply := w.StartApply()
		apply.AwaitProgress("Service/", "no address yet")
		apply.AwaitProgress("Secret/", `output "password"`)
		apply.AwaitProgress("1 objects match, and min_count is 2")
		apply.AwaitProgress("Custom is not reported yet")
		cluster.PatchStatus(refs[0], `{observedGeneration: 1, replicas: 7}`)
		apply.AwaitEvent("apply_complete", "readiness_kube_object.expression")
		cluster.PatchStatus(refs[0], `{conditions: [{type: Custom, status: "False"}]}`)
		apply.AwaitEvent("apply_complete", "readiness_kube_object.condition")
		if apply.SoFar().Index("apply_complete", "readiness_kube_object.web") >= 0 {
			t.Error("the built-in rules passed a Deployment with no available Pod")
		}
		cluster.PatchStatus(refs[0], kubeWebRolledOut)
		cluster.PatchStatus(refs[1], `{loadBalancer: {ingress: [{ip: 127.0.0.9}, {hostname: lb.example.com}]}}`)
		cluster.Patch(refs[2], `{data: {password: aHVudGVyMg==}}`)
		cluster.Apply(shard("b", "{role: shard}"))
		applied := apply.Wait().WantSuccess().WantNoWarnings()

		w.WantAttribute("readiness_kube_object.web", "id", "apps/v1/Deployment/"+cluster.Namespace+"/web")
		w.WantAttribute("readiness_kube_object.web", "values", `{"image":"web:1"}`)
		w.WantAttribute("readiness_kube_object.web", "ip", "null")
		w.WantAttribute("readiness_kube_object.front", "ip", "127.0.0.9")
		w.WantAttribute("readiness_kube_object.front", "hostname", "lb.example.com")
		w.WantAttribute("readiness_kube_object.db", "values", "{}")
		w.WantAttribute("readiness_kube_object.db", "sensitive_values", `{"password":"aHVudGVyMg=="}`)
		w.WantAttribute("data.readiness_kube_object.web", "ready", "true")
		if strings.Contains(applied.Stdout+applied.Progress, "aHVudGVy") {
			t.Errorf("the Secret's data was shown:\n%s", applied)
		}
	})
}

func TestKubeObjectSaysWhyItGaveUp(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, cluster := kubeWorkspace(t, c)
		refs := cluster.Apply(kubeWebYAML + `status: {observedGeneration: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: web-1, labels: {app: web}}
spec: {containers: [{name: main, image: web}]}
status: {containerStatuses: [{name: main, image: web, imageID: "", ready: false, restartCount: 0, state: {waiting: {reason: ImagePullBackOff}}}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: aHVudGVyMg==}}`)
		secret := `namespace = local.namespace; api_version = "v1"; kind = "Secret"; name = "db"; `
		leaky := `ready_when = "object.data[object.data.password] == ''"; timeouts { read = "0s" }; depends_on = [terraform_data.first]`
		w.Config(kubeGate("kube_object", "stalled", `namespace = local.namespace; api_version = "apps/v1"; kind = "Deployment"; name = "web"`) +
			kubeGate("kube_object", "typo", `api_version = "apps/v1"; kind = "Deploymnet"; name = "web"`) +
			kubeGate("kube_object", "failed", secret+`failed_when = "has(object.data.password)"`) +
			`resource "terraform_data" "first" {}` + "\n" +
			strings.Replace(kubeGate("kube_object", "leaky", secret+leaky), "resource", "data", 1))

		apply := w.StartApply()
		apply.AwaitProgress("0 of 1 replicas are updated")
		cluster.PatchStatus(refs[0], `{conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`)
		result := apply.Wait()
		result.WantError("Deployment "+cluster.Namespace+"/web will not be ready", "ProgressDeadlineExceeded", "web-1: container main is waiting, ImagePullBackOff")
		result.WantError(`no matches for kind "Deploymnet"`, "does serve apps/v1/Deployment")
		result.WantError("readiness_kube_object.failed", "failed_when is true")
		result.WantError("readiness_kube_object.leaky")
		if strings.Contains(result.Stdout+result.Progress, "aHVudGVy") {
			t.Errorf("the Secret's data was shown:\n%s", result)
		}
	})
}

func TestKubeManifestWaitsForEveryObject(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, cluster := kubeWorkspace(t, c)
		settings := "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n"
		w.Write("app.yaml", kubeWebYAML+settings)
		w.Write("next.yaml", strings.Replace(kubeWebYAML, "web:1", "web:2", 1))
		app := `namespace = local.namespace; yaml = file("app.yaml"); `
		w.Config(kubeGate("kube_manifest", "app", app) +
			kubeGate("kube_manifest", "ruled", app+`match_fields = false; rule {; kind = "Deployment.apps"; conditions = { Custom = "True" }; }; rule {; kind = "ConfigMap"; ready_when = "has(object.data)"; }`) +
			kubeGate("kube_manifest", "failed", app+`rule {; kind = "ConfigMap"; failed_when = "true"; }`) +
			kubeGate("kube_manifest", "next", `namespace = local.namespace; yaml = file("next.yaml")`))

		apply := w.StartApply()
		apply.AwaitProgress("0 of 2 objects are ready", "ConfigMap "+cluster.Namespace+"/settings: it does not exist")
		refs := cluster.Apply(kubeWebYAML + settings)
		cluster.PatchStatus(refs[0], kubeWebRolledOut)
		apply.AwaitEvent("apply_complete", "readiness_kube_manifest.app")
		apply.AwaitProgress("Custom is not reported yet", "data is not set")
		apply.AwaitProgress("containers", "web:2")
		cluster.Patch(refs[1], "{data: {a: b}}")
		cluster.Apply(w.Read("next.yaml"))
		cluster.PatchStatus(refs[0], `{observedGeneration: 2, conditions: [{type: Available, status: "True"}, {type: Custom, status: "True"}]}`)

		result := apply.Wait()
		result.WantError("readiness_kube_manifest.failed", "settings: failed_when is true")
		w.WantAttribute("readiness_kube_manifest.ruled", "ready", "true")
		w.WantAttribute("readiness_kube_manifest.next", "id", "Deployment/web")
	})
}

func TestKubeGoneHoldsADestroy(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, cluster := kubeWorkspace(t, c)
		claim := func(name, more string) string {
			return fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, %s}}\n", name, more)
		}
		refs := cluster.Apply(claim("held", "finalizers: [example.com/cleanup]") + claim("a", "labels: {app: web}") + claim("kept", "labels: {app: web}") + claim("other", ""))
		target := `namespace = local.namespace; api_version = "v1"; kind = "ConfigMap"; `
		w.Config(kubeGate("kube_gone", "named", target+`name = "held"`) +
			kubeGate("kube_gone", "selected", target+`label_selector = "app=web"; field_selector = "metadata.name!=kept"`) +
			kubeGate("kube_gone", "all", target+`on_timeout = "warn"; timeouts { delete = "8s" }`) +
			kubeGate("kube_gone", "unserved", `api_version = "removed.example.com/v1"; kind = "Relic"`) +
			kubeGate("kube_gone", "typo", `api_version = "v1"; kind = "Configmap"; name = "held"`))
		w.Apply()

		cluster.Delete(refs[0])
		destroy := w.StartDestroy()
		destroy.AwaitProgress("/held in ", "waits for finalizers: example.com/cleanup")
		destroy.AwaitProgress("app=web", "1 left")
		cluster.Patch(refs[0], "{metadata: {finalizers: null}}")
		cluster.Delete(refs[1])

		result := destroy.Wait()
		result.WantWarning("does not serve removed.example.com/v1/Relic")
		result.WantWarning("was not gone after 8s", "/other: it exists")
		result.WantError("Configmap held", "does serve v1/ConfigMap")
		if left := w.State().Addresses(); len(left) != 1 {
			t.Errorf("the state has %v", left)
		}
	})
}

func TestKubeGatesRefuseBadInputOnItsAttribute(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		pod := `api_version = "v1"; kind = "Pod"; `
		web := fmt.Sprintf("yaml = %q; ", kubeWebYAML)
		cases := []struct{ gate, body, want string }{
			{"kube_object", pod, "set name, label_selector or field_selector"},
			{"kube_object", `api_version = "apps"; kind = "Pod"; name = "a"`, "Invalid api_version"},
			{"kube_object", `api_version = "v1"; kind = "v1/Pod"; name = "a"`, "Invalid kind"},
			{"kube_object", pod + `name = "pod/a"`, "Invalid name"},
			{"kube_object", pod + `name = "a"; label_selector = "a=b"`, "cannot be set together"},
			{"kube_object", pod + `name = "a"; min_count = 2`, "Invalid min_count"},
			{"kube_object", pod + `name = "a"; namespace = "Shop"`, "Invalid namespace"},
			{"kube_object", pod + `label_selector = "a in b"`, "Invalid label_selector"},
			{"kube_object", pod + `name = "a"; ready_when = "object.status.phase = 1"`, "Invalid ready_when"},
			{"kube_object", pod + `name = "a"; outputs = { a = "status" }`, "Invalid outputs"},
			{"kube_gone", pod + `name = ""`, "Invalid name"},
			{"kube_gone", pod + `field_selector = "phase"`, "Invalid field_selector"},
			{"kube_manifest", `yaml = "# nothing"`, "Invalid yaml"},
			{"kube_manifest", `yaml = "{apiVersion: v1, kind: Pod, metadata: {name: a/b}}"`, "document 1"},
			{"kube_manifest", web + `rule {; kind = "Deployment"; ready_when = "true"; }`, `write "Deployment.apps"`},
			{"kube_manifest", web + `rule {; kind = "Deployment.apps"; }`, "a rule needs"},
			{"kube_manifest", web + strings.Repeat(`rule {; kind = "Pod"; ready_when = "true"; }; `, 2), "already a rule"},
			{"kube_endpoint", `api_resources = ["cert-manager.io/Certificate"]`, "Invalid api_resources[0]"},
			{"kube_endpoint", `permission {; verb = "get"; resource = "deployments"; group = "apps/v1"; }`, "Invalid permission[0].group"},
			{"kube_endpoint", `kubernetes { cluster_ca_certificate = "ca.pem" }`, "Invalid kubernetes.cluster_ca_certificate"},
			{"kube_endpoint", `kubernetes {; host = "a"; gke { cluster = "a" }; }`, "host and gke cannot be set together"},
		}
		var config strings.Builder
		for i, tc := range cases {
			config.WriteString(kubeGate(tc.gate, fmt.Sprintf("case_%d_", i), tc.body))
		}
		w := c.Workspace(t)
		w.Config(config.String())
		result := w.Validate()
		for i, tc := range cases {
			result.WantError(fmt.Sprintf("case_%d_", i), tc.want)
		}
	})
}
