package gate

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/tfvalue"
)

// gateResource is a gate as a Terraform resource.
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

// Create waits for the target. A gate that fails is saved as not ready, so that the CLI taints it. If nothing were
// saved, create_before_destroy would bring back the old gate, which passed on the old target.
func (g *gateResource[E, Args, Out]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	config := req.Config.Raw
	var result waitResult
	if g.OnDestroy {
		// A tainted destroy gate would wait for the end of a target that nothing is deleting.
		id, diags := g.identify(ctx, config)
		if resp.Diagnostics = diags; diags.HasError() {
			return
		}
		result.state = tfvalue.With(config, passed(id))
	} else {
		result = g.wait(ctx, config, opCreate, nil)
	}
	g.save(ctx, config, result, &resp.State, resp.Private, &resp.Diagnostics)
}

func (g *gateResource[E, Args, Out]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	config, planned := req.Config.Raw, tfvalue.FieldsOf(req.Plan.Raw)
	result := waitResult{state: req.Plan.Raw, record: readRecord(ctx, req.Private)}
	switch {
	case !planned[attrID].IsKnown(): // a destroy gate with another target
		id, diags := g.identify(ctx, config)
		if resp.Diagnostics = diags; diags.HasError() {
			return
		}
		result.state = tfvalue.With(req.Plan.Raw, tfvalue.Fields{attrID: tfvalue.Text(id)})
	case !planned[attrReadyAt].IsKnown():
		result = g.waitAgain(ctx, config, tfvalue.FieldsOf(req.State.Raw), planned, result.record)
	}
	g.save(ctx, config, result, &resp.State, resp.Private, &resp.Diagnostics)
}

// save puts the result of a create or an update into the response.
func (g *gateResource[E, Args, Out]) save(ctx context.Context, config tftypes.Value, result waitResult, state *tfsdk.State, private privateState, diags *diag.Diagnostics) {
	// The framework removes write-only values only from a response that has no error.
	removed := tfvalue.Fields{}
	for _, a := range g.Attributes {
		if a.WriteOnly {
			removed[a.Name] = tfvalue.NullLike(tfvalue.FieldsOf(config)[a.Name])
		}
	}
	state.Raw = tfvalue.With(result.state, removed)
	result.record.writeOnly = new(g.writeOnlyArgument(config) != "")
	*diags = append(result.diags, result.record.save(ctx, private)...)
}

// identify validates a destroy gate's arguments without checking the target, and returns its id.
func (g *gateResource[E, Args, Out]) identify(ctx context.Context, config tftypes.Value) (string, diag.Diagnostics) {
	b := g.bind(ctx, config)
	defer b.close()
	if g.host.Variables.SkipWaits {
		return b.ID, nil
	}
	return b.ID, b.preconditionDiags()
}

func (g *gateResource[E, Args, Out]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	switch {
	case !g.OnDestroy:
	case g.host.Variables.SkipDestroyWaits:
		resp.Diagnostics.Append(g.skipWarning(skipDestroyWaitsVariable, tfvalue.TextOf(tfvalue.FieldsOf(req.State.Raw)[attrID])))
	default:
		resp.Diagnostics = g.wait(ctx, req.State.Raw, opDelete, nil).diags
	}
}

// computed returns those of the given attributes that the provider sets.
func (g *gateResource[E, Args, Out]) computed(from tfvalue.Fields) tfvalue.Fields {
	return outputsOf(g.fullSchema(asResource), from)
}
