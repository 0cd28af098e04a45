package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	outageLength = 40 * time.Second
	// outageCopies of each wait drift apart, so the server returns at a different point in each one's retry cycle.
	outageCopies = 5
)

// outage times waits from /readyz turning ok to their end.
func outage(l *lab) ([]figure, error) {
	c, err := l.cluster()
	if err != nil {
		return nil, err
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
		{"the gate", "readiness", gateProvider(c.Connection) + fmt.Sprintf(`
data "readiness_kube_endpoint" "wait" {
  count      = %d
  stable_for = "0s"
}`, outageCopies)},
		{"hashicorp/http", "http", readyz("")},
		{"the same with retries every 500 ms", "http", readyz("min_delay_ms = 490 + 5 * count.index\nmax_delay_ms = 490 + 5 * count.index")},
	}
	runs := make([]*run, len(contenders))
	for i, contender := range contenders {
		if runs[i], err = l.applyConfig(contender.config, contender.provider); err != nil {
			return nil, err
		}
	}
	for _, r := range runs {
		if _, err := r.awaitEvent(started, outageCopies-1); err != nil {
			return nil, err
		}
	}
	l.sleep(outageLength)
	if err := c.Start(l.ctx); err != nil {
		return nil, err
	}
	back := time.Now()

	var medians []string
	delays := make([][]time.Duration, len(runs))
	for i, r := range runs {
		if err := r.succeed(); err != nil {
			return nil, err
		}
		for _, event := range r.events(completed) {
			delays[i] = append(delays[i], event.Time.Sub(back))
		}
		medians = append(medians, contenders[i].name+" "+duration(median(delays[i])))
	}
	return []figure{{"outage", slices.Max(delays[0]).Seconds(), "medians: " + strings.Join(medians, ", ")}}, nil
}
