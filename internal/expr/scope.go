package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
)

// Type is the type of a variable.
type Type = *cel.Type

// The types that a variable can have.
var (
	Int       = cel.IntType
	String    = cel.StringType
	StringMap = cel.MapType(cel.StringType, cel.StringType)
	// Map is a JSON object.
	Map = cel.MapType(cel.StringType, cel.DynType)
	// JSON is any JSON value.
	JSON = cel.DynType
)

// Scope is the set of variables that an expression may use.
type Scope struct {
	names   []string
	example string
	// env is built on first use, so that it does not slow the provider's start.
	env func() (*cel.Env, error)
}

// Object is the scope with one variable, `object`. ObjectInput gives it a value.
var Object = NewScope(`object.status.phase == "Running"`, map[string]Type{"object": Map})

// NewScope declares variables. A syntax error shows the example.
func NewScope(example string, variables map[string]Type) *Scope {
	env := sync.OnceValues(func() (*cel.Env, error) {
		options := []cel.EnvOption{
			cel.OptionalTypes(),
			cel.CrossTypeNumericComparisons(true),
			cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
			ext.Strings(), ext.Encoders(), ext.Lists(), ext.Sets(), ext.TwoVarComprehensions(),
		}
		for name, variableType := range variables {
			options = append(options, cel.Variable(name, variableType))
		}
		base, err := cel.NewEnv(append(options, boundedStringFunctions()...)...)
		if err != nil {
			return nil, err
		}
		return withBoundedListFunctions(base)
	})
	return &Scope{names: slices.Sorted(maps.Keys(variables)), example: example, env: env}
}

// Compile compiles an expression of any type, as an output may be. The error does not quote the source.
func (s *Scope) Compile(source string) (*Expression, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("the expression has %d bytes, and the limit is %d KiB", len(source), MaxBytes>>10)
	}
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	env, err := s.env()
	if err != nil {
		return nil, fmt.Errorf("setting up CEL: %w", err)
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, fmt.Errorf("this is not a valid CEL expression over `%s`, such as %s:\n%s", strings.Join(s.names, "`, `"), s.example, describeIssues(issues))
	}
	root := ast.NavigateAST(checked.NativeRep())
	if err := refuseUnboundedCalls(root); err != nil {
		return nil, err
	}
	program, err := env.Program(checked, limits()...)
	if err != nil {
		return nil, fmt.Errorf("this is not a valid CEL expression: %s", describeMessage(err.Error()))
	}
	return &Expression{
		source:     source,
		positions:  checked.NativeRep().SourceInfo(),
		constants:  constants(root),
		fields:     namedFields(root, s.names),
		resultType: checked.OutputType(),
		program:    program,
	}, nil
}

// CompileBool compiles an expression that must be true or false, such as ready_when.
func (s *Scope) CompileBool(source string) (*Expression, error) {
	e, err := s.Compile(source)
	if err != nil {
		return nil, err
	}
	if kind := e.resultType.Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("the expression must be true or false, but its type is %s", e.resultType)
	}
	return e, nil
}
