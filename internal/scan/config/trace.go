package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Trace is what a value is made of, through variables, locals, outputs and for_each.
type Trace struct {
	// Nodes are the resources, data sources and modules that it reads.
	Nodes   []*Node
	Strings []string
	// Text is the HCL of every expression on the way.
	Text string
	// Uncertain is true if a condition or a function may keep some of Strings out of the value, or a part of it is unknown.
	Uncertain bool
}

var keepsEveryItem = []string{"toset", "tolist", "concat", "distinct", "flatten", "compact", "merge", "setunion", "sort"}

// Trace follows a value back to all of its sources.
func (v Value) Trace() Trace { return v.trace(true) }

// TraceAllBranches is Trace for a run that may set any root variable, so that both branches of a condition on one count.
func (v Value) TraceAllBranches() Trace { return v.trace(false) }

func (v Value) trace(rootDefaults bool) Trace {
	var t Trace
	var text strings.Builder
	seen := map[Value]bool{}
	for queue := []Value{v}; len(queue) > 0; queue = queue[1:] {
		if queue[0].expr == nil || seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		v := queue[0].resolve(rootDefaults)
		text.WriteString(queue[0].source() + "\n" + v.source() + "\n")
		_ = hclsyntax.VisitAll(v.expr, func(part hclsyntax.Node) hcl.Diagnostics {
			switch part := part.(type) {
			case *hclsyntax.LiteralValueExpr:
				if s, known := literal(part); known {
					t.Strings = append(t.Strings, s)
				}
			case *hclsyntax.ConditionalExpr, *hclsyntax.IndexExpr:
				t.Uncertain = true
			case *hclsyntax.ForExpr:
				t.Uncertain = t.Uncertain || part.CondExpr != nil
			case *hclsyntax.FunctionCallExpr:
				t.Uncertain = t.Uncertain || !slices.Contains(keepsEveryItem, part.Name)
			case *hclsyntax.ScopeTraversalExpr:
				queue = append(queue, t.follow(Value{part, v.node}, namesOf(part.Traversal))...)
			}
			return nil
		})
	}
	t.Text = text.String()
	return t
}

// follow records the resource that a reference names, and returns the values that the reference leads to.
func (t *Trace) follow(reference Value, names []string) []Value {
	if names[0] == "each" {
		return []Value{reference.node.Get("for_each")}
	}
	if next := reference.step(true); next.expr != nil {
		return []Value{next}
	}
	n, rest := reference.node.In.lookup(names)
	if n == nil {
		return nil
	}
	if n.Type != "" || n.Kind == "module" {
		t.Nodes = append(t.Nodes, n)
	}
	t.Uncertain = t.Uncertain || len(rest) > 0 || n.value().expr == nil
	values := []Value{n.value()}
	if n.Child != nil {
		for _, output := range n.Child.Nodes {
			if output.Kind == "output" {
				values = append(values, output.value())
			}
		}
	}
	return values
}
