package config

import "slices"

// Deferred returns the data sources that a plan cannot read while a resource of an instance has a pending change.
// A module that could not be read stands for the data sources that it may have. The resource is pending, which is nil
// if it is yet to be written, and ordered lists the blocks that will name it in depends_on.
//
// Terraform and OpenTofu defer a data source that names the resource itself. Through depends_on on anything but a
// resource, such as a module or a variable, and when it has a condition, all that comes before it counts.
func Deferred(in *Instance, pending *Node, ordered []*Node) (deferred []*Node) {
	seen := map[*Node]bool{}
	var add func(n *Node)
	add = func(n *Node) {
		if n = n.Declaration(); seen[n] || n == pending {
			return
		}
		seen[n] = true
		switch {
		case n.Kind == "data" || n.Kind == "module" && n.Child == nil:
			deferred = append(deferred, n)
		case n.Child != nil:
			for _, content := range n.Child.Nodes {
				add(content)
			}
		}
	}
	var starts []*Node
	for _, n := range ordered {
		add(n)
		starts = append(starts, n.Start())
	}
	if pending != nil {
		starts = append(starts, pending)
	}
	if in.Call != nil {
		starts = append(starts, in.Call)
	}
	for _, n := range append(Walk(Dependents, nil, starts...), starts...) {
		if n.Kind == "data" && (n.Get("lifecycle", "precondition").IsSet() || n.Get("lifecycle", "postcondition").IsSet()) {
			add(n)
		}
		if n.Type != "" && n != pending {
			continue
		}
		for _, next := range n.dependents {
			switch {
			case next.Kind == "data" && (n == pending || slices.Contains(next.DependsOn(), n)):
				add(next)
			case next.call != nil && slices.Contains(next.call.DependsOn(), n):
				add(next)
			}
		}
	}
	return deferred
}
