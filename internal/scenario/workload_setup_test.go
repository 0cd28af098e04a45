//go:build acceptance && linux

package scenario

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// The tests named TestWorkload... run on the sandbox's controllers, or on a real cluster if these
// flags name one. They are flags so that no variable in a user's shell can send make test there.
var (
	clusterContext = flag.String("cluster-context", "", "run the workload tests on this `context` of the kubeconfig")
	clusterImage   = flag.String("cluster-image", "", "the busybox `image` to run on that cluster")
)

// behaviour is what a container does. The sandbox's kubelet reads it from the name of the image.
// On a real cluster, busybox runs the script.
type behaviour struct {
	image, script string
	// serves gives the container a readiness probe.
	serves bool
}

var (
	healthy    = behaviour{image: "healthy", script: "httpd -f -p 8080", serves: true}
	slow       = behaviour{image: "slow", script: "sleep 10; httpd -f -p 8080", serves: true}
	crashing   = behaviour{image: "crashing", script: "sleep 2; exit 1"}
	completing = behaviour{image: "healthy", script: "sleep 1"}
	// badImage names a registry on the Node itself, so that the pull fails without leaving it.
	badImage = behaviour{image: "localhost:5000/not-found:1"}
)

// podSpec returns the fields of a Pod's spec in YAML's flow style, without the braces.
func (b behaviour) podSpec(containerFields ...string) string {
	image := b.image
	if *clusterContext != "" && b.script != "" {
		image = *clusterImage
	}
	fields := append([]string{"name: main", fmt.Sprintf("image: %q, command: [sh, -c, %q]", image, b.script)}, containerFields...)
	if b.serves {
		fields = append(fields, "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}")
	}
	return "terminationGracePeriodSeconds: 1, containers: [{" + strings.Join(fields, ", ") + "}]"
}

// workloadYAML returns a Deployment, StatefulSet or DaemonSet called web.
func workloadYAML(kind, podSpec string, specLines ...string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {%s}}
  %s
`, kind, podSpec, strings.Join(specLines, "\n  "))
}

// jobYAML returns a Job that is not retried.
func jobYAML(name string, b behaviour, specLines ...string) string {
	return fmt.Sprintf(`---
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, %s}}
  %s
`, name, b.podSpec(), strings.Join(specLines, "\n  "))
}

// workloadTest is a namespace on a cluster with controllers, and a workspace that points at it.
type workloadTest struct {
	*controlplane.Cluster
	*cli.Workspace

	t *testing.T
}

// newWorkloadTest uses one CLI only, since these tests are about the cluster.
func newWorkloadTest(t *testing.T) workloadTest {
	t.Helper()
	t.Parallel()
	w := workloadTest{Workspace: cli.Selected(t)[0].Workspace(t), t: t}
	if *clusterContext == "" {
		w.Cluster = controlplane.SharedWithControllers(t)
	} else {
		w.Cluster = controlplane.External(t, *clusterContext)
		useOwnEnvironment(w.Workspace)
	}
	w.Setenv("KUBE_CONFIG_PATH", w.KubeconfigFile())
	return w
}

var sandboxVariable = regexp.MustCompile(`^(KUBE|TF_|READINESS_|TMPDIR=)`)

// useOwnEnvironment lets the workspace reach a real cluster, and run its credential program.
func useOwnEnvironment(w *cli.Workspace) {
	w.Unsetenv("https_proxy")
	w.Unsetenv("GCE_METADATA_HOST")
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); !sandboxVariable.MatchString(entry) {
			w.Setenv(name, value)
		}
	}
}

// gate returns a readiness_kube_object that is named after its object.
func (w workloadTest) gate(apiVersion, kind, name string, arguments ...string) string {
	return fmt.Sprintf(`
