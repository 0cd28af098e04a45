package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxSourceSize stops locals that each repeat the previous one from making a copy grow exponentially.
const maxSourceSize = 64 << 10

// Source returns HCL that has this value in a module, and the node whose count or for_each that HCL
// needs, if any. The text is empty if the module cannot express the value.
func (v Value) Source(in *Instance) (text string, repeats *Node) {
	c := copier{in: in}
	if text = c.copy(v); text == "" {
		return "", nil
	}
	return text, c.repeats
}

// PlainSource is Source for HCL that depends on no resource, and so is known in every plan.
func (v Value) PlainSource(in *Instance) string {
	c := copier{in: in, plain: true}
	if text := c.copy(v); c.repeats == nil {
		return text
	}
	return ""
}

// copier rewrites an expression for another module. If that module cannot use a reference, the reference is
// replaced by its value.
type copier struct {
	in      *Instance
	plain   bool
	repeats *Node
	steps   int
}

func (c *copier) copy(v Value) string {
	if c.steps++; v.expr == nil || c.steps > maxSteps {
		return ""
	}
	text := v.source()
	start := v.expr.Range().Start.Byte
	references := hclsyntax.Variables(v.expr)
	slices.SortFunc(references, func(a, b hcl.Traversal) int { return b.SourceRange().Start.Byte - a.SourceRange().Start.Byte })
	for _, reference := range references {
		written := Value{&hclsyntax.ScopeTraversalExpr{Traversal: reference, SrcRange: reference.SourceRange()}, v.node}
		if c.canUse(written, namesOf(reference)) {
			continue
		}
		next := written.step(false)
		if next.expr == nil {
			next = written.configured()
		}
		from := reference.SourceRange().Start.Byte - start
		to := reference.SourceRange().End.Byte - start
		if text = splice(text[:from], c.copy(next), text[to:], next.expr); text == "" || len(text) > maxSourceSize {
			return ""
		}
	}
	return text
}

func (c *copier) canUse(reference Value, names []string) bool {
	here := reference.node.In == c.in
	switch names[0] {
	case "terraform":
		return true
	case "path":
		return here || names[len(names)-1] != "module"
	case "each", "count":
		if here && (c.repeats == nil || c.repeats == reference.node) {
			c.repeats = reference.node
			return true
		}
		return false
	}
	target, _ := reference.node.In.lookup(names)
	if !here || target == nil {
		return false
	}
	isMade := func(n *Node) bool { return n.Kind == "resource" || n.Kind == "module" && n.Child == nil }
	return !c.plain || !isMade(target) && !slices.ContainsFunc(Walk(Dependencies, isMade, target), isMade)
}

// configured follows a reference to a name or a place of a resource to the argument that sets it.
func (v Value) configured() Value {
	target, rest := v.node.In.lookup(namesOf(v.expr.(*hclsyntax.ScopeTraversalExpr).Traversal))
	rest = slices.DeleteFunc(slices.Clone(rest), func(name string) bool { return name == "0" })
	if target == nil || target.Kind != "resource" || len(rest) == 0 {
		return Value{}
	}
	if !slices.Contains([]string{"name", "namespace", "location", "region", "zone", "project", "project_id"}, rest[len(rest)-1]) {
		return Value{}
	}
	return target.Get(rest...)
}

// splice puts the text of an expression between two parts of another. It returns "" if that cannot be done.
func splice(before, text, after string, expr hclsyntax.Expression) string {
	if text == "" || before+after == "" {
		return text
	}
	switch expr.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
		if strings.HasPrefix(text, "<<") {
			return ""
		}
		interpolated := strings.HasSuffix(before, "${") && strings.HasPrefix(after, "}")
		if interpolated && text[0] == '"' && !strings.Contains(text, `\`) && !strings.HasSuffix(text, `$"`) {
			return strings.TrimSuffix(before, "${") + text[1:len(text)-1] + after[1:]
		}
	case *hclsyntax.ScopeTraversalExpr:
		if strings.ContainsAny(text, " \n") && !strings.ContainsAny(text[:1], `["{`) {
			text = "(" + text + ")"
		}
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		text = "(" + text + ")"
	}
	return before + text + after
}

func (v Value) source() string { return v.Span().String() }
