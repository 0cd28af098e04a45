//go:build acceptance

package helm

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube/admission"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/objects"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const serviceTemplate = `apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {type: {{ .Values.type | default "ExternalName" }}, externalName: shop.example.com}
`

// writeChart returns the folder of a chart with one template.
func writeChart(t *testing.T, template string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "templates"), 0o755); err != nil {
		t.Fatal(err)
	}
	kubetest.WriteFile(t, dir, "Chart.yaml", "{apiVersion: v2, name: shop, version: 0.3.0, appVersion: v7}")
	kubetest.WriteFile(t, dir, "templates/all.yaml", template)
	return dir
}

func newProbe(t *testing.T, server controlplane.Connection, namespace string, minRevision int64) *Probe {
	t.Helper()
	noRules := func(wanted objects.Manifest) (objects.Manifest, error) { return wanted, nil }
	probe := Release{Name: "shop", Namespace: namespace, MinRevision: minRevision, WithRules: noRules}.Probe(kubetest.ClientFor(t, server))
	t.Cleanup(probe.Close)
	return probe
}

func check(t *testing.T, probe *Probe) wait.Verdict {
	_, verdict := probe.Check(t.Context())
	return verdict
}

func TestAReleaseThatHelmInstallsUpgradesRollsBackAndUninstalls(t *testing.T) {
	t.Parallel()
	c, chart := controlplane.Shared(t), writeChart(t, serviceTemplate)
	newest, second := newProbe(t, c.Connection, c.Namespace, 0), newProbe(t, c.Connection, c.Namespace, 2)
	waittest.Want(t, check(t, newest), wait.Pending, "does not exist")

	c.Run(tools.Helm, "install", "shop", chart)
	deployed, installed := newest.Check(t.Context())
	waittest.Want(t, installed, wait.Ready, "revision 1 is deployed")
	if want := (Deployed{1, "0.3.0", "v7"}); deployed != want {
		t.Errorf("got %+v, want %+v", deployed, want)
	}
	waittest.Want(t, check(t, second), wait.Pending, "revision 2 is wanted")
	elsewhere := newProbe(t, c.Connection, c.NewNamespace(), 0)
	waittest.Want(t, check(t, elsewhere), wait.Pending, "does not exist")
	if got := elsewhere.Explain(t.Context()); !strings.Contains(got, "in another namespace: test-") {
		t.Errorf("a wrong namespace is explained as %q", got)
	}

	c.Run(tools.Helm, "upgrade", "shop", chart)
	waittest.Want(t, check(t, second), wait.Ready, "revision 2 is deployed", "!rollback")
	if check(t, newest).Identity == installed.Identity {
		t.Error("a new revision does not restart the stable window")
	}

	if err := c.Command(tools.Helm, "upgrade", "shop", chart, "--set=type=Hush").Run(); err == nil {
		t.Fatal("Helm upgraded to an invalid Service")
	}
	waittest.Want(t, check(t, second), wait.Failed, "revision 3 failed", "spec.type: Unsupported value", "!Hush")

	c.Run(tools.Helm, "rollback", "shop", "2")
	waittest.Want(t, check(t, second), wait.Ready, "Revision 4 is a rollback to revision 2, and undoes revision 3, which had failed")

	c.Run(tools.Helm, "rollback", "shop", "1")
	const undone = "5 is a rollback to revision 1, and undoes revision 2, which had been deployed"
	waittest.Want(t, check(t, second), wait.Failed, undone, "allow_rollback")
	waittest.Want(t, check(t, newProbe(t, c.Connection, c.Namespace, 5)), wait.Failed, undone)
	waittest.Want(t, check(t, newest), wait.Ready, undone)

	c.Run(tools.Helm, "rollback", "shop", "4")
	waittest.Want(t, check(t, second), wait.Ready, "Revision 6 is a rollback to revision 2")

	c.Run(tools.Helm, "uninstall", "shop", "--keep-history")
	waittest.Want(t, check(t, second), wait.Pending, "revision 6 is uninstalled")

	c.Run(tools.Helm, "uninstall", "shop")
	c.Run(tools.Helm, "install", "shop", chart)
	waittest.Want(t, check(t, second), wait.Pending, "revision 2 is wanted", "installed again")
	waittest.Want(t, check(t, newest), wait.Ready, "revision 1 is deployed", "!rollback")
}