resource "readiness_kube_object" %[3]q {
  api_version = %[1]q
  kind        = %[2]q
  name        = %[3]q
  namespace   = %[4]q
  %[5]s
}
`, apiVersion, kind, name, w.Namespace, strings.Join(arguments, "\n"))
}

// deploy returns a configuration that applies each object, and then at once waits for the Deployment.
func (w workloadTest) deploy(objects ...string) string {
	list, _ := json.Marshal(objects)
	return fmt.Sprintf(`
locals { objects = %s }
resource "kubectl_manifest" "object" {
  count              = length(local.objects)
  yaml_body          = local.objects[count.index]
  override_namespace = %q
  wait_for_rollout   = false
}`, list, w.Namespace) + w.gate("apps/v1", "Deployment", "web", "triggers = local.objects", "depends_on = [kubectl_manifest.object]")
}

// eventually waits until the cluster has reached a state.
func (w workloadTest) eventually(what string, happened func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// listedPod holds the fields of a Pod that the tests read.
type listedPod struct {
	Metadata struct{ Name, DeletionTimestamp string }
	Spec     struct {
		NodeName   string
		Containers []struct{ Command []string }
	}
	Status struct {
		ContainerStatuses []struct {
			Ready        bool
			RestartCount int
			State        struct{ Waiting struct{ Reason string } }
		}
	}
}

// pods returns the Pods that have a container status and are not being deleted.
func (w workloadTest) pods() (pods []listedPod) {
	w.t.Helper()
	var list struct{ Items []listedPod }
	body, err := w.Client.Do(w.t.Context(), http.MethodGet, "/api/v1/namespaces/"+w.Namespace+"/pods", "", nil)
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	for _, pod := range list.Items {
		if pod.Metadata.DeletionTimestamp == "" && len(pod.Status.ContainerStatuses) > 0 {
			pods = append(pods, pod)
		}
	}
	return pods
}

// awaitPod returns the first Pod that passes a test, once there is one.
func (w workloadTest) awaitPod(what string, test func(listedPod) bool) (found listedPod) {
	w.t.Helper()
	w.eventually(what, func() bool {
		for _, found = range w.pods() {
			if test(found) {
				return true
			}
		}
		return false
	})
	return found
}

func isReady(pod listedPod) bool { return pod.Status.ContainerStatuses[0].Ready }

// rolloutStatus returns what kubectl rollout status says of the workload now, and logs it.
func (w workloadTest) rolloutStatus(kind string) string {
	w.t.Helper()
	out, _ := w.Cluster.Command(tools.Kubectl, "rollout", "status", "--watch=false", kind+"/web").CombinedOutput()
	w.t.Logf("kubectl rollout status: %s", out)
	return string(out)
}

var rolledOut = regexp.MustCompile(`successfully rolled out|roll out complete|rolling update complete`)

// wantKubectlToAgree checks that a gate which has just passed did not do so before kubectl would.
func (w workloadTest) wantKubectlToAgree(kind string) {
	w.t.Helper()
	if status := w.rolloutStatus(kind); !rolledOut.MatchString(status) {
		w.t.Errorf("the gate passed, but kubectl says: %s", status)
	}
}

// wantCauseWhileWaiting is wantCause for a gate that would go on waiting. It interrupts the apply
// once the progress file has the cause.
func (w workloadTest) wantCauseWhileWaiting(cause ...string) {
	w.t.Helper()
	apply := w.StartApply()
	apply.AwaitProgress(cause...)
	apply.Interrupt()
	w.t.Log(apply.Wait().WantError(cause...).Detail)
}

// wantCause applies, and requires the cause both in the progress file and in the error.
func (w workloadTest) wantCause(cause ...string) cli.Diagnostic {
	w.t.Helper()
	result := w.TryApply()
	for _, part := range cause {
		if !strings.Contains(result.Progress, part) {
			w.t.Errorf("the progress file does not have %q:\n%s", part, result.Progress)
		}
	}
	failure := result.WantError(cause...)
	w.t.Log(failure.Detail)
	return failure
}
