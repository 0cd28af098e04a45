package objects

import (
	"flag"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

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

func stateRule(t *testing.T) status.Rule {
	return status.Rule{ReadyWhen: mustTest(t, `object.data.state == "ready"`), FailedWhen: mustTest(t, `object.data.state == "failed"`)}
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
func (s shape) prepare(t *testing.T, c *fakeCluster, rule status.Rule) func(stableFor, pollInterval time.Duration) outcome {
	for _, document := range s.documents() {
		c.put("%s", document)
	}
	target := targetIn(t, "app", "v1/ConfigMap", "")
	wanted := manifestOf(t, "", "---\n"+strings.Join(s.documents(), "\n---\n"))
	wanted.Rules = []ManifestRule{{Kind: target.Kind.GroupKind(), Rule: rule}}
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
	time.AfterFunc(at, func() { c.put("%s", configMap("app", 0, state)) })
}

func (c *fakeCluster) changeAt(at time.Duration, edit func()) {
	time.AfterFunc(at, func() { c.change(edit) })
}

func isWatch(r *http.Request) bool { return r.URL.Query().Has("watch") }

func TestAStableWindowOnFaultyClusters(t *testing.T) {
	blip := func(c *fakeCluster) {
		time.AfterFunc(4*second, func() {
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
		"watches never deliver": {usual, func(c *fakeCluster) { churn(c); c.faults.watchesSilentUntil = time.Now().Add(time.Hour) }, 30 * second, 36 * second},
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
			time.AfterFunc(4*second, func() {
				c.put("%s", configMap("app", 0, ""))
				c.remove("ConfigMap", "map-0")
			})
			waitFor(Gone{targetIn(t, "app", "v1/ConfigMap", name)}.Observe(c.client()), 10*second, 10*second).want(t, wait.Ready, 14*second, 15*second)
		})
	}
}

// The bubble of fake time also fails the test if a watch's goroutine is left behind.
func TestNoGatePassesOnAnObjectThatWasNotReadyInsideItsWindow(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "12", "rapid.checks": "250", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	useOneProcessor(t)
	rule, delayed := stateRule(t), 0
	rapid.Check(t, func(rt *rapid.T) {
		milliseconds := func(label string, most int) time.Duration {
			return time.Duration(rapid.IntRange(1, most).Draw(rt, label)) * time.Millisecond
		}
		type step struct {
			action       string
			after, lasts time.Duration
		}
		actions := []string{"not ready", "not ready", "deleted", "touched", "down", "frozen", "silent", "cut", "expired", "slow", "throttled"}
		steps := make([]step, rapid.IntRange(1, 12).Draw(rt, "steps"))
		for i := range steps {
			steps[i] = step{rapid.SampledFrom(actions).Draw(rt, "action"), milliseconds("after", 5000), milliseconds("lasts", 12000)}
		}
		s, window, pollInterval := rapid.SampledFrom(shapes).Draw(rt, "shape"), milliseconds("window", 10000), 200*time.Millisecond+milliseconds("poll", 10000)

		rapid.SyncTest(rt, func(rt *rapid.T) {
			c, start := newFakeCluster(), time.Now()
			run := s.prepare(t, c, rule)
			var outages [][2]time.Duration
			done := make(chan struct{})
			go func() {
				defer close(done)
				for _, step := range steps {
					time.Sleep(step.after)
					if began := time.Since(start); c.play(step.action, step.lasts) {
						outages = append(outages, [2]time.Duration{began, time.Since(start)})
					}
				}
			}()
			got := run(window, pollInterval)
			<-done
			if !got.passed {
				rt.Fatalf("the cluster recovered, but the gate did not pass: %s", waittest.Text(got.verdict))
			}
			// The window ends at the object's last read, which has to be part of the last check.
			readAt := c.lastReadOf(start, got.elapsed)
			if readAt < window {
				rt.Fatalf("passed at %s with a window of %s, but last read the object at %s", got.elapsed, window, readAt)
			}
			for _, outage := range outages {
				if outage[0] < readAt && outage[1] > readAt-window {
					rt.Fatalf("passed at %s with a window of %s, but it was not ready from %s to %s", got.elapsed, window, outage[0], outage[1])
				}
			}
			if len(outages) > 0 && got.elapsed > outages[0][1]+window {
				delayed++
			}
		})
	})
	if delayed == 0 {
		t.Error("no case had an outage that delayed the gate")
	}
}

// lastReadOf returns when app/map-0 was last read, up to a time.
func (c *fakeCluster) lastReadOf(start time.Time, until time.Duration) (at time.Duration) {
	for _, read := range c.reads {
		if read.Sub(start) <= until {
			at = read.Sub(start)
		}
	}
	return at
}

// play causes one fault, and reports whether the object was not ready while it ran.
func (c *fakeCluster) play(action string, lasts time.Duration) bool {
	temporarily := func(set, unset func()) {
		c.change(set)
		c.changeAt(lasts, unset)
	}
	switch action {
	case "not ready", "deleted":
		if action == "deleted" {
			c.remove("ConfigMap", "map-0")
		} else {
			c.put("%s", configMap("app", 0, "down"))
		}
		time.Sleep(lasts / 10)
		c.put("%s", configMap("app", 0, "ready"))
		return true
	case "touched":
		c.put("%s", configMap("app", 0, "ready"))
	case "down":
		temporarily(func() { c.faults.down = true }, func() { c.faults.down = false })
	case "frozen":
		c.change(func() { c.faults.frozenUntil = time.Now().Add(lasts) })
	case "silent":
		c.change(func() { c.faults.watchesSilentUntil = time.Now().Add(3 * lasts) })
	case "cut":
		c.change(func() { c.cuts++ })
	case "expired":
		c.change(func() { c.cuts++; c.faults.oldest = len(c.history) })
	case "slow":
		temporarily(func() { c.faults.latency = lasts / 4 }, func() { c.faults.latency = 0 })
	case "throttled":
		throttle := refusing(http.StatusTooManyRequests, func(*http.Request) bool { return c.requests%2 == 0 })
		temporarily(func() { c.faults.refuse = throttle }, func() { c.faults.refuse = nil })
	}
	return false
}

func TestTheCostOfALargeManifest(t *testing.T) {
	large := shape{"manifest", 200, 3}
	onFakeCluster(t, "rate limits", func(t *testing.T, c *fakeCluster) {
		seen := 0
		c.faults.refuse = refusing(http.StatusTooManyRequests, func(*http.Request) bool { seen++; return seen%100 == 0 })
		large.prepare(t, c, status.Rule{})(0, usual).want(t, wait.Ready, second, 3*second)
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
			large.prepare(t, c, status.Rule{})(15*second, usual).want(t, wait.Ready, 15*second, 15*second)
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
				time.AfterFunc(time.Duration(i+1)*second/5, func() { c.put("%s", document) })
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
		wanted.Rules = []ManifestRule{{Kind: kubetest.MustKind(t, "v1/ConfigMap").GroupKind(), Rule: stateRule(t)}}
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
