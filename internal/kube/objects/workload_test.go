package objects

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	available = "replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1"
	starting  = "replicas: 1, updatedReplicas: 1, desiredNumberScheduled: 1"
	stalled   = starting + `, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
	timeout   = 5 * time.Minute

	ownedByWeb = "name: web, ownerReferences: [{controller: true, kind: ReplicaSet, name: web-5d9c, uid: set}]"
)

func workloadOf(kind string, generation, observed int, status string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: web, generation: %d}, spec: {selector: {matchLabels: {app: web}}, template: {}}, status: {observedGeneration: %d, %s}}",
		kind, generation, observed, status)
}

func podOf(metadata, spec, status string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {labels: {app: web}, %s}, spec: {containers: [{name: main}], %s}, status: {phase: Running, %s}}", metadata, spec, status)
}

func waitingPod(name, reason string) string {
	return podOf("name: "+name, "", "containerStatuses: [{name: main, image: web, state: {waiting: {reason: "+reason+", message: no such image}}}]")
}

// runningPod has just started its container, after a crashed run of some seconds unless that is 0.
func runningPod(metadata string, crashedAfter int) string {
	now, last := time.Now().Format(time.RFC3339), ""
	if crashedAfter > 0 {
		last = fmt.Sprintf("lastState: {terminated: {exitCode: 7, startedAt: %q, finishedAt: %q}}", time.Now().Add(-time.Duration(crashedAfter)*second).Format(time.RFC3339), now)
	}
	return podOf(metadata, "", fmt.Sprintf(`conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: main, ready: true, state: {running: {startedAt: %q}}, %s}]`, now, last))
}

func warningEvent(name, kind, object, uid, reason, message string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Event, metadata: {name: %s}, type: Warning, reason: %s, message: %q, involvedObject: {kind: %s, name: %s, uid: %s}}",
		name, reason, message, kind, object, uid)
}

// putAt applies documents in order at a time, or at once if that is 0.
func (c *fakeCluster) putAt(at time.Duration, documents ...string) {
	put := func() {
		for _, document := range documents {
			c.put("%s", document)
		}
	}
	if at == 0 {
		put()
	} else {
		justAfter(at, put)
	}
}

// inEachForm runs a test with a wait for the object by name, by selector and in a manifest.
func inEachForm(t *testing.T, name, kind string, test func(t *testing.T, c *fakeCluster, run func(stableFor time.Duration) outcome)) {
	for _, form := range []string{"name", "selector", "manifest"} {
		onFakeCluster(t, name+"/"+form, func(t *testing.T, c *fakeCluster) {
			test(t, c, func(stableFor time.Duration) outcome {
				target := targetIn(t, "app", kind, "web")
				switch form {
				case "manifest":
					text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: web}}", target.Kind.GroupVersion(), target.Kind.Kind)
					return waitFor(manifestOf(t, "app", text).Observe(c.client()), stableFor, usual)
				case "selector":
					target.Name = ""
				}
				return waitFor(Objects{Target: target, MinCount: 1}.Observe(c.client()), stableFor, usual)
			})
		})
	}
}

func TestAStalledRolloutFailsAtOnceOnlyIfTheGateSawItStall(t *testing.T) {
	type script = map[time.Duration][]string
	web := func(generation, observed int, status string) string {
		return workloadOf("Deployment", generation, observed, status)
	}
	for name, tc := range map[string]struct {
		script script
		state  wait.State
		at     time.Duration
	}{
		"seen to stall":   {script{0: {web(1, 1, starting)}, 10 * second: {web(1, 1, stalled)}}, wait.Failed, 10 * second},
		"stalled before":  {script{0: {web(1, 1, stalled)}}, wait.Failed, 30 * second},
		"fixed meanwhile": {script{0: {web(1, 1, stalled)}, 20 * second: {web(1, 1, available)}}, wait.Ready, 20 * second},
		"rolled back":     {script{0: {web(2, 1, stalled)}, 20 * second: {web(2, 2, stalled)}, 45 * second: {web(2, 2, available)}}, wait.Ready, 45 * second},
		"stalls again":    {script{0: {web(2, 2, stalled)}, second: {web(2, 2, starting)}, 9 * second: {web(2, 2, stalled)}}, wait.Failed, 9 * second},
		"its Pod starts": {script{
			0:           {web(1, 1, stalled), waitingPod("web-1", "CreateContainerConfigError")},
			20 * second: {podOf("name: web-1", "", "containerStatuses: [{name: main, state: {running: {}}}]")},
			45 * second: {web(1, 1, available)},
		}, wait.Ready, 45 * second},
	} {
		inEachForm(t, name, "apps/v1/Deployment", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
			for at, documents := range tc.script {
				c.putAt(at, documents...)
			}
			run(0).want(t, tc.state, tc.at, tc.at+usual)
		})
	}
}

func TestContainersMustKeepRunning(t *testing.T) {
	for _, kind := range []string{"apps/v1/Deployment", "apps/v1/StatefulSet", "apps/v1/DaemonSet", "v1/Pod"} {
		for name, tc := range map[string]struct {
			crashedAfter    int
			stableFor, want time.Duration
		}{"new": {0, 0, 5 * second}, "new, with a window": {0, second, second}, "restarted": {9, 0, 20 * second}, "restarted, with a window": {9, second, 21 * second}} {
			inEachForm(t, kind+"/"+name, kind, func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
				if kind != "v1/Pod" {
					c.putAt(0, workloadOf(strings.TrimPrefix(kind, "apps/v1/"), 1, 1, available),
						runningPod("name: job, ownerReferences: [{controller: true, kind: Job, name: web, uid: other}]", 600),
						runningPod("name: debug", 600))
				}
				c.putAt(0, runningPod(ownedByWeb, tc.crashedAfter), runningPod(ownedByWeb+", namespace: other", 600))
				got := run(tc.stableFor)
				got.want(t, wait.Ready, tc.want, tc.want+usual)
				if tc.crashedAfter > 0 && !strings.Contains(got.reasons[0], "exit code 7; see `kubectl logs -n app web -c main --previous`") {
					t.Errorf("the first reason is %q", got.reasons[0])
				}
			})
		}
	}
	// A run that is reported late counts from the report. One that is long past does not hold the gate.
	for delay, want := range map[time.Duration]time.Duration{8 * second: 13 * second, time.Minute: time.Minute} {
		inEachForm(t, fmt.Sprint("ready after ", delay), "apps/v1/Deployment", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
			c.putAt(0, workloadOf("Deployment", 1, 1, starting))
			c.putAt(delay, runningPod(ownedByWeb, 0), workloadOf("Deployment", 1, 1, available))
			run(0).want(t, wait.Ready, want, want+usual)
		})
	}
	for _, code := range []int{http.StatusForbidden, http.StatusMethodNotAllowed} {
		inEachForm(t, fmt.Sprint("listing Pods gets ", code), "apps/v1/Deployment", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
			c.faults.refuse = refusing(code, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/pods") })
			c.putAt(0, workloadOf("Deployment", 1, 1, available), runningPod(ownedByWeb, 9))
			run(0).want(t, wait.Ready, 0, 0, "Pods could not be listed")
		})
	}
}

func job(metadata, spec, condition string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: web, %s}, spec: {%s}, status: {conditions: [{type: %s, status: "True"}]}}`, metadata, spec, condition)
}

