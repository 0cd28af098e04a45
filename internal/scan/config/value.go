package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// maxSteps limits how many references are followed, in case they form a cycle.
const maxSteps = 200

// Value is an expression, with the node in which it is written. The zero Value is an argument that is not set.
type Value struct {
	expr hclsyntax.Expression
	node *Node
}

// Get returns the first value at a path of nested blocks and arguments. With no path it returns the body.
func (n *Node) Get(path ...string) Value { return Value{n.body, n}.Get(path...) }

// All returns every value at a path, with a list as its items.
func (n *Node) All(path ...string) []Value {
	var items []Value
	for _, expr := range find(n.body, path) {
		list, isList := expr.(*hclsyntax.TupleConsExpr)
		if !isList {
			list = &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{expr}}
		}
		for _, item := range list.Exprs {
			items = append(items, Value{item, n})
		}
	}
	return items
}

// Keyword returns an argument that is a string or a bare name, such as `source` or `provider`.
func (b *Block) Keyword(path ...string) string {
	if found := find(b.body, path); len(found) > 0 {
		return keyword(found[0])
	}
	return ""
}

// Get returns the first value at a path inside an object.
func (v Value) Get(path ...string) Value {
	if found := find(v.expr, path); len(found) > 0 {
		return Value{found[0], v.node}
	}
	return Value{}
}

// find descends through objects, lists of objects and dynamic blocks.
func find(expr hclsyntax.Expression, path []string) (found []hclsyntax.Expression) {
	if len(path) == 0 {
		return []hclsyntax.Expression{expr}
	}
	switch expr := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, item := range expr.Exprs {
			found = append(found, find(item, path)...)
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range expr.Items {
			switch keyOf(item) {
			case path[0]:
				found = append(found, find(item.ValueExpr, path[1:])...)
			case "dynamic":
				found = append(found, find(item.ValueExpr, slices.Insert(slices.Clone(path), 1, "content"))...)
			}
		}
	}
	return found
}

// Keyword is Block.Keyword for a value.
func (v Value) Keyword() string { return keyword(v.expr) }

// DependsOn returns the nodes that a block's depends_on names. In JSON, and before Terraform 0.12, its items are strings.
func (n *Node) DependsOn() (named []*Node) {
	for _, item := range n.All("depends_on") {
		if target, _ := n.In.lookup(splitAddress(item.Keyword())); target != nil {
			named = append(named, target)
		}
	}
	return named
}

func splitAddress(address string) []string {
	return strings.FieldsFunc(address, func(r rune) bool { return r == '.' || r == '[' })
}

// IsWritten reports whether the argument is there, whatever its value.
func (v Value) IsWritten() bool { return v.expr != nil }

// Text returns the value's HCL as it is written, or "" if it is not set.
func (v Value) Text() string {
	if v.expr == nil {
		return ""
	}
	return v.source()
}

// IsSet reports whether the argument is there, and is not known to be null.
func (v Value) IsSet() bool {
	constant, known := v.resolve(true).expr.(*hclsyntax.LiteralValueExpr)
	return v.expr != nil && (!known || !constant.Val.IsNull())
}

// Literal returns a string, number or bool as text, if the files fix it. Variables have their defaults.
func (v Value) Literal() (text string, known bool) { return literal(v.resolve(true).expr) }

// Instance returns the use of the module in which a value is written.
func (v Value) Instance() *Instance { return v.node.In }

// Resolved returns the value that a reference leads to. It stops at a root variable, which a run may set.
func (v Value) Resolved() Value { return v.resolve(false) }

// IsEmpty reports whether a count or for_each is known to make no instances.
func (v Value) IsEmpty() bool {
	switch expr := v.resolve(true).expr.(type) {
	case *hclsyntax.TupleConsExpr:
		return len(expr.Exprs) == 0
	case *hclsyntax.ObjectConsExpr:
		return len(expr.Items) == 0
	default:
		text, _ := literal(expr)
		return text == "0"
	}
}

