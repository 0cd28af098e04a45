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
		gated := after(config.Dependents, waitsFor(config.Dependents, cluster, named)...)
		// The other rules on relays give the gate to the resources that they report.
		reported := slices.Concat(unorderedUsers(r, cluster, named), usersOfProviders(r, providersFedFrom(r, cluster)))
		following := config.Walk(config.Dependents, nil, append(named, cluster)...)
		afterOthers := after(config.Dependents, filter(following, func(n *node) bool { return isCluster(n) && n != cluster })...)
		ungated := filter(following, func(n *node) bool {
			return isKubernetes(n) && !gated[n] && !slices.Contains(reported, n) && usesCluster(n, cluster, afterOthers)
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

// usesCluster goes by the cluster that a resource's provider is configured from, or else by the last one that the resource follows.
func usesCluster(n, cluster *node, afterOthers map[*node]bool) bool {
	if n.Provider != nil && sourceOf(n.Provider, isCluster) != nil {
		return sourceOf(n.Provider, isCluster) == cluster
	}
	return !afterOthers[n]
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

// waitsFor returns the waits that follow a cluster, and the gates that name it.
func waitsFor(next func(*node) []*node, cluster *node, named []*node) []*node {
	actions := filter(cluster.Refs, func(n *node) bool { return n.Kind == "action" })
	return filter(slices.Concat(config.Walk(next, nil, cluster), named, actions), waitsOnCreate)
}
