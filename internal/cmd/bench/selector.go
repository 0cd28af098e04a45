package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// selection is what one wait for a selector cost.
type selection struct {
	// took runs from the first object turning ready, and late from the last.
	took, late, processor time.Duration
	memory                int64
	requests              int
}

func selector(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: "one selector over objects that turn ready one by one, as fast as one client can write",
		Target:  "time and peak memory at most 12 times those for 500, and under 300 MB",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	// The small run is short enough for noise to matter, so the middle one of three counts.
	var runs []selection
	for _, count := range []int{500, 500, 500, 5000} {
		s, err := selectAll(c, count)
		if err != nil {
			return row, err
		}
		runs = append(runs, s)
	}
	slices.SortFunc(runs[:3], func(a, b selection) int { return cmp.Compare(a.took, b.took) })
	small, large := runs[1], runs[3]

	const both = "%v for 500, %v for 5,000"
	times := func(label string, small, large time.Duration) {
		row.Add(label, fmt.Sprintf(both, report.Duration(small), report.Duration(large)), report.Ratio(large, small))
	}
	times("time from the first object", small.took, large.took)
	times("time from the last object", small.late, large.late)
	times("provider's processor time", small.processor, large.processor)
	row.Add("provider's peak memory", fmt.Sprintf(both, report.Megabytes(small.memory), report.Megabytes(large.memory)), report.Ratio(large.memory, small.memory))
	row.Add("requests", fmt.Sprintf(both, small.requests, large.requests), report.Ratio(large.requests, small.requests))
	row.Met = large.took <= 12*small.took && large.memory <= 12*small.memory && large.memory < 300e6
	return row, nil
}

func selectAll(c *cluster, count int) (s selection, err error) {
	l := c.lab
	o, err := c.place(widgets, count)
	if err != nil {
		return s, err
	}
	if err := c.create(o); err != nil {
		return s, err
	}
	shell, err := l.shell(gateProvider(c.user(o.namespace))+fmt.Sprintf(`
resource "readiness_kube_object" "wait" {
  api_version    = %q
  kind           = %q
  namespace      = %q
  label_selector = "app=web"
}`, o.apiVersion, o.name, o.namespace), "readiness")
	if err != nil {
		return s, err
	}
	built, err := tools.Readiness()
	if err != nil {
		return s, err
	}
	provider, err := l.attach(shell, built, "-debug")
	if err != nil {
		return s, err
	}
	r, err := l.applyUntilPending(shell)
	if err != nil {
		return s, err
	}

	first, last := time.Now(), time.Time{}
	for _, index := range l.random(0).Perm(count) {
		last = time.Now()
		if err := c.markReady(o, index, 1); err != nil {
			return s, err
		}
	}
	if err := r.succeed(); err != nil {
		return s, err
	}
	done := r.events(completed)[0].Time
	if done.Before(last) {
		return s, r.failure("the gate passed before the last object was ready")
	}
	if s.memory, err = peakMemory(provider.PID()); err != nil {
		return s, err
	}
	requests, err := c.requests(o.namespace, time.Time{})
	s.took, s.late, s.processor, s.requests = done.Sub(first), done.Sub(last), provider.stop(), len(requests)
	return s, err
}
