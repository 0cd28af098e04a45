package main

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

// plainKinds are ready as soon as they exist. Widgets are the tenth kind.
var plainKinds = []string{
	`apiVersion: v1, kind: ConfigMap`,
	`apiVersion: v1, kind: Secret`,
	`apiVersion: v1, kind: ServiceAccount`,
	`apiVersion: v1, kind: Service, spec: {clusterIP: None}`,
	`apiVersion: v1, kind: LimitRange`,
	`apiVersion: coordination.k8s.io/v1, kind: Lease`,
	`apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}}`,
	`apiVersion: rbac.authorization.k8s.io/v1, kind: Role`,
	`apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: object-0}`,
}

func manifest(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: "requests of a whole wait for a manifest of 10 kinds, in which one object is late",
		Target:  "requests grow with kinds and namespaces, not with objects: at most a tenth more for ten times the objects",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	var counts []int
	for _, size := range []struct {
		label            string
		namespaces, each int
	}{{"100 objects in 1 namespace", 1, 10}, {"1,000 objects in 1 namespace", 1, 100}, {"1,000 objects in 5 namespaces", 5, 20}} {
		count, err := manifestRequests(c, size.namespaces, size.each)
		if err != nil {
			return row, err
		}
		counts = append(counts, count)
		row.Add(size.label, fmt.Sprint(count), report.Ratio(count, counts[0]))
	}
	row.Met = 10*counts[1] <= 11*counts[0] && counts[2] <= 5*counts[0]
	return row, nil
}

func manifestRequests(c *cluster, namespaces, each int) (int, error) {
	var (
		documents []string
		o         objects
		err       error
	)
	for range namespaces {
		if o, err = c.place(widgets, each); err != nil {
			return 0, err
		}
		for index := range each {
			for _, fields := range plainKinds {
				documents = append(documents, fmt.Sprintf("{%s, metadata: {name: object-%d, namespace: %s}}\n", fields, index, o.namespace))
			}
			documents = append(documents, o.yaml(fmt.Sprint(index))+"status: "+fmt.Sprintf(o.ready, 1)+"\n")
		}
	}
	const separator = "---\n"
	last := len(documents) - 1
	documents[last] = o.yaml(fmt.Sprint(each - 1))
	text := separator + strings.Join(documents, separator)
	if err := c.put("", text); err != nil {
		return 0, err
	}

	shell, err := c.lab.shell(gateProvider(c.user(o.namespace))+`resource "readiness_kube_manifest" "wait" { yaml = file("objects.yaml") }`, "readiness")
	if err != nil {
		return 0, err
	}
	if err := shell.WriteFile("objects.yaml", text); err != nil {
		return 0, err
	}
	r, err := c.lab.applyUntilPending(shell)
	if err != nil {
		return 0, err
	}
	if err := c.markReady(o, each-1, 1); err != nil {
		return 0, err
	}
	if err := r.succeed(); err != nil {
		return 0, err
	}
	requests, err := c.requests(o.namespace, time.Time{})
	return len(requests), err
}

const stableWindow = `stable_for = "15s"`

// meter is a proxy in front of the API server that counts what passes through it.
type meter struct {
	*controlplane.Front
	requests, bytes atomic.Int64
}

// meter starts one that answers every nth request with 429, or none if that is 0.
func (c *cluster) meter(refuseEvery int64) (*meter, error) {
	front, err := controlplane.NewFront(c.user(controlplane.UniqueName()))
	if err != nil {
		return nil, err
	}
	c.lab.atClose(front.Close)
	m := &meter{Front: front}
	front.Handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := m.requests.Add(1); refuseEvery > 0 && n%refuseEvery == 0 {
			w.Header().Set("Retry-After", "1")
			controlplane.Refuse(http.StatusTooManyRequests).ServeHTTP(w, r)
			return
		}
		front.Upstream.ServeHTTP(countingWriter{w, &m.bytes}, r)
	}))
	return m, nil
}

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.bytes.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

// Unwrap lets the proxy flush a watch.
func (w countingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// spreadConfigMaps makes namespaces, and returns the documents of some ConfigMaps for each.
func (c *cluster) spreadConfigMaps(namespaces, each int) (documents []string, namespace string, err error) {
	for range namespaces {
		if namespace, err = c.namespace(); err != nil {
			return nil, "", err
		}
		for index := range each {
			documents = append(documents, fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: object-%d, namespace: %s}}\n", index, namespace))
		}
	}
	return documents, namespace, nil
}

