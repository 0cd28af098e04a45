package main

import (
	"fmt"
	"strings"
	"time"

	"terraform-provider-readiness/internal/sandbox/bench/report"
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
