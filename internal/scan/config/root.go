package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// If each module calls the next several times, the graph grows exponentially. So its size is limited as well as its depth.
const (
	maxModuleDepth = 50
	maxNodes       = 200_000
)

// Root is a module that no other calls, with all that it calls.
type Root struct {
	Nodes []*Node
	// Providers are the provider blocks among Nodes.
	Providers []*Node

	module    *Module
	tree      *Tree
	instances []*Instance
	installed map[string]string
	problems  []Problem
	dangling  map[reference]bool
	full      bool
}

// reference is an address as it is written in a module.
type reference struct{ dir, address string }

// Dir returns the root module's folder.
func (r *Root) Dir() string { return r.module.Dir }

// Instance is one use of a module.
type Instance struct {
	Root   *Root
	Module *Module
	// Call is the module block, or nil in the root module.
	Call  *Node
	Nodes []*Node

	byAddress map[string]*Node
}

// Own reports whether the module is the user's, as opposed to installed or outside the scanned folders.
func (in *Instance) Own() bool { return in.Module.own }

// Node returns the block with an address, or the output that a longer address names. It is nil if there is none.
func (in *Instance) Node(address string) *Node {
	if n := in.byAddress[address]; n != nil {
		return n
	}
	n, _ := in.lookup(splitAddress(address))
	return n
}

// Roots returns the roots that hold a selected file. Every such file is in at least one.
func (t *Tree) Roots() []*Root { return t.roots }

func (t *Tree) buildRoots() {
	called := map[*Module]bool{}
	for _, m := range t.found {
		for _, b := range m.blocks {
			if b.Kind == "module" && m.localSource(b) != "" {
				called[t.moduleAt(m.localSource(b))] = true
			}
		}
	}
	uncalled := slices.DeleteFunc(slices.Clone(t.found), func(m *Module) bool { return called[m] })
	// The uncalled modules are the roots. A module that none of them reaches, because of a cycle or a
	// limit, then becomes a root too.
	for _, m := range slices.Concat(uncalled, t.found) {
		if m.instantiated || len(m.paths) == 0 {
			continue
		}
		r := &Root{module: m, tree: t, installed: m.installed(), dangling: map[reference]bool{}}
		r.instantiate(m, nil, "")
		if !slices.ContainsFunc(r.instances, func(in *Instance) bool { return in.Module.selected }) {
			continue
		}
		for _, in := range r.instances {
			in.Module.Instances = append(in.Module.Instances, in)
			r.problems = append(r.problems, in.Module.problems...)
		}
		for _, n := range r.Nodes {
			n.link()
		}
		t.roots = append(t.roots, r)
	}
}

func (r *Root) instantiate(m *Module, call *Node, keyPrefix string) *Instance {
	m.instantiated = true
	in := &Instance{Root: r, Call: call, Module: m, byAddress: make(map[string]*Node, len(m.blocks))}
	for _, b := range m.blocks {
		n := &Node{Block: b, In: in}
		in.Nodes, in.byAddress[b.Address] = append(in.Nodes, n), n
	}
	r.Nodes = append(r.Nodes, in.Nodes...)
	r.instances = append(r.instances, in)
	for _, n := range in.Nodes {
		if n.Kind == "provider" {
			r.Providers = append(r.Providers, n)
		}
		if n.Kind != "module" {
			continue
		}
		n.start = &Node{Block: &Block{Kind: "start", body: &hclsyntax.ObjectConsExpr{}}, In: in, call: n}
		if dir := cmp.Or(m.localSource(n.Block), r.installed[keyPrefix+n.Name]); dir != "" {
			if child := r.tree.moduleAt(dir); r.mayCall(n, child) {
				n.Child = r.instantiate(child, n, keyPrefix+n.Name+".")
			}
		}
		n.Unreadable = n.Child == nil || len(n.Child.Module.problems) > 0
	}
	return in
}

func (r *Root) mayCall(call *Node, child *Module) bool {
	refuse := func(reason string) bool {
		r.problems = append(r.problems, Problem{File: call.File, Line: call.Line, Message: call.Address + " was skipped: " + reason})
		return false
	}
	if child == nil {
		return refuse("there is no module in " + call.Keyword("source"))
	}
	var chain []string
	for n := call; n != nil; n = n.In.Call {
		chain = slices.Insert(chain, 0, n.Address)
		if n.In.Module == child {
			return refuse("it calls itself through the module cycle " + strings.Join(chain, " > "))
		}
	}
	if len(chain) > maxModuleDepth {
		return refuse(fmt.Sprintf("modules are nested more than %d deep", maxModuleDepth))
	}
	if !r.full && len(r.Nodes) > maxNodes {
		r.full = true
		return refuse(fmt.Sprintf("nested module calls expand to more than %d blocks, so no later call of this root is read", maxNodes))
	}
	return !r.full
}