// Target returns the resource and the attribute that a value refers to, or nil if the value is not a plain reference.
func (v Value) Target() (target *Node, attribute string) {
	v = v.resolve(false)
	if reference, ok := v.expr.(*hclsyntax.ScopeTraversalExpr); ok {
		if n, rest := v.node.In.lookup(namesOf(reference.Traversal)); n != nil && len(rest) > 0 {
			return n, rest[len(rest)-1]
		}
	}
	return nil, ""
}

// Identity returns a key that two values share if they are sure to be equal, or are attributes of the same resource.
func (v Value) Identity() string {
	if !v.IsSet() {
		return ""
	}
	v = v.resolve(false)
	if text, known := literal(v.expr); known {
		return strconv.Quote(text)
	}
	if n, _ := v.Target(); n != nil && n.Type != "" && n.Repetition() == "" {
		return fmt.Sprintf("%p", n)
	}
	return fmt.Sprintf("%p %s", v.node.In, v.source())
}

// Repetition returns "count", "for_each" or "".
func (b *Block) Repetition() string {
	for _, argument := range []string{"count", "for_each"} {
		if len(find(b.body, []string{argument})) > 0 {
			return argument
		}
	}
	return ""
}

// value returns what a variable, local or output is set to.
func (n *Node) value() Value {
	switch n.Kind {
	case "local", "output":
		return n.Get("value")
	case "variable":
		if n.In.Call != nil && n.In.Call.Get(n.Name).expr != nil {
			return n.In.Call.Get(n.Name)
		}
		return n.Get("default")
	}
	return Value{}
}

// step follows one reference, and returns the zero Value if there is none to follow.
// It follows a root variable to its default only if rootDefaults is true, since a run may set another value.
func (v Value) step(rootDefaults bool) Value {
	switch expr := v.expr.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return Value{expr.Wrapped, v.node}
	case *hclsyntax.ParenthesesExpr:
		return Value{expr.Expression, v.node}
	case *hclsyntax.FunctionCallExpr:
		if len(expr.Args) == 1 && slices.Contains([]string{"toset", "tolist", "tostring"}, expr.Name) {
			return Value{expr.Args[0], v.node}
		}
	case *hclsyntax.ScopeTraversalExpr:
		names := namesOf(expr.Traversal)
		if names[0] == "self" && len(names) > 1 {
			return v.node.Get(names[1:]...)
		}
		n, rest := v.node.In.lookup(names)
		if n == nil || n.Kind == "variable" && n.In.Call == nil && !rootDefaults {
			break
		}
		return n.value().Get(rest...)
	}
	return Value{}
}

// resolve follows references as far as they go, and takes the branch of a conditional whose condition is known.
func (v Value) resolve(rootDefaults bool) Value {
	for range maxSteps {
		next := v.step(rootDefaults)
		if conditional, ok := v.expr.(*hclsyntax.ConditionalExpr); ok {
			condition := Value{conditional.Condition, v.node}
			for i := 0; i < maxSteps && condition.step(rootDefaults).expr != nil; i++ {
				condition = condition.step(rootDefaults)
			}
			switch text, _ := literal(condition.expr); text {
			case "true":
				next = Value{conditional.TrueResult, v.node}
			case "false":
				next = Value{conditional.FalseResult, v.node}
			}
		}
		if next.expr == nil {
			break
		}
		v = next
	}
	return v
}

func literal(expr hclsyntax.Expression) (string, bool) {
	switch expr := expr.(type) {
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range expr.Parts {
			piece, known := literal(part)
			if !known {
				return "", false
			}
			text.WriteString(piece)
		}
		return text.String(), true
	case *hclsyntax.LiteralValueExpr:
		switch value := expr.Val; {
		case value.IsNull() || !value.IsKnown():
		case value.Type() == cty.String:
			return value.AsString(), true
		case value.Type() == cty.Bool:
			return strconv.FormatBool(value.True()), true
		case value.Type() == cty.Number:
			number, _ := value.AsBigFloat().Float64()
			return fmt.Sprint(number), true
		}
	}
	return "", false
}
