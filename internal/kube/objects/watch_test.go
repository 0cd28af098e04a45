package objects

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	second = time.Second
	usual  = second / 2
)

func mustTest(t *testing.T, source string) *expr.Expression {
	t.Helper()
	expression, err := expr.Object.CompileBool(source)
	if err != nil {
		t.Fatal(err)
	}
	return expression
}

func stateRule(t *testing.T) status.UserRule {
	return status.UserRule{ReadyWhen: mustTest(t, `object.data.state == "ready"`), FailedWhen: mustTest(t, `object.data.state == "failed"`)}
}

func manifestOf(t *testing.T, namespace, text string) Manifest {
	t.Helper()
	objects, err := ReadManifest(text)
	if err != nil {
		t.Fatal(err)
	}
	return Manifest{Objects: objects, Namespace: namespace}
}

// onFakeCluster runs a subtest on fake time.
func onFakeCluster(t *testing.T, name string, test func(*testing.T, *fakeCluster)) {
	t.Run(name, func(t *testing.T) {
		useOneProcessor(t)
		synctest.Test(t, func(t *testing.T) { test(t, newFakeCluster()) })
	})
}

// useOneProcessor keeps the race detector from crashing on fake time. The Go runtime gives all of
// a synctest bubble's timers one race context, which two goroutines can otherwise use at once.
func useOneProcessor(t *testing.T) {
	before := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func (o outcome) want(t *testing.T, state wait.State, from, to time.Duration, phrases ...string) {
	t.Helper()
	waittest.Want(t, o.verdict, state, phrases...)
	if o.passed != (state == wait.Ready) || o.elapsed < from || o.elapsed > to {
		t.Errorf("ended after %s (passed: %t), want %s to %s:\n%s", o.elapsed, o.passed, from, to, strings.Join(o.reasons, "\n"))
	}
}

func configMap(namespace string, number int, state string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: map-%d}, data: {state: %q}}", namespace, number, state)
}

// shape is one way to wait for the ConfigMap app/map-0, alone or among others.
type shape struct {
	name             string
	namespaces, each int
}

var shapes = []shape{{"name", 1, 1}, {"selector", 1, 3}, {"manifest", 1, 3}, {"manifest, listed", 1, 10}, {"manifest, cluster-wide", 20, 1}}

func (s shape) documents() []string {
	var documents []string
	for i := range s.namespaces * s.each {
		documents = append(documents, configMap(strings.TrimSuffix(fmt.Sprint("app-", i/s.each), "-0"), i%s.each, "ready"))
	}
	return documents
}

// prepare creates the objects, all ready, and returns the wait.
func (s shape) prepare(t *testing.T, c *fakeCluster, rule status.UserRule) func(stableFor, pollInterval time.Duration) outcome {
	for _, document := range s.documents() {
		c.put("%s", document)
	}
	target := targetIn(t, "app", "v1/ConfigMap", "")
	wanted := manifestOf(t, "", "---\n"+strings.Join(s.documents(), "\n---\n"))
	wanted.Rules = []ManifestRule{{Kind: target.Kind.GroupKind(), UserRule: rule}}
	return func(stableFor, pollInterval time.Duration) outcome {
		switch s.name {
		case "name":
			target.Name = "map-0"
			fallthrough
		case "selector":
			return waitFor(Objects{Target: target, MinCount: s.each, Rule: rule}.Observe(c.client()), stableFor, pollInterval)
		}
		return waitFor(wanted.Observe(c.client()), stableFor, pollInterval)
	}
}

func (c *fakeCluster) setAt(at time.Duration, state string) {
	justAfter(at, func() { c.put("%s", configMap("app", 0, state)) })
}

func (c *fakeCluster) changeAt(at time.Duration, edit func()) {
	justAfter(at, func() { c.change(edit) })
}

func isWatch(r *http.Request) bool { return r.URL.Query().Has("watch") }

