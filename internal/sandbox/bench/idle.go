package main

import (
	"fmt"
	"time"

	"terraform-provider-readiness/internal/sandbox/bench/report"
)

func idle(l *lab) (report.Row, error) {
	row := report.Row{Measure: "requests in a minute of waiting for one object that does not change", Target: "at most 6"}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	var attempts []*attempt
	for _, w := range waiters {
		a, err := c.waiting(w, one(widgets))
		if err != nil {
			return row, fmt.Errorf("%s: %w", w.name, err)
		}
		attempts = append(attempts, a)
	}
	began := time.Now()
	l.sleep(time.Minute)

	var counts []int
	for _, a := range attempts {
		if a.Ended() || l.ctx.Err() != nil {
			return row, a.failure(a.waiter.name + " did not wait for the whole minute")
		}
		requests, err := c.requests(a.task.namespace, began)
		if err != nil {
			return row, err
		}
		counts = append(counts, len(requests))
		row.Add(a.waiter.name, fmt.Sprint(len(requests)), report.Ratio(len(requests), counts[0]))
	}
	row.Met = counts[0] <= 6
	return row, nil
}
