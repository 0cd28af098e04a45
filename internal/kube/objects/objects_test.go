//go:build acceptance

package objects

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func observeObject(t *testing.T, server controlplane.Connection, namespace, kind, name string) *Observer[ObjectValues] {
	return Objects{Target: targetIn(t, namespace, kind, name), MinCount: 1}.Observe(kubetest.ClientFor(t, server))
}

func TestAWatchWakesTheGateAndLeavesNothingBehind(t *testing.T) {
	c := controlplane.Shared(t)
	c.Apply(kubetest.ConfigMap("web", ""))
	// The API server keeps a connection to the sandbox, to have tokens reviewed.
	before := []goleak.Option{goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("net/http.(*conn).serve")}
	user := controlplane.UniqueName()
	client := kube.NewClient(kubetest.MustSource(t, kubetest.SettingsFor(c.User(user, controlplane.AdminGroup))))
	observer := Objects{Target: targetIn(t, c.Namespace, "v1/ConfigMap", "web"), Rule: stateRule(t)}.Observe(client)

	w := startWaiting(t, observer, neverPolling)
	w.watches("")
	c.Apply(kubetest.ConfigMap("web", "ready"))
	w.passes()
	observer.Close()

	var verbs []string
	for _, request := range c.Requests(user) {
		verbs = append(verbs, request.Verb)
	}
	if got := strings.Join(verbs, " "); got != "get get watch get" {
		t.Errorf("got the requests %s, want discovery, a read, a watch and the final read", got)
	}
	// Nobody closes a Client: its socket has to go by itself.
	for deadline := time.Now().Add(waitLimit); goleak.Find(before...) != nil; {
		if time.Now().After(deadline) {
			t.Fatal(goleak.Find(before...))
		}
	}
}

func TestSingleChecksShareAConnectionAndDiscoveryButNoObject(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	settings := c.Apply(kubetest.ConfigMap("settings", ""))[0]
	front := c.Front()
	objects, client := Objects{Target: targetIn(t, c.Namespace, "v1/ConfigMap", "settings")}, kubetest.ClientFor(t, front.Connection)
	for range 5 {
		waittest.Want(t, kubetest.CheckWith(t, objects.Observe(client).Check), wait.Ready)
	}
	c.Delete(settings)
	waittest.Want(t, kubetest.CheckWith(t, objects.Observe(client).Refresh), wait.Pending, "does not exist")
	// A stalled test can outlast an idle socket, but not five.
	if len(front.Requests()) != 7 || front.Connections() > 3 {
		t.Errorf("%d connections for %v", front.Connections(), front.Requests())
	}
}

func TestTheServerIsDownAtTheStartAndRestartsMidWait(t *testing.T) {
	t.Parallel()
	c := controlplane.Stopped(t, controlplane.Options{})
	kind := kubetest.NewCustomKind(c, "Survivor")
	w := startWaiting(t, observeObject(t, c.Connection, c.Namespace, kind.String(), "a"), polling)
	w.sees("connection refused")
	c.Start()
	object := c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("a", ""))[1]
	w.watches("no status yet")

	// A starting server does not serve the kind at first, which must not pass for gone.
	gone := startWaiting(t, Gone{targetIn(t, c.Namespace, kind.String(), "a")}.Observe(kubetest.ClientFor(t, c.Connection)), 5*time.Millisecond)
	gone.watches("it exists")
	c.Kill()
	w.sees("connection refused")
	gone.sees("connection refused")
	c.Start()
	gone.watches("it exists")
	c.Apply(kind.Object("a", `status: {conditions: [{type: Ready, status: "True"}]}`))
	w.passes()
	c.Delete(object)
	gone.passes()
}

func TestTheKindTheNamespaceAndTheObjectAllComeLater(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind, namespace := kubetest.NewCustomKind(c, "Widget"), controlplane.UniqueName()
	front := c.Front()
	observer := observeObject(t, front.Connection, namespace, kind.String(), "w1")

	kubetest.CheckWith(t, observer.Check)
	before := len(front.Requests())
	if verdict := kubetest.CheckWith(t, observer.Check); !verdict.Pacing.Watched || len(front.Requests()) > before+2 {
		t.Errorf("an idle check gave %+v after %v", verdict, front.Requests()[before:])
	}
	w := startWaiting(t, observer, 10*polling)
	w.watches(`no matches for kind "Widget"`)
	c.Apply(kind.Definition(kubetest.WithStatus))
	w.watches("it does not exist")
	c.Apply(fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", namespace) +
		strings.Replace(kind.Object("w1", `status: {conditions: [{type: Ready, status: "True"}]}`), "w1", "w1, namespace: "+namespace, 1))
	w.passes()

	otherVersion := observeObject(t, c.Connection, namespace, kind.Group+"/v1alpha2/Widget", "w1")
	kubetest.Eventually(t, otherVersion.Refresh, wait.Pending, "v1alpha2", "does serve "+kind.String())
}

