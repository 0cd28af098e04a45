package status

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

const (
	valueTooLarge = "works on a value of more than 16 MiB, which is the limit"
	// doubleBytes is the longest that a double can be when it is written out.
	doubleBytes = 330
	// bytesPerUnit is CEL's own price for text.
	bytesPerUnit = 10
)

// walkers are the functions that go through the whole of a list or a map. A list that holds
// another twice, or is added to itself, doubles for a few units, and CEL charges for a call only
// after it has run. So their arguments are weighed first.
var walkers = []string{
	operators.Equals, operators.NotEquals, operators.In,
	"format", "join", "flatten", "reverse", "slice", "distinct", "sort", "@sortByAssociatedKeys",
	"hasOnly", "hasAny", "hasAll", "hasExactly", "sets.contains", "sets.equivalent", "sets.intersects", "optional.unwrap", "unwrapOpt",
}

// boundedValues keeps one call from using time or memory beyond the limits.
func boundedValues(env *cel.Env) []cel.ProgramOption {
	return []cel.ProgramOption{
		cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
			call, ok := step.(interpreter.InterpretableCall)
			switch {
			case !ok:
				return step, nil
			case strings.HasPrefix(call.Function(), "json."), strings.HasPrefix(call.Function(), "yaml."):
				// CEL prices these above any limit, once they have run.
				return nil, fmt.Errorf("%s is not available; give the value as an output, and decode it in Terraform", call.Function())
			case !slices.Contains(walkers, call.Function()):
				return step, nil
			}
			run, err := implementation(env, call.Function())
			return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), weighingFirst(run)), err
		}),
		// CEL's own price for format leaves out the text that it builds.
		cel.CostTrackerOptions(cost.OverloadTracker(overloads.ExtFormatString, func(_ []ref.Val, result ref.Val) *uint64 {
			text, _ := result.(types.String)
			return new(1 + uint64(len(text))/bytesPerUnit)
		})),
	}
}

func weighingFirst(run functions.FunctionOp) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		for _, arg := range args {
			if budget := maxTextBytes; !fits(arg, &budget) {
				return types.NewErrFromString(valueTooLarge)
			}
		}
		return run(args...)
	}
}

// implementation returns what CEL itself runs for a function.
func implementation(env *cel.Env, name string) (functions.FunctionOp, error) {
	switch name {
	case operators.Equals:
		return func(args ...ref.Val) ref.Val { return types.Equal(args[0], args[1]) }, nil
	case operators.NotEquals:
		return func(args ...ref.Val) ref.Val { return types.Bool(types.Equal(args[0], args[1]) != types.True) }, nil
	}
	bindings, err := env.Functions()[name].Bindings()
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(bindings, func(binding *functions.Overload) bool { return binding.Operator == name })
	if at < 0 {
		return nil, fmt.Errorf("%s is not available", name)
	}
	binding := bindings[at]
	return func(args ...ref.Val) ref.Val {
		switch {
		case binding.OperandTrait != 0 && !args[0].Type().HasTrait(binding.OperandTrait):
			return types.NoSuchOverloadErr()
		case len(args) == 1 && binding.Unary != nil:
			return binding.Unary(args[0])
		case len(args) == 2 && binding.Binary != nil:
			return binding.Binary(args[0], args[1])
		default:
			return binding.Function(args...)
		}
	}, nil
}

// fits takes a value's size from budget, and stops as soon as that is spent.
func fits(value ref.Val, budget *int) bool {
	*budget -= valueBytes
	switch value := value.(type) {
	case types.String:
		*budget -= len(value)
	case types.Bytes:
		*budget -= len(value)
	case types.Double:
		*budget -= doubleBytes
	case *types.Optional:
		return !value.HasValue() || fits(value.GetValue(), budget)
	case traits.Mapper:
		for keys := value.Iterator(); keys.HasNext() == types.True; {
			if key := keys.Next(); !fits(key, budget) || !fits(value.Get(key), budget) {
				return false
			}
		}
	case traits.Lister:
		if size, _ := value.Size().(types.Int); size < 0 || int64(size) > int64(*budget/valueBytes) {
			return false
		}
		for items := value.Iterator(); items.HasNext() == types.True; {
			if !fits(items.Next(), budget) {
				return false
			}
		}
	}
	return *budget >= 0
}
