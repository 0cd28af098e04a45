package objects

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"terraform-provider-readiness/internal/wait/waittest"
)

// step is one fault, which begins some time after the one before it.
type step struct {
	action       string
	after, lasts time.Duration
}

// outage is a time in which the gate's objects were not all ready.
type outage struct {
	action   string
	from, to time.Duration
}

// trial is one wait on a cluster with faults.
type trial struct {
	shape                shape
	steps                []step
	window, pollInterval time.Duration

	cluster *fakeCluster
	start   time.Time
	outages []outage
	outcome
}

var faultActions = []string{
	"not ready", "not ready", "deleted", "touched", "stray match", "rebuilt", "rebuilt with higher versions",
	"down", "frozen", "silent", "silent for good", "cut", "expired", "slow", "throttled",
}

func drawTrial(rt *rapid.T) *trial {
	milliseconds := func(label string, most int) time.Duration {
		return time.Duration(rapid.IntRange(1, most).Draw(rt, label)) * time.Millisecond
	}
	tr := &trial{shape: rapid.SampledFrom(shapes).Draw(rt, "shape"), window: milliseconds("window", 20000)}
	tr.pollInterval = 200*time.Millisecond + milliseconds("poll", 10000)
	for range rapid.IntRange(1, 12).Draw(rt, "steps") {
		tr.steps = append(tr.steps, step{rapid.SampledFrom(faultActions).Draw(rt, "action"), milliseconds("after", 5000), milliseconds("lasts", 12000)})
	}
	return tr
}

// The bubble of fake time also fails the test if a watch's goroutine is left behind. For a longer run,
// add -rapid.checks=20000 -rapid.seed=1 -v.
func TestNoGatePassesOnAnObjectThatWasNotReadyInsideItsWindow(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "12", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	useOneProcessor(t)
	rule := stateRule(t)
	delayed := 0
	misses := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		tr := drawTrial(rt)
		rapid.SyncTest(rt, func(rt *rapid.T) {
			tr.cluster = newFakeCluster()
			tr.cluster.advance(30)
			tr.run(tr.shape.prepare(t, tr.cluster, rule))
			if !tr.passed {
				rt.Fatalf("the cluster recovered, but the gate did not pass: %s\n%s", waittest.Text(tr.verdict), tr)
			}
			// The window ends at the object's last read, which has to be part of the last check.
			readAt, _ := tr.readsAround(tr.elapsed)
			if readAt < tr.window {
				rt.Fatalf("the object was last read at %s\n%s", readAt, tr)
			}
			for _, o := range tr.outages {
				if o.from >= readAt || o.to <= readAt-tr.window {
					continue
				}
				why := tr.whyUnseen(o)
				if why == "" {
					rt.Fatalf("it passed despite %+v\n%s", o, tr)
				}
				misses[why]++
				t.Logf("%+v was missed, %s:\n%s", o, why, tr)
			}
			if len(tr.outages) > 0 && tr.elapsed > tr.outages[0].to+tr.window {
				delayed++
			}
		})
	})
	t.Logf("%d gates were delayed by an outage. Outages that could not be seen: %v", delayed, misses)
	if delayed == 0 {
		t.Error("no case had an outage that delayed the gate")
	}
}

func (tr *trial) run(waitFor func(stableFor, pollInterval time.Duration) outcome) {
	tr.start = time.Now()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, step := range tr.steps {
			time.Sleep(step.after)
			began := time.Since(tr.start)
			if tr.play(step) {
				tr.outages = append(tr.outages, outage{step.action, began, time.Since(tr.start)})
			}
		}
	}()
	tr.outcome = waitFor(tr.window, tr.pollInterval)
	<-done
}

