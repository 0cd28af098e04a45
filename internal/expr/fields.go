package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"terraform-provider-readiness/internal/input"
)

// field is a place where an expression names a variable, or a part of one.
type field struct {
	// name is the field as messages show it, such as status.conditions[*].status.
	name string
	// path is the variable's name and then the keys. A nil key stands for every item of a list.
	path []ref.Val
	// literal is the constant that the field is compared with, if there is one.
	literal ref.Val
	// required means that the expression cannot be true unless that comparison is.
	required bool
	// iterated means that a macro such as exists loops over the field, whose items are then fields too.
	iterated bool
}

var comparisons = []string{
	operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
}

// namedFields lists the fields of the variables that an expression names.
func namedFields(root ast.NavigableExpr, variables []string) []field {
	var found []field
	for _, node := range ast.MatchDescendants(root, ast.KindMatcher(ast.IdentKind)) {
		f, ok := fieldAt(node, variables)
		if ok {
			if len(variables) == 1 {
				f.name = strings.TrimPrefix(f.name, variables[0]+".")
			}
			found = append(found, f)
		}
	}
	return found
}

// fieldAt follows the selections that start at an identifier.
func fieldAt(node ast.NavigableExpr, variables []string) (field, bool) {
	f, ok := identifier(node, variables)
	for ok {
		parent, _ := node.Parent()
		if parent == nil {
			break
		}
		if key := selectedKey(parent); key != nil {
			f.name += keyName(f, parent, key)
			f.path = append(f.path, key)
		} else if parent.AsCall().FunctionName() != "orValue" {
			f.literal, f.required = comparedLiteral(parent)
			f.iterated = parent.Kind() == ast.ComprehensionKind
			break
		}
		node = parent
	}
	return f, ok
}

// publicKeys are the maps whose keys are never secrets.
var publicKeys = []ref.Val{types.String("headers"), types.String("labels"), types.String("annotations")}

// hiddenKey stands in a field's name for a key that may come from a sensitive variable.
const hiddenKey = "[…]"

// keyName returns how messages show the key that a node selects from f.
func keyName(f field, node ast.Expr, key ref.Val) string {
	text, isText := key.(types.String)
	if !isText {
		return fmt.Sprintf("[%v]", key)
	}
	quoted := node.Kind() != ast.SelectKind && node.AsCall().FunctionName() != operators.OptSelect
	if input.LooksLikeToken(string(text)) || (quoted && !slices.Contains(publicKeys, f.path[len(f.path)-1])) {
		return hiddenKey
	}
	return "." + string(text)
}

// showsKey reports whether messages may show a key, because it is in the name of a field.
func (e *Expression) showsKey(key string) bool {
	return slices.ContainsFunc(e.fields, func(f field) bool {
		return slices.Contains(f.path, ref.Val(types.String(key))) && strings.Contains("."+f.name, "."+key)
	})
}

// constants lists the literals of an expression.
func constants(root ast.NavigableExpr) []ref.Val {
	var found []ref.Val
	for _, node := range ast.MatchDescendants(root, ast.KindMatcher(ast.LiteralKind)) {
		found = append(found, node.AsLiteral())
	}
	return found
}

// identifier resolves a variable, or the loop variable of a macro such as exists.
func identifier(node ast.NavigableExpr, variables []string) (field, bool) {
	name := node.AsIdent()
	for child := node; ; {
		parent, ok := child.Parent()
		if !ok {
			return field{name: name, path: []ref.Val{types.String(name)}}, slices.Contains(variables, name)
		}
		if loop := parent.AsComprehension(); parent.Kind() == ast.ComprehensionKind && loop.IterVar() == name && loop.IterRange().ID() != child.ID() {
			list := parent.Children()[0]
			for list.Kind() == ast.SelectKind {
				list = list.Children()[0]
			}
			if list.Kind() != ast.IdentKind || loop.HasIterVar2() {
				return field{}, false
			}
			f, ok := fieldAt(list, variables)
			return field{name: f.name + "[*]", path: append(f.path, nil)}, ok
		}
		child = parent
	}
}

// selectedKey returns the constant key of a selection or an index, and nil for any other node.
func selectedKey(node ast.Expr) ref.Val {
	if node.Kind() == ast.SelectKind {
		return types.String(node.AsSelect().FieldName())
	}
	switch call := node.AsCall(); call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return call.Args()[1].AsLiteral()
	default:
		return nil
	}
}

func comparedLiteral(node ast.NavigableExpr) (literal ref.Val, required bool) {
	call := node.AsCall()
	if !slices.Contains(comparisons, call.FunctionName()) {
		return nil, false
	}
	if literal = call.Args()[1].AsLiteral(); literal == nil {
		literal = call.Args()[0].AsLiteral()
	}
	required = call.FunctionName() != operators.NotEquals
	for parent, ok := node.Parent(); ok; parent, ok = parent.Parent() {
		required = required && parent.AsCall().FunctionName() == operators.LogicalAnd
	}
	return literal, required
}

// values returns what the field holds: nothing if it is missing, and several values if it is
// inside a list.
func (f field) values(in Input) []ref.Val {
	values := []ref.Val{types.DefaultTypeAdapter.NativeToValue(in.Variables)}
	for _, key := range f.path {
		var next []ref.Val
		for _, value := range values {
			if list, ok := value.(traits.Lister); ok && key == nil {
				for items := list.Iterator(); items.HasNext() == types.True; {
					next = append(next, items.Next())
				}
			} else if parent, ok := value.(traits.Indexer); ok && key != nil {
				next = append(next, parent.Get(key))
			}
		}
		values = slices.DeleteFunc(next, types.IsError)
	}
	return values
}