func TestRollbacksInAShortHistory(t *testing.T) {
	t.Parallel()
	c, chart := controlplane.Shared(t), writeChart(t, serviceTemplate)
	c.Run(tools.Helm, "install", "shop", chart)
	for range 2 {
		if err := c.Command(tools.Helm, "upgrade", "shop", chart, "--set=type=Hush", "--rollback-on-failure", "--history-max=2").Run(); err == nil {
			t.Fatal("Helm upgraded to an invalid Service")
		}
	}
	waittest.Want(t, check(t, newProbe(t, c.Connection, c.Namespace, 5)), wait.Ready, "undoes revision 4, which had failed")

	c.Run(tools.Helm, "upgrade", "shop", chart)
	c.Run(tools.Helm, "rollback", "shop", "5", "--history-max=1")
	probe := newProbe(t, c.Connection, c.Namespace, 7)
	waittest.Want(t, check(t, probe), wait.Failed, "undoes revision 6, which had been deployed")
	c.Delete(c.Ref("v1", "Secret", "sh.helm.release.v1.shop.v6"))
	waittest.Want(t, check(t, probe), wait.Failed, "undoes revision 6, whose record Helm has deleted")
}

func TestWhateverHelmInstallsCanBeWaitedFor(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	c.Run(tools.Helm, "install", "shop", "--server-side=false", writeChart(t, `
apiVersion: v1
kind: ConfigMap
metadata: {generateName: once-}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: repeats}
apiVersion: v1
---
apiVersion: v1
kind: ConfigMap
metadata: {name: lost}
apiVersion: v1
kind: ConfigMap
metadata: {name: kept}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .Release.Namespace }}, namespace: Not_Used}
`))
	probe := newProbe(t, c.Connection, c.Namespace, 1)
	waittest.Want(t, check(t, probe), wait.Ready, "3 of 3 objects", "has a generated name", "only the last was installed")

	c.Delete(c.Ref("v1", "ConfigMap", "kept"))
	waittest.Want(t, check(t, probe), wait.Pending, "kept: it does not exist", "next upgrade", "!Check the name")
}

func TestAnAPIVersionThatIsNoLongerServedIsNoTypo(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	probe := newProbe(t, c.Connection, c.Namespace, 0)
	store(c, "Secret", 1, manifestField(`[
		{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: nightly}},
		{apiVersion: extensions/v1beta1, kind: NetworkPolicy, metadata: {name: web}},
		{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: web}}]`))
	waittest.Want(t, check(t, probe), wait.Pending, "0 of 2 objects", "nightly: it does not exist")
	c.Apply(`
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "0 0 1 1 *",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}}`)
	waittest.Want(t, kubetest.Eventually(t, probe.Check, wait.Ready), wait.Ready,
		"read as batch/v1.", "read as networking.k8s.io/v1.", "PodSecurityPolicy, which Kubernetes no longer has")

	store(c, "Secret", 2, manifestField(`{apiVersion: removed.example.com/v1, kind: Relic, metadata: {name: a}}`))
	waittest.Want(t, check(t, probe), wait.Pending, "Relic.removed.example.com", "was removed", "!spelling")
}

func TestAPolicyThatQuotesRenderedValuesGivesNoneAway(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	c.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  validations:
  - expression: "false"
    messageExpression: "'too weak: ' + object.data.pin + ' ' + object.data.encoded + ' ' + object.data.trimmed"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, c.Namespace))
	enforced := admission.Admission{
		Client: kubetest.ClientFor(t, c.Connection), Namespace: c.Namespace, DeniedBy: c.Namespace,
	}
	enforced.Samples, _ = manifest.Read("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	kubetest.Eventually(t, enforced.Check, wait.Ready)

	chart := writeChart(t, `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {pin: {{ .Values.pin | quote }}, encoded: {{ .Values.word | b64enc }}, trimmed: {{ .Values.padded | trim }} }`)
	out, err := c.Command(tools.Helm, "install", "shop", chart, "--set=pin=90210,word=hunter2,padded= abc ").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "too weak: 90210 aHVudGVyMg== abc") {
		t.Fatalf("the policy did not quote the values: %v\n%s", err, out)
	}
	waittest.Want(t, check(t, newProbe(t, c.Connection, c.Namespace, 1)), wait.Failed, "too weak: (sensitive) (sensitive) (sensitive)")
}

func TestAReleaseInConfigMapsNeedsNoAccessToSecrets(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	user := kubetest.UserWith(t, c, `{apiGroups: [""], resources: [configmaps, services], verbs: [get, list]}`)
	probe := newProbe(t, user, c.Namespace, 0)
	waittest.Want(t, check(t, probe), wait.Denied, "secrets")

	install := c.Command(tools.Helm, "install", "shop", writeChart(t, serviceTemplate))
	install.Env = append(install.Env, "HELM_DRIVER=configmap")
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	waittest.Want(t, check(t, probe), wait.Ready, "revision 1 is deployed")
}

