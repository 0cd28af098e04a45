package main

import (
	"fmt"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
)

const latencyTrials = 20

func latency(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("from the write that makes an object ready to the end of the wait, median of %d", latencyTrials),
		Target:  "no later than alekc/kubectl + 10 ms, and 10 times sooner than kubernetes_manifest",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	medians := map[string]time.Duration{}
	for _, w := range waiters {
		delays, err := delaysOf(c, w)
		if err != nil {
			return row, fmt.Errorf("%s: %w", w.name, err)
		}
		medians[w.name] = report.Median(delays)
		row.Add(w.name, report.Spread(delays), report.Ratio(medians[w.name], medians[gateWaiter.name]))
	}
	ours := medians[gateWaiter.name]
	row.Met = ours <= medians[alekcWaiter.name]+10*time.Millisecond && 10*ours <= medians[manifestWaiter.name]
	return row, nil
}

func delaysOf(c *cluster, w waiter) ([]time.Duration, error) {
	a, err := c.attempt(w, task{objects: objects{kind: widgets, count: latencyTrials}})
	if err != nil {
		return nil, err
	}
	if err := a.begin(); err != nil {
		return nil, err
	}
	var delays []time.Duration
	// The pauses cover one second evenly, so a waiter that polls is met in every phase.
	for trial, phase := range c.lab.random(0).Perm(latencyTrials) {
		index, err := a.awaitWaiting(trial)
		if err != nil {
			return nil, err
		}
		c.lab.sleep(settleTime + time.Duration(phase)*time.Second/latencyTrials)
		written := time.Now()
		if err := c.markReady(a.task.objects, index, 1); err != nil {
			return nil, err
		}
		// Reading the CLI's output would take the processor from a quick waiter.
		c.lab.sleep(50 * time.Millisecond)
		done, err := a.awaitEvent(completed, trial)
		if err != nil {
			return nil, err
		}
		if done.Time.Before(written) {
			return nil, a.failure("the wait ended before the object was ready")
		}
		delays = append(delays, done.Time.Sub(written))
	}
	return delays, a.succeed()
}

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
