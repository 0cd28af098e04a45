package gate

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
)

type gateAction[E Env, Args, Out any] struct{ runner[E, Args, Out] }

func (g *gateAction[E, Args, Out]) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = g.typeName()
}

func (g *gateAction[E, Args, Out]) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = g.fullSchema(asAction).ActionSchema()
}

func (g *gateAction[E, Args, Out]) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	g.configure(req.ProviderData)
}

func (g *gateAction[E, Args, Out]) ValidateConfig(ctx context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	resp.Diagnostics = g.validate(ctx, req.Config.Raw)
}

// ModifyPlan reports invalid arguments at plan time, since Terraform does not validate an action again
// once its values are known.
func (g *gateAction[E, Args, Out]) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	if resp.Diagnostics = g.validate(ctx, req.Config.Raw); !resp.Diagnostics.HasError() {
		resp.Diagnostics = g.preview(ctx, req.Config.Raw).diags
	}
}

func (g *gateAction[E, Args, Out]) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	if resp.Diagnostics = g.validate(ctx, req.Config.Raw); !resp.Diagnostics.HasError() {
		resp.Diagnostics = g.wait(ctx, req.Config.Raw, opInvoke, func(line string) {
			resp.SendProgress(action.InvokeProgressEvent{Message: line})
		}).diags
	}
}
