package provider

import (
	"errors"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/gate/schema"
)

// expressionArgs are the CEL arguments of a gate.
type expressionArgs struct {
	ReadyWhen  string            `tfsdk:"ready_when"`
	FailedWhen string            `tfsdk:"failed_when"`
	Outputs    map[string]string `tfsdk:"outputs"`
}

func (a expressionArgs) compile(scope *expr.Scope) (expr.Expressions, error) {
	outputs, err := compileOutputs(scope, a.Outputs)
	rule := expr.Expressions{Outputs: outputs}
	err = errors.Join(
		parseInto(&rule.ReadyWhen, "ready_when", a.ReadyWhen, scope.CompileBool),
		parseInto(&rule.FailedWhen, "failed_when", a.FailedWhen, scope.CompileBool),
		err,
	)
	return rule, err
}

// compileOutputs compiles the argument outputs. The result is nil if that is not set.
func compileOutputs(scope *expr.Scope, sources map[string]string) (map[string]*expr.Expression, error) {
	if sources == nil {
		return nil, nil
	}
	outputs := map[string]*expr.Expression{}
	var errs []error
	for name, source := range sources {
		expression, err := scope.Compile(source)
		outputs[name] = expression
		errs = append(errs, schema.On("outputs", err))
	}
	return outputs, errors.Join(errs...)
}

// hidden is the Public of an argument that may hold a secret which nothing can recognise, such as an expression.
func hidden(string) string { return "" }

// forOutputsOnly returns the arguments with a rule that anything meets, and whether there are outputs to read.
func (a expressionArgs) forOutputsOnly() (expressionArgs, bool) {
	return expressionArgs{ReadyWhen: "true", Outputs: a.Outputs}, len(a.Outputs) > 0
}