func TestAStableWindowOnFaultyClusters(t *testing.T) {
	blip := func(c *fakeCluster) {
		justAfter(4*second, func() {
			c.put("%s", configMap("app", 0, "down"))
			c.put("%s", configMap("app", 0, "ready"))
		})
	}
	churn := func(c *fakeCluster) {
		for i := range 50 {
			c.setAt(time.Duration(i)*second+second/4, "ready")
		}
	}
	for name, tc := range map[string]struct {
		pollInterval time.Duration
		script       func(*fakeCluster)
		from, to     time.Duration
	}{
		"nothing happens":         {10 * second, func(*fakeCluster) {}, 10 * second, 10 * second},
		"harmless changes":        {usual, churn, 10 * second, 10 * second},
		"an outage of 4 s":        {10 * second, func(c *fakeCluster) { c.setAt(2*second, "down"); c.setAt(6*second, "ready") }, 16 * second, 17 * second},
		"an instant's outage":     {10 * second, blip, 14 * second, 15 * second},
		"an outage, then silence": {10 * second, func(c *fakeCluster) { blip(c); c.faults.watchesSilentUntil = time.Now().Add(time.Hour) }, 20 * second, 23 * second},
		"an outage reported late": {10 * second, func(c *fakeCluster) { blip(c); c.faults.watchesSilentUntil = time.Now().Add(11 * second) }, 21 * second, 22 * second},
		"an outage in lost events": {10 * second, func(c *fakeCluster) {
			blip(c)
			c.faults.watchesSilentUntil = time.Now().Add(5 * second)
			c.changeAt(4500*time.Millisecond, func() { c.cuts++; c.faults.oldest = len(c.history) })
		}, 14 * second, 15 * second},
		"watches are cut and expire": {usual, func(c *fakeCluster) {
			for i := range 3 {
				c.changeAt(time.Duration(1+3*i)*second, func() { c.cuts++; c.faults.oldest = len(c.history) })
			}
		}, 10 * second, 10 * second},
		"watches never deliver": {usual, func(c *fakeCluster) { churn(c); c.faults.watchesSilentUntil = time.Now().Add(time.Hour) }, 15 * second, 36 * second},
		"watches are forbidden": {usual, func(c *fakeCluster) {
			churn(c)
			c.faults.refuse = refusing(http.StatusForbidden, isWatch)
		}, 10 * second, 10 * second},
		"frozen for 7 s": {usual, func(c *fakeCluster) {
			c.changeAt(second, func() { c.faults.frozenUntil = time.Now().Add(7 * second) })
		}, 17 * second, 18 * second},
		"always slow": {usual, func(c *fakeCluster) { c.faults.latency = 1500 * time.Millisecond }, 10 * second, 40 * second},
	} {
		for _, s := range shapes {
			onFakeCluster(t, name+"/"+s.name, func(t *testing.T, c *fakeCluster) {
				run := s.prepare(t, c, stateRule(t))
				tc.script(c)
				run(10*second, tc.pollInterval).want(t, wait.Ready, tc.from, tc.to)
			})
		}
	}
}

func refusing(code int, refused func(*http.Request) bool) func(*http.Request) int {
	return func(r *http.Request) int {
		if refused(r) {
			return code
		}
		return 0
	}
}

func TestAWatchAloneNeitherPassesNorHoldsAGate(t *testing.T) {
	for _, s := range shapes {
		onFakeCluster(t, "silent/"+s.name, func(t *testing.T, c *fakeCluster) {
			run := s.prepare(t, c, stateRule(t))
			c.remove("ConfigMap", "map-0")
			c.faults.watchesSilentUntil = time.Now().Add(time.Hour)
			c.setAt(second, "ready")
			run(0, usual).want(t, wait.Ready, 27*second, 30*second)
		})
		onFakeCluster(t, "out of date/"+s.name, func(t *testing.T, c *fakeCluster) {
			run := s.prepare(t, c, stateRule(t))
			c.put("%s", configMap("app", 0, "down"))
			c.changeAt(second, func() {
				c.faults.refuse = refusing(http.StatusInternalServerError, func(*http.Request) bool { return true })
			})
			c.setAt(2*second, "ready")
			run(0, usual).want(t, wait.Pending, 5*time.Minute, 5*time.Minute, "500")
		})
		onFakeCluster(t, "failure/"+s.name, func(t *testing.T, c *fakeCluster) {
			run := s.prepare(t, c, stateRule(t))
			c.put("%s", configMap("app", 0, "down"))
			c.setAt(time.Minute, "failed")
			run(0, usual).want(t, wait.Failed, time.Minute, time.Minute+second, "failed_when")
		})
	}
}

func TestAnObjectThatComesAndGoesRestartsTheWindowOfGone(t *testing.T) {
	for _, name := range []string{"map-0", ""} {
		onFakeCluster(t, "name="+name, func(t *testing.T, c *fakeCluster) {
			justAfter(4*second, func() {
				c.put("%s", configMap("app", 0, ""))
				c.remove("ConfigMap", "map-0")
			})
			waitFor(Gone{targetIn(t, "app", "v1/ConfigMap", name)}.Observe(c.client()), 10*second, 10*second).want(t, wait.Ready, 14*second, 15*second)
		})
	}
}