func TestAJobKeepsItsResultWhenItIsDeleted(t *testing.T) {
	const ttl, deleting = "ttlSecondsAfterFinished: 0", `deletionTimestamp: "2000-01-01T00:00:00Z"`
	for condition, tc := range map[string]struct {
		state wait.State
		at    time.Duration
	}{"Complete": {wait.Ready, 10 * second}, "Failed": {wait.Failed, 10 * second}, "Running": {wait.Pending, timeout}} {
		inEachForm(t, condition, "batch/v1/Job", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
			justAfter(10*second, func() {
				c.putAt(0, job("", ttl, "Running"), job("", ttl, condition), job(deleting, ttl, condition))
				c.remove("Job", "web")
			})
			run(0).want(t, tc.state, tc.at, tc.at+usual)
		})
	}
	inEachForm(t, "being replaced", "batch/v1/Job", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.putAt(0, job(deleting, "", "Complete"))
		justAfter(second, func() { c.remove("Job", "web") })
		run(0).want(t, wait.Pending, timeout, timeout)
	})

	inEachForm(t, "an earlier one in a lagging cache", "batch/v1/Job", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.faults.cacheLags = true
		c.putAt(0, job("", ttl, "Complete"), job(deleting, ttl, "Complete"))
		c.remove("Job", "web")
		run(0).want(t, wait.Pending, timeout, timeout)
	})

	other := "\n---\n" + configMap("app", 0, "")
	for name, tc := range map[string]struct {
		manifest    string
		seenRunning bool
		state       wait.State
		phrase      string
	}{
		"never seen":              {job("", ttl, "") + other, false, wait.Ready, "never saw Job app/web"},
		"never seen, no TTL":      {job("", "", "") + other, false, wait.Pending, "does not exist"},
		"never seen, alone":       {job("", ttl, ""), false, wait.Pending, "does not exist"},
		"never seen, with advice": {job("", ttl, ""), false, wait.Pending, "ttlSecondsAfterFinished may have ended"},
		"the rest is missing":     {job("", ttl, "") + other + "\n---\n" + configMap("app", 1, ""), false, wait.Pending, "1 of 3"},
		"the rest is to blame":    {job("", ttl, "") + other + "\n---\n" + configMap("app", 1, ""), false, wait.Pending, "!Job"},
		"deleted before it ended": {job("", ttl, "") + other, true, wait.Pending, "does not exist"},
	} {
		onFakeCluster(t, name, func(t *testing.T, c *fakeCluster) {
			if c.putAt(0, configMap("app", 0, "")); tc.seenRunning {
				c.putAt(0, job("", ttl, "Running"))
				justAfter(second, func() { c.remove("Job", "web") })
			}
			waitFor(manifestOf(t, "app", "---\n"+tc.manifest).Observe(c.client()), 0, usual).want(t, tc.state, 0, timeout, tc.phrase)
		})
	}
}

