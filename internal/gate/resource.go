package gate

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

const skipDestroyWaits = "READINESS_SKIP_DESTROY_WAITS"

// gateResource applies what plan.go planned. The framework strikes write-only values from
// whatever is saved, so state is built from the configuration.
type gateResource[E Env, Args, Out any] struct{ runner[E, Args, Out] }

func (g *gateResource[E, Args, Out]) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = g.typeName()
}

func (g *gateResource[E, Args, Out]) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = g.whole(asResource).resourceSchema()
}

func (g *gateResource[E, Args, Out]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	g.configure(req.ProviderData)
}

func (g *gateResource[E, Args, Out]) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics = g.validate(ctx, req.Config.Raw)
}

// Create saves nothing unless the gate passed, so the next apply waits again.
func (g *gateResource[E, Args, Out]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var state tftypes.Value
	if g.OnDestroy {
		var id string
		id, resp.Diagnostics = g.identify(ctx, req.Config.Raw)
		state = with(req.Config.Raw, passed(id))
	} else {
		state, resp.Diagnostics = g.wait(ctx, req.Config.Raw, opCreate, nil)
	}
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = state
	}
}

// identify checks a destroy gate's arguments without a look, and returns its id.
func (g *gateResource[E, Args, Out]) identify(ctx context.Context, config tftypes.Value) (string, diag.Diagnostics) {
	b := g.bind(ctx, config)
	defer b.close()
	return b.ID, b.obstacles()
}

func (g *gateResource[E, Args, Out]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior := fieldsOf(req.State.Raw)
	switch {
	case !fieldsOf(req.Plan.Raw)[attrID].IsKnown(): // a destroy gate with another target
		id, diags := g.identify(ctx, req.Config.Raw)
		if resp.Diagnostics = diags; !diags.HasError() {
			resp.State.Raw = with(req.Plan.Raw, fields{attrID: text(id)})
		}
	case isReady(prior):
		resp.State.Raw = req.Plan.Raw
	default:
		resp.State.Raw, resp.Diagnostics = g.waitAgain(ctx, req.Config.Raw, prior)
	}
}

// waitAgain is the update of a gate that a refresh found not ready. Dependents were planned with
// the prior outputs, so other outputs must stop this apply.
func (g *gateResource[E, Args, Out]) waitAgain(ctx context.Context, config tftypes.Value, prior fields) (tftypes.Value, diag.Diagnostics) {
	state, diags := g.wait(ctx, config, opUpdate, nil)
	if diags.HasError() {
		return with(config, g.computed(prior)), diags
	}
	state = with(state, fields{attrID: prior[attrID]})
	var changed []string
	for _, a := range g.Attributes {
		if isOutput(a) && !fieldsOf(state)[a.Name].Equal(prior[a.Name]) {
			changed = append(changed, a.Name)
		}
	}
	if len(changed) > 0 {
		diags.AddError("The gate passed with new outputs: apply once more", fmt.Sprintf(
			"%s is ready again, but %s changed while it waited. The rest of this run was planned with the old value, so it stops here.\n\n"+
				"Next: the new value is saved. Plan and apply once more to hand it on.",
			textOf(prior[attrID]), strings.Join(changed, " and ")))
	}
	return state, diags
}

func (g *gateResource[E, Args, Out]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if !g.OnDestroy {
		return
	}
	if skip, _ := strconv.ParseBool(os.Getenv(skipDestroyWaits)); skip {
		resp.Diagnostics.AddWarning("A destroy wait was skipped", fmt.Sprintf(
			"%s is set, so %s was not checked. Deleting what depends on this check may fail or leave things behind.",
			skipDestroyWaits, textOf(fieldsOf(req.State.Raw)[attrID])))
		return
	}
	_, resp.Diagnostics = g.wait(ctx, req.State.Raw, opDelete, nil)
}

// computed picks the attributes that the provider sets.
func (g *gateResource[E, Args, Out]) computed(from fields) fields {
	picked := fields{}
	for _, a := range g.whole(asResource).Attributes {
		if isOutput(a) {
			picked[a.Name] = from[a.Name]
		}
	}
	return picked
}

func isReady(state fields) bool { return state[attrReady].Equal(boolean(true)) }