func TestARebuiltClusterIsReadAfresh(t *testing.T) {
	for _, s := range shapes {
		onFakeCluster(t, "unready afterwards/"+s.name, func(t *testing.T, c *fakeCluster) {
			c.advance(100)
			run := s.prepare(t, c, stateRule(t))
			justAfter(2*second, func() {
				c.rebuild()
				c.putAt(0, s.documents()...)
			})
			c.setAt(4*second, "down")
			c.setAt(19*second, "ready")
			run(20*second, 10*second).want(t, wait.Ready, 39*second, 40*second)
		})
	}
	for name, refuse := range map[string]func(*http.Request) int{"watched": nil, "polled": refusing(http.StatusForbidden, isWatch)} {
		onFakeCluster(t, "a Job of the old cluster/"+name, func(t *testing.T, c *fakeCluster) {
			c.faults.refuse = refuse
			c.advance(100)
			c.putAt(0, job("", "", "Complete"))
			justAfter(2*second, c.rebuild)
			waitFor(Objects{Target: targetIn(t, "app", "batch/v1/Job", "web")}.Observe(c.client()), 20*second, usual).want(t, wait.Pending, timeout, timeout, "does not exist")
		})
	}
}

// advance raises the cluster's version.
func (c *fakeCluster) advance(changes int) {
	for range changes {
		c.put("%s", configMap("other", 0, ""))
	}
}

func TestAMatchThatComesAndGoesIsSeenWhileTheWatchIsSilent(t *testing.T) {
	onFakeCluster(t, "selector", func(t *testing.T, c *fakeCluster) {
		run := shape{"selector", 1, 3}.prepare(t, c, stateRule(t))
		c.faults.watchesSilentUntil = time.Now().Add(time.Hour)
		c.putAt(2*second, configMap("app", 7, "down"))
		justAfter(17*second, func() { c.remove("ConfigMap", "map-7") })
		run(20*second, usual).want(t, wait.Ready, 37*second, 68*second)
	})
}

func TestEachRestartOfTheWindowHasAReason(t *testing.T) {
	for want, change := range map[string]func(*fakeCluster){
		"ConfigMap app/map-0: ready_when is false": func(c *fakeCluster) {
			c.putAt(0, configMap("app", 0, "down"), configMap("app", 0, "ready"))
		},
		"ConfigMap app/map-1 is no longer among":    func(c *fakeCluster) { c.remove("ConfigMap", "map-1") },
		"it has been replaced, in whole or in part": func(c *fakeCluster) { c.putAt(0, configMap("app", 7, "ready")) },
		"ConfigMap app/map-0 changed, and its watch did not report how": func(c *fakeCluster) {
			c.change(func() { c.faults.watchesSilentUntil = time.Now().Add(time.Hour) })
			c.putAt(0, configMap("app", 0, "ready"))
		},
	} {
		onFakeCluster(t, want, func(t *testing.T, c *fakeCluster) {
			c.putAt(0, configMap("app", 0, "ready"), configMap("app", 1, "ready"))
			justAfter(4*second, func() { change(c) })
			got := waitFor(Objects{Target: targetIn(t, "app", "v1/ConfigMap", ""), MinCount: 1, Rule: stateRule(t)}.Observe(c.client()), 10*second, usual)
			got.want(t, wait.Ready, 14*second, 18*second)
			kubetest.WantText(t, strings.Join(got.reasons, "\n"), want)
		})
	}
}

