package provider

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"k8s.io/client-go/rest"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/kube/relay"
	"terraform-provider-readiness/internal/wait"
)

const (
	kubeConnectionType = "readiness_kube_connection"
	// relayHostKey names the private data in which Open stores the relay's host, so that Close can find the relay.
	relayHostKey = "host"
)

type kubeConnectionArgs struct {
	Kubernetes       *kubernetesArgs `tfsdk:"kubernetes"`
	HoldFor          string          `tfsdk:"hold_for"`
	WhenAbsent       string          `tfsdk:"when_absent"`
	CheckEnvironment *bool           `tfsdk:"check_environment"`
}

type kubeConnectionOut struct {
	Host                 string `tfsdk:"host"`
	ClusterCACertificate string `tfsdk:"cluster_ca_certificate"`
	Token                string `tfsdk:"token"`
	Kubeconfig           string `tfsdk:"kubeconfig"`
}

var kubeConnectionBlock = schema.Block{
	Description: "A connection for the kubernetes, helm and kubectl providers that is always known at plan time, and holds their requests while the cluster cannot answer.",
	Attributes: []schema.Attribute{
		{
			Name: "hold_for", Role: schema.Tuning, Check: schema.DurationAtLeast(time.Second),
			Description: "How long a request is held while the API server cannot be reached. Keep it below the timeouts of the resources that use it: Helm's is five minutes. Default `4m`.",
		},
		{
			Name: "when_absent", Role: schema.Tuning, Check: schema.OneOf("fail", "empty"),
			Description: "What requests get when GKE answers that the cluster does not exist. `fail` (default): an error that names the cluster. " +
				"`empty`: a cluster with nothing in it, so that its objects leave the state. A typo in the name would remove them too.",
		},
		{
			Name: "check_environment", Kind: schema.Bool, Role: schema.Tuning,
			Description: "Refuse to open under a `KUBE_*` environment variable that would keep other providers from reaching the relay. " +
				"Set it to `false` once those providers override the variables. Default `true`.",
		},
		{Name: "host", Role: schema.Output, Description: "The relay's URL, on 127.0.0.1."},
		{Name: "cluster_ca_certificate", Role: schema.Output, Description: "The relay's own certificate, as PEM."},
		{Name: "token", Role: schema.Output, Sensitive: true, Description: "The relay's own token. The cluster does not accept it, and it expires with this run."},
		{Name: "kubeconfig", Role: schema.Output, Sensitive: true, Description: "The other three outputs as the text of a kubeconfig, for scripts."},
	},
	Blocks: []schema.Block{kubernetesBlock},
}

type kubeConnection struct {
	host *host // nil until the provider is configured
}

var (
	_ ephemeral.EphemeralResourceWithConfigure      = (*kubeConnection)(nil)
	_ ephemeral.EphemeralResourceWithValidateConfig = (*kubeConnection)(nil)
	_ ephemeral.EphemeralResourceWithClose          = (*kubeConnection)(nil)
)

func (c *kubeConnection) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = kubeConnectionType
}

func (c *kubeConnection) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = kubeConnectionBlock.EphemeralSchema()
}

func (c *kubeConnection) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	c.host, _ = req.ProviderData.(*host)
}

func (c *kubeConnection) ValidateConfig(ctx context.Context, req ephemeral.ValidateConfigRequest, resp *ephemeral.ValidateConfigResponse) {
	resp.Diagnostics = kubeConnectionBlock.Validate(ctx, req.Config.Raw)
}

func (c *kubeConnection) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	config := req.Config.Raw
	if resp.Diagnostics = kubeConnectionBlock.Validate(ctx, config); resp.Diagnostics.HasError() {
		return
	}
	args, diags := schema.Decode[kubeConnectionArgs](ctx, kubeConnectionBlock, config)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	source, err := c.source(args.Kubernetes, kubeConnectionBlock.Knownness(config))
	if err != nil {
		resp.Diagnostics.Append(schema.Invalid(err)...)
		return
	}
	origin := progress.Origin{Gate: kubeConnectionType, Target: source.String(), Cluster: source.String()}
	reporter := &relayReporter{ctx: ctx, progress: c.host.Progress, origin: origin}
	opened, err := relay.Open(source, relay.Options{
		HoldFor:         schema.DurationOr(args.HoldFor, relay.DefaultHoldFor),
		EmptyWhenAbsent: args.WhenAbsent == "empty",
		OnChange:        reporter.change,
		OnWarning:       reporter.warning,
		OnLostRelease:   reporter.lostRelease,
	})
	if err != nil {
		resp.Diagnostics.AddError("Could not open a relay to "+input.Redact(source.String()), err.Error())
		return
	}
	resp.Result.Raw, diags = schema.WithOutputs(ctx, kubeConnectionBlock, config, kubeConnectionOut{
		Host: opened.Host, ClusterCACertificate: opened.CertificatePEM, Token: opened.Token, Kubeconfig: opened.Kubeconfig(),
	})
	resp.Diagnostics.Append(diags...)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, relayHostKey, []byte(strconv.Quote(opened.Host)))...)
	if schema.Or(args.CheckEnvironment, true) {
		resp.Diagnostics.Append(environmentDiagnostics(opened)...)
	}
	if resp.Diagnostics.HasError() {
		opened.Close()
		return
	}
	openRelays.add(opened)
}

// environmentDiagnostics returns an error if KUBE_* variables would keep other providers from reaching the relay.
func environmentDiagnostics(opened *relay.Relay) diag.Diagnostics {
	conflicts := opened.EnvironmentConflicts(os.Getenv)
	if len(conflicts) == 0 {
		return nil
	}
	return diag.Diagnostics{diag.NewErrorDiagnostic("The environment would keep other providers from reaching "+kubeConnectionType,
		"The helm, kubernetes and kubectl providers combine these variables with the relay's address. If Helm then cannot connect, "+
			"it treats its releases as deleted: a destroy would succeed and leave them installed.\n\n"+strings.Join(conflicts, "\n")+
			"\n\nNext: Unset these variables. Or give those providers the arguments above, and then set check_environment = false here, "+
			"since this resource cannot see other providers' arguments.")}
}

// source returns the cluster to relay to. Settings that are not known yet still give a relay,
// which fails every request: without a host, the other providers would connect to localhost.
func (c *kubeConnection) source(block *kubernetesArgs, ownKnownness schema.Knownness) (connection.Source, error) {
	env := c.host.NewEnv()
	source, err := env.kubeSource(block)
	if max(ownKnownness, env.Knownness()) != schema.Known {
		return unknownSource{}, nil
	}
	return source, err
}

func (c *kubeConnection) Close(ctx context.Context, req ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	quoted, diags := req.Private.GetKey(ctx, relayHostKey)
	resp.Diagnostics = diags
	relayHost, _ := strconv.Unquote(string(quoted))
	if opened := openRelays.take(relayHost); opened != nil {
		resp.Diagnostics.Append(relayDiagnostics(opened.Close())...)
	}
}

// unknownSource represents a connection whose settings are known only after apply.
type unknownSource struct{}

func (unknownSource) Config(context.Context) (*rest.Config, error) {
	return nil, wait.Failedf("its settings are not known until apply, so no connection was attempted").
		Hintf("Give readiness_kube_connection a kubernetes block of its own that refers to no resource, such as a gke block with a plain name.").Err(nil)
}

func (unknownSource) Forget()        {}
func (unknownSource) String() string { return "the cluster" }
