package gate

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// refreshMessages says what the check of a refresh found, and what follows from it.
func (g *gateResource[E, Args, Out]) refreshMessages(ctx context.Context, result waitResult, b binding[Out], seen refreshCheck[Out], mode string) diag.Diagnostics {
	var diags diag.Diagnostics
	switch {
	case seen.ready():
		return b.warnings(wait.Verdict{})
	case g.host.Variables.Verify:
		f := failure{Error: &wait.Error{Last: seen.verdict}, op: opRead}
		diags.AddError(g.describe(ctx, result.state, b, f, "This is an error because "+verifyVariable+" is set."))
	default:
		diags.AddWarning(
			input.RedactLine(fmt.Sprintf("%s is not %s now", b.What, b.Goal)),
			input.Redact(paragraphs(
				clusterLine(b.cluster()),
				"Last seen: "+wait.Sentence(seen.verdict.Reason),
				indent(seen.verdict.Detail),
				wait.Sentence(seen.verdict.Hint),
				consequenceOfNotReady(result, mode),
			)))
	}
	return diags
}

func consequenceOfNotReady(result waitResult, mode string) string {
	state := tfvalue.FieldsOf(result.state)
	switch {
	case result.record.Replaced:
		return "The instance that the gate passed on is gone or has been replaced, so an apply waits for it again."
	case mode == modeWait:
		return "The gate is marked not ready, so an apply waits for it again."
	case neverPassed(state) && mustWaitAgain(result.state, state, result.record):
		return "The gate has never passed, so an apply waits for it."
	case neverPassed(state):
		return `The gate has never passed. While on_timeout is "warn", its dependents go on without it.`
	default:
		return `Nothing waits for it in this run. To make its dependents wait until it is ready again, set on_refresh = "wait".`
	}
}

func notCheckedWarning(id, cause string) diag.Diagnostic {
	return diag.NewWarningDiagnostic("A gate was not checked", input.Redact(fmt.Sprintf("%s was not checked, because %s.", id, cause)))
}
