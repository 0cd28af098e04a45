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
	preview := g.preview(ctx, config)
	if req.State.Raw.IsNull() {
		// This is a create, or the create step of a replacement. Only these report errors in the connection,
		// so that an unchanged gate can still be destroyed after its cluster has gone.
		resp.Diagnostics = preview.diags
		return
	}

	prior, saved := tfvalue.FieldsOf(req.State.Raw), readRecord(ctx, req.Private)
	id := tfvalue.TextOf(prior[attrID])
	planned := g.computed(prior)
	changed := block.ChangedTargets(req.State.Raw, config)
	unknown := preview.provider == schema.TargetUnknown || block.Knownness(config) == schema.TargetUnknown
	renamed := isRenamed(saved.FullName, preview.fullName)
	switch {
	case unknown || slices.Contains(changed, attrTriggers) || ((len(changed) > 0 || renamed) && !g.OnDestroy):
		planned = allUnknown(planned)
		// Terraform replaces a resource only if one of the listed attributes changes, so ready_at, which
		// always changes, is listed too. It also shows "forces replacement" in the plan, which triggers cannot.
		for _, name := range append(changed, attrReadyAt) {
			resp.RequiresReplace.Append(path.Root(name))
		}
		if g.OnDestroy && len(changed) == 0 {
			resp.Diagnostics.AddWarning("A destroy gate will be replaced, and will wait", input.Redact(id)+"\n\n"+unknownConnectionAdvice)
		}
	case len(changed) > 0:
		// A destroy gate has a new target. It is updated in place, because a replacement would wait
		// for the old target to go, and nothing is deleting that.
		planned[attrID] = tfvalue.UnknownLike(prior[attrID])
		resp.Diagnostics = preview.diags
	case !mustWaitAgain(config, prior, saved):
		// The outputs stay as they are, whatever else changes.
	case g.skipsUpdate(tfvalue.With(req.Plan.Raw, planned), req.State.Raw):
		resp.Diagnostics.Append(g.skipWarning(skipWaitsVariable, id))
	default:
		maps.Copy(planned, g.planWaitAgain(config, prior, saved))
		if (neverPassed(prior) || saved.Replaced) && !g.host.Variables.SkipWaits {
			resp.Diagnostics.Append(waitAgainWarning(id))
		}
	}
	resp.Plan.Raw = tfvalue.With(req.Plan.Raw, planned)
}

// isRenamed reports whether the provider's settings now give the gate's arguments another meaning.
func isRenamed(before, now *string) bool {
	was, is := schema.Or(before, ""), schema.Or(now, "")
	return was != "" && is != "" && was != is
}

func allUnknown(known tfvalue.Fields) tfvalue.Fields {
	unknown := tfvalue.Fields{}
	for name, value := range known {
		unknown[name] = tfvalue.UnknownLike(value)
	}
	return unknown
}

// previewed is what binding a configuration tells before any wait.
type previewed struct {
	// provider says how much is known of the provider's settings that the gate uses.
	provider schema.Knownness
	// fullName is as in binding.
	fullName *string
	// diags has the errors that a wait would meet only if everything is known.
	diags diag.Diagnostics
}

// preview binds a configuration that may be partly unknown.
func (r *runner[E, Args, Out]) preview(ctx context.Context, config tftypes.Value) previewed {
	preview := previewed{diags: r.validateStableFor(config, r.configured() && !r.host.DefaultsUnknown)}
	arguments := r.gateSchema().Knownness(config)
	if arguments == schema.TargetUnknown {
		return preview
	}
	b := r.bind(ctx, config)
	defer b.close()
	preview.provider = b.provider
	preview.fullName = b.fullName()
	// A skipped wait needs no connection, so an offline plan may have none.
	if arguments == schema.Known && b.provider == schema.Known && !r.host.Variables.SkipWaits {
		preview.diags.Append(b.diags...)
	}
	return preview
}
