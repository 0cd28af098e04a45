package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

const explainTimeout = 5 * time.Second

// wait blocks until the gate passes or gives up. It returns config with the outputs filled in.
// If the wait is skipped, or gives up under on_timeout = "warn", there is no error, ready is false
// and the outputs are null. If live is set, it gets each line of progress.
func (r *runner[E, Args, Out]) wait(ctx context.Context, config tftypes.Value, op operation, live func(string)) (tftypes.Value, diag.Diagnostics) {
	b := r.bind(ctx, config)
	defer b.close()
	if r.host.SkipWaits {
		return r.save(config, notPassed(b.ID)), diag.Diagnostics{r.skipWarning(skipWaitsVariable, b.ID)}
	}
	if diags := append(b.preconditionDiags(), r.validateStableFor(config, true)...); diags.HasError() {
		return config, diags
	}

	policy := r.policy(config, op)
	reporter := progress.StartReporter(func(line string) {
		r.host.Progress.Report(ctx, r.typeName()+" "+input.RedactLine(b.ID)+" "+line)
		if live != nil {
			live(line)
		}
	})
	subject := wait.Subject[Out]{Probe: b.Probe, Cached: b.Cached, Wake: b.Wake, CheckTimeout: b.CheckTimeout}
	result, err := wait.Until(ctx, policy, subject, func(change wait.Change) { reporter.Change(describeChange(change, policy)) })
	if gaveUp, ok := errors.AsType[*wait.Error](err); ok {
		reporter.Finish("gave up")
		return r.giveUp(ctx, config, b, failure{Error: gaveUp, what: b.What, goal: b.Goal, policy: policy, op: op})
	}
	reporter.Finish("passed")

	diags := append(b.warnings(result.Verdict), r.progressWarning()...)
	if r.form == asAction {
		return config, diags
	}
	state, saving := schema.WithOutputs(ctx, r.gateSchema(), tfvalue.With(config, passed(b.ID), waited(result.Elapsed)), result.Value)
	return state, append(diags, saving...)
}

func (r *runner[E, Args, Out]) giveUp(ctx context.Context, config tftypes.Value, b binding[Out], f failure) (tftypes.Value, diag.Diagnostics) {
	interrupted := f.StopReason == wait.StopInterrupted
	if b.Explain != nil && !interrupted {
		explainCtx, cancel := context.WithTimeout(ctx, explainTimeout)
		defer cancel()
		f.explanation = b.Explain(explainCtx)
	}
	diags := append(b.warnings(f.Last), r.progressWarning()...)
	summary, detail := input.RedactLine(f.summary()), input.Redact(f.detail())
	if interrupted || tfvalue.TextOf(tfvalue.FieldsOf(config)[attrOnTimeout]) != modeWarn {
		diags.AddError(summary, detail)
		return config, diags
	}
	diags.AddWarning(summary, detail+"\n\n"+`The run continues, because on_timeout is "warn".`)
	return r.save(config, notPassed(b.ID), waited(f.Elapsed)), diags
}

func (r *runner[E, Args, Out]) progressWarning() diag.Diagnostics {
	if detail := r.host.Progress.Warning(); detail != "" {
		return diag.Diagnostics{diag.NewWarningDiagnostic("progress_file cannot be written", detail)}
	}
	return nil
}

// save returns config with the computed attributes set. For an action, which has none, it returns config.
func (r *runner[E, Args, Out]) save(config tftypes.Value, computed ...tfvalue.Fields) tftypes.Value {
	if r.form == asAction {
		return config
	}
	return tfvalue.With(config, computed...)
}

func (r *runner[E, Args, Out]) skipWarning(variable, id string) diag.Diagnostic {
	consequence := "What depends on it may start before it is ready."
	switch {
	case r.form == asDataSource:
		consequence = "It has ready = false and its outputs are null, which changes the resources that use them. Read the plan before you apply it."
	case r.OnDestroy:
		consequence = "Deleting what depends on this check may fail or leave things behind."
	case r.form == asResource:
		consequence += " The gate has ready = false. To wait later, unset the variable and apply with -replace and -target for this gate."
	}
	return diag.NewWarningDiagnostic("A wait was skipped", input.Redact(fmt.Sprintf("%s is set, so %s was not checked. %s", variable, id, consequence)))
}

// passed returns the shared attributes of a gate that passes now.
func passed(id string) tfvalue.Fields {
	return tfvalue.Fields{attrID: tfvalue.Text(id), attrReady: tfvalue.Bool(true), attrReadyAt: tfvalue.Text(time.Now().UTC().Format(time.RFC3339Nano))}
}

// notPassed returns the shared attributes of a gate that is saved although it did not pass.
func notPassed(id string) tfvalue.Fields {
	return tfvalue.Fields{attrID: tfvalue.Text(id), attrReady: tfvalue.Bool(false)}
}

func waited(elapsed time.Duration) tfvalue.Fields {
	return tfvalue.Fields{attrWaitedSeconds: tfvalue.Seconds(elapsed)}
}

func isReady(state tfvalue.Fields) bool { return state[attrReady].Equal(tfvalue.Bool(true)) }

// neverPassed reports whether a saved gate was skipped, or gave up under on_timeout = "warn".
func neverPassed(state tfvalue.Fields) bool { return !isReady(state) && state[attrReadyAt].IsNull() }
