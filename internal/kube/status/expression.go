package status

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"terraform-provider-readiness/internal/wait"
)

const (
	// MaxExpressionBytes is the longest that an expression may be.
	MaxExpressionBytes = 16 << 10
	// maxCost is what the Kubernetes API server allows one of its own expressions.
	maxCost = 1_000_000
	// interruptEvery is how many steps of a loop run between two looks at the context.
	interruptEvery = 100
)

// environment is built on first use, to keep it out of the provider's start.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append([]cel.EnvOption{
		cel.Variable("object", cel.MapType(cel.StringType, cel.DynType)),
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		ext.Strings(), ext.Encoders(), ext.Lists(), ext.Sets(), ext.TwoVarComprehensions(),
	}, boundedText()...)...)
})

// Expression is compiled CEL over the variable `object`. It may be used concurrently.
type Expression struct {
	source, line string
	paths        []string
	result       *cel.Type
	program      cel.Program
}

// Compile compiles an expression of any type, for Outputs.
func Compile(source string) (*Expression, error) {
	if len(source) > MaxExpressionBytes {
		return nil, fmt.Errorf("the expression has %d bytes, and the limit is %d KiB", len(source), MaxExpressionBytes>>10)
	}
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	env, err := environment()
	if err != nil {
		return nil, fmt.Errorf("setting up CEL: %w", err)
	}
	checked, issues := env.Compile(source)
	if err := issues.Err(); err != nil {
		return nil, fmt.Errorf("this is not a valid CEL expression over `object`, such as object.status.phase == \"Running\":\n%w", err)
	}
	program, err := env.Program(checked, append(boundedValues(env), cel.CostLimit(maxCost), cel.InterruptCheckFrequency(interruptEvery))...)
	if err != nil {
		return nil, fmt.Errorf("this is not a valid CEL expression: %w", err)
	}
	return &Expression{source: source, line: wait.OneLine(source), paths: statusPaths(source), result: checked.OutputType(), program: program}, nil
}

// CompileTest compiles an expression that must be true or false, such as ready_when.
func CompileTest(source string) (*Expression, error) {
	e, err := Compile(source)
	if err != nil {
		return nil, err
	}
	if kind := e.result.Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("the expression must be true or false, but its type is %s", e.result)
	}
	return e, nil
}

// String returns the source on one line, shortened if it is long.
func (e *Expression) String() string { return e.line }

// mentions says whether the source has text as a string literal.
func (e *Expression) mentions(text string) bool {
	return strings.Contains(e.source, `"`+text+`"`) || strings.Contains(e.source, `'`+text+`'`)
}

// Holds judges by the expression alone, as a ready_when, with no regard to deletion or generations.
func (e *Expression) Holds(ctx context.Context, content map[string]any) wait.Verdict {
	holds, trouble := e.test(ctx, view(content))
	switch {
	case trouble != nil:
		return trouble.verdict("ready_when")
	case holds:
		return wait.Verdict{State: wait.Ready, Reason: "ready_when is true"}
	default:
		return wait.Verdict{Reason: "ready_when is false: " + e.line, Detail: e.readings(content)}
	}
}

// trouble is why an expression gave no value.
type trouble struct {
	// text follows the expression's name in a reason.
	text string
	// missing means that it read something which is not there yet.
	missing bool
	// final means that looking again will not help.
	final bool
}

func (t *trouble) verdict(name string) wait.Verdict {
	switch {
	case t.final:
		return wait.Failedf("%s %s", name, t.text).Hintf("Correct the expression.")
	case t.missing:
		return wait.Pendingf("%s %s", name, t.text).Hintf("If the field never appears, check its spelling, or allow for its absence with has().")
	default:
		return wait.Pendingf("%s %s", name, t.text).Hintf("Check the expression against the types of the object's fields.")
	}
}

func (e *Expression) test(ctx context.Context, o object) (bool, *trouble) {
	value, t := e.evaluate(ctx, o)
	if t != nil {
		return false, t
	}
	truth, ok := value.(types.Bool)
	if !ok {
		return false, &trouble{text: "must be true or false, but its type is " + value.Type().TypeName(), final: true}
	}
	return bool(truth), nil
}

func (e *Expression) evaluate(ctx context.Context, o object) (ref.Val, *trouble) {
	value, _, err := e.program.ContextEval(ctx, map[string]any{"object": map[string]any(o.fields)})
	if ctx.Err() != nil {
		return nil, &trouble{text: "was interrupted"}
	}
	if err != nil {
		return nil, e.explain(err, o)
	}
	if optional, ok := value.(*types.Optional); ok {
		value = types.NullValue
		if optional.HasValue() {
			value = optional.GetValue()
		}
	}
	if value == types.NullValue {
		return nil, &trouble{text: "has no value yet", missing: true}
	}
	return value, nil
}

// explain keeps CEL's own text away from a Secret, since that text can quote any value.
func (e *Expression) explain(err error, o object) *trouble {
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && cancelled.Cause == interpreter.CostLimitExceeded {
		return &trouble{text: fmt.Sprintf("costs more than %d CEL units on this object, which is the limit", maxCost), final: true}
	}
	text := err.Error()
	key, noKey := strings.CutPrefix(text, "no such key: ")
	switch {
	case text == textTooLong, text == valueTooLarge:
		return &trouble{text: text, final: true}
	case noKey && strings.Contains(e.source, key):
		return &trouble{text: fmt.Sprintf("reads the field %q, which is not there yet", wait.OneLine(key)), missing: true}
	case noKey, strings.HasPrefix(text, "optional.none() dereference"):
		return &trouble{text: "reads a field that is not there yet", missing: true}
	case strings.HasPrefix(text, "index out of bounds"), strings.HasPrefix(text, "index '"):
		return &trouble{text: "reads a list item that is not there yet", missing: true}
	case o.isSecret():
		return &trouble{text: "could not be evaluated; CEL's message is withheld because it may quote the Secret"}
	default:
		return &trouble{text: "could not be evaluated: " + wait.OneLine(text)}
	}
}
