package scan

import (
	"fmt"
	"slices"
)

// unorderedRelayUsers finds resources that reach a cluster of the same root through a relay, and do not wait for that cluster.
func unorderedRelayUsers(r root) (found []advice) {
	for _, cluster := range filter(r.Nodes, isCluster) {
		users := unorderedUsers(r, cluster, namersOf(r, cluster))
		if len(users) == 0 {
			continue
		}
		a := advice{at: ownBlock(cluster), resources: users}
		a.gateCluster(cluster, users)
		a.message = fmt.Sprintf("A relay does not refer to its cluster, and nothing else orders %s after %s. A first apply sends its requests "+
			"before the cluster exists. Add the gate, and make them depend on it.", addresses(users), cluster.Address)
		found = append(found, a)
	}
	return found
}

func unorderedUsers(r root, cluster *node, named []*node) []*node {
	relays := filter(named, isRelay)
	if conditions, exists := conditionsOf(cluster); len(relays) == 0 || !exists || len(conditions) > 0 {
		return nil
	}
	providers := filter(r.Providers, func(n *node) bool { return isKubernetesProvider(n) && slices.Contains(relays, sourceOf(n, isRelay)) })
	ordered := after(withoutProviders, append(filter(named, isGate), cluster)...)
	return filter(usersOfProviders(r, providers), func(n *node) bool {
		_, exists := conditionsOf(n)
		return n.Type != "" && exists && !ordered[n]
	})
}