func TestACRDIsReadyOnlyOnceItsKindAnswers(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Latecomer")
	name := c.Apply(kind.Definition(kubetest.WithStatus))[0].Name
	front := c.Front()
	hide := func(prefix string) {
		front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, prefix) {
				http.NotFound(w, r)
				return
			}
			front.Upstream.ServeHTTP(w, r)
		}))
	}
	hide("/apis/" + kind.Group)
	w := startWaiting(t, observeObject(t, front.Connection, "", kube.KindName(kube.Definitions.GroupVersionKind), name), polling)
	w.sees(`no matches for kind "Latecomer"`)
	hide("/apis/" + kind.Group + "/v1/latecomers")
	w.sees("404 for /apis/" + kind.Group + "/v1/latecomers")
	front.Handle(nil)
	w.passes()
}

func TestAWatchThatExpiresOrIsCutIsStartedAgain(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	web := c.Apply(kubetest.Deployment("web", kubetest.RollingOut))[0]
	front := c.Front()
	var watches atomic.Int32
	front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("watch") && watches.Add(1) == 1 {
			fmt.Fprint(w, `{"type": "ERROR", "object": {"kind": "Status", "reason": "Expired", "code": 410}}`)
			http.NewResponseController(w).Flush()
			<-r.Context().Done()
			return
		}
		front.Upstream.ServeHTTP(w, r)
	}))
	w := startWaiting(t, observeObject(t, front.Connection, c.Namespace, "apps/v1/Deployment", ""), polling)
	watchedAfter := func(count int32) {
		w.await("watched again", func(v wait.Verdict) bool { return v.Pacing.Watched && watches.Load() >= count })
	}
	watchedAfter(2)
	front.Cut()
	watchedAfter(3)
	c.PatchStatus(web, kubetest.RolledOut)
	w.passes()
}

func TestAForbiddenWatchMeansPolling(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	web := c.Apply(kubetest.Deployment("web", kubetest.RollingOut))[0]
	front := c.Front()
	front.Token = kubetest.UserWith(t, c, "{apiGroups: [apps], resources: [deployments], verbs: [get]}").Token
	observer := observeObject(t, front.Connection, c.Namespace, "apps/v1/Deployment", "web")
	for range 5 {
		if verdict := kubetest.CheckWith(t, observer.Check); verdict.State != wait.Pending || verdict.Pacing.Watched {
			t.Fatalf("got %+v", verdict)
		}
	}
	if got := kubetest.RequestsWith(front, "watch=true"); got != 1 {
		t.Errorf("the watch was tried %d times", got)
	}
	kubetest.WantText(t, observer.Explain(t.Context()), "The Pods of Deployment", "may not be listed")
	c.PatchStatus(web, kubetest.RolledOut)
	waittest.Want(t, kubetest.CheckWith(t, observer.Check), wait.Ready)
	waittest.Want(t, kubetest.CheckWith(t, observeObject(t, front.Connection, c.Namespace, "v1/Secret", "a").Refresh), wait.Denied, `cannot get resource "secrets"`)
}

func TestAStatusThatIsAbsentAndThenStale(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Database")
	db := c.Apply(kind.Definition(kubetest.WithStatus) + kind.Object("db", "spec: {size: 1}"))[1]
	for generation, rule := range []status.UserRule{{}, {Conditions: map[string]string{"Ready": "True"}}} {
		objects := Objects{Target: targetIn(t, c.Namespace, kind.String(), "db"), Rule: rule}
		w := startWaiting(t, objects.Observe(kubetest.ClientFor(t, c.Connection)), polling)
		w.watches([]string{"no status yet", "status describes generation 1, the object is at 2"}[generation])
		c.PatchStatus(db, fmt.Sprintf(`{observedGeneration: %d, conditions: [{type: Synced, status: "True"}, {type: Ready, status: "False"}]}`, generation+1))
		w.sees("Ready is False")
		c.PatchStatus(db, `{conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]}`)
		w.passes()
		c.Patch(db, "{spec: {size: 2}}")
	}
}

