package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Marker matches what a script has in place of an interpolation.
var Marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`__value_\d+__`) })

// These limits stop render where locals that each repeat the previous one would make the text grow exponentially.
const (
	maxRenderedParts = 20_000
	maxRenderedBytes = 1 << 20
)

// render returns the text of a command, with a list's items and a conditional's branches on lines of
// their own. An interpolation that is itself a command is expanded, and any other becomes a Marker.
func (s *Script) render(v Value) string {
	var out strings.Builder
	rendered := 0
	var render func(expr hclsyntax.Expression, n *Node, depth int)
	render = func(expr hclsyntax.Expression, n *Node, depth int) {
		if rendered++; expr == nil || rendered > maxRenderedParts || out.Len() > maxRenderedBytes {
			return
		}
		written := Value{expr, n}
		resolved := written.resolve(false)
		if _, isText := resolved.expr.(*hclsyntax.LiteralValueExpr); !isText && depth > 0 && !isCommand(resolved) {
			resolved = Value{}
		}
		parts, separator := partsOf(resolved.expr)
		if text, known := literal(resolved.expr); known {
			out.WriteString(text)
		} else if len(parts) == 0 || depth > maxModuleDepth {
			fmt.Fprintf(&out, "__value_%d__", len(s.values))
			s.values = append(s.values, written)
		} else {
			switch resolved.expr.(type) {
			case *hclsyntax.ConditionalExpr, *hclsyntax.ForExpr:
				s.Varies = true
			}
			for i, part := range parts {
				if i > 0 {
					out.WriteString(separator)
				}
				render(part, resolved.node, depth+1)
			}
		}
	}
	render(v.expr, v.node, 0)
	return out.String()
}

// isCommand reports whether an interpolated value looks like shell code, and not like a name that the script uses.
func isCommand(v Value) bool {
	_, isReference := v.expr.(*hclsyntax.ScopeTraversalExpr)
	if isReference {
		return false
	}
	_, isTemplate := v.expr.(*hclsyntax.TemplateExpr)
	if text := v.source(); strings.Contains(text, ".sh") || isTemplate && strings.HasPrefix(text, `"${path.`) {
		return true
	}
	hasWords := false
	_ = hclsyntax.VisitAll(v.expr, func(part hclsyntax.Node) hcl.Diagnostics {
		if constant, isConstant := part.(*hclsyntax.LiteralValueExpr); isConstant {
			text, _ := literal(constant)
			hasWords = hasWords || strings.ContainsAny(text, " \n")
		}
		return nil
	})
	return hasWords
}

func partsOf(expr hclsyntax.Expression) (parts []hclsyntax.Expression, separator string) {
	switch expr := expr.(type) {
	case *hclsyntax.TemplateExpr:
		return expr.Parts, ""
	case *hclsyntax.TemplateJoinExpr:
		return []hclsyntax.Expression{expr.Tuple}, ""
	case *hclsyntax.TupleConsExpr:
		return expr.Exprs, "\n"
	case *hclsyntax.ConditionalExpr:
		return []hclsyntax.Expression{expr.TrueResult, expr.FalseResult}, "\n"
	case *hclsyntax.ForExpr:
		return []hclsyntax.Expression{expr.ValExpr}, "\n"
	case *hclsyntax.FunctionCallExpr:
		switch {
		case len(expr.Args) == 0:
		case expr.Name == "file" || expr.Name == "templatefile":
			return expr.Args[:1], "\n" // A script's path runs that script.
		case expr.Name == "join" && len(expr.Args) == 2:
			if items, isList := expr.Args[1].(*hclsyntax.TupleConsExpr); isList {
				separator, _ = literal(expr.Args[0])
				return items.Exprs, separator
			}
			return expr.Args[1:], "\n"
		case slices.Contains([]string{"concat", "flatten", "compact", "format", "trimspace", "chomp"}, expr.Name):
			return expr.Args, "\n"
		}
	}
	return nil, ""
}
