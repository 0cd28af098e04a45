package expr

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"terraform-provider-readiness/internal/wait"
)

// Expression is compiled CEL. It may be used concurrently.
type Expression struct {
	source     string
	positions  *ast.SourceInfo
	fields     []field
	constants  []ref.Val
	resultType *cel.Type
	program    cel.Program
}

// Input is what an expression is evaluated on.
type Input struct {
	// Variables holds the values by name. An expression that reads a variable which is left out,
	// such as the JSON of a body that is not JSON, is treated like one that reads a missing field.
	Variables map[string]any
	// Sensitive keeps every value out of the verdict.
	Sensitive bool
}

// ObjectInput is the Input for an expression of the scope Object.
func ObjectInput(object map[string]any) Input {
	return Input{Variables: map[string]any{"object": object}}
}

// HasLiteral reports whether the source contains text as a string literal.
func (e *Expression) HasLiteral(text string) bool {
	return strings.Contains(e.source, `"`+text+`"`) || strings.Contains(e.source, `'`+text+`'`)
}

// Bool evaluates the expression. ok is false if that fails, or the result is not a boolean.
func (e *Expression) Bool(ctx context.Context, in Input) (result, ok bool) {
	result, err := e.evalBool(ctx, in)
	return result, err == nil
}

// evalError says why an expression gave no value.
type evalError struct {
	// text is the rest of a sentence that starts with the name of the argument, such as "ready_when".
	text string
	// missing means that the expression read something that is not there yet.
	missing bool
	// permanent means that retrying will not help.
	permanent bool
	// interrupted means that the check ended first.
	interrupted bool
}

// errorVerdict returns the verdict for an error of the expression in the named argument.
func (e *Expression) errorVerdict(argument string, err *evalError, in Input) wait.Verdict {
	switch {
	case err.permanent:
		return wait.Failedf("%s %s", argument, err.text).Hintf("Correct the expression.")
	case err.interrupted:
		return wait.Pendingf("%s %s", argument, err.text).Hintf("If that repeats, the expression takes longer than a check may: look for a search inside a loop.")
	case err.missing:
		return wait.Pendingf("%s %s", argument, err.text).Hintf("If the field never appears, check its spelling, or allow for its absence with has().")
	default:
		return e.WithValues(wait.Pendingf("%s %s", argument, err.text), in).Hintf("Check the expression against the types of the fields that it reads.")
	}
}

func (e *Expression) evalBool(ctx context.Context, in Input) (bool, *evalError) {
	value, err := e.eval(ctx, in)
	if err != nil {
		return false, err
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, &evalError{text: "must be true or false, but its type is " + value.Type().TypeName(), permanent: true}
	}
	return bool(result), nil
}

func (e *Expression) eval(ctx context.Context, in Input) (ref.Val, *evalError) {
	value, err := e.run(ctx, in)
	if ctx.Err() != nil {
		return nil, &evalError{text: "was interrupted", interrupted: true}
	}
	if err != nil {
		return nil, e.classify(err)
	}
	if optional, ok := value.(*types.Optional); ok {
		value = types.NullValue
		if optional.HasValue() {
			value = optional.GetValue()
		}
	}
	if value == types.NullValue {
		return nil, &evalError{text: "has no value yet", missing: true}
	}
	return value, nil
}

// run evaluates the program, and returns when ctx ends. CEL notices that only between the steps of a loop,
// so a long call, such as a search in a large body, is left to finish by itself.
func (e *Expression) run(ctx context.Context, in Input) (ref.Val, error) {
	type result struct {
		value ref.Val
		err   error
	}
	done := make(chan result, 1)
	variables := in.celVariables()
	go func() {
		value, _, err := e.program.ContextEval(ctx, variables)
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// classify turns a CEL error into an evalError. It has to read CEL's messages, because cel-go has no error
// types for missing values.
func (e *Expression) classify(err error) *evalError {
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		switch cancelled.Cause {
		case interpreter.CostLimitExceeded:
			return &evalError{text: tooCostly, permanent: true}
		case interpreter.MemoryLimitExceeded:
			return &evalError{text: tooLarge, permanent: true}
		}
	}
	text := err.Error()
	key, noKey := strings.CutPrefix(text, "no such key: ")
	variable, noVariable := strings.CutPrefix(text, "no such attribute(s): ")
	switch {
	case text == tooLarge, text == tooCostly:
		return &evalError{text: text, permanent: true}
	case noVariable:
		return &evalError{text: fmt.Sprintf("reads %s, which has no value yet", variable), missing: true}
	case noKey && e.showsKey(key):
		return &evalError{text: fmt.Sprintf("reads the field %q, which is not there yet", wait.OneLine(key)), missing: true}
	case noKey, strings.HasPrefix(text, "optional.none() dereference"):
		return &evalError{text: "reads a field that is not there yet" + e.positionOf(err), missing: true}
	case strings.HasPrefix(text, "index out of bounds"), strings.HasPrefix(text, "index '"):
		return &evalError{text: "reads a list item that is not there yet", missing: true}
	default:
		return &evalError{text: "could not be evaluated: " + describeMessage(text) + e.positionOf(err)}
	}
}

// positionOf says where in the expression an error arose.
func (e *Expression) positionOf(err error) string {
	if celErr, ok := errors.AsType[*types.Err](err); ok {
		return position(e.positions.GetStartLocation(celErr.NodeID()))
	}
	return ""
}
