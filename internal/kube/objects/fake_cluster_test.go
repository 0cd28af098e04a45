package objects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/wait"
)

var fakeKinds = map[string][]string{
	"v1":             {"ConfigMap", "Event", "Namespace", "PersistentVolumeClaim", "Pod"},
	"apps/v1":        {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"batch/v1":       {"Job"},
	"example.com/v1": {"Widget"},
}

// fakeCluster is an API server in memory, with lists and watches. It uses no socket, so it works
// on the fake time of testing/synctest.
type fakeCluster struct {
	mu      sync.Mutex
	objects map[string]*unstructured.Unstructured
	history []fakeEvent
	// changed is closed and replaced whenever something changes.
	changed chan struct{}
	faults  faults
	// cuts counts how often the watches were closed.
	cuts            int
	requests, bytes int
	// slowPath ends the path of the requests that take three seconds.
	slowPath string
	// rebuilds counts how often the cluster was replaced by another.
	rebuilds int
	// reads holds the times at which app/map-0 was read or listed.
	reads []time.Time
}

type fakeEvent struct {
	Type   string                     `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

type faults struct {
	down bool
	// cacheLags makes a watch with no version replay what happened before it.
	cacheLags bool
	// frozenUntil holds back every answer and event, and watchesSilentUntil only the events.
	frozenUntil, watchesSilentUntil time.Time
	latency                         time.Duration
	// oldest is the first version that a watch can start from.
	oldest int
	// refuse returns a status code for a request, or 0 to serve it.
	refuse func(*http.Request) int
}

func newFakeCluster() *fakeCluster {
	c := &fakeCluster{objects: map[string]*unstructured.Unstructured{}, changed: make(chan struct{})}
	c.put("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: other, name: first}}")
	return c
}

func (c *fakeCluster) Config(context.Context) (*rest.Config, error) {
	return &rest.Config{Host: "http://127.0.0.1:1", WrapTransport: func(http.RoundTripper) http.RoundTripper { return c }}, nil
}
func (c *fakeCluster) Forget()        {}
func (c *fakeCluster) String() string { return "the fake cluster" }

func (c *fakeCluster) client() *kube.Client { return kube.NewClient(c) }

func (c *fakeCluster) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	close(c.changed)
	c.changed = make(chan struct{})
}

// justAfter makes a change on fake time, late by a millionth. Timers that are due at one instant fire in
// any order, and checks fall on round times, counted from the start or from an earlier change.
func justAfter(delay time.Duration, change func()) {
	time.AfterFunc(delay+delay/1_000_000, change)
}

func pluralOf(kind string) string { return strings.ToLower(kind) + "s" }

// put creates or replaces an object, which is in namespace app unless it names another.
func (c *fakeCluster) put(format string, args ...any) {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), object); err != nil {
		panic(err)
	}
	if object.GetNamespace() == "" {
		object.SetNamespace("app")
	}
	c.change(func() {
		key, eventType := pluralOf(object.GetKind())+"/"+kube.KeyOf(object), "ADDED"
		metadata, _ := object.Object["metadata"].(map[string]any)
		metadata["uid"] = fmt.Sprint("uid-", 1000*c.rebuilds+len(c.history))
		if old := c.objects[key]; old != nil {
			metadata["uid"], eventType = string(old.GetUID()), "MODIFIED"
		}
		object.SetResourceVersion(strconv.Itoa(len(c.history) + 1))
		c.objects[key], c.history = object, append(c.history, fakeEvent{eventType, object})
	})
}

func (c *fakeCluster) remove(kind, name string) {
	c.change(func() {
		key := pluralOf(kind) + "/app/" + name
		if old := c.objects[key]; old != nil {
			last := old.DeepCopy()
			last.SetResourceVersion(strconv.Itoa(len(c.history) + 1))
			c.history = append(c.history, fakeEvent{"DELETED", last})
			delete(c.objects, key)
		}
	})
}

// rebuild puts an empty cluster at the same address, whose versions start again.
func (c *fakeCluster) rebuild() {
	c.change(func() {
		c.objects = map[string]*unstructured.Unstructured{}
		c.history = nil
		c.faults.oldest = 0
		c.cuts++
		c.rebuilds++
	})
	c.put("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: other, name: first}}")
}

func (c *fakeCluster) RoundTrip(request *http.Request) (*http.Response, error) {
	c.mu.Lock()
	c.requests++
	delay := max(c.faults.latency, time.Until(c.faults.frozenUntil))
	if c.slowPath != "" && strings.HasSuffix(request.URL.Path, c.slowPath) {
		delay = 3 * time.Second
	}
	c.mu.Unlock()
	select {
	case <-time.After(delay):
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.faults.down {
		return nil, errors.New("connection refused")
	}
	if c.faults.refuse != nil {
		if code := c.faults.refuse(request); code != 0 {
			return c.respond(code, map[string]any{"kind": "Status", "message": http.StatusText(code)}), nil
		}
	}
	path := strings.TrimPrefix(strings.TrimPrefix(request.URL.Path, "/api/"), "/apis/")
	for version, kinds := range fakeKinds {
		if rest, ok := strings.CutPrefix(path, version+"/"); ok {
			return c.serveObjects(request, strings.Split(rest, "/")), nil
		} else if path == version {
			var resources []any
			for _, kind := range kinds {
				resources = append(resources, map[string]any{"name": pluralOf(kind), "kind": kind, "namespaced": true, "verbs": []string{"get", "list", "watch"}})
			}
			return c.respond(http.StatusOK, map[string]any{"groupVersion": version, "resources": resources}), nil
		}
	}
	if path == "/apis" {
		groups := `[{"name": "apps", "versions": [{"version": "v1"}]}, {"name": "batch", "versions": [{"version": "v1"}]}]`
		return c.respond(http.StatusOK, map[string]any{"groups": json.RawMessage(groups)}), nil
	}
	if path == "/readyz" {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("ok"))}, nil
	}
	return c.respond(http.StatusOK, map[string]any{"kind": "APIVersions", "versions": []string{"v1"}}), nil
}

func (c *fakeCluster) respond(code int, body any) *http.Response {
	text, _ := json.Marshal(body)
	c.bytes += len(text)
	return &http.Response{StatusCode: code, Header: http.Header{"Retry-After": {"1"}}, Body: io.NopCloser(strings.NewReader(string(text)))}
}

func (c *fakeCluster) serveObjects(request *http.Request, path []string) *http.Response {
	namespace := ""
	if path[0] == "namespaces" && len(path) > 2 {
		namespace, path = path[1], path[2:]
	}
	if query := request.URL.Query(); namespace == "app" && !query.Has("watch") && query.Get("limit") != "1" && (len(path) == 1 || path[1] == "map-0") {
		c.reads = append(c.reads, time.Now())
	}
	if len(path) == 2 {
		if object := c.objects[path[0]+"/"+namespace+"/"+path[1]]; object != nil {
			return c.respond(http.StatusOK, object)
		}
		return c.respond(http.StatusNotFound, map[string]any{"kind": "Status", "reason": "NotFound", "details": map[string]any{"name": path[1]}})
	}
	query := request.URL.Query()
	byLabel, _ := labels.Parse(query.Get("labelSelector"))
	byField, _ := fields.ParseSelector(query.Get("fieldSelector"))
	// view returns nil for an object that the request does not select.
	view := func(object *unstructured.Unstructured) *unstructured.Unstructured {
		switch {
		case pluralOf(object.GetKind()) != path[0], namespace != "" && object.GetNamespace() != namespace, !byLabel.Matches(labels.Set(object.GetLabels())),
			!byField.Matches(fields.Set{"metadata.name": object.GetName(), "type": kube.StringAt(object.Object, "type"), "status.phase": kube.StringAt(object.Object, "status", "phase")}):
			return nil
		case strings.Contains(request.Header.Get("Accept"), "PartialObjectMetadata"):
			return &unstructured.Unstructured{Object: map[string]any{"metadata": object.Object["metadata"]}}
		}
		return object
	}
	items := []*unstructured.Unstructured{}
	for _, key := range slices.Sorted(maps.Keys(c.objects)) {
		if item := view(c.objects[key]); item != nil && (query.Get("limit") != "1" || len(items) == 0) {
			items = append(items, item)
		}
	}
	if !query.Has("watch") {
		return c.respond(http.StatusOK, map[string]any{"metadata": map[string]any{"resourceVersion": strconv.Itoa(len(c.history))}, "items": items})
	}

	var first []fakeEvent
	from, _ := strconv.Atoi(query.Get("resourceVersion"))
	if from == 0 && c.faults.cacheLags {
		from = 1
	} else if from == 0 {
		from = len(c.history)
		for _, item := range items {
			first = append(first, fakeEvent{"ADDED", item})
		}
	} else if from < c.faults.oldest {
		return c.respond(http.StatusOK, map[string]any{"type": "ERROR", "object": map[string]any{"kind": "Status", "code": http.StatusGone}})
	}
	reader, writer := io.Pipe()
	go c.sendEvents(request.Context(), writer, first, from, c.cuts, view)
	return &http.Response{StatusCode: http.StatusOK, Body: reader}
}

func (c *fakeCluster) sendEvents(ctx context.Context, writer *io.PipeWriter, events []fakeEvent, from, cuts int, view func(*unstructured.Unstructured) *unstructured.Unstructured) {
	defer writer.Close()
	for {
		c.mu.Lock()
		changed, cut := c.changed, c.cuts != cuts || c.faults.down
		silence := max(time.Until(c.faults.frozenUntil), time.Until(c.faults.watchesSilentUntil))
		for ; from < len(c.history) && !cut; from++ {
			if object := view(c.history[from].Object); object != nil {
				events = append(events, fakeEvent{c.history[from].Type, object})
			}
		}
		c.mu.Unlock()
		if cut {
			return
		}
		var resume <-chan time.Time
		if silence > 0 {
			resume = time.After(silence)
		}
		for ; len(events) > 0 && silence <= 0; events = events[1:] {
			text, _ := json.Marshal(events[0])
			c.mu.Lock()
			c.bytes += len(text)
			c.mu.Unlock()
			writer.Write(text)
		}
		select {
		case <-changed:
		case <-resume:
		case <-ctx.Done():
			return
		}
	}
}

// outcome is how a wait on fake time ended.
type outcome struct {
	passed  bool
	elapsed time.Duration
	// verdict is the last one, with the explanation added to its detail if the wait gave up.
	verdict wait.Verdict
	reasons []string
	checks  []timedVerdict
}

type timedVerdict struct {
	wait.Verdict
	at time.Duration
}

// waitFor runs the real loop, for at most five minutes.
func waitFor[T any](observer *Observer[T], stableFor, pollInterval time.Duration) outcome {
	defer observer.Close()
	var got outcome
	policy := wait.Policy{Timeout: 5 * time.Minute, StableFor: stableFor, PollInterval: pollInterval, DenialGrace: time.Minute, FailFast: true}
	start := time.Now()
	recorded := func(probe wait.Probe[T]) wait.Probe[T] {
		return func(ctx context.Context) (T, wait.Verdict) {
			value, verdict := probe(ctx)
			got.checks = append(got.checks, timedVerdict{verdict, time.Since(start)})
			return value, verdict
		}
	}
	subject := wait.Probes[T]{Probe: recorded(observer.Check), Cached: recorded(observer.CheckCached), Wake: observer.Wake(), CheckTimeout: ListTimeout}
	result, err := wait.Until(context.Background(), policy, subject, func(change wait.Change) { got.reasons = append(got.reasons, change.Reason) })
	got.passed, got.elapsed, got.verdict = err == nil, result.Elapsed, result.Verdict
	if gaveUp, ok := errors.AsType[*wait.Error](err); ok {
		got.elapsed, got.verdict = gaveUp.Elapsed, gaveUp.Last
		got.verdict.Detail += "\n" + observer.Explain(context.Background())
	}
	return got
}
