package scan

import (
	"cmp"
	"fmt"
	"slices"

	"terraform-provider-readiness/internal/scan/config"
)

func ungatedClusters(r root) (found []advice) {
	for _, cluster := range filter(r.Nodes, isCluster) {
		if _, exists := conditionsOf(cluster); !exists {
			continue
		}
		named := namersOf(r, cluster)
		gated := gatedAfter(config.Dependents, cluster, named)
		// The other rules on relays give the gate to the resources that they report.
		reported := slices.Concat(unorderedUsers(r, cluster, named), usersOfProviders(r, providersFedFrom(r, cluster)))
		ungated := filter(config.Walk(config.Dependents, nil, append(named, cluster)...), func(n *node) bool {
			return isKubernetes(n) && !gated[n] && !slices.Contains(reported, n) && usesCluster(n, cluster)
		})
		if len(ungated) == 0 {
			continue
		}
		a := advice{at: ownBlock(cluster), resources: ungated}
		a.gateCluster(cluster, ungated)
		a.message = fmt.Sprintf("A new cluster can refuse connections for minutes after it is created, and no gate comes between it and %s. "+
			"Add the gate, and make them depend on it.", addresses(ungated))
		found = append(found, a)
	}
	return found
}

// usesCluster is false for a resource whose provider is configured from another cluster.
func usesCluster(n, cluster *node) bool {
	return n.Provider == nil || cmp.Or(sourceOf(n.Provider, isCluster), cluster) == cluster
}

// gateCluster adds a gate after a cluster and its node pools, and makes some resources wait for it.
func (a *advice) gateCluster(cluster *node, users []*node) *gate {
	g := clusterGate(cluster, a.at, first(users))
	g.name = cmp.Or(holderIn(a.at.In, cluster), cluster).Name
	g.dependOn(filter(config.Walk(withoutProviders, nil, cluster), func(n *node) bool {
		return isAnyNodePool(n) && n.In == a.at.In && !slices.ContainsFunc(before(n), isKubernetesOrLookup)
	})...)
	if inside := filter(users, func(n *node) bool { return n != a.at && holderIn(a.at.In, n) == a.at }); len(inside) > 0 {
		a.refuse(addresses(inside) + " is in the same module as the cluster, and fix does not edit that module")
	}
	a.gates = append(a.gates, g)
	a.orderAfter(g, users...)
	return g
}

// namersOf returns the gates and relays that give a cluster's name as a plain value, which the graph does not link to it.
func namersOf(r root, cluster *node) []*node {
	name := cmp.Or(cluster.Get("cluster_name"), cluster.Get("name"))
	isName := func(v config.Value) bool {
		return name.IsSet() && v.IsSet() && (v.Identity() == name.Identity() || v.Text() == name.PlainSource(v.Instance()))
	}
	return filter(r.Nodes, func(n *node) bool {
		if !isRelay(n) && !isGate(n) {
			return false
		}
		holder := n
		if !n.Get("kubernetes").IsWritten() && !n.Get("cluster").IsWritten() && (isRelay(n) || usesKubernetes().MatchString(n.Type[len("readiness_"):])) {
			holder = cmp.Or(n.Provider, n)
		}
		return slices.ContainsFunc(append(holder.All("kubernetes", "config_command"), holder.Get("cluster"), holder.Get("kubernetes", "gke", "cluster")), isName)
	})
}

// gatedAfter returns what follows a wait that follows a cluster, or a gate that names it.
func gatedAfter(next func(*node) []*node, cluster *node, named []*node) map[*node]bool {
	actions := filter(cluster.Refs, func(n *node) bool { return n.Kind == "action" })
	return after(next, filter(slices.Concat(config.Walk(next, nil, cluster), named, actions), waitsOnCreate)...)
}
