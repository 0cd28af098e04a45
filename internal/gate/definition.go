package gate

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/wait"
)

// Definition describes a gate. Args has a field with a `tfsdk` tag for each argument and block,
// Out one for each output; a gate without outputs uses struct{}. The arguments that every gate
// shares, and the shared outputs such as id and ready, are added by this package.
type Definition[E Env, Args, Out any] struct {
	// Name is the type name without the provider's prefix, such as "gke_cluster".
	Name string
	// Description is Markdown: one or two sentences that start "Waits until".
	Description string
	Attributes  []schema.Attribute
	Blocks      []schema.Block

	// StableFor and PollInterval are the defaults of stable_for and poll_interval.
	StableFor    time.Duration
	PollInterval time.Duration
	// WarnOnRefresh makes "warn" the default of on_refresh, in place of "skip".
	WarnOnRefresh bool
	// OnDestroy makes a destroy gate: its resource passes on create and waits on destroy.
	OnDestroy bool

	// InstanceOutput, if set, names the output that holds Instance.ID, for state that has no other record of it.
	InstanceOutput string
	// WhenSkipped, if set, says whether a resource that is created without waiting has outputs worth one read,
	// and returns the arguments for that read: the gate's own, less those that only judge the target.
	WhenSkipped func(Args) (Args, bool)

	// Validate, if set, validates the arguments together, as a Block's Rule does.
	Validate func(Args) error
	// Bind turns arguments into a probe. It must do no I/O and start nothing, because it also runs at
	// plan time, to find errors early and to learn which provider settings the gate uses. Settings that
	// are not known yet read as empty. Use On to place an error on an attribute.
	Bind func(env E, args Args) (Subject[Out], error)
}

// Subject is a gate bound to its target. It serves one wait or one refresh.
type Subject[Out any] struct {
	// ID is the target, readable and without secrets. It becomes the id attribute.
	ID string
	// What names the target at the start of a sentence: `GKE cluster "prod"`.
	What string
	// Goal completes "<What> was not ... after 20m". Empty means "ready".
	Goal string

	// Probe, Cached, Wake and CheckTimeout are as in wait.Probes.
	Probe        wait.Probe[Out]
	Cached       wait.Probe[Out]
	Wake         <-chan struct{}
	CheckTimeout time.Duration
	// Refresh, if set, makes the single check of a refresh in place of Probe. It opens no watch,
	// and counts a target as ready during maintenance, such as an upgrade, if it still serves requests.
	Refresh wait.Probe[Out]
	// Explain, if set, is called once after a wait has given up, for facts that are too costly to
	// fetch on every check. It has a few seconds, and may return nothing.
	Explain func(ctx context.Context) string
	// Instance, if set, says which instance the last check saw. It does no I/O. Without it, the
	// instance is the Kubernetes cluster that the gate uses, if any.
	Instance func() wait.Instance
	// Close, if set, ends whatever the probes started. It may run before any check.
	Close func()
}

// Gate is a Definition with any arguments and outputs.
type Gate[E Env] interface {
	Resource() resource.Resource
	DataSource() datasource.DataSource
	Action() action.Action
	Command() Command[E]
}

// Resource returns the gate as a resource, which waits when it is created or replaced.
func (d Definition[E, Args, Out]) Resource() resource.Resource {
	return &gateResource[E, Args, Out]{runner: d.runner(asResource)}
}

// DataSource returns the gate as a data source, which waits on every run.
func (d Definition[E, Args, Out]) DataSource() datasource.DataSource {
	return &gateDataSource[E, Args, Out]{runner: d.runner(asDataSource)}
}

// Action returns the gate as an action, which waits when it is invoked.
func (d Definition[E, Args, Out]) Action() action.Action {
	return &gateAction[E, Args, Out]{runner: d.runner(asAction)}
}

// gateSchema is the part of the schema that Args and Out describe.
func (d Definition[E, Args, Out]) gateSchema() schema.Block {
	block := schema.Block{Attributes: d.Attributes, Blocks: d.Blocks}
	if d.Validate != nil {
		block.Rule = schema.NewRule(d.Validate)
	}
	return block
}
