package gate

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

const typePrefix = "readiness_"

// runner is what the resource, the data source and the action have in common: it validates a
// configuration, binds it to a target, and waits.
type runner[E Env, Args, Out any] struct {
	Definition[E, Args, Out]
	form form
	host *Host[E] // empty until the provider is configured
}

func (d Definition[E, Args, Out]) runner(f form) runner[E, Args, Out] {
	return runner[E, Args, Out]{Definition: d, form: f, host: &Host[E]{}}
}

func (r *runner[E, Args, Out]) typeName() string { return typePrefix + r.Name }

// configure takes the framework's provider data, which is nil while Terraform only validates.
func (r *runner[E, Args, Out]) configure(providerData any) {
	if host, ok := providerData.(*Host[E]); ok {
		r.host = host
	}
}

func (r *runner[E, Args, Out]) configured() bool { return r.host.NewEnv != nil }

func (r *runner[E, Args, Out]) validate(ctx context.Context, config tftypes.Value) diag.Diagnostics {
	diags := r.fullSchema(r.form).Validate(ctx, config)
	if diags.HasError() {
		return diags
	}
	// The gate's rule needs only the gate's own attributes to be known, not triggers or tuning.
	diags.Append(r.gateSchema().ApplyRule(ctx, path.Empty(), config)...)
	diags.Append(r.validateStableFor(config, false)...)
	diags.Append(r.validateWriteOnly(config)...)
	return diags
}