func TestAKindWithNoStatusIsReadyWhenItExists(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Plaindata")
	c.Apply(kind.Definition("") + kind.Object("a", ""))
	kubetest.Eventually(t, observeObject(t, c.Connection, c.Namespace, kind.String(), "a").Refresh, wait.Ready)

	limited := kubetest.UserWith(t, c, "{apiGroups: ["+kind.Group+"], resources: ['*'], verbs: [get]}")
	waittest.Want(t, kubetest.CheckWith(t, observeObject(t, limited, c.Namespace, kind.String(), "a").Refresh), wait.Pending, "ready_when")
}

func TestAnObjectThatIsDeletedAndCreatedAgain(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	web := c.Apply(kubetest.Deployment("web", kubetest.RolledOut))[0]
	named, selected := observeObject(t, c.Connection, c.Namespace, "apps/v1/Deployment", "web"), observeObject(t, c.Connection, c.Namespace, "apps/v1/Deployment", "")
	first, firstSelected := kubetest.CheckWith(t, named.Refresh), kubetest.CheckWith(t, selected.Refresh)

	c.Patch(web, "{metadata: {finalizers: [example.com/hold]}}")
	c.Delete(web)
	w := startWaiting(t, named, neverPolling)
	w.watches("being deleted")
	c.Patch(web, "{metadata: {finalizers: null}}")
	w.sees("does not exist")
	c.Apply(kubetest.Deployment("web", kubetest.RolledOut))
	if w.passes().Verdict.Identity == first.Identity || kubetest.CheckWith(t, selected.Refresh).Identity == firstSelected.Identity {
		t.Error("the new object would inherit the old one's stable window")
	}
}

func TestAStalledRolloutAndAFailedJobStopAtOnceByName(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	refs := c.Apply(kubetest.Deployment("web", kubetest.RollingOut) + kubetest.Deployment("api", kubetest.RollingOut) + `
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate}]}}}`)
	rollouts := startWaiting(t, observeObject(t, c.Connection, c.Namespace, "apps/v1/Deployment", ""), neverPolling)
	job := startWaiting(t, observeObject(t, c.Connection, c.Namespace, "batch/v1/Job", "migrate"), neverPolling)
	rollouts.watches("0 of 2")
	job.watches("")

	c.PatchStatus(refs[0], `{conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`)
	rollouts.fails("Deployment "+c.Namespace+"/web", "ProgressDeadlineExceeded")
	c.PatchStatus(refs[2], `{startTime: "2020-01-01T00:00:00Z", failed: 1, conditions: [
  {type: FailureTarget, status: "True", reason: BackoffLimitExceeded}, {type: Failed, status: "True", reason: BackoffLimitExceeded}]}`)
	job.fails("BackoffLimitExceeded")
}

func TestSelectors(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	labelled := func(name, state, namespace string) string {
		return strings.Replace(kubetest.ConfigMap(name, state), "}", ", namespace: "+namespace+", labels: {set: "+c.Namespace+"}}", 1)
	}
	c.Apply(labelled("a", "ready", c.Namespace) + labelled("skipped", "failed", c.Namespace) + kubetest.ConfigMap("unlabelled", "failed"))
	name, err := expr.Object.Compile("object.metadata.name")
	if err != nil {
		t.Fatal(err)
	}
	objects := Objects{
		Target:   Target{Kind: kubetest.MustKind(t, "v1/ConfigMap"), Selection: kube.Selection{Labels: "set=" + c.Namespace, Fields: "metadata.name!=skipped"}},
		MinCount: 3, Rule: stateRule(t), Outputs: map[string]*expr.Expression{"name": name},
	}
	w := startWaiting(t, objects.Observe(kubetest.ClientFor(t, c.Connection)), neverPolling)
	w.watches("min_count is 3")
	elsewhere := c.NewNamespace()
	c.Apply(labelled("b", "ready", c.Namespace) + labelled("a", "", elsewhere))
	w.sees("2 of 3 matches are ready; ConfigMap " + elsewhere + "/a")
	c.Apply(labelled("a", "ready", elsewhere))
	if got := w.passes().Value.Outputs["name"]; got != "a" {
		t.Errorf("the output comes from %q, not from the first match", got)
	}

	objects.Fields = "data.state=ready"
	waittest.Want(t, kubetest.CheckWith(t, objects.Observe(kubetest.ClientFor(t, c.Connection)).Refresh), wait.Failed, "data.state")
}

