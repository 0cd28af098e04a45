package main

import (
	"fmt"
	"slices"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
)

const (
	outageLength = 40 * time.Second
	// outageCopies of each wait drift apart, so the server returns at a different point in each one's retry cycle.
	outageCopies = 5
)

func outage(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("from /readyz turning ok after %v down to the end of the wait, median of %d waits", outageLength, outageCopies),
		Target:  `each under 1 s, and 20 times sooner than data "http" with its default delays`,
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	c.Kill()

	readyz := func(delays string) string {
		return fmt.Sprintf(`
data "http" "wait" {
  count           = %d
  url             = "%s/readyz"
  ca_cert_pem     = %q
  request_headers = { Authorization = "Bearer %s" }
  retry {
    attempts = 1000
    %s
  }
}`, outageCopies, c.Host, c.CAPEM, c.Token, delays)
	}
	contenders := []struct{ name, provider, config string }{
		{"readiness_kube_endpoint", "readiness", gateProvider(c.Connection) + fmt.Sprintf(`
data "readiness_kube_endpoint" "wait" {
  count      = %d
  stable_for = "0s"
}`, outageCopies)},
		{`data "http", default delays`, "http", readyz("")},
		{`data "http", delays fixed near 500 ms`, "http", readyz("min_delay_ms = 490 + 5 * count.index\nmax_delay_ms = 490 + 5 * count.index")},
	}
	runs := make([]*run, len(contenders))
	for i, contender := range contenders {
		if runs[i], err = l.applyConfig(contender.config, contender.provider); err != nil {
			return row, err
		}
	}
	for _, r := range runs {
		if _, err := r.awaitEvent(started, outageCopies-1); err != nil {
			return row, err
		}
	}
	l.sleep(outageLength)
	back, err := c.startAgain()
	if err != nil {
		return row, err
	}

	delays := make([][]time.Duration, len(runs))
	for i, r := range runs {
		if err := r.succeed(); err != nil {
			return row, err
		}
		for _, event := range r.events(completed) {
			delays[i] = append(delays[i], event.Time.Sub(back))
		}
		row.Add(contenders[i].name, report.Spread(delays[i]), report.Ratio(report.Median(delays[i]), report.Median(delays[0])))
	}
	row.Met = slices.Max(delays[0]) < time.Second && 20*report.Median(delays[0]) <= report.Median(delays[1])
	return row, nil
}

const restartTrials = 3

// restart runs the waiters one at a time, since one that loses its watch may use a whole core.
func restart(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("from /readyz after a restart, with the object ready by then, to the end of the wait, median of %d", restartTrials),
		Target:  "each under 1 s",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	var ours time.Duration
	for i, w := range waiters {
		delays, result, err := trials(restartTrials, func(trial int) (time.Duration, outcome, error) {
			// A server takes connections long before it answers them, so with no pause a poll may never be refused.
			return restartUnder(c, w, time.Duration(1500+700*trial)*time.Millisecond)
		})
		if err != nil {
			return row, fmt.Errorf("%s: %w", w.name, err)
		}
		if i == 0 && result == survived {
			ours, row.Met = report.Median(delays), slices.Max(delays) < time.Second
		}
		addTrials(&row, w.name, delays, result, ours)
	}
	return row, nil
}

func restartUnder(c *cluster, w waiter, pause time.Duration) (time.Duration, outcome, error) {
	a, err := c.waiting(w, one(deployments))
	if err != nil {
		return 0, "", err
	}
	c.Kill()
	c.lab.sleep(pause)
	if err := c.Launch(c.lab.ctx); err != nil {
		return 0, "", err
	}
	// The server accepts this write before it reports ready.
	for c.markReady(a.task.objects, 0, 1) != nil && c.lab.ctx.Err() == nil {
		c.lab.sleep(20 * time.Millisecond)
	}
	if err := c.WaitReady(c.lab.ctx); err != nil {
		return 0, "", err
	}
	delay, result := a.delayAfter(time.Now())
	return delay, result, nil
}
