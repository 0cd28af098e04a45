package objects

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

func TestAPodThatHasBeenReplacedCountsForNothing(t *testing.T) {
	pod := func(name, metadata, restartPolicy, phase string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {restartPolicy: %s}, status: {phase: %s, conditions: [{type: Ready, status: "%s"}]}}`,
			name, metadata, restartPolicy, phase, map[bool]string{true: "True", false: "False"}[phase == "Running"])
	}
	ownedBy := func(kind string) string {
		return "ownerReferences: [{controller: true, kind: " + kind + ", name: web, uid: a}]"
	}
	const deleting = `, deletionTimestamp: "2000-01-01T00:00:10Z"` // Fake time starts ten seconds before.
	isReady := status.UserRule{Conditions: map[string]string{"Ready": "True"}}
	for name, tc := range map[string]struct {
		dead     string
		rule     status.UserRule
		minCount int
		state    wait.State
		at       time.Duration
	}{
		"evicted":                     {pod("dead", ownedBy("ReplicaSet"), "Always", "Failed"), status.UserRule{}, 1, wait.Ready, 0},
		"evicted, with a condition":   {pod("dead", ownedBy("ReplicaSet"), "Always", "Failed"), isReady, 1, wait.Ready, 0},
		"shut down cleanly":           {pod("dead", ownedBy("ReplicaSet"), "Always", "Succeeded"), status.UserRule{}, 2, wait.Pending, timeout},
		"on a node that is gone":      {pod("dead", ownedBy("ReplicaSet")+deleting, "Always", "Running"), status.UserRule{}, 1, wait.Ready, 40 * second},
		"not yet replaced":            {pod("dead", ownedBy("StatefulSet"), "Always", "Failed"), status.UserRule{}, 1, wait.Pending, timeout},
		"not replaced until deleted":  {pod("dead", ownedBy("StatefulSet")+deleting, "Always", "Running"), status.UserRule{}, 1, wait.Pending, timeout},
		"with no controller":          {pod("dead", "", "Always", "Failed"), status.UserRule{}, 1, wait.Failed, 0},
		"a workflow's step":           {pod("dead", ownedBy("Workflow"), "Never", "Failed"), status.UserRule{}, 1, wait.Failed, 0},
		"failed by the user's rule":   {pod("dead", ownedBy("ReplicaSet"), "Always", "Failed"), status.UserRule{FailedWhen: mustTest(t, `object.status.phase == "Failed"`)}, 1, wait.Failed, 0},
		"with an unrelated rule":      {pod("dead", ownedBy("ReplicaSet"), "Always", "Failed"), status.UserRule{FailedWhen: mustTest(t, "false")}, 1, wait.Ready, 0},
		"accepted by the user's rule": {pod("dead", ownedBy("ReplicaSet"), "Always", "Failed"), status.UserRule{ReadyWhen: mustTest(t, "true")}, 2, wait.Ready, 0},
	} {
		onFakeCluster(t, name, func(t *testing.T, c *fakeCluster) {
			c.putAt(0, tc.dead, pod("healthy", ownedBy("ReplicaSet"), "Always", "Running"))
			wanted := Objects{Target: targetIn(t, "app", "v1/Pod", ""), MinCount: tc.minCount, Rule: tc.rule}
			waitFor(wanted.Observe(c.client()), 0, usual).want(t, tc.state, tc.at, tc.at+usual)
		})
	}
	onFakeCluster(t, "by name", func(t *testing.T, c *fakeCluster) {
		c.putAt(0, pod("dead", ownedBy("ReplicaSet"), "Always", "Failed"))
		waitFor(Objects{Target: targetIn(t, "app", "v1/Pod", "dead")}.Observe(c.client()), 0, usual).want(t, wait.Failed, 0, 0)
	})
	for outcome, state := range map[string]wait.State{"Complete": wait.Ready, "Failed": wait.Failed} {
		onFakeCluster(t, "a Job's first attempt/"+outcome, func(t *testing.T, c *fakeCluster) {
			c.putAt(0, job("", "", "Running"))
			owner := c.ownerOf("Job", "web")
			c.putAt(0, pod("first", owner, "Never", "Failed"), pod("second", owner, "Never", "Succeeded"))
			c.putAt(100*second, job("", "", outcome))
			got := waitFor(Objects{Target: targetIn(t, "app", "v1/Pod", ""), MinCount: 1}.Observe(c.client()), 0, usual)
			got.want(t, state, 100*second, 100*second+usual)
			if !strings.Contains(got.reasons[0], "its Job may try again") || c.requests > 50 {
				t.Errorf("%d requests, and the reasons %q", c.requests, got.reasons)
			}
		})
	}
}

func TestASelectorDoesNotPassOnPodsThatARolloutWillReplace(t *testing.T) {
	readyPod := func(c *fakeCluster, replicaSet string) string {
		return podOf("name: "+replicaSet+"-a, "+c.ownerOf("ReplicaSet", replicaSet), "", `conditions: [{type: Ready, status: "True"}]`)
	}
	pods := Objects{Target: targetIn(t, "app", "v1/Pod", ""), MinCount: 1}
	for _, stableFor := range []time.Duration{0, 5 * second} {
		onFakeCluster(t, fmt.Sprint("halfway, stable for ", stableFor), func(t *testing.T, c *fakeCluster) {
			c.putRollout()
			c.putAt(0, readyPod(c, "web-1"), readyPod(c, "web-2"))
			const removal = 20*second + 250*time.Millisecond
			justAfter(removal, func() { c.remove("Pod", "web-1-a") })
			got := waitFor(pods.Observe(c.client()), stableFor, usual)
			got.want(t, wait.Ready, removal+stableFor, removal+stableFor+usual)
			if len(got.reasons) != 2 || !strings.Contains(got.reasons[0], "Pod app/web-1-a: it is from before the last change of Deployment app/web") {
				t.Errorf("got the reasons %q", got.reasons)
			}
		})
	}
	onFakeCluster(t, "a slow answer about another revision", func(t *testing.T, c *fakeCluster) {
		c.putRollout()
		c.putAt(0, readyPod(c, "web-1"), readyPod(c, "web-2"))
		c.slowPath = "/replicasets/web-2"
		waitFor(pods.Observe(c.client()), 0, usual).want(t, wait.Pending, timeout, timeout)
	})
	for name, tc := range map[string]struct {
		collected bool
		state     wait.State
		at        time.Duration
	}{"collected": {true, wait.Pending, timeout}, "left running": {false, wait.Ready, 5 * second}} {
		onFakeCluster(t, "the Pod of a deleted Deployment is "+name, func(t *testing.T, c *fakeCluster) {
			c.putRollout()
			c.putAt(0, readyPod(c, "web-2"))
			c.remove("Deployment", "web")
			if tc.collected {
				justAfter(second, func() { c.remove("Pod", "web-2-a") })
			}
			waitFor(pods.Observe(c.client()), 0, usual).want(t, tc.state, tc.at, tc.at+second)
		})
	}
	onFakeCluster(t, "paused", func(t *testing.T, c *fakeCluster) {
		c.putRollout()
		c.putAt(0, readyPod(c, "web-1"))
		c.objects["deployments/app/web"].Object["spec"] = map[string]any{"paused": true}
		waitFor(pods.Observe(c.client()), 0, usual).want(t, wait.Ready, 0, 0)
	})
	onFakeCluster(t, "with a condition", func(t *testing.T, c *fakeCluster) {
		c.putRollout()
		c.putAt(0, readyPod(c, "web-1"))
		anyRevision := Objects{Target: pods.Target, MinCount: 1, Rule: status.UserRule{Conditions: map[string]string{"Ready": "True"}}}
		waitFor(anyRevision.Observe(c.client()), 0, usual).want(t, wait.Ready, 0, 0)
	})
	onFakeCluster(t, "without permission", func(t *testing.T, c *fakeCluster) {
		c.putRollout()
		c.putAt(0, readyPod(c, "web-1"))
		c.faults.refuse = refusing(http.StatusForbidden, func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/replicasets") })
		waitFor(pods.Observe(c.client()), 0, usual).want(t, wait.Ready, 0, 0, "workloads could not be read")
	})
}
