package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
)

// ModifyPlan decides between no change, an update in place and a replacement. It does no I/O.
//
// A gate that must wait for another target is replaced. An update would not work: Terraform drops
// it when an unknown value turns out equal, as the id of a re-created cluster does.
func (g *gateResource[E, Args, Out]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, block := req.Config.Raw, g.fullSchema(asResource)
	provider, diags := g.preview(ctx, config)
	if req.State.Raw.IsNull() {
		// This is a create, or the create step of a replacement. Only these report errors in the connection,
		// so that an unchanged gate can still be destroyed after its cluster has gone.
		resp.Diagnostics = diags
		return
	}

	prior := tfvalue.FieldsOf(req.State.Raw)
	planned := g.computed(prior)
	changed := block.ChangedTargets(req.State.Raw, config)
	unknown := provider == schema.TargetUnknown || block.Knownness(config) == schema.TargetUnknown
	switch {
	case unknown || slices.Contains(changed, attrTriggers) || (len(changed) > 0 && !g.OnDestroy):
		planned = allUnknown(planned)
		// Terraform replaces a resource only if one of the listed attributes changes, so ready_at, which
		// always changes, is listed too. It also shows "forces replacement" in the plan, which triggers cannot.
		for _, name := range append(changed, attrReadyAt) {
			resp.RequiresReplace.Append(path.Root(name))
		}
		if g.OnDestroy && len(changed) == 0 {
			resp.Diagnostics.AddWarning("A destroy gate will be replaced, and will wait", input.Redact(tfvalue.TextOf(prior[attrID]))+"\n\n"+unknownConnectionAdvice)
		}
	case len(changed) > 0:
		// A destroy gate has a new target. It is updated in place, because a replacement would wait
		// for the old target to go, and nothing is deleting that.
		planned[attrID] = tfvalue.UnknownLike(prior[attrID])
		resp.Diagnostics = diags
	case !mustWaitAgain(config, prior):
	case g.host.SkipWaits:
		resp.Diagnostics.Append(g.skipWarning(skipWaitsVariable, tfvalue.TextOf(prior[attrID])))
	default:
		maps.Copy(planned, g.planWaitAgain(config, prior))
	}
	resp.Plan.Raw = tfvalue.With(req.Plan.Raw, planned)
}

// mustWaitAgain reports whether a gate that is not replaced has to wait in an update. Only
// on_refresh = "wait" asks for that, so removing it during an outage ends the planned updates.
func mustWaitAgain(config tftypes.Value, prior tfvalue.Fields) bool {
	mode := tfvalue.FieldsOf(config)[attrOnRefresh]
	return !isReady(prior) && (!mode.IsKnown() || tfvalue.TextOf(mode) == modeWait)
}

// planWaitAgain returns the planned attributes of a gate that waits in an update. The outputs of a gate that has passed before
// are planned to stay as they are, so that its dependents plan no change.
func (g *gateResource[E, Args, Out]) planWaitAgain(config tftypes.Value, prior tfvalue.Fields) tfvalue.Fields {
	if neverPassed(prior) {
		planned := allUnknown(g.computed(prior))
		planned[attrID] = prior[attrID]
		return planned
	}
	planned := allUnknown(tfvalue.Fields{attrReady: prior[attrReady], attrReadyAt: prior[attrReadyAt], attrWaitedSeconds: prior[attrWaitedSeconds]})
	given := tfvalue.FieldsOf(config)
	if given[attrOnRefresh].IsKnown() && given[attrOnTimeout].IsKnown() && tfvalue.TextOf(given[attrOnTimeout]) != modeWarn {
		planned[attrReady] = tfvalue.Bool(true)
	}
	return planned
}

func allUnknown(known tfvalue.Fields) tfvalue.Fields {
	unknown := tfvalue.Fields{}
	for name, value := range known {
		unknown[name] = tfvalue.UnknownLike(value)
	}
	return unknown
}

// preview binds a configuration that may be partly unknown. It returns how much is known of the
// provider's settings that the gate uses and, if everything is known, the errors that a wait would meet.
func (r *runner[E, Args, Out]) preview(ctx context.Context, config tftypes.Value) (schema.Knownness, diag.Diagnostics) {
	diags := r.validateStableFor(config, r.configured() && !r.host.DefaultsUnknown)
	arguments := r.gateSchema().Knownness(config)
	if arguments == schema.TargetUnknown {
		return schema.Known, diags
	}
	b := r.bind(ctx, config)
	defer b.close()
	// A skipped wait needs no connection, so an offline plan may have none.
	if arguments != schema.Known || b.provider != schema.Known || r.host.SkipWaits {
		return b.provider, diags
	}
	return schema.Known, append(diags, b.diags...)
}