// store writes a record by hand, with fields added to those of a deployed release.
func store(c *controlplane.Cluster, kind string, revision int, fields string) {
	data := encode(compress(fmt.Sprintf(`{"name": "shop", "version": %d, "info": {"status": "deployed"} %s}`, revision, fields)))
	if kind == "Secret" {
		data = encode(data)
	}
	c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: %s, data: {release: %s},
		metadata: {name: sh.helm.release.v1.shop.v%d, labels: {owner: helm, name: shop, version: "%[3]d"}}}`, kind, data, revision))
}

func manifestField(yaml string) string { return fmt.Sprintf(`, "manifest": %q`, yaml) }

func TestTheObjectsOfTheNewestRevisionAreWaitedFor(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	front := c.Front()
	probe := newProbe(t, front.Connection, c.Namespace, 0)
	store(c, "Secret", 9, manifestField("---\n# Source: shop/templates/disabled.yaml\n"))
	waittest.Want(t, check(t, probe), wait.Ready, "revision 9 is deployed")

	store(c, "Secret", 10, manifestField(kubetest.ConfigMap("settings", "on")))
	waittest.Want(t, check(t, probe), wait.Pending, "revision 10 is deployed", "settings")
	c.Apply(kubetest.ConfigMap("settings", "on"))
	select {
	case <-probe.Wake():
	case <-time.After(time.Minute):
		t.Error("a new object did not wake the wait")
	}
	kubetest.Eventually(t, probe.Check, wait.Ready)
	if got := kubetest.RequestsWith(front, "sh.helm.release.v1.shop.v10"); got != 1 {
		t.Errorf("an unchanged record was downloaded %d times", got)
	}

	front.Handle(controlplane.Refuse(http.StatusInternalServerError))
	waittest.Want(t, check(t, probe), wait.Pending)
}

func TestObjectsAreLookedForInTheNamespaceThatTheRecordNames(t *testing.T) {
	t.Parallel()
	storage, target := controlplane.Shared(t), controlplane.Shared(t)
	target.Apply(kubetest.ConfigMap("settings", "on"))
	store(storage, "Secret", 1, fmt.Sprintf(`, "namespace": %q`, target.Namespace)+manifestField(kubetest.ConfigMap("settings", "on")))
	waittest.Want(t, check(t, newProbe(t, storage.Connection, storage.Namespace, 0)), wait.Ready)
}

func TestAfterAChangeOfStorageTheLaterRecordCounts(t *testing.T) {
	t.Parallel()
	for before, after := range map[string]string{"Secret": "ConfigMap", "ConfigMap": "Secret"} {
		c := controlplane.Shared(t)
		store(c, before, 5, "")
		time.Sleep(1100 * time.Millisecond) // Creation times are in whole seconds.
		store(c, after, 1, `, "info": {"status": "pending-install"}`)
		waittest.Want(t, check(t, newProbe(t, c.Connection, c.Namespace, 0)), wait.Pending, "revision 1 is pending-install")
	}
}

func TestAnInvalidNewestRecordFailsAndNoOlderOneIsUsed(t *testing.T) {
	t.Parallel()
	for phrase, damage := range map[string]struct{ fields, patch string }{
		"not valid base64":            {patch: `{stringData: {release: "hunter2!"}}`},
		"does not hold":               {patch: `{data: null}`},
		"version label":               {patch: `{metadata: {labels: {version: two}}}`},
		"another release or revision": {fields: `, "version": 1`},
		"cannot be checked":           {fields: manifestField("password: [hunter2")},
	} {
		c := controlplane.Shared(t)
		store(c, "Secret", 1, "")
		store(c, "Secret", 2, damage.fields)
		if damage.patch != "" {
			c.Patch(c.Ref("v1", "Secret", "sh.helm.release.v1.shop.v2"), damage.patch)
		}
		waittest.Want(t, check(t, newProbe(t, c.Connection, c.Namespace, 0)), wait.Failed, phrase, "!hunter2")
	}
}

func TestARefusalThatAControllerPassesOnIsRedacted(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	withValue := func(status string) string {
		return strings.Replace(kubetest.Deployment("web", status), "name: main,", "name: main, env: [{name: TIER, value: gold}],", 1)
	}
	store(c, "Secret", 1, manifestField(withValue("{}")))
	c.Apply(withValue(`{observedGeneration: 1, conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate,
  message: 'admission webhook "tiers.example.com" denied the request: gold is sold out'}]}`))
	waittest.Want(t, check(t, newProbe(t, c.Connection, c.Namespace, 1)), wait.Pending, "(sensitive) is sold out", "!gold")
}
