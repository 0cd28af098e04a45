package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Node is a block in one instance of its module.
type Node struct {
	*Block
	In *Instance
	// Child is the module that a module block calls, if it could be read.
	Child *Instance
	// Unreadable marks a node whose dependencies are not all known.
	Unreadable bool
	// Provider is the provider block that a resource uses, if the root has one.
	Provider *Node
	// Refs are the nodes that the block itself names. For a module that was read, they are its contents.
	Refs []*Node
	// Scripts are what it runs, after Root.ReadScripts.
	Scripts []*Script

	// start stands for a module block's depends_on, count and for_each, which all of its contents wait for.
	start *Node
	// call is the module block of which this is the start.
	call *Node
	// dependencies are Refs, the provider and the start of the enclosing module.
	dependencies, dependents []*Node
}

// The directions in which Walk can go.
var (
	// Dependencies are the nodes that Terraform handles directly before a node.
	Dependencies = func(n *Node) []*Node { return n.dependencies }
	// Dependents are the reverse of Dependencies.
	Dependents = func(n *Node) []*Node { return n.dependents }
)

// Walk returns the nodes that can be reached from others, nearest first. It goes no further than
// a node for which stop, which may be nil, is true.
func Walk(next func(*Node) []*Node, stop func(*Node) bool, from ...*Node) []*Node {
	seen := map[*Node]bool{}
	var found []*Node
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, n := range next(queue[0]) {
			if seen[n] {
				continue
			}
			seen[n], found = true, append(found, n)
			if stop == nil || !stop(n) {
				queue = append(queue, n)
			}
		}
	}
	return found
}

// Start returns the node that depends_on makes wait: the node itself, or for a module what all of its contents wait for.
func (n *Node) Start() *Node { return cmp.Or(n.start, n) }

// Declaration is the reverse of Start: it returns the node whose block has the depends_on.
func (n *Node) Declaration() *Node { return cmp.Or(n.call, n) }

// link finds what a node refers to, and adds its edges to the graph.
func (n *Node) link() {
	switch {
	case n.Kind == "terraform":
	case n.Kind == "variable":
		n.refer(n.value())
	case n.Child != nil:
		n.Refs = slices.Clone(n.Child.Nodes)
	default:
		n.refer(Value{n.body, n})
	}
	waiter := n.Start()
	waiter.Refs = append(waiter.Refs, n.DependsOn()...)
	if n.Type != "" {
		implied, _, _ := strings.Cut(n.Type, "_")
		n.Provider = n.In.Provider(cmp.Or(n.Keyword("provider"), implied))
	}
	if n.start != nil {
		for _, argument := range []string{"depends_on", "count", "for_each"} {
			n.start.refer(n.Get(argument))
		}
		n.start.connect()
	}
	n.connect(n.Provider, n.start)
}

// connect adds edges from a node to its Refs, to the implied nodes and to its module's start.
func (n *Node) connect(implied ...*Node) {
	if n.In.Call != nil {
		implied = append(implied, n.In.Call.start)
	}
	for _, dependency := range slices.Concat(n.Refs, implied) {
		if dependency != nil && dependency != n {
			n.dependencies = append(n.dependencies, dependency)
			dependency.dependents = append(dependency.dependents, n)
		}
	}
}

// refer adds the nodes that a value names to n.Refs.
func (n *Node) refer(v Value) {
	if v.expr == nil {
		return
	}
	for _, traversal := range hclsyntax.Variables(v.expr) {
		names := namesOf(traversal)
		if target, _ := v.node.In.lookup(names); target != nil {
			n.Refs = append(n.Refs, target)
		} else if namesBlock(names) {
			n.Unreadable = true
			n.In.Root.dangling[reference{v.node.In.Module.Dir, names[0] + "." + names[1]}] = true
		}
	}
}

// namesBlock reports whether a reference is to a block, and not to `each`, `path` or a dynamic block's iterator.
func namesBlock(names []string) bool {
	if len(names) > 2 && names[0] == "resource" {
		return true
	}
	if len(names) < 2 || names[1] == "key" || names[1] == "value" {
		return false
	}
	return strings.Contains(names[0], "_") || slices.Contains([]string{"local", "module", "data"}, names[0])
}

// namesOf returns the attribute names and indexes in a reference. It leaves out the index in module.name[index].
func namesOf(reference hcl.Traversal) []string {
	var names []string
	for i, step := range reference {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		case hcl.TraverseIndex:
			if key, _ := literal(&hclsyntax.LiteralValueExpr{Val: step.Key}); i != 2 || names[0] != "module" {
				names = append(names, key)
			}
		}
	}
	return names
}

// lookup returns the node that a reference names, and the attributes that it reads of that node.
func (in *Instance) lookup(names []string) (*Node, []string) {
	if len(names) > 0 && names[0] == "resource" {
		names = names[1:]
	}
	length := 2
	if len(names) > 0 && len(labels[names[0]]) == 2 {
		length = 3
	}
	if len(names) < length {
		return nil, nil
	}
	n, rest := in.byAddress[strings.Join(names[:length], ".")], names[length:]
	if n != nil && n.Child != nil && len(rest) > 0 {
		if output := n.Child.byAddress["output."+rest[0]]; output != nil {
			return output, rest[1:]
		}
	}
	return n, rest
}

// Provider finds the block for a name such as "helm" or "helm.west", here or in a calling module.
func (in *Instance) Provider(name string) *Node {
	// A block with nothing but an alias only stands for a provider that the caller passes in.
	if n := in.byAddress["provider."+name]; n != nil && len(n.body.Items) > strings.Count(name, ".") {
		return n
	}
	if in.Call == nil {
		return nil
	}
	return in.Call.In.Provider(cmp.Or(in.Call.Keyword("providers", name), name))
}
