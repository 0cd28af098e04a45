package objects

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

const (
	badName     = `reason: InvalidImageName, message: 'Failed to apply default image tag "web:2": invalid reference format'`
	notFound    = `reason: ErrImagePull, message: 'failed to resolve reference "web:2": web:2: not found'`
	backOff     = `reason: ImagePullBackOff, message: 'Back-off pulling image "web:2": ErrImagePull: failed to resolve reference "web:2": web:2: not found'`
	bareBackOff = `reason: ImagePullBackOff, message: 'Back-off pulling image "web:2"'`
	deniedPull  = `reason: ErrImagePull, message: 'failed to resolve reference "web:2": 403 Forbidden'`
)

// ownerOf returns the metadata that makes an existing object a controller.
func (c *fakeCluster) ownerOf(kind, name string) string {
	owner := c.objects[pluralOf(kind)+"/app/"+name]
	return fmt.Sprintf("ownerReferences: [{controller: true, apiVersion: %s, kind: %s, name: %s, uid: %s}]", owner.GetAPIVersion(), kind, name, owner.GetUID())
}

// putRollout creates the Deployment web at revision 2, and the ReplicaSets web-1 and web-2.
func (c *fakeCluster) putRollout() {
	c.put(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, generation: 2, annotations: {deployment.kubernetes.io/revision: "2"}},
		spec: {selector: {matchLabels: {app: web}}, template: {spec: {containers: [{name: main, image: "web:2"}]}}}, status: {observedGeneration: 2, %s}}`, starting)
	for _, revision := range []string{"1", "2"} {
		c.put(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-%[1]s, annotations: {deployment.kubernetes.io/revision: %[1]q}, %[2]s}, spec: {replicas: 1}}`,
			revision, c.ownerOf("Deployment", "web"))
	}
}