// whyUnseen returns the documented limit that explains why the gate missed an outage, or "" if none does. Both
// limits are those of polling: the outage lay between two consecutive reads, made at the usual interval.
func (tr *trial) whyUnseen(o outage) string {
	before, after := tr.readsAround(o.from)
	longest := tr.pollInterval + second
	if tr.drew("frozen", "slow", "throttled") {
		longest += 15 * second
	}
	if after < o.to || after-before > longest {
		return ""
	}
	var last timedVerdict
	for _, check := range tr.checks {
		if check.at < after {
			last = check
		}
	}
	switch {
	case !last.Pacing.Watched && tr.drew("frozen", "slow", "throttled", "silent", "silent for good"):
		return "between two polls, with no watch"
	case o.action == "stray match" && tr.drew("silent", "silent for good", "frozen", "expired"):
		return "created and deleted between two reads, with the events withheld"
	default:
		return ""
	}
}

func (tr *trial) drew(actions ...string) bool {
	return slices.ContainsFunc(tr.steps, func(s step) bool { return slices.Contains(actions, s.action) })
}

// readsAround returns when app/map-0 was last read up to a time, and first read after it.
func (tr *trial) readsAround(at time.Duration) (before, after time.Duration) {
	for _, read := range tr.cluster.reads {
		if after = read.Sub(tr.start); after > at {
			break
		}
		before = after
	}
	return before, after
}

// String is the trace of a trial.
func (tr *trial) String() string {
	lines := []string{fmt.Sprintf("%s, window %s, poll interval %s, ended at %s", tr.shape.name, tr.window, tr.pollInterval, tr.elapsed)}
	lines = append(lines, fmt.Sprintf("steps: %+v", tr.steps), fmt.Sprintf("outages: %+v", tr.outages))
	for _, check := range tr.checks[max(len(tr.checks)-30, 0):] {
		lines = append(lines, fmt.Sprintf("%12s %s, watched: %t: %s", check.at, check.State, check.Pacing.Watched, check.Reason))
	}
	return strings.Join(lines, "\n")
}

// play causes one fault, and reports whether the objects were not ready while it ran.
func (tr *trial) play(s step) bool {
	c := tr.cluster
	temporarily := func(set, unset func()) {
		c.change(set)
		c.changeAt(s.lasts, unset)
	}
	switch s.action {
	case "not ready":
		c.put("%s", configMap("app", 0, "down"))
		time.Sleep(s.lasts / 10)
		c.put("%s", configMap("app", 0, "ready"))
		return true
	case "deleted":
		c.remove("ConfigMap", "map-0")
		time.Sleep(s.lasts / 10)
		c.put("%s", configMap("app", 0, "ready"))
		return true
	case "stray match":
		c.put("%s", configMap("app", 99, "down"))
		time.Sleep(s.lasts)
		c.remove("ConfigMap", "map-99")
		return tr.shape.name == "selector"
	case "rebuilt", "rebuilt with higher versions":
		reached := len(c.history)
		c.rebuild()
		if s.action != "rebuilt" {
			c.advance(reached)
		}
		time.Sleep(s.lasts / 10)
		c.putAt(0, tr.shape.documents()...)
		return true
	case "touched":
		c.put("%s", configMap("app", 0, "ready"))
	case "down":
		temporarily(func() { c.faults.down = true }, func() { c.faults.down = false })
	case "frozen":
		c.change(func() { c.faults.frozenUntil = time.Now().Add(s.lasts) })
	case "silent":
		c.change(func() { c.faults.watchesSilentUntil = time.Now().Add(3 * s.lasts) })
	case "silent for good":
		c.change(func() { c.faults.watchesSilentUntil = time.Now().Add(time.Hour) })
	case "cut":
		c.change(func() { c.cuts++ })
	case "expired":
		c.change(func() { c.cuts++; c.faults.oldest = len(c.history) })
	case "slow":
		temporarily(func() { c.faults.latency = s.lasts / 4 }, func() { c.faults.latency = 0 })
	case "throttled":
		throttle := refusing(http.StatusTooManyRequests, func(*http.Request) bool { return c.requests%2 == 0 })
		temporarily(func() { c.faults.refuse = throttle }, func() { c.faults.refuse = nil })
	}
	return false
}
