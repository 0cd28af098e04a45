package gate

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
)

// privateWriteOnly is a key of the resource's private state. It records whether the gate was given a
// write-only argument, which a refresh has no other way to know.
const privateWriteOnly = "write_only"

// gateResource is a gate as a Terraform resource. It builds its state from the configuration, which
// is safe because the framework removes write-only values before they are saved.
type gateResource[E Env, Args, Out any] struct{ runner[E, Args, Out] }

func (g *gateResource[E, Args, Out]) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = g.typeName()
}

func (g *gateResource[E, Args, Out]) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = g.fullSchema(asResource).ResourceSchema()
}

func (g *gateResource[E, Args, Out]) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	g.configure(req.ProviderData)
}

func (g *gateResource[E, Args, Out]) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics = g.validate(ctx, req.Config.Raw)
}

// Create waits for the target. After an error it saves nothing, so the next apply waits again.
func (g *gateResource[E, Args, Out]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var state tftypes.Value
	if g.OnDestroy {
		var id string
		id, resp.Diagnostics = g.identify(ctx, req.Config.Raw)
		state = tfvalue.With(req.Config.Raw, passed(id))
	} else {
		state, resp.Diagnostics = g.wait(ctx, req.Config.Raw, opCreate, nil)
	}
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = state
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, privateWriteOnly, g.writeOnlyMark(req.Config.Raw))...)
	}
}

// writeOnlyMark is the value of privateWriteOnly.
func (g *gateResource[E, Args, Out]) writeOnlyMark(config tftypes.Value) []byte {
	return strconv.AppendBool(nil, g.writeOnlyArgument(config) != "")
}

// mayHaveWriteOnly reads that mark. State from 0.1.0 has none, so it counts if the gate's type has such an argument.
func (g *gateResource[E, Args, Out]) mayHaveWriteOnly(mark []byte) bool {
	return string(mark) != "false" && slices.ContainsFunc(g.Attributes, func(a schema.Attribute) bool { return a.WriteOnly })
}

// identify validates a destroy gate's arguments without checking the target, and returns its id.
func (g *gateResource[E, Args, Out]) identify(ctx context.Context, config tftypes.Value) (string, diag.Diagnostics) {
	b := g.bind(ctx, config)
	defer b.close()
	if g.host.SkipWaits {
		return b.ID, nil
	}
	return b.ID, b.preconditionDiags()
}

func (g *gateResource[E, Args, Out]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	planned := tfvalue.FieldsOf(req.Plan.Raw)
	switch {
	case !planned[attrID].IsKnown(): // a destroy gate with another target
		id, diags := g.identify(ctx, req.Config.Raw)
		if resp.Diagnostics = diags; !diags.HasError() {
			resp.State.Raw = tfvalue.With(req.Plan.Raw, tfvalue.Fields{attrID: tfvalue.Text(id)})
		}
	case !planned[attrReadyAt].IsKnown():
		resp.State.Raw, resp.Diagnostics = g.waitAgain(ctx, req.Config.Raw, tfvalue.FieldsOf(req.State.Raw))
	default:
		resp.State.Raw = req.Plan.Raw
	}
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, privateWriteOnly, g.writeOnlyMark(req.Config.Raw))...)
}

// waitAgain is the update of a gate that is not ready. If it has passed before, its dependents were
// planned with the prior outputs, so different outputs must stop this apply.
func (g *gateResource[E, Args, Out]) waitAgain(ctx context.Context, config tftypes.Value, prior tfvalue.Fields) (tftypes.Value, diag.Diagnostics) {
	state, diags := g.wait(ctx, config, opUpdate, nil)
	if diags.HasError() {
		return tfvalue.With(config, g.computed(prior)), diags
	}
	if result := tfvalue.FieldsOf(state); !isReady(result) {
		return tfvalue.With(config, g.computed(prior), tfvalue.Fields{attrWaitedSeconds: result[attrWaitedSeconds]}), diags
	}
	state = tfvalue.With(state, tfvalue.Fields{attrID: prior[attrID]})
	if neverPassed(prior) {
		return state, diags
	}
	var changed []string
	for _, a := range g.Attributes {
		if a.IsOutput() && !tfvalue.FieldsOf(state)[a.Name].Equal(prior[a.Name]) {
			changed = append(changed, a.Name)
		}
	}
	if len(changed) > 0 {
		diags.AddError("The gate passed with new outputs: apply once more", fmt.Sprintf(
			"%s is ready again, but %s changed while it waited. The rest of this run was planned with the old value, so it stops here.\n\n"+
				"Next: the new value is saved. Plan and apply once more to pass it to the gate's dependents.",
			tfvalue.TextOf(prior[attrID]), strings.Join(changed, " and ")))
	}
	return state, diags
}

func (g *gateResource[E, Args, Out]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if !g.OnDestroy {
		return
	}
	if skip, _ := strconv.ParseBool(os.Getenv(skipDestroyWaitsVariable)); skip {
		resp.Diagnostics.Append(g.skipWarning(skipDestroyWaitsVariable, tfvalue.TextOf(tfvalue.FieldsOf(req.State.Raw)[attrID])))
		return
	}
	_, resp.Diagnostics = g.wait(ctx, req.State.Raw, opDelete, nil)
}

// computed returns those of the given attributes that the provider sets.
func (g *gateResource[E, Args, Out]) computed(from tfvalue.Fields) tfvalue.Fields {
	picked := tfvalue.Fields{}
	for _, a := range g.fullSchema(asResource).Attributes {
		if a.IsOutput() {
			picked[a.Name] = from[a.Name]
		}
	}
	return picked
}
