package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
)

// skippedReadTimeout bounds the one read that a skipped resource makes for its outputs.
const skippedReadTimeout = 10 * time.Second

// skip returns the state of a gate that does not wait, and its warning.
func (r *runner[E, Args, Out]) skip(ctx context.Context, config tftypes.Value, op operation, id string) (tftypes.Value, diag.Diagnostics) {
	var found tfvalue.Fields
	if op == opCreate {
		found = r.readOutputs(ctx, config)
	}
	return r.notPassed(config, id, found), diag.Diagnostics{r.skipWarning(skipWaitsVariable, id)}
}

// readOutputs reads the target once, so that replacing a gate without waiting does not turn a working address into
// null. It returns what it could read, whether the target is ready or not.
func (r *runner[E, Args, Out]) readOutputs(ctx context.Context, config tftypes.Value) tfvalue.Fields {
	args, diags := schema.Decode[Args](ctx, r.gateSchema(), config)
	if r.WhenSkipped == nil || diags.HasError() {
		return nil
	}
	args, worthReading := r.WhenSkipped(args)
	if !worthReading {
		return nil
	}
	b := r.bindArguments(args)
	defer b.close()
	if b.preconditionDiags().HasError() {
		return nil
	}
	out, _ := b.checkOnce(ctx, skippedReadTimeout)
	// If the outputs cannot be converted, state is config, in which they are null.
	state, _ := schema.WithOutputs(ctx, r.gateSchema(), config, out)
	return r.foundOutputs(state)
}

func (r *runner[E, Args, Out]) skipWarning(variable, id string) diag.Diagnostic {
	consequence := "What depends on it may start before it is ready."
	switch {
	case r.form == asDataSource:
		consequence = "It has ready = false and its outputs are null, which changes the resources that use them. Read the plan before you apply it."
	case r.OnDestroy:
		consequence = "Deleting what depends on this check may fail or leave things behind."
	case r.form == asResource:
		consequence += " It waits in the next run that is planned without the variable."
	}
	return diag.NewWarningDiagnostic("A wait was skipped", input.Redact(fmt.Sprintf("%s is set, so %s was not checked. %s", variable, id, consequence)))
}
