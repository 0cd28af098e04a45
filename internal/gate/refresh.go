package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// Read checks the target once. It never fails and never drops the gate from state: a plan must
// stay possible while the target is down or gone.
func (g *gateResource[E, Args, Out]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state, prior := req.State.Raw, tfvalue.FieldsOf(req.State.Raw)
	writeOnly, _ := req.Private.GetKey(ctx, privateWriteOnly)
	mode := g.onRefresh(state, g.mayHaveWriteOnly(writeOnly))
	if mode == modeSkip || g.host.SkipWaits {
		return
	}
	b := g.bind(ctx, state)
	defer b.close()
	if b.provider != schema.Known {
		return
	}
	out, verdict := b.refresh(ctx, state)
	if ctx.Err() != nil {
		return
	}

	if verdict.State != wait.Ready {
		consequence := `Nothing waits for it in this run. To make its dependents wait until it is ready again, set on_refresh = "wait".`
		if mode == modeWait {
			consequence = "The gate is marked not ready, so an apply waits for it again."
			resp.State.Raw = tfvalue.With(state, tfvalue.Fields{attrReady: tfvalue.Bool(false)})
		}
		resp.Diagnostics.AddWarning(
			input.RedactLine(fmt.Sprintf("%s is not %s now", b.What, b.Goal)),
			input.Redact(paragraphs("Last seen: "+wait.Sentence(verdict.Reason), indent(verdict.Detail), wait.Sentence(verdict.Hint), consequence)))
		return
	}
	if neverPassed(prior) {
		// Its outputs stay null, because a change to them could replace the resources that use them.
		return
	}
	// A single check can make the gate ready again only if stable_for is zero.
	if !isReady(prior) && g.policy(state, opUpdate).StableFor == 0 {
		state = tfvalue.With(state, passed(tfvalue.TextOf(prior[attrID])))
	}
	resp.State.Raw, resp.Diagnostics = schema.WithOutputs(ctx, g.gateSchema(), state, out)
	resp.Diagnostics.Append(b.warnings(wait.Verdict{})...)
}

func (b *binding[Out]) refresh(ctx context.Context, state tftypes.Value) (out Out, verdict wait.Verdict) {
	if b.diags.HasError() {
		b.What = tfvalue.TextOf(tfvalue.FieldsOf(state)[attrID])
		return out, wait.Pendingf("no check was possible: %s", b.diags[0].Detail())
	}
	probe := b.Refresh
	if probe == nil {
		probe = b.Probe
	}
	return wait.Check(ctx, schema.DurationOr(tfvalue.TextOf(timeoutOf(state, opRead)), defaultRefreshTimeout), probe)
}

// onRefresh returns the gate's own on_refresh, else the provider's default if the gate can use it,
// else the default of its type.
func (r *runner[E, Args, Out]) onRefresh(config tftypes.Value, hasWriteOnly bool) string {
	providerDefault := r.host.Defaults.OnRefresh
	if r.OnDestroy || hasWriteOnly {
		providerDefault = modeSkip
	}
	return cmp.Or(tfvalue.TextOf(tfvalue.FieldsOf(config)[attrOnRefresh]), providerDefault, r.defaultOnRefresh())
}
