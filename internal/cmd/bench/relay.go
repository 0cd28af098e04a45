package main

import (
	"time"

	"terraform-provider-readiness/internal/sandbox/controlplane"
)

const roundTrip = 30 * time.Millisecond

func relayedProvider(connection controlplane.Connection) string {
	return `ephemeral "readiness_kube_connection" "main" {` + connection.Block() + `}
provider "kubernetes" {
  host                   = ephemeral.readiness_kube_connection.main.host
  cluster_ca_certificate = ephemeral.readiness_kube_connection.main.cluster_ca_certificate
  token                  = ephemeral.readiness_kube_connection.main.token
}`
}

// relay splits an apply of ConfigMaps in two: the time in which they are created, and the rest, in
// which the CLI starts providers and plans.
func relay(l *lab) ([]figure, error) {
	c, err := l.clusterWith(controlplane.Options{})
	if err != nil {
		return nil, err
	}
	proxy, err := controlplane.NewDelayProxy(c.Address, roundTrip)
	if err != nil {
		return nil, err
	}
	l.atClose(proxy.Close)
	server := c.Connection
	server.Host = "https://" + proxy.Address

	apply := func(rest *[]time.Duration, provider string, providers ...string) func() (time.Duration, error) {
		return func() (time.Duration, error) {
			namespace, err := c.namespace()
			if err != nil {
				return 0, err
			}
			r, err := l.applyConfig(provider+configMaps(namespace, l.size(configMapCount)), providers...)
			if err != nil {
				return 0, err
			}
			began := time.Now()
			if err := r.succeed(); err != nil {
				return 0, err
			}
			whole := time.Since(began)
			creating, err := r.span("kubernetes_config_map_v1.")
			*rest = append(*rest, whole-creating)
			return creating, err
		}
	}
	var relayedRest, directRest []time.Duration
	creating, err := alternate(l.rounds(5),
		apply(&relayedRest, relayedProvider(server), "kubernetes", "readiness"),
		apply(&directRest, kubernetesProvider(server), "kubernetes"))
	if err != nil {
		return nil, err
	}
	fixed := against("relay-fixed", median(relayedRest), median(directRest))
	fixed.value = (median(relayedRest) - median(directRest)).Seconds()
	return []figure{fixed, against("relay-request", median(creating[0]), median(creating[1]))}, nil
}