func TestTheCostOfALargeManifest(t *testing.T) {
	large := shape{"manifest", 200, 3}
	onFakeCluster(t, "rate limits", func(t *testing.T, c *fakeCluster) {
		seen := 0
		c.faults.refuse = refusing(http.StatusTooManyRequests, func(*http.Request) bool { seen++; return seen%100 == 0 })
		large.prepare(t, c, status.UserRule{})(0, usual).want(t, wait.Ready, second, 3*second)
		if c.requests > 610 {
			t.Errorf("%d requests for 600 objects", c.requests)
		}
	})
	for name, refuse := range map[string]func(*http.Request) int{
		"stable window": nil,
		"stable window, with access to namespaces only": refusing(http.StatusForbidden, func(r *http.Request) bool { return r.URL.Path == "/api/v1/configmaps" }),
	} {
		onFakeCluster(t, name, func(t *testing.T, c *fakeCluster) {
			c.faults.refuse = refuse
			large.prepare(t, c, status.UserRule{})(15*second, usual).want(t, wait.Ready, 15*second, 15*second)
			if c.requests > 2000 {
				t.Errorf("%d requests", c.requests)
			}
		})
	}

	requests := map[int]int{}
	for _, count := range []int{20, 200} {
		onFakeCluster(t, fmt.Sprint(count, " arrive one by one"), func(t *testing.T, c *fakeCluster) {
			documents := shape{"manifest", count, 1}.documents()
			for i, document := range documents {
				justAfter(time.Duration(i+1)*second/5, func() { c.put("%s", document) })
			}
			last := time.Duration(count) * second / 5
			waitFor(manifestOf(t, "", "---\n"+strings.Join(documents, "\n---\n")).Observe(c.client()), 0, usual).want(t, wait.Ready, last, last+usual)
			requests[count] = c.requests
		})
	}
	if requests[200] > 12*requests[20] {
		t.Errorf("requests grow faster than objects: %v", requests)
	}

	for _, count := range []int{4, 30} {
		onFakeCluster(t, fmt.Sprint(count, " beside large unrelated objects"), func(t *testing.T, c *fakeCluster) {
			const size = 50_000
			for i := range 40 {
				c.put("%s", configMap("app", 100+i, strings.Repeat("x", size)))
			}
			shape{"manifest", 1, count}.prepare(t, c, stateRule(t))(15*second, usual).want(t, wait.Ready, 15*second, 15*second)
			if c.bytes > size {
				t.Errorf("%d bytes were read", c.bytes)
			}
		})
	}
	onFakeCluster(t, "idle", func(t *testing.T, c *fakeCluster) {
		run := shapes[0].prepare(t, c, stateRule(t))
		c.put("%s", configMap("app", 0, "down"))
		c.put("%s", configMap("other", 0, ""))
		c.faults.oldest = len(c.history)
		run(0, usual).want(t, wait.Pending, 5*time.Minute, 5*time.Minute)
		if c.requests > 20 {
			t.Errorf("%d requests in five minutes", c.requests)
		}
	})
}

func TestALongListOfObjectsIsCutWithACount(t *testing.T) {
	onFakeCluster(t, "missing", func(t *testing.T, c *fakeCluster) {
		wanted := manifestOf(t, "", "---\n"+strings.Join(shape{"manifest", 1, 1000}.documents(), "\n---\n"))
		wanted.Rules = []ManifestRule{{Kind: kubetest.MustKind(t, "v1/ConfigMap").GroupKind(), UserRule: stateRule(t)}}
		c.put("%s", configMap("app", 999, "down"))
		_, verdict := wanted.Observe(c.client()).Refresh(t.Context())
		waittest.Want(t, verdict, wait.Pending, "0 of 1000", "map-9: it does not exist", "!map-10:", "map-999: ", "and 989 more")
	})
}

func TestTooManyMatchesAreRefused(t *testing.T) {
	page := `{"metadata": {"continue": "more"}, "items": [` + strings.Repeat(`{},`, 9999) + `{}]}`
	front := kubetest.FakeServer(t, except(map[string]http.Handler{configMapsPath: kubetest.Answering(200, page)}))
	observer := Objects{Target: targetIn(t, "app", "v1/ConfigMap", "")}.Observe(kubetest.ClientFor(t, front.Connection))
	waittest.Want(t, kubetest.CheckWith(t, observer.Refresh), wait.Failed, "more than 50000 objects match")
}

func TestARateLimitedRequestIsRepeatedWhenTheServerSays(t *testing.T) {
	onFakeCluster(t, "always", func(t *testing.T, c *fakeCluster) {
		c.faults.refuse = func(*http.Request) int { return http.StatusTooManyRequests }
		start := time.Now()
		_, err := c.client().Do(t.Context(), kube.Request{Path: "/api"})
		if verdict := waittest.WantError(t, err, wait.Pending, "429"); verdict.Pacing.RetryAfter != second || c.requests != 4 || time.Since(start) != 3*second {
			t.Errorf("got %+v after %d requests and %s", verdict, c.requests, time.Since(start))
		}
	})
}

func TestALateEventDoesNotUndoAReadThatFoundTheObjectGone(t *testing.T) {
	for _, s := range shapes[:4] {
		onFakeCluster(t, s.name, func(t *testing.T, c *fakeCluster) {
			run := s.prepare(t, c, stateRule(t))
			justAfter(9*second+usual+usual/2, func() {
				c.change(func() { c.faults.watchesSilentUntil = time.Now().Add(second) })
				c.putAt(0, configMap("app", 0, "ready"), configMap("app", s.each-1, "ready"))
				c.change(func() { delete(c.objects, "configmaps/app/map-0") }) // Its event never comes.
			})
			if got := run(10*second, 10*second); got.passed || !strings.Contains(got.verdict.Reason, "not exist") && !strings.Contains(got.verdict.Reason, "min_count") {
				t.Errorf("got %q", got.reasons)
			}
		})
	}
}
