package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/caller"
	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/schema"
)

// Address is the provider's source address, for Terraform and OpenTofu alike.
const Address = "terraform.local/readiness/readiness"

type providerArgs struct {
	Google         *googleArgs     `tfsdk:"google"`
	Kubernetes     *kubernetesArgs `tfsdk:"kubernetes"`
	Defaults       *gate.Defaults  `tfsdk:"defaults"`
	ProgressFile   string          `tfsdk:"progress_file"`
	ProgressFormat string          `tfsdk:"progress_format"`
}

const progressFormatVariable = "READINESS_PROGRESS_FORMAT"

var progressFormatAttribute = schema.Attribute{
	Name: "progress_format", Role: schema.Tuning, Check: schema.OneOf(progress.FormatText, progress.FormatJSON),
	Description: "`text` (default), or `json` for one object a line. Or `" + progressFormatVariable + "`.",
}

var providerBlock = schema.Block{
	Description: "Gates that block until a thing really works, so that `depends_on` means available.",
	Attributes: []schema.Attribute{{
		Name: "progress_file", Role: schema.Tuning,
		Description: "A file that gets a line whenever a gate's reason changes, and each minute while it does not. " +
			"`/dev/stderr` and `/dev/stdout` mean the CLI's own, on Linux; `/dev/tty` is the terminal; `/dev/null` turns the lines off. " +
			"Or `READINESS_PROGRESS_FILE`. Default: the CLI's standard error, once a wait has lasted 10 seconds.",
	}, progressFormatAttribute},
	Blocks: []schema.Block{googleBlock, kubernetesBlock, gate.DefaultsBlock},
}

type readiness struct{ version string }

// New returns the provider.
func New(version string) provider.Provider { return &readiness{version: version} }

func (p *readiness) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "readiness", p.version
}

func (p *readiness) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = providerBlock.ProviderSchema()
}

func (p *readiness) ValidateConfig(ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	resp.Diagnostics = providerBlock.Validate(ctx, req.Config.Raw)
}

// Configure opens no connection and looks for no credentials: gates do that in their first check.
func (p *readiness) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	config := req.Config.Raw
	if req.ClientCapabilities.DeferralAllowed && !config.IsFullyKnown() {
		resp.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
		return
	}
	data, diags := newHost(ctx, config, false)
	if resp.Diagnostics = diags; !diags.HasError() {
		resp.ResourceData, resp.DataSourceData, resp.ActionData, resp.EphemeralResourceData = data, data, data, data
	}
}

// newHost reads the provider's block and its environment variables. inShell is true for tfready wait.
func newHost(ctx context.Context, config tftypes.Value, inShell bool) (*host, diag.Diagnostics) {
	args, diags := schema.Decode[providerArgs](ctx, providerBlock, config)
	variables, err := gate.ReadVariables(os.Getenv)
	diags.Append(schema.Invalid(err)...)
	format := cmp.Or(args.ProgressFormat, os.Getenv(progressFormatVariable), progress.FormatText)
	if err := progressFormatAttribute.Check(format); err != nil {
		diags.Append(schema.Invalid(fmt.Errorf("%s: %w", progressFormatVariable, err))...)
	}
	providerBlock.AddSecrets(config)
	shared := &settings{
		args:            args,
		googleKnown:     googleBlock.KnownnessIn(config),
		kubernetesKnown: kubernetesBlock.KnownnessIn(config),
		inShell:         inShell,
	}
	cli := caller.Read()
	return &host{
		NewEnv:          func() *env { return &env{settings: shared} },
		Progress:        progress.ForCLI(cmp.Or(args.ProgressFile, os.Getenv("READINESS_PROGRESS_FILE")), format, cli),
		Defaults:        schema.Or(args.Defaults, gate.Defaults{}),
		DefaultsUnknown: !gate.DefaultsBlock.FullyKnownIn(config),
		Variables:       variables,
		Parallelism:     cli.Parallelism(),
	}, diags
}

func (p *readiness) Resources(context.Context) []func() resource.Resource {
	return everyGateAs(gate.Gate[*env].Resource)
}

func (p *readiness) DataSources(context.Context) []func() datasource.DataSource {
	return everyGateAs(gate.Gate[*env].DataSource)
}

func (p *readiness) Actions(context.Context) []func() action.Action {
	return everyGateAs(gate.Gate[*env].Action)
}

func (p *readiness) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return kubeStatus{} }}
}

func (p *readiness) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return &kubeConnection{} }}
}

func everyGateAs[Form any](form func(gate.Gate[*env]) Form) []func() Form {
	var forms []func() Form
	for _, g := range gates {
		forms = append(forms, func() Form { return form(g) })
	}
	return forms
}
