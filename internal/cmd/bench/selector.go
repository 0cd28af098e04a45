package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/sandbox/controlplane"
)

const everyObject = "-label_selector=app=web"

// selection is what one wait for a selector cost. Its elapsed time runs from the first object turning ready.
type selection struct {
	cost
	requests int
}

func selector(l *lab) ([]figure, error) {
	c, err := l.cluster()
	if err != nil {
		return nil, err
	}
	small, err := selectAll(c, l.size(500))
	if err != nil {
		return nil, err
	}
	large, err := selectAll(c, l.size(5000))
	if err != nil {
		return nil, err
	}
	if large.memory == 0 {
		return nil, errNoMemory
	}
	return []figure{
		against("selector-time", large.elapsed, small.elapsed),
		{"selector-memory", megabytes(large.memory), number(megabytes(small.memory)) + " MB for 500"},
		{"selector-requests", float64(large.requests), fmt.Sprint(small.requests, " for 500")},
	}, nil
}

// selectAll waits for objects that turn ready one by one, as fast as one client can write.
func selectAll(c *cluster, count int) (s selection, err error) {
	l := c.lab
	o, err := c.place(widgets, count)
	if err != nil {
		return s, err
	}
	if err := c.create(o); err != nil {
		return s, err
	}
	shell, err := l.shellOn(c.user(o.namespace), "")
	if err != nil {
		return s, err
	}
	var ended time.Time
	group, running := errgroup.WithContext(l.ctx)
	group.Go(func() (err error) {
		s.cost, err = execute(l.waitCommand(shell, o, everyObject))
		ended = time.Now()
		return err
	})
	for running.Err() == nil && !c.hasAsked(o.namespace, "watch", "/widgets") {
		l.sleep(100 * time.Millisecond)
	}

	first := time.Now()
	var last time.Time
	for _, index := range l.random().Perm(count) {
		last = time.Now()
		if err := c.markReady(o, index, 1); err != nil {
			return s, err
		}
	}
	if err := group.Wait(); err != nil {
		return s, err
	}
	if ended.Before(last) {
		return s, errors.New("the gate passed before the last object was ready")
	}
	requests, err := c.requests(o.namespace, time.Time{})
	s.elapsed = ended.Sub(first)
	s.requests = len(requests)
	return s, err
}

// hasAsked reports whether a user has made a request with that verb, for a path that contains the text.
func (c *cluster) hasAsked(user, verb, path string) bool {
	requests, _ := c.requests(user, time.Time{})
	return slices.ContainsFunc(requests, func(r controlplane.AuditEvent) bool { return r.Verb == verb && strings.Contains(r.RequestURI, path) })
}

// runningDeployment is a ready Deployment and its Pod. Its verbs take the name and the Deployment's status.
const runningDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, labels: {app: web}}
spec:
  selector: {matchLabels: {name: %[1]s}}
  template: {metadata: {labels: {name: %[1]s}}, spec: {containers: [{name: web, image: web}]}}
status: %[2]s
---
apiVersion: v1
kind: Pod
metadata:
  name: %[1]s-5d8f7c9b6-x2x4z
  labels: {name: %[1]s, pod-template-hash: 5d8f7c9b6}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-5d8f7c9b6, uid: %[1]s, controller: true}]
spec: {containers: [{name: web, image: web}]}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
  containerStatuses: [{name: web, image: web, ready: true, state: {running: {startedAt: "2025-01-01T00:00:00Z"}}}]
`

// manyDeployments measures a check that has to match each Pod of a namespace with its Deployment.
func manyDeployments(l *lab) ([]figure, error) {
	c, err := l.cluster()
	if err != nil {
		return nil, err
	}
	o, err := c.place(deployments, 0)
	if err != nil {
		return nil, err
	}
	shell, err := l.shellOn(c.user(o.namespace), "")
	if err != nil {
		return nil, err
	}
	var medians []time.Duration
	for _, count := range []int{l.size(500), l.size(2000)} {
		err := c.putEach(o.namespace, count-o.count, func(index int) string {
			return fmt.Sprintf(runningDeployment, fmt.Sprint("object-", o.count+index), fmt.Sprintf(o.ready, 1))
		})
		if err != nil {
			return nil, err
		}
		o.count = count
		times, err := alternate(l.rounds(3), func() (time.Duration, error) {
			spent, err := execute(l.waitCommand(shell, o, everyObject))
			return spent.processor, err
		})
		if err != nil {
			return nil, err
		}
		medians = append(medians, median(times[0]))
	}
	if !c.hasAsked(o.namespace, "list", "/pods") {
		return nil, errors.New("the gate did not read the Pods")
	}
	return []figure{against("deployments", medians[1], medians[0])}, nil
}