func TestTheReasonGivesTheCauseOnce(t *testing.T) {
	wantOnce := func(t *testing.T, got outcome, phrase string) {
		t.Helper()
		if live := strings.Join(got.reasons, "\n"); strings.Count(live, phrase) != 1 {
			t.Errorf("%q is not once in the live reasons:\n%s", phrase, live)
		}
		if text := got.verdict.Detail; strings.Contains(text, phrase) {
			t.Errorf("%q is repeated in:\n%s", phrase, text)
		}
	}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		inEachForm(t, "bad image/"+kind, "apps/v1/"+kind, func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
			c.putAt(0, workloadOf(kind, 1, 1, starting))
			for i, reason := range []string{"ErrImagePull", "ImagePullBackOff", "ErrImagePull"} {
				c.putAt(timeout-time.Duration(3*(3-i))*second, waitingPod("web-1", reason), waitingPod("web-2", reason))
			}
			got := run(0)
			wantOnce(t, got, "no such image")
			if waittest.Want(t, got.verdict, wait.Pending, "Pod app/web-1: container main is waiting, ErrImagePull", "image's name"); !got.verdict.Has(wait.NeedsFix) {
				t.Error("the error would suggest a longer timeout")
			}
			if c.requests > 6*5+20 {
				t.Errorf("%d requests in five mostly idle minutes", c.requests)
			}
		})
	}
	inEachForm(t, "quota", "apps/v1/Deployment", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.putAt(0, workloadOf("Deployment", 1, 1, starting))
		for i := range 5 {
			c.putAt(0, warningEvent(fmt.Sprint("e", i), "ReplicaSet", "web-5d4f", "x", "FailedCreate", fmt.Sprintf(`Error creating: pods "web-5d4f-%d" is forbidden: exceeded quota`, i)))
		}
		wantOnce(t, run(0), "exceeded quota")
	})
	claim := "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web, %s}, status: {phase: Pending}}"
	mount := "volumes: [{persistentVolumeClaim: {claimName: web}}]"
	inEachForm(t, "storage class", "apps/v1/StatefulSet", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.putAt(0, workloadOf("StatefulSet", 1, 1, starting), podOf("name: web-0", mount, `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`),
			warningEvent("e", "PersistentVolumeClaim", "web", "x", "ProvisioningFailed", `storageclass "fsat" not found`))
		got := run(0)
		wantOnce(t, got, `"fsat" not found`)
		if strings.Contains(got.verdict.Detail, "\nPod app/web-0") {
			t.Errorf("the Pod's problem is repeated in:\n%s", got.verdict.Detail)
		}
	})
	inEachForm(t, "claim", "v1/PersistentVolumeClaim", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.put(claim, "")
		c.putAt(0, warningEvent("e", "PersistentVolumeClaim", "web", "uid-1", "ProvisioningFailed", `storageclass "fsat" not found`))
		wantOnce(t, run(0), `"fsat" not found`)
	})
	onFakeCluster(t, "mounted claim", func(t *testing.T, c *fakeCluster) {
		c.put(claim, `deletionTimestamp: "2000-01-01T00:00:00Z"`)
		c.putAt(0, podOf("name: backup", mount+", nodeName: a", ""), podOf("name: another", "nodeName: a", ""), podOf("name: a-pending-one", mount, ""))
		wantOnce(t, waitFor(Gone{targetIn(t, "app", "v1/PersistentVolumeClaim", "web")}.Observe(c.client()), 0, usual), "Pod app/backup: it still mounts")
	})
}

func TestAControllerThatWritesNoNewStatusHoldsAGateOnlyBriefly(t *testing.T) {
	inEachForm(t, "no write", "example.com/v1/Widget", func(t *testing.T, c *fakeCluster, run func(time.Duration) outcome) {
		c.put(`{apiVersion: example.com/v1, kind: Widget, metadata: {name: web, generation: 2, managedFields: [
			{time: %q, fieldsV1: {"f:spec": {}}}, {time: %q, subresource: status, fieldsV1: {"f:status": {}}}]}, status: {conditions: [{type: Ready, status: "True"}]}}`,
			time.Now().Add(-12*second).Format(time.RFC3339), time.Now().Add(-time.Hour).Format(time.RFC3339))
		run(0).want(t, wait.Ready, 18*second, 18*second+usual)
	})
}