// manifestShell returns a shell whose configuration waits for the documents through a meter.
func (c *cluster) manifestShell(m *meter, documents []string, arguments string) (*cli.Shell, error) {
	shell, err := c.lab.shell(gateProvider(m.Connection)+fmt.Sprintf(`
resource "readiness_kube_manifest" "wait" {
  yaml = file("objects.yaml")
  %s
}`, arguments), "readiness")
	if err != nil {
		return nil, err
	}
	return shell, shell.WriteFile("objects.yaml", strings.Join(documents, ""))
}

// meteredWait waits for documents that exist, and returns the meter and how long the apply took.
func (c *cluster) meteredWait(documents []string, arguments string, refuseEvery int64) (*meter, time.Duration, error) {
	m, err := c.meter(refuseEvery)
	if err != nil {
		return nil, 0, err
	}
	shell, err := c.manifestShell(m, documents, arguments)
	if err != nil {
		return nil, 0, err
	}
	took, err := c.lab.timed(shell, applyArgs...)
	return m, took, err
}

// spread measures a manifest that no list can cover, under a rate limit and in a stable window.
func spread(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: "requests of a wait for 600 ready objects in 200 namespaces",
		Target:  "under a rate limit only the refused requests are repeated; at most 2,000 in a stable window",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	documents, _, err := c.spreadConfigMaps(200, 3)
	if err == nil {
		err = c.put("", strings.Join(documents, ""))
	}
	if err != nil {
		return row, err
	}
	var counts []int64
	for _, variant := range []struct {
		label, arguments string
		refuseEvery      int64
	}{{"no limit", "", 0}, {"1% get 429 with Retry-After: 1", "", 100}, {stableWindow, stableWindow, 0}} {
		m, took, err := c.meteredWait(documents, variant.arguments, variant.refuseEvery)
		if err != nil {
			return row, err
		}
		counts = append(counts, m.requests.Load())
		row.Add(variant.label, fmt.Sprintf("%d in %v", m.requests.Load(), report.Duration(took)), report.Ratio(m.requests.Load(), counts[0]))
	}
	row.Met = counts[1] <= counts[0]+counts[1]/100 && counts[2] <= 2000
	return row, nil
}

// arrival measures a manifest whose objects are created while the gate waits.
func arrival(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: "requests of a wait for one object in each namespace, created five a second",
		Target:  "at most 12 times the requests for 10 times the namespaces",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	var counts []int64
	for _, namespaces := range []int{20, 200} {
		count, err := arrivalRequests(c, namespaces)
		if err != nil {
			return row, err
		}
		counts = append(counts, count)
		row.Add(fmt.Sprint(namespaces, " namespaces"), fmt.Sprint(count), report.Ratio(count, counts[0]))
	}
	row.Met = counts[1] <= 12*counts[0]
	return row, nil
}

func arrivalRequests(c *cluster, namespaces int) (int64, error) {
	documents, _, err := c.spreadConfigMaps(namespaces, 1)
	if err != nil {
		return 0, err
	}
	m, err := c.meter(0)
	if err != nil {
		return 0, err
	}
	shell, err := c.manifestShell(m, documents, "")
	if err != nil {
		return 0, err
	}
	r, err := c.lab.applyUntilPending(shell)
	if err != nil {
		return 0, err
	}
	for _, document := range documents {
		c.lab.sleep(time.Second / 5)
		if err := c.put("", document); err != nil {
			return 0, err
		}
	}
	err = r.succeed()
	return m.requests.Load(), err
}

// unrelated measures how much of a namespace's other data a gate downloads.
func unrelated(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: "bytes of a wait for small ConfigMaps beside 40 unrelated ones of 1 MB, with " + stableWindow,
		Target:  "under 5 MB",
		Met:     true,
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	documents, namespace, err := c.spreadConfigMaps(1, 40)
	if err == nil {
		err = c.put("", strings.Join(documents, ""))
	}
	noise := make([]byte, 750_000)
	for index := 0; index < 40 && err == nil; index++ {
		_, _ = rand.Read(noise) // Random data does not compress.
		err = c.put(namespace, fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "large-%d"}, "data": {"noise": %q}}`,
			index, base64.StdEncoding.EncodeToString(noise)))
	}
	if err != nil {
		return row, err
	}
	var sizes []int64
	for _, count := range []int{4, len(documents)} {
		m, _, err := c.meteredWait(documents[:count], stableWindow, 0)
		if err != nil {
			return row, err
		}
		sizes = append(sizes, m.bytes.Load())
		row.Add(fmt.Sprint(count, " ConfigMaps"), fmt.Sprintf("%d kB", m.bytes.Load()/1000), report.Ratio(m.bytes.Load(), sizes[0]))
		row.Met = row.Met && m.bytes.Load() < 5e6
	}
	return row, nil
}
