package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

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
	return r.bindArguments(args)
}

func (r *runner[E, Args, Out]) bindArguments(args Args) binding[Out] {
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

// checkOnce makes the single check of a refresh.
func (b binding[Out]) checkOnce(ctx context.Context, timeout time.Duration) (Out, wait.Verdict) {
	if b.Refresh != nil {
		return wait.Check(ctx, timeout, b.Refresh)
	}
	return wait.Check(ctx, timeout, b.Probe)
}

// cluster names the gate's Kubernetes cluster, unless it has none or the target's name already does.
func (b binding[Out]) cluster() string {
	if b.env == nil || strings.Contains(b.ID, b.env.Cluster()) {
		return ""
	}
	return b.env.Cluster()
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

// fullName is Env.FullName, or nil while that cannot be known. Credentials have no part in it.
func (b binding[Out]) fullName() *string {
	if b.env == nil || b.provider == schema.TargetUnknown || b.diags.HasError() {
		return nil
	}
	return new(b.env.FullName(b.ID))
}

// instanceTimeout bounds the request that asks a cluster which one it is.
const instanceTimeout = 5 * time.Second

// instance returns the instance that the last check saw. mayAsk allows a request for its ID.
func (b binding[Out]) instance(ctx context.Context, mayAsk bool) wait.Instance {
	if b.Instance != nil {
		return b.Instance()
	}
	ctx, cancel := context.WithTimeout(ctx, instanceTimeout)
	defer cancel()
	return b.env.Instance(ctx, mayAsk)
}
