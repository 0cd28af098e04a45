package main

import (
	"fmt"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
)

const configMapCount = 200

func configMaps(namespace string, count int) string {
	return fmt.Sprintf(`
resource "kubernetes_config_map_v1" "object" {
  count = %d
  metadata {
    namespace = %q
    name      = "object-${count.index}"
  }
  data = { index = count.index }
}`, count, namespace)
}

// refresh times a plan in which each gate, or each resource of the peer, reads one object.
func refresh(l *lab) ([]figure, error) {
	count := l.size(configMapCount)
	c, err := l.cluster()
	if err != nil {
		return nil, err
	}
	namespace, err := c.namespace()
	if err != nil {
		return nil, err
	}
	peer, err := l.shell(kubernetesProvider(c.user("peer"))+configMaps(namespace, count), "kubernetes")
	if err != nil {
		return nil, err
	}
	gates, err := l.shell(gateProvider(c.user("gates"))+fmt.Sprintf(`
resource "readiness_kube_object" "wait" {
  count       = %d
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = %q
  name        = "object-${count.index}"
  on_refresh  = "warn"
}`, count, namespace), "readiness")
	if err != nil {
		return nil, err
	}
	for _, shell := range []*cli.Shell{peer, gates} {
		if _, err := l.timed(shell, applyArgs...); err != nil {
			return nil, err
		}
	}

	began := time.Now()
	plan := func(shell *cli.Shell) func() (time.Duration, error) {
		return func() (time.Duration, error) { return l.timed(shell, "plan", "-json", "-detailed-exitcode") }
	}
	rounds := l.rounds(5)
	times, err := alternate(rounds, plan(gates), plan(peer))
	if err != nil {
		return nil, err
	}
	for _, user := range []string{"gates", "peer"} {
		requests, err := c.requests(user, began)
		if err != nil {
			return nil, err
		}
		if len(requests) < rounds*count {
			return nil, fmt.Errorf("the plans of the %s made %d requests, so they did not read each object", user, len(requests))
		}
	}
	return []figure{against("refresh", median(times[0]), median(times[1]))}, nil
}
