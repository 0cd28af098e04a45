package corpus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// event is one line of a timelines file.
type event struct {
	Case  string  `json:"case"`
	Step  string  `json:"step"`
	Time  float64 `json:"time"`
	Type  string  `json:"type"`
	Truth struct {
		// Works is nil for an object that was not checked.
		Works *bool `json:"works"`
	} `json:"truth"`
	Object map[string]any `json:"object"`
}

func (e *event) reference() status.Reference {
	object := unstructured.Unstructured{Object: e.Object}
	kind := object.GroupVersionKind()
	return status.Reference{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func readTimelines(path string) ([]*event, error) {
	var events []*event
	err := readLines(path, func(e event) error {
		if ref := e.reference(); ref.Kind == "" || ref.Name == "" || e.Time == 0 {
			return errors.New("an event needs a time, and an object with a kind and a name")
		}
		events = append(events, &e)
		return nil
	})
	if err == nil && !slices.ContainsFunc(events, func(e *event) bool { return e.Truth.Works != nil }) {
		err = errors.New("the file holds no event to score")
	}
	return events, err
}

// cluster holds the latest event of each object that exists.
type cluster map[status.Reference]*event

// judge gives the verdict of a wait that can read the whole cluster.
func (c cluster) judge(e *event, now time.Time) wait.Verdict {
	facts := status.Facts{Schema: status.SchemaWithStatus, Related: map[status.Reference]status.Reading{}, Now: now}
	for {
		verdict, needs := status.UserRule{}.Evaluate(context.Background(), e.Object, facts)
		known := len(facts.Related)
		for _, ref := range needs {
			facts.Related[ref] = c.read(ref)
		}
		if len(facts.Related) == known {
			return verdict
		}
	}
}

func (c cluster) read(want status.Reference) status.Reading {
	var reading status.Reading
	for ref, e := range c {
		if ref.Group == want.Group && ref.Kind == want.Kind &&
			(want.Namespace == "" || ref.Namespace == want.Namespace) && (want.Name == "" || ref.Name == want.Name) {
			reading.Objects = append(reading.Objects, e.Object)
		}
	}
	return reading
}

// replay scores the events in order. Some changes show in no status, so a few false ready are allowed.
func replay(events []*event) *row {
	r := &row{name: "timelines", falseReady: measure{maxPercent: 2}}
	objects := cluster{}
	for start := 0; start < len(events); {
		end := start + 1
		for end < len(events) && events[end].Case == events[start].Case && events[end].Step == events[start].Step {
			end++
		}
		if start > 0 && events[start].Case != events[start-1].Case {
			clear(objects)
		}
		r.replayStep(objects, events[start:end])
		start = end
	}
	return r
}

// replayStep judges every object of the step after each event, since a verdict can rest on another object.
func (r *row) replayStep(objects cluster, step []*event) {
	verdicts := map[*event][]wait.Verdict{}
	latest := cluster{}
	for _, e := range step {
		ref := e.reference()
		objects[ref] = e
		latest[ref] = e
		if e.Type == "DELETED" {
			delete(objects, ref)
			delete(latest, ref)
		}
		for _, current := range latest {
			verdicts[current] = append(verdicts[current], objects.judge(current, time.UnixMilli(int64(e.Time*1000))))
		}
	}
	final := slices.Collect(maps.Values(latest))
	for _, e := range step {
		seen := verdicts[e]
		if e.Truth.Works == nil || len(seen) == 0 {
			continue
		}
		what := fmt.Sprintf("%s, %s: %s", e.Case, e.Step, e.reference())
		if !*e.Truth.Works {
			r.countIfAny(&r.falseReady, "false ready: "+what, seen, wait.Ready)
		}
		if last := latest[e.reference()]; last == nil || last.Truth.Works == nil || !*last.Truth.Works {
			continue
		}
		r.countIfAny(&r.wronglyFailed, "wrongly failed: "+what, seen, wait.Failed)
		if verdict := seen[len(seen)-1]; slices.Contains(final, e) {
			r.count(&r.missedReady, verdict.State != wait.Ready, "missed ready: "+what, verdict)
		}
	}
}

// countIfAny counts one event, as wrong if any of its verdicts has that state.
func (r *row) countIfAny(m *measure, what string, verdicts []wait.Verdict, wrong wait.State) {
	at := slices.IndexFunc(verdicts, func(v wait.Verdict) bool { return v.State == wrong })
	r.count(m, at >= 0, what, verdicts[max(at, 0)])
}