func TestGivingUpOnAWorkloadShowsItsPodsAndEvents(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	pod := func(name, app, status string) string {
		return fmt.Sprintf("\n---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %s}}, spec: {containers: [{name: main, image: web}]}, status: %s}", name, app, status)
	}
	container := func(fields string) string {
		return `{containerStatuses: [{name: main, image: web, imageID: "", ready: false, restartCount: 1, ` + fields + `}]}`
	}
	refs := c.Apply(kubetest.Deployment("web", kubetest.RollingOut) +
		pod("pulling", "web", container(`state: {waiting: {reason: ImagePullBackOff, message: no such image}}`)) +
		pod("crashing", "web", container(`state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: hunter2}}`)) +
		pod("unscheduled", "web", `{conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient cpu}]}`) +
		pod("stranger", "other", container(`state: {waiting: {reason: ErrImagePull}}`)))
	event := func(eventType, reason, kind, name, uid string) {
		c.Apply(fmt.Sprintf("---\n{apiVersion: v1, kind: Event, metadata: {name: %s}, type: %s, reason: %s, message: details, involvedObject: {kind: %s, namespace: %s, name: %s, uid: %q}}",
			strings.ToLower(reason), eventType, reason, kind, c.Namespace, name, uid))
	}
	event("Warning", "FailedMount", "Pod", "pulling", string(c.Get(refs[1]).GetUID()))
	event("Normal", "Scheduled", "Pod", "pulling", string(c.Get(refs[1]).GetUID()))
	event("Warning", "FailedCreate", "ReplicaSet", "web-5d4f", "x")
	event("Warning", "OtherDeployment", "ReplicaSet", "web-admin-5d4f", "y")
	event("Warning", "EarlierLife", "Deployment", "web", "z")

	for _, name := range []string{"web", ""} {
		w := startWaiting(t, observeObject(t, c.Connection, c.Namespace, "apps/v1/Deployment", name), polling)
		w.watches("")
		said := w.giveUp()
		kubetest.WantText(t, said, "/pulling: container main is waiting, ImagePullBackOff: no such image", "exit code 137 (OOMKilled)",
			"Unschedulable: Insufficient cpu", "FailedMount: details", "FailedCreate")
		kubetest.WantNoText(t, said, "stranger", "Scheduled", "OtherDeployment", "EarlierLife", "hunter2")
	}
}

func TestAnAggregatedAPIThatLagsHoldsOnlyThoseWhoAskForIt(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	group := "metrics." + c.Namespace + ".example.com"
	service := kubetest.DeadAPIService(c, group)
	defer c.Delete(service)
	c.Apply(kubetest.Deployment("web", kubetest.RolledOut))
	front := c.Front()

	served := kubetest.ServingProbe(t, front.Connection, group+"/v1beta1/NodeMetrics")
	available := observeObject(t, front.Connection, "", kube.KindName(kube.APIServices.GroupVersionKind), service.Name).Refresh
	kubetest.Eventually(t, served, wait.Pending, "APIService "+service.Name, "ServiceNotFound")
	waittest.Want(t, kubetest.CheckWith(t, available), wait.Pending, "ServiceNotFound")
	waittest.Want(t, kubetest.CheckWith(t, kubetest.ServingProbe(t, front.Connection, "apps/v1/Deployment")), wait.Ready)
	waittest.Want(t, kubetest.CheckWith(t, observeObject(t, front.Connection, c.Namespace, "apps/v1/Deployment", "web").Refresh), wait.Ready)
	waittest.Want(t, kubetest.CheckWith(t, Gone{targetIn(t, "", group+"/v1beta1/NodeMetrics", "")}.Observe(kubetest.ClientFor(t, c.Connection)).Refresh), wait.Pending)

	// With no Pod to serve the group, the front does, and an APIService without a Service is Available.
	metrics := kubetest.Answers{
		"/apis/" + group + "/v1beta1":       `{"kind": "APIResourceList", "resources": [{"name": "nodes", "kind": "NodeMetrics", "verbs": ["get", "list"]}]}`,
		"/apis/" + group + "/v1beta1/nodes": `{"items": []}`,
	}
	front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/apis/"+group) {
			metrics.ServeHTTP(w, r)
			return
		}
		front.Upstream.ServeHTTP(w, r)
	}))
	c.Patch(service, "{spec: {service: null, insecureSkipTLSVerify: null}}")
	waittest.Want(t, kubetest.CheckWith(t, served), wait.Ready)
	kubetest.Eventually(t, available, wait.Ready)
}
