//go:build acceptance && linux

package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/child"
)

func cannotPull(pod listedPod) bool {
	reason := pod.Status.ContainerStatuses[0].State.Waiting.Reason
	return reason == "ErrImagePull" || reason == "ImagePullBackOff"
}

func TestWorkloadWithABadImageSaysSo(t *testing.T) {
	w := newWorkloadTest(t)
	w.Cluster.Apply(workloadYAML("Deployment", badImage.podSpec(), "replicas: 2"))
	w.awaitPod("a failed pull", cannotPull)
	// Only a wait that has timed out can suggest a longer timeout.
	w.Config(w.gate("apps/v1", "Deployment", "web", `timeouts { create = "12s" }`))
	if failure := w.wantCause("ImagePull", badImage.image); strings.Contains(failure.Detail, "timeouts.create") {
		t.Errorf("the error suggests a longer timeout:\n%s", failure.Detail)
	}
	w.rolloutStatus("deployment")
}

// The Pod with the invalid name is still there when the second gate starts.
func TestWorkloadWithAnInvalidImageNameFailsAtOnceUntilItIsCorrected(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorkloadTest(t)
			var settings []string
			if kind == "StatefulSet" { // Otherwise it never replaces a Pod that is not ready.
				settings = append(settings, "podManagementPolicy: Parallel")
			}
			w.Cluster.Apply(workloadYAML(kind, behaviour{image: "web::1"}.podSpec(), settings...))
			w.Config(w.gate("apps/v1", kind, "web"))
			w.wantCause("cannot start, InvalidImageName")

			w.Cluster.Apply(workloadYAML(kind, healthy.podSpec(), settings...))
			w.Workspace.Apply()
		})
	}
}

func TestWorkloadWithAnUnmetReadinessGateNamesIt(t *testing.T) {
	const conditionType = "example.com/load-balancer-ready"
	w := newWorkloadTest(t)
	w.Cluster.Apply(workloadYAML("Deployment", healthy.podSpec()+", readinessGates: [{conditionType: "+conditionType+"}]"))
	w.awaitPod("a ready container", isReady)
	w.Config(w.gate("apps/v1", "Deployment", "web"))
	w.wantCauseWhileWaiting(conditionType)
}

const (
	claimOfAMissingClass = `---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: no-such-class, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
`
	claimVolume = ", volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
)

func TestWorkloadWithAMistypedStorageClassQuotesTheClaimsEvent(t *testing.T) {
	w := newWorkloadTest(t)
	w.Cluster.Apply(claimOfAMissingClass + workloadYAML("Deployment", healthy.podSpec()+claimVolume))
	w.eventually("the Events of the claim and the Pod", func() bool {
		events, _ := w.Client.Do(t.Context(), http.MethodGet, "/api/v1/namespaces/"+w.Namespace+"/events", "", nil)
		return strings.Contains(string(events), "ProvisioningFailed") && strings.Contains(string(events), "FailedScheduling")
	})
	w.Config(w.gate("apps/v1", "Deployment", "web"))
	w.wantCauseWhileWaiting(`"no-such-class" not found`)
}

func TestWorkloadThatStillMountsADeletedClaimIsNamed(t *testing.T) {
	w := newWorkloadTest(t)
	// Only a Pod that has a Node protects a claim, and the scheduler would not place this one.
	w.Cluster.Apply(workloadYAML("Deployment", healthy.podSpec()))
	node := w.awaitPod("a Pod on a Node", isReady).Spec.NodeName
	refs := w.Cluster.Apply(claimOfAMissingClass + fmt.Sprintf(
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: backup}, spec: {nodeName: %s, %s}}", node, healthy.podSpec()+claimVolume))
	w.Delete(refs[0])

	w.Configf(`
data "readiness_kube_gone" "data" {
  api_version = "v1"
  kind        = "PersistentVolumeClaim"
  namespace   = %q
  name        = "data"
}`, w.Namespace)
	w.wantCauseWhileWaiting("backup")
	w.Delete(refs[1])
	w.eventually("the claim to be deleted", func() bool { return !w.Exists(refs[0]) })
	w.Workspace.Apply()
}

// This one registers a webhook, which is outside its namespace, so its name keeps it out of
// make test-cluster.
func TestAWebhookWithNoReadyEndpointNamesThePodsProblem(t *testing.T) {
	w := newWorkloadTest(t)
	// The API server connects to the Service's loopback address, so use a port that nothing listens on.
	address, release, err := child.ReserveAddress()
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	_, port, _ := strings.Cut(address, ":")
	w.Cluster.Apply(workloadYAML("Deployment", badImage.podSpec()) + fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: %[2]s}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: %[1]s.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: %[1]s, name: web, port: %[2]s}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]
`, w.Namespace, port))
	pod := w.awaitPod("a failed pull", cannotPull)
	w.Configf(`
resource "readiness_kube_admission" "web" {
  yaml      = "{apiVersion: v1, kind: Secret, metadata: {name: sample}}"
  namespace = %[1]q
  webhooks  = ["%[1]s.example.com"]
}`, w.Namespace)
	w.wantCauseWhileWaiting(pod.Metadata.Name, "ImagePull")
}
