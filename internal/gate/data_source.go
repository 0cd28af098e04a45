package gate

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
)

type gateDataSource[E Env, Args, Out any] struct{ runner[E, Args, Out] }

func (g *gateDataSource[E, Args, Out]) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = g.typeName()
}

func (g *gateDataSource[E, Args, Out]) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = g.fullSchema(asDataSource).DataSourceSchema()
}

func (g *gateDataSource[E, Args, Out]) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	g.configure(req.ProviderData)
}

func (g *gateDataSource[E, Args, Out]) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	resp.Diagnostics = g.validate(ctx, req.Config.Raw)
}

func (g *gateDataSource[E, Args, Out]) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	if resp.Diagnostics = g.validate(ctx, req.Config.Raw); !resp.Diagnostics.HasError() {
		result := g.wait(ctx, req.Config.Raw, opRead, nil)
		resp.State.Raw = result.state
		resp.Diagnostics = result.diags
	}
}
