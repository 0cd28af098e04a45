package scan

import (
	"slices"

	"terraform-provider-readiness/internal/scan/config"
)

// order is one item to add to the depends_on of a block. The item is a gate, or the module that holds the gate.
type order struct {
	block *node
	gate  *gate
	// module is nil if the block is in the gate's own module.
	module *node
}

func (o order) item() string {
	if o.module != nil {
		return o.module.Address
	}
	return o.gate.address()
}

// holderIn returns a node, or the module block of an instance that leads to it. It is nil for a node outside the instance.
func holderIn(in *config.Instance, n *node) *node {
	for n != nil && n.In != in {
		n = n.In.Call
	}
	return n
}

// commonInstance returns the innermost instance that holds two nodes.
func commonInstance(a, b *node) *config.Instance {
	in := a.In
	for holderIn(in, b) == nil {
		in = in.Call.In
	}
	return in
}

// orderAfter makes some resources wait for a gate. A resource in another module waits through the module blocks
// on the way, and one that follows another of them needs no edit.
func (a *advice) orderAfter(g *gate, users ...*node) {
	following := after(certainDependents, users...)
	for _, user := range users {
		in := commonInstance(user, g.at)
		o := order{block: holderIn(in, user), gate: g}
		if in != g.at.In {
			o.module = holderIn(in, g.at)
		}
		if following[user] || slices.Contains(a.orders, o) || o.module != nil && followsDirectly(user, o.module) {
			continue
		}
		a.orders = append(a.orders, o)
	}
}

// withoutProviders is config.Dependents without the dependencies that come from a provider's own arguments.
func withoutProviders(n *node) []*node {
	if n.Kind == "provider" {
		return nil
	}
	return config.Dependents(n)
}

// certainDependents is withoutProviders for the nodes that are sure to wait. An output of a module that could not be read
// may not depend on the module's inputs, so only depends_on on the whole of it counts.
func certainDependents(n *node) []*node {
	if n.Kind != "module" || n.Child != nil {
		return withoutProviders(n)
	}
	return filter(config.Dependents(n), func(next *node) bool {
		return slices.ContainsFunc(next.Declaration().All("depends_on"), func(item config.Value) bool { return item.Keyword() == n.Address })
	})
}

// followsDirectly reports whether a resource, or a module block around it, has a node in its depends_on.
func followsDirectly(n, earlier *node) bool {
	for ; n != nil; n = n.In.Call {
		if slices.Contains(n.DependsOn(), earlier) {
			return true
		}
	}
	return false
}

// after returns the set of nodes that depend on any of some nodes.
func after(next func(*node) []*node, nodes ...*node) map[*node]bool {
	set := map[*node]bool{}
	for _, n := range config.Walk(next, nil, nodes...) {
		set[n] = true
	}
	return set
}
