package main

import (
	"fmt"
	"slices"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

const (
	relayRounds = 7
	holdTrials  = 3
	relayName   = "readiness_kube_connection"
)

func relayedProvider(connection controlplane.Connection) string {
	return `ephemeral "readiness_kube_connection" "main" {` + connection.Block() + `}
provider "kubernetes" {
  host                   = ephemeral.readiness_kube_connection.main.host
  cluster_ca_certificate = ephemeral.readiness_kube_connection.main.cluster_ca_certificate
  token                  = ephemeral.readiness_kube_connection.main.token
}`
}

func relayThroughput(l *lab) (report.Row, error) { return relayCreates(l, 0, 1.2) }

func relayThroughputDistant(l *lab) (report.Row, error) {
	return relayCreates(l, 30*time.Millisecond, 1.15)
}

// relayCreates compares the relay with a direct connection, to a server that is roundTrip away.
func relayCreates(l *lab, roundTrip time.Duration, maxRatio float64) (report.Row, error) {
	distance := "on loopback"
	if roundTrip > 0 {
		distance = fmt.Sprintf("at a %d ms round trip", roundTrip.Milliseconds())
	}
	row := report.Row{
		Measure: fmt.Sprintf("an apply that creates %d config maps with hashicorp/kubernetes %s, median of %d", configMapCount, distance, relayRounds),
		Target:  fmt.Sprintf("at most %g times as long as direct", maxRatio),
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	server := c.Connection
	if roundTrip > 0 {
		proxy, err := controlplane.NewDelayProxy(c.Address, roundTrip)
		if err != nil {
			return row, err
		}
		l.atClose(proxy.Close)
		server.Host = "https://" + proxy.Address
	}
	apply := func(provider string, providers ...string) func(int) (time.Duration, error) {
		return func(int) (time.Duration, error) {
			namespace, err := c.namespace()
			if err != nil {
				return 0, err
			}
			shell, err := l.shell(provider+configMaps(namespace, configMapCount), providers...)
			if err != nil {
				return 0, err
			}
			return l.timed(shell, applyArgs...)
		}
	}
	direct, relayed, err := alternate(relayRounds,
		apply(kubernetesProvider(server), "kubernetes"), apply(relayedProvider(server), "kubernetes", "readiness"))
	if err != nil {
		return row, err
	}
	row.Add("direct", report.Spread(direct), "")
	row.Add(relayName, report.Spread(relayed), report.Ratio(report.Median(relayed), report.Median(direct)))
	row.Met = float64(report.Median(relayed)) <= maxRatio*float64(report.Median(direct))
	return row, nil
}

func relayHold(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("from /readyz turning ok to the end of a create that began while the server was down, median of %d", holdTrials),
		Target:  "each under 1 s",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	var ours time.Duration
	for i, side := range []struct {
		label, provider string
		providers       []string
	}{
		{relayName, relayedProvider(c.Connection), []string{"kubernetes", "readiness"}},
		{"direct", kubernetesProvider(c.Connection), []string{"kubernetes"}},
	} {
		delays, result, err := trials(holdTrials, func(int) (time.Duration, outcome, error) { return createInOutage(c, side.provider, side.providers) })
		if err != nil {
			return row, err
		}
		if i == 0 && result == survived {
			ours, row.Met = report.Median(delays), slices.Max(delays) < time.Second
		}
		addTrials(&row, side.label, delays, result, ours)
	}
	return row, nil
}

func createInOutage(c *cluster, provider string, providers []string) (time.Duration, outcome, error) {
	namespace, err := c.namespace()
	if err != nil {
		return 0, "", err
	}
	c.Kill()
	r, err := c.lab.applyConfig(provider+configMaps(namespace, 1), providers...)
	if err != nil {
		return 0, "", err
	}
	if _, err := r.awaitEvent(started, 0); err != nil {
		return 0, "", err
	}
	c.lab.sleep(time.Second)
	back, err := c.startAgain()
	if err != nil {
		return 0, "", err
	}
	delay, result := r.delayAfter(back)
	return delay, result, nil
}
