package config

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-readiness/internal/scan/edit"
)

// Mention is one place where a block names another block of its module.
type Mention struct {
	// Span is the address, or the whole item of depends_on.
	edit.Span
	By *Node
	// Argument is the top-level argument or nested block that it is in.
	Argument string
	// Rest are the indexes and attributes that follow the address.
	Rest []string
}

// Mentions returns every place in a node's module that names it.
func (n *Node) Mentions() (mentions []Mention) {
	length := strings.Count(n.Address, ".") + 1
	names := func(all []string) (rest []string, skipped int, found bool) {
		if len(all) > 0 && all[0] == "resource" {
			all = all[1:]
			skipped = 1
		}
		if len(all) < length || strings.Join(all[:length], ".") != n.Address {
			return nil, 0, false
		}
		return all[length:], skipped, true
	}
	for _, by := range n.In.Nodes {
		if by == n || by.Kind == "variable" || by.Kind != "module" && n.Child == nil && !slices.Contains(by.Refs, n) {
			continue
		}
		for _, item := range by.All("depends_on") {
			if _, _, found := names(splitAddress(item.Keyword())); found {
				mentions = append(mentions, Mention{Span: item.Span(), By: by, Argument: "depends_on"})
			}
		}
		for _, item := range by.body.Items {
			if keyOf(item) == "depends_on" {
				continue
			}
			for _, reference := range hclsyntax.Variables(item.ValueExpr) {
				if rest, skipped, found := names(namesOf(reference)); found {
					where := hcl.RangeBetween(reference[0].SourceRange(), reference[skipped+length-1].SourceRange())
					mentions = append(mentions, Mention{Span: n.In.Module.span(where), By: by, Argument: keyOf(item), Rest: rest})
				}
			}
		}
	}
	return mentions
}

// Readers returns the nodes that use a node's value, as opposed to only waiting for it.
func (n *Node) Readers() (readers []*Node) {
	for _, next := range n.dependents {
		var values []hclsyntax.Expression
		switch {
		case next.Kind == "variable" && slices.Contains(next.Refs, n) || next.Child == n.In && n.Kind == "output":
			readers = append(readers, next)
		case next.call != nil:
			values = slices.Concat(find(next.call.body, []string{"count"}), find(next.call.body, []string{"for_each"}))
		case next.Child == nil:
			for _, item := range next.body.Items {
				if keyOf(item) != "depends_on" {
					values = append(values, item.ValueExpr)
				}
			}
		}
		if slices.Contains(next.In.Referenced(hclsyntax.Variables(&hclsyntax.TupleConsExpr{Exprs: values})), n) {
			readers = append(readers, next)
		}
	}
	return readers
}

// Referenced returns the nodes that some references name in an instance.
func (in *Instance) Referenced(references []hcl.Traversal) (nodes []*Node) {
	for _, reference := range references {
		if n, _ := in.lookup(namesOf(reference)); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// References parses the body of a block, and returns its references.
func References(body string) ([]hcl.Traversal, error) {
	file, diags := hclsyntax.ParseConfig([]byte(body), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	return hclsyntax.Variables(asObject(file.Body.(*hclsyntax.Body))), nil
}

// Comments returns the comments inside a block, each on lines of its own.
func (n *Node) Comments() (comments []string) {
	text := []byte(n.Get().source())
	if !bytes.Contains(text, []byte("#")) && !bytes.Contains(text, []byte("//")) && !bytes.Contains(text, []byte("/*")) {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			comments = append(comments, string(bytes.TrimSpace(token.Bytes)))
		}
	}
	return comments
}

// Span returns where a value is written. For a nested block it runs from one brace to the other.
func (v Value) Span() edit.Span { return v.node.In.Module.span(v.expr.Range()) }

// Items returns the items of a list that is written out, and false for any other value.
func (v Value) Items() (items []Value, isList bool) {
	list, isList := v.expr.(*hclsyntax.TupleConsExpr)
	if isList {
		for _, item := range list.Exprs {
			items = append(items, Value{item, v.node})
		}
	}
	return items, isList
}

// Argument is an argument or a nested block.
type Argument struct {
	Name  string
	Value Value
}

// Arguments returns what a block or an object holds.
func (v Value) Arguments() (arguments []Argument) {
	if object, isObject := v.expr.(*hclsyntax.ObjectConsExpr); isObject {
		for _, item := range object.Items {
			arguments = append(arguments, Argument{keyOf(item), Value{item.ValueExpr, v.node}})
		}
	}
	return arguments
}

// Span returns where an argument is written, with its name.
func (a Argument) Span() edit.Span {
	span := a.Value.Span()
	span.Start = max(bytes.LastIndex(span.File.Text[:span.Start], []byte(a.Name)), 0)
	return span
}

func (m *Module) span(where hcl.Range) edit.Span {
	return edit.Span{File: m.sources[where.Filename], Start: where.Start.Byte, End: where.End.Byte}
}
