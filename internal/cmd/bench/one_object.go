package main

import (
	"fmt"
	"time"
)

// latency times each waiter from the write that makes an object ready to the end of its wait.
func latency(l *lab) ([]figure, error) {
	c, err := l.cluster()
	if err != nil {
		return nil, err
	}
	medians := map[string]time.Duration{}
	for _, w := range waiters {
		delays, err := delaysOf(c, w, l.rounds(20))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		medians[w.name] = median(delays)
	}
	ours := medians[gateWaiter.name]
	return []figure{
		{"latency", milliseconds(ours - medians[alekcWaiter.name]), byWaiter(func(i int) string { return duration(medians[waiters[i].name]) })},
		against("latency-polling", ours, medians[manifestWaiter.name]),
	}, nil
}

func delaysOf(c *cluster, w waiter, trials int) ([]time.Duration, error) {
	a, err := c.attempt(w, task{objects: objects{kind: widgets, count: trials}})
	if err != nil {
		return nil, err
	}
	if err := a.begin(); err != nil {
		return nil, err
	}
	var delays []time.Duration
	// The pauses cover one second evenly, so a waiter that polls is met in every phase.
	for trial, phase := range c.lab.random().Perm(trials) {
		index, err := a.awaitWaiting(trial)
		if err != nil {
			return nil, err
		}
		c.lab.sleep(settleTime + time.Duration(phase)*time.Second/time.Duration(trials))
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

func idle(l *lab) ([]figure, error) {
	c, err := l.cluster()
	if err != nil {
		return nil, err
	}
	var attempts []*attempt
	for _, w := range waiters {
		a, err := c.waiting(w, one(widgets))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		attempts = append(attempts, a)
	}
	began := time.Now()
	l.sleep(time.Minute)

	var counts []int
	for _, a := range attempts {
		if a.Ended() || l.ctx.Err() != nil {
			return nil, a.failure(a.waiter.name + " did not wait for the whole minute")
		}
		requests, err := c.requests(a.task.namespace, began)
		if err != nil {
			return nil, err
		}
		counts = append(counts, len(requests))
	}
	return []figure{{"idle", float64(counts[0]), byWaiter(func(i int) string { return fmt.Sprint(counts[i]) })}}, nil
}
