//go:build acceptance

package manifest_test

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const webDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
        args: [serve]
        env: [{name: MODE, value: blue}]
        ports: [{containerPort: 53, protocol: UDP, name: a}, {containerPort: 53, name: b}]
        resources: {requests: {cpu: 10m}}
`

func matchLive(t *testing.T, c *controlplane.Cluster, comparison manifest.Comparison, text string) wait.Verdict {
	t.Helper()
	objects, err := manifest.Read(text)
	if err != nil {
		t.Fatal(err)
	}
	want := objects[0]
	return comparison.Match(want.Content, c.Get(c.Ref(want.APIVersion, want.Kind, want.Name)).Object, nil)
}

func kubectlApply(t *testing.T, c *controlplane.Cluster, text string, flags ...string) {
	t.Helper()
	apply := c.Command(tools.Kubectl, append([]string{"apply", "--filename=-"}, flags...)...)
	apply.Stdin = strings.NewReader(text)
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestOnlyWhatAControllerHasTakenOverIsSkipped(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"client-side apply":  nil,
		"an unfamiliar tool": {"--server-side", "--field-manager=shipit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := controlplane.Shared(t)
			applied := func(replacements ...string) wait.Verdict {
				return matchLive(t, c, manifest.AppliedFields, strings.NewReplacer(replacements...).Replace(webDeployment))
			}
			patchContainer := func(manager, fields string) {
				c.Run(tools.Kubectl, "patch", "deployment/web", "--field-manager="+manager,
					"--patch=spec: {template: {spec: {containers: [{name: web, "+fields+"}]}}}")
			}
			kubectlApply(t, c, webDeployment, flags...)
			waittest.Want(t, applied(), wait.Ready)
			waittest.Want(t, applied("web:1", "web:2"), wait.Pending, "image is web:1, the manifest has web:2", "mutating webhook", "ignore_fields")
			waittest.Want(t, applied("replicas: 2", "replicas: 3"), wait.Pending, "spec.replicas is 2")
			waittest.Want(t, applied("cpu: 10m", "cpu: 20m"), wait.Ready)
			waittest.Want(t, matchLive(t, c, manifest.AllFields, strings.Replace(webDeployment, "10m", "20m", 1)), wait.Pending, "requests.cpu")

			c.Run(tools.Kubectl, "scale", "deployment/web", "--replicas=5")
			patchContainer("tuner", "args: [serve, --fast], env: [{name: MODE, value: green}], securityContext: {}")
			waittest.Want(t, applied(), wait.Ready)
			waittest.Want(t, matchLive(t, c, manifest.AllFields, webDeployment), wait.Pending, "spec.replicas is 5")
			waittest.Want(t, applied("value: blue}", "value: blue}, {name: NEW, value: a}"), wait.Pending, "env[name=NEW] is missing")
			waittest.Want(t, applied("args:", "securityContext: {runAsUser: 1}\n        args:"), wait.Pending, "runAsUser is missing")
			waittest.Want(t, applied("name: b}", "name: c}"), wait.Pending, "ports[containerPort=53].name")

			patchContainer("kubectl-edit", "args: [debug]")
			waittest.Want(t, applied(), wait.Pending, "args[0] differs")
			patchContainer("tuner", "args: [other], image: web:0")
			waittest.Want(t, applied(), wait.Pending, "image is web:0")
		})
	}
}

func TestAWebhookConfigurationThatItsServerHasTightened(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	text := `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: ` + c.Namespace + `}
webhooks:
- name: validation.example.com
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 5
  admissionReviewVersions: [v1]
  clientConfig: {url: "https://127.0.0.1:1/"}
`
	kubectlApply(t, c, text)
	c.Run(tools.Kubectl, "patch", "validatingwebhookconfiguration", c.Namespace, "--field-manager=pilot-discovery",
		"--patch=webhooks: [{name: validation.example.com, failurePolicy: Fail}]")
	waittest.Want(t, matchLive(t, c, manifest.AppliedFields, text), wait.Ready)
	waittest.Want(t, matchLive(t, c, manifest.AllFields, text), wait.Pending, "failurePolicy differs")
	waittest.Want(t, matchLive(t, c, manifest.AppliedFields, strings.Replace(text, "Seconds: 5", "Seconds: 6", 1)), wait.Pending, "timeoutSeconds is 5")
}
