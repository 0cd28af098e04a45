package scan

import (
	"slices"

	"terraform-provider-readiness/internal/scan/config"
)

// plannedGraph is the dependency graph with the gates and the edges that the accepted changes add.
type plannedGraph struct {
	edges map[*node][]*node
	// blocks are the nodes of the new blocks.
	blocks map[newBlock]*node
}

// newBlock is a gate in an instance, or else provider "readiness" with some alias in a root.
type newBlock struct {
	in    *config.Instance
	gate  *gate
	root  *config.Root
	alias string
}

func newPlannedGraph() *plannedGraph {
	return &plannedGraph{edges: map[*node][]*node{}, blocks: map[newBlock]*node{}}
}

func (p *plannedGraph) node(block newBlock) *node {
	if block.gate != nil && block.gate.exists {
		return block.in.Node(block.gate.address())
	}
	if p.blocks[block] == nil {
		p.blocks[block] = &node{}
	}
	return p.blocks[block]
}

func (p *plannedGraph) dependencies(n *node) []*node {
	next := config.Dependencies(n)
	if n.Block != nil && isGate(n) && n.Keyword("provider") == "" {
		next = append(slices.Clip(next), p.node(newBlock{root: n.In.Root}))
	}
	return append(slices.Clip(next), p.edges[n]...)
}

// add adds the edges of a change, unless they make a cycle.
func (p *plannedGraph) add(c *change) bool {
	undo, acyclic := p.try(c)
	if !acyclic {
		undo()
	}
	return acyclic
}

// fits reports whether the edges of a change would make no cycle.
func (p *plannedGraph) fits(c *change) bool {
	undo, acyclic := p.try(c)
	undo()
	return acyclic
}

func (p *plannedGraph) try(c *change) (undo func(), acyclic bool) {
	earlier := map[*node][]*node{}
	// Every new cycle passes through one of these.
	var suspects []*node
	link := func(from *node, to ...*node) {
		if _, saved := earlier[from]; !saved {
			earlier[from] = p.edges[from]
		}
		p.edges[from] = append(slices.Clip(p.edges[from]), filter(to, func(n *node) bool { return n != nil })...)
	}
	for _, in := range c.at.In.Module.Instances {
		for _, g := range c.gates {
			added := p.node(newBlock{in: in, gate: g})
			link(added, in.Referenced(g.references)...)
			link(added, p.node(newBlock{root: in.Root, alias: g.alias()}))
			for _, address := range g.after {
				link(added, in.Node(address))
			}
			if in.Call != nil {
				link(added, in.Call.Start())
				link(in.Call, added)
			}
			if c.replaces || c.updates {
				link(in.Node(c.at.Address), added) // What depends on the wait will depend on the gate.
			}
			if g.mode == "ephemeral" {
				for _, provider := range filter(c.resources, func(n *node) bool { return n.Kind == "provider" }) {
					link(in.Node(provider.Address), added)
				}
			}
			suspects = append(suspects, added)
		}
	}
	for _, s := range c.settings {
		link(p.node(newBlock{root: s.home.In.Root, alias: s.alias}), s.reads...)
		suspects = append(suspects, p.node(newBlock{root: s.home.In.Root, alias: s.alias}))
	}
	for _, o := range c.orders {
		for _, in := range o.block.In.Module.Instances {
			waiter := in.Node(o.block.Address).Start()
			if o.module != nil {
				link(waiter, in.Node(o.module.Address))
				suspects = append(suspects, waiter)
			} else {
				link(waiter, p.node(newBlock{in: in, gate: o.gate}))
			}
		}
	}
	undo = func() {
		for from, edges := range earlier {
			p.edges[from] = edges
		}
	}
	return undo, !slices.ContainsFunc(suspects, func(n *node) bool { return slices.Contains(config.Walk(p.dependencies, nil, n), n) })
}
