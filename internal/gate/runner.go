package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

const typePrefix = "readiness_"

// runner is what the resource, the data source and the action have in common: it validates a
// configuration, binds it to a target, and waits.
type runner[E Env, Args, Out any] struct {
	Definition[E, Args, Out]
	form form
	host Host[E] // empty until the provider is configured
}

func (d Definition[E, Args, Out]) runner(f form) runner[E, Args, Out] {
	return runner[E, Args, Out]{Definition: d, form: f}
}

func (r *runner[E, Args, Out]) typeName() string { return typePrefix + r.Name }

// configure takes the framework's provider data, which is nil while Terraform only validates.
func (r *runner[E, Args, Out]) configure(providerData any) {
	if host, ok := providerData.(*Host[E]); ok {
		r.host = *host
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

// binding is a gate's Subject, as its Bind function returned it. The target can be checked only if
// provider is Known and diags has no error.
type binding[Out any] struct {
	Subject[Out]
	env      Env
	provider schema.Knownness // of the provider's settings that the gate uses
	diags    diag.Diagnostics
}

func (r *runner[E, Args, Out]) bind(ctx context.Context, config tftypes.Value) binding[Out] {
	if !r.configured() {
		return binding[Out]{provider: schema.CredentialsUnknown}
	}
	r.gateSchema().AddSecrets(config)
	args, diags := schema.Decode[Args](ctx, r.gateSchema(), config)
	if diags.HasError() {
		return binding[Out]{diags: diags}
	}
	env := r.host.NewEnv()
	subject, err := r.Bind(env, args)
	subject.ID = cmp.Or(subject.ID, r.typeName())
	subject.What = cmp.Or(subject.What, subject.ID)
	subject.Goal = cmp.Or(subject.Goal, "ready")
	return binding[Out]{Subject: subject, env: env, provider: env.Knownness(), diags: schema.Invalid(err)}
}

func (b binding[Out]) close() {
	if b.Close != nil {
		b.Close()
	}
}

// preconditionDiags says why the target cannot be checked, if it cannot.
func (b binding[Out]) preconditionDiags() diag.Diagnostics {
	if b.provider == schema.Known {
		return b.diags
	}
	return diag.Diagnostics{diag.NewErrorDiagnostic("The provider's connection is not known yet",
		"The readiness provider is configured with values that will be known only after apply, so the gate did not connect.\n\n"+
			"Add depends_on to this block, naming the resources that feed the provider, so that it is read during the apply.")}
}

// warnings turns the warnings of a verdict, and those of the gate's connection, into diagnostics.
func (b binding[Out]) warnings(v wait.Verdict) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, warning := range slices.Concat(v.Warnings, b.env.Warnings()) {
		diags.AddWarning(input.RedactLine(b.What+" was checked with a caveat"), input.Redact(wait.Sentence(warning)))
	}
	return diags
}