func pullingPod(metadata, image, waiting string, age time.Duration) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: web, creationTimestamp: %q, %s}, spec: {containers: [{name: main, image: %[3]q}]},
		status: {phase: Pending, containerStatuses: [{name: main, image: %[3]q, state: {waiting: {%[4]s}}}]}}`, time.Now().Add(-age).Format(time.RFC3339), metadata, image, waiting)
}

func TestAPodThatCannotStartFailsTheGate(t *testing.T) {
	type reports = map[time.Duration]string
	for name, tc := range map[string]struct {
		replicaSet string
		age        time.Duration
		reports    reports
		state      wait.State
		at         time.Duration
	}{
		"invalid name":               {"web-2", 0, reports{0: badName}, wait.Failed, second},
		"invalid name, late":         {"web-2", 0, reports{100 * second: badName}, wait.Failed, 100 * second},
		"no such image":              {"web-2", 0, reports{0: backOff}, wait.Failed, 121 * second},
		"an older kubelet":           {"web-2", 0, reports{0: bareBackOff, 20 * second: notFound, 30 * second: bareBackOff}, wait.Failed, 121 * second},
		"an older kubelet, no cause": {"web-2", 0, reports{0: bareBackOff}, wait.Pending, timeout},
		"denied":                     {"web-2", 0, reports{0: deniedPull}, wait.Pending, timeout},
		"missing, then denied":       {"web-2", 0, reports{0: notFound, time.Minute: deniedPull}, wait.Pending, timeout},
		"denied, then missing":       {"web-2", 0, reports{0: deniedPull, time.Minute: notFound}, wait.Failed, 180 * second},
		"pushed in time":             {"web-2", 0, reports{0: notFound, 100 * second: "reason: ContainerCreating"}, wait.Pending, timeout},
		"an old answer":              {"web-2", time.Hour, reports{0: backOff, 200 * second: notFound}, wait.Failed, 200 * second},
		"an earlier revision":        {"web-1", 0, reports{0: badName}, wait.Pending, timeout},
	} {
		for _, kind := range []string{"apps/v1/Deployment", "v1/Pod"} {
			inEachForm(t, name+"/"+kind, kind, func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
				c.putRollout()
				for at, waiting := range tc.reports {
					c.putAt(at, pullingPod("labels: {app: web}, "+c.ownerOf("ReplicaSet", tc.replicaSet), "web:2", waiting, tc.age))
				}
				got := run(0)
				got.want(t, tc.state, tc.at, tc.at+second+usual)
				if tc.state == wait.Failed && (strings.Count(got.verdict.Reason+got.verdict.Detail, "container main") != 1 || !got.verdict.Has(wait.NeedsFix)) {
					t.Errorf("got %+v", got.verdict)
				}
			})
		}
	}
}

func TestOnlyAPodOfTheCurrentRevisionFailsAWorkload(t *testing.T) {
	const spec = `spec: {selector: {matchLabels: {app: web}}, template: {}}`
	statefulSet := `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web, generation: 2}, ` + spec + `, status: {observedGeneration: %d, updateRevision: new}}`
	daemonSet := `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web, generation: 2, annotations: {deprecated.daemonset.template.generation: "2"}}, ` +
		spec + `, status: {observedGeneration: 2, desiredNumberScheduled: 1}}`
	for name, tc := range map[string]struct {
		kind, workload, label string
		state                 wait.State
	}{
		"current":          {"apps/v1/StatefulSet", fmt.Sprintf(statefulSet, 2), "controller-revision-hash: new", wait.Failed},
		"earlier":          {"apps/v1/StatefulSet", fmt.Sprintf(statefulSet, 2), "controller-revision-hash: old", wait.Pending},
		"just corrected":   {"apps/v1/StatefulSet", fmt.Sprintf(statefulSet, 1), "controller-revision-hash: new", wait.Pending},
		"current template": {"apps/v1/DaemonSet", daemonSet, `pod-template-generation: "2"`, wait.Failed},
		"earlier template": {"apps/v1/DaemonSet", daemonSet, `pod-template-generation: "1"`, wait.Pending},
		"Job":              {"batch/v1/Job", `{apiVersion: batch/v1, kind: Job, metadata: {name: web}, ` + spec + `}`, "a: b", wait.Failed},
	} {
		inEachForm(t, name, tc.kind, func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
			c.putAt(0, tc.workload)
			owner := c.ownerOf(tc.kind[strings.LastIndex(tc.kind, "/")+1:], "web")
			c.putAt(0, pullingPod("labels: {app: web, "+tc.label+"}, "+owner, "web:2", badName, 0))
			run(0).want(t, tc.state, 0, timeout)
		})
	}
	for image, state := range map[string]wait.State{"web:2": wait.Failed, "web:1": wait.Pending} {
		inEachForm(t, "ReplicaSets may not be read/"+image, "apps/v1/Deployment", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
			c.faults.refuse = refusing(http.StatusForbidden, func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/replicasets") })
			c.putRollout()
			c.putAt(0, pullingPod("labels: {app: web}, "+c.ownerOf("ReplicaSet", "web-2"), image, badName, 0))
			run(0).want(t, state, 0, timeout)
		})
	}
}

func TestAPodThatCannotStartInAManifest(t *testing.T) {
	prepare := func(c *fakeCluster) {
		c.putRollout()
		c.putAt(0, pullingPod("labels: {app: web}, "+c.ownerOf("ReplicaSet", "web-2"), "web:2", badName, 0))
	}
	const web = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {minReadySeconds: 5}}"
	onFakeCluster(t, "behind many others", func(t *testing.T, c *fakeCluster) {
		prepare(c)
		text := ""
		for i := range 20 {
			other := strings.ReplaceAll(workloadOf("Deployment", 1, 1, starting), "web", fmt.Sprint("other", i))
			c.putAt(0, other)
			text += "---\n" + other + "\n"
		}
		waitFor(manifestOf(t, "app", text+web).Observe(c.client()), 0, usual).want(t, wait.Failed, second, 2*second, "Deployment app/web", "InvalidImageName")
	})
	onFakeCluster(t, "of the release before", func(t *testing.T, c *fakeCluster) {
		prepare(c)
		wanted := manifestOf(t, "app", web)
		wanted.MatchFields = manifest.AllFields
		waitFor(wanted.Observe(c.client()), 0, usual).want(t, wait.Pending, timeout, timeout, "minReadySeconds")
	})
	onFakeCluster(t, "under the user's own rule", func(t *testing.T, c *fakeCluster) {
		prepare(c)
		wanted := Objects{Target: targetIn(t, "app", "apps/v1/Deployment", "web"), Rule: status.UserRule{ReadyWhen: mustTest(t, "false")}}
		waitFor(wanted.Observe(c.client()), 0, usual).want(t, wait.Pending, timeout, timeout)
	})
}

func TestARefreshGivesThePodsCause(t *testing.T) {
	onFakeCluster(t, "refresh", func(t *testing.T, c *fakeCluster) {
		c.putAt(0, workloadOf("Deployment", 1, 1, starting), waitingPod("web-1", "CreateContainerConfigError"))
		c.faults.refuse = func(r *http.Request) int {
			if isWatch(r) {
				t.Errorf("a refresh opened %s", r.URL)
			}
			return 0
		}
		_, verdict := Objects{Target: targetIn(t, "app", "apps/v1/Deployment", "web")}.Observe(c.client()).Refresh(t.Context())
		outcome{verdict: verdict}.want(t, wait.Pending, 0, 0, kube.Describe("Pod", "app", "web-1")+": container main is waiting, CreateContainerConfigError")
	})
}

func TestWhatCameBeforeTheLastChangeIsNoCause(t *testing.T) {
	event := func(name, reason string, ago time.Duration) string {
		return strings.Replace(warningEvent(name, "Deployment", "web", "uid-1", reason, reason), "type:", fmt.Sprintf("lastTimestamp: %q, type:", time.Now().Add(-ago).Format(time.RFC3339)), 1)
	}
	inEachForm(t, "Events", "apps/v1/Deployment", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		managers := fmt.Sprintf(`name: web, managedFields: [{time: %q, fieldsV1: {"f:spec": {}}}, {time: %q, subresource: status, fieldsV1: {"f:status": {}}}]`,
			time.Now().Add(-time.Minute).Format(time.RFC3339), time.Now().Format(time.RFC3339))
		c.putAt(0, strings.Replace(workloadOf("Deployment", 1, 1, starting), "name: web", managers, 1), event("a", "Aborted", 2*time.Minute), event("b", "Throttled", second))
		run(0).want(t, wait.Pending, timeout, timeout, "Throttled", "!Aborted")
	})
	inEachForm(t, "the Events of a Pod that is being deleted", "apps/v1/StatefulSet", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.putAt(0, workloadOf("StatefulSet", 1, 1, starting), waitingPod(`web-0, deletionTimestamp: "2000-01-01T00:00:00Z"`, "InvalidImageName"),
			warningEvent("e", "Pod", "web-0", "uid-2", "InspectFailed", "bad name"))
		if got := run(0).verdict; strings.Contains(got.Reason, "web-0") || !strings.Contains(got.Detail, "InspectFailed") {
			t.Errorf("got %+v", got)
		}
	})
	inEachForm(t, "Pods", "apps/v1/Deployment", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.putRollout()
		owned := func(name, image, waiting string) string {
			return strings.Replace(pullingPod("labels: {app: web}, "+c.ownerOf("ReplicaSet", "web-1"), image, waiting, 0), "name: web,", "name: "+name+",", 1)
		}
		evicted := strings.Replace(owned("evicted", "web:2", "reason: CreateContainerError"), "phase: Pending", "phase: Failed", 1)
		c.putAt(0, evicted, owned("old", "web:1", deniedPull), owned("starting", "web:2", "reason: ContainerCreating"))
		if got := run(0).verdict; !strings.Contains(got.Reason, "Pod app/starting") || got.Has(wait.NeedsFix) {
			t.Errorf("got %+v", got)
		}
	})
}
