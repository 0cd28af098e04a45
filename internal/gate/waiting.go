package gate

import (
	"context"
	"errors"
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

// waitResult is how a wait ended.
type waitResult struct {
	// state is the configuration with the outputs filled in. Unless the gate passed, ready is false, also beside an error.
	state tftypes.Value
	diags diag.Diagnostics
	// record has the target's full name and the instance that passed.
	record record
	// reason is the last one seen by a wait that gave up.
	reason string
}

// wait blocks until the gate passes or gives up. A wait that is skipped, or gives up under on_timeout = "warn",
// has no error. If live is set, it gets each line of progress.
func (r *runner[E, Args, Out]) wait(ctx context.Context, config tftypes.Value, op operation, live func(string)) waitResult {
	b := r.bind(ctx, config)
	defer b.close()
	result := waitResult{state: r.notPassed(config, b.ID), record: record{FullName: b.fullName()}}
	if r.host.Variables.SkipWaits {
		result.state, result.diags = r.skip(ctx, config, op, b.ID)
		return result
	}
	if result.diags = append(b.preconditionDiags(), r.validateStableFor(config, true)...); result.diags.HasError() {
		return result
	}

	found, failed := r.until(ctx, config, op, b, live)
	if failed != nil {
		result.state = r.notPassed(config, b.ID, waited(failed.Elapsed))
		result.reason = input.RedactLine(failed.Last.Reason)
		result.diags = r.giveUp(ctx, config, b, *failed)
		return result
	}
	result.diags = append(b.warnings(found.Verdict), r.progressWarning()...)
	if r.form == asAction {
		return result
	}
	state, saving := schema.WithOutputs(ctx, r.gateSchema(), tfvalue.With(config, passed(b.ID), waited(found.Elapsed)), found.Value)
	result.state = state
	result.diags.Append(saving...)
	if r.form == asResource {
		// A gate whose refresh does not check saves the request, and keeps what is known without one.
		result.record.Instance = b.instance(ctx, r.onRefresh(config, r.writeOnlyArgument(config) != "") != modeSkip)
	}
	return result
}

// until runs the wait loop, and reports its progress.
func (r *runner[E, Args, Out]) until(ctx context.Context, config tftypes.Value, op operation, b binding[Out], live func(string)) (wait.Result[Out], *failure) {
	policy := r.policy(config, op)
	reporter := r.host.Progress.Start(ctx, progress.Origin{Gate: r.typeName(), Target: b.ID, Cluster: b.env.Cluster()})
	reporter.Live = live
	probes := wait.Probes[Out]{Probe: b.Probe, Cached: b.Cached, Wake: b.Wake, CheckTimeout: b.CheckTimeout}

	end := r.host.waits.begin(r.host.Parallelism)
	found, err := wait.Until(ctx, policy, probes, func(change wait.Change) {
		reporter.Change(change.State.String(), describeChange(change, policy))
	})
	slotsWereFull := end()

	stopped, ok := errors.AsType[*wait.Error](err)
	if !ok {
		reporter.Finish("passed", "")
		return found, nil
	}
	reporter.Finish("gave up", "")
	f := &failure{Error: stopped, policy: policy, op: op, waitLonger: r.howToWaitLonger(config, op)}
	if slotsWereFull {
		f.fullSlots = r.host.Parallelism
	}
	return found, f
}

func (r *runner[E, Args, Out]) giveUp(ctx context.Context, config tftypes.Value, b binding[Out], f failure) diag.Diagnostics {
	carriesOn := f.StopReason != wait.StopInterrupted && tfvalue.TextOf(tfvalue.FieldsOf(config)[attrOnTimeout]) == modeWarn
	var consequence string
	if carriesOn && r.form != asCommand {
		consequence = `The run continues, because on_timeout is "warn".`
	}
	summary, detail := r.describe(ctx, config, b, f, consequence)
	diags := append(b.warnings(f.Last), r.progressWarning()...)
	if carriesOn {
		diags.AddWarning(summary, detail)
	} else {
		diags.AddError(summary, detail)
	}
	return diags
}

// describe returns the redacted message of a failure. In Terraform it ends with the command that repeats the check.
func (r *runner[E, Args, Out]) describe(ctx context.Context, config tftypes.Value, b binding[Out], f failure, consequence string) (summary, detail string) {
	f.what = b.What
	f.goal = b.Goal
	f.cluster = b.cluster()
	if b.Explain != nil && f.StopReason != wait.StopInterrupted {
		explainCtx, cancel := context.WithTimeout(ctx, explainTimeout)
		defer cancel()
		f.explanation = b.Explain(explainCtx)
	}
	detail = input.Redact(paragraphs(f.detail(), consequence))
	if r.form != asCommand {
		detail = paragraphs(detail, r.repeatAdvice(ctx, config, b))
	}
	return input.RedactLine(f.summary()), detail
}

func (r *runner[E, Args, Out]) progressWarning() diag.Diagnostics {
	if detail := r.host.Progress.Warning(); detail != "" {
		return diag.Diagnostics{diag.NewWarningDiagnostic("progress_file cannot be written", detail)}
	}
	return nil
}
