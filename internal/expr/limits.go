package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

const (
	// MaxBytes is the longest that an expression may be.
	MaxBytes = 16 << 10
	// maxCost is what the Kubernetes API server allows one of its own expressions.
	maxCost = 1_000_000
	// maxValueBytes is the largest value that an expression may work on.
	maxValueBytes = 16 << 20
	// bytesPerElement is what a number, a list item or a map entry counts toward maxValueBytes.
	bytesPerElement = 16
	// maxDepth is how deeply encoding/json lets a value be nested.
	maxDepth = 10_000
	// interruptEvery is how many steps of a loop run between two checks of the context.
	interruptEvery = 1
	// measureEvery is how many steps of a loop run between two checks of the memory limit, after the first.
	// CEL measures the whole of the list that map or filter is building each time.
	measureEvery = 32

	tooLarge  = "works on a value of more than 16 MiB, which is the limit"
	tooCostly = "costs more than a million CEL units, which is the limit"
)

// limits bounds the time and memory of one evaluation. The cost limit alone does not bound
// memory: a list that contains another list twice doubles in size for a few cost units.
func limits() []cel.ProgramOption {
	const maxElements = maxValueBytes / bytesPerElement
	sizes := types.NewSizeCalculator(
		types.SizeCalculatorMaxDepth(maxDepth),
		types.SizeCalculatorMaxTraversal(maxElements),
		types.SizeCalculatorStringUnitLength(bytesPerElement),
	)
	return []cel.ProgramOption{
		cel.CostLimit(maxCost),
		cel.MemoryLimit(maxElements),
		cel.MemoryTracking(types.MemoryTrackerSizeCalculator(sizes), types.MemoryTrackerSampleInterval(measureEvery)),
		cel.InterruptCheckFrequency(interruptEvery),
	}
}

// refuseUnboundedCalls refuses the JSON and YAML functions. CEL gives them a cost above any
// limit, so they would always fail, but only during the wait.
func refuseUnboundedCalls(root ast.NavigableExpr) error {
	for _, call := range ast.MatchDescendants(root, ast.KindMatcher(ast.CallKind)) {
		if name := call.AsCall().FunctionName(); strings.HasPrefix(name, "json.") || strings.HasPrefix(name, "yaml.") {
			return fmt.Errorf("%s is not available; give the value as an output, and decode it in Terraform", name)
		}
	}
	return nil
}

// quadraticFunctions compare each item of one list with each item of another, or of the same one.
var quadraticFunctions = []string{
	"distinct", "hasAll", "hasAny", "hasExactly", "hasOnly", "sets.contains", "sets.equivalent", "sets.intersects",
}

// withBoundedListFunctions makes quadraticFunctions check the cost limit before they run. CEL charges
// for a call only after it, which can be minutes later.
func withBoundedListFunctions(env *cel.Env) (*cel.Env, error) {
	var options []cel.EnvOption
	for _, name := range quadraticFunctions {
		declared := env.Functions()[name]
		bindings, err := declared.Bindings()
		if err != nil {
			return nil, err
		}
		for _, overload := range declared.OverloadDecls() {
			original := bindings[slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == overload.ID() })]
			declare := cel.Overload
			if overload.IsMemberFunction() {
				declare = cel.MemberOverload
			}
			binding := cel.FunctionBinding(boundedComparisons(original))
			options = append(options, cel.Function(name, declare(overload.ID(), overload.ArgTypes(), overload.ResultType(), binding)))
		}
	}
	return env.Extend(options...)
}

func boundedComparisons(original *functions.Overload) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		first, last := args[0], args[len(args)-1]
		switch {
		case length(first)*length(last) > maxCost:
			return types.NewErrFromString(tooCostly)
		case len(args) == 1:
			return original.Unary(first)
		default:
			return original.Binary(first, last)
		}
	}
}

func length(value ref.Val) types.Int {
	list, ok := value.(traits.Lister)
	if !ok {
		return 0
	}
	size, _ := list.Size().(types.Int)
	return size
}

// boundedStringFunctions overrides replace and join, whose result can be as long as the lengths
// of their arguments multiplied. CEL applies its limits only after a call, which is too late.
func boundedStringFunctions() []cel.EnvOption {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	return []cel.EnvOption{
		cel.Function("replace",
			cel.MemberOverload("string_replace_string_string", []*cel.Type{text, text, text}, text, cel.FunctionBinding(boundedReplace)),
			cel.MemberOverload("string_replace_string_string_int", []*cel.Type{text, text, text, cel.IntType}, text, cel.FunctionBinding(boundedReplace))),
		cel.Function("join",
			cel.MemberOverload("list_join", []*cel.Type{texts}, text, cel.FunctionBinding(boundedJoin)),
			cel.MemberOverload("list_join_string", []*cel.Type{texts, text}, text, cel.FunctionBinding(boundedJoin))),
	}
}

func boundedReplace(args ...ref.Val) ref.Val {
	text, old, replacement := fmt.Sprint(args[0]), fmt.Sprint(args[1]), fmt.Sprint(args[2])
	count := int64(strings.Count(text, old))
	if most, ok := args[len(args)-1].(types.Int); ok && most >= 0 {
		count = min(count, int64(most))
	}
	if count*int64(len(replacement)) > maxValueBytes {
		return types.NewErrFromString(tooLarge)
	}
	return types.String(strings.Replace(text, old, replacement, int(count)))
}

func boundedJoin(args ...ref.Val) ref.Val {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	separator, _ := args[len(args)-1].(types.String)
	var parts []string
	size := 0
	for items := list.Iterator(); items.HasNext() == types.True; {
		part, ok := items.Next().(types.String)
		if !ok {
			return types.NoSuchOverloadErr()
		}
		if size += len(part) + len(separator); size > maxValueBytes {
			return types.NewErrFromString(tooLarge)
		}
		parts = append(parts, string(part))
	}
	return types.String(strings.Join(parts, string(separator)))
}
