package gate

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/wait"
)

// Env hands the provider's settings to one call of Bind, and then tells what the gate has used of them.
type Env interface {
	// Knownness says whether the provider's settings that the gate has asked for are known yet.
	Knownness() schema.Knownness
	// Warnings lists what the user should know about the connections that the gate used. It is
	// called after a wait or a refresh.
	Warnings() []string
	// Cluster names the gate's Kubernetes cluster for messages, or is empty.
	Cluster() string
	// Instance returns that cluster's address and, if mayAsk allows a request, its ID.
	Instance(ctx context.Context, mayAsk bool) wait.Instance
	// FullName returns the target with the given id as the provider's settings complete it, or "" if they have no
	// part in it that is the same on every machine. Another full name is another target.
	FullName(id string) string
	// Flags returns the provider's settings that the gate uses, as flags of tfready wait.
	Flags(ctx context.Context) Flags
}

// Host is what a configured provider passes to its gates as provider data. It serves one plan or one apply.
type Host[E Env] struct {
	NewEnv   func() E
	Progress *progress.Log
	Defaults Defaults
	// DefaultsUnknown says that part of Defaults is known only after apply, and is empty until then.
	DefaultsUnknown bool
	Variables       Variables
	// Parallelism is how many operations the CLI runs at once, or zero outside a CLI.
	Parallelism int

	// refreshed is set once a gate has been refreshed, which happens in a plan and never in an apply.
	refreshed atomic.Bool
	waits     waitCounter
}

// Defaults holds the provider's values for gates that set none. They are read when a gate waits or
// refreshes and are never saved in state, so changing one plans no change.
type Defaults struct {
	Timeout     string `tfsdk:"timeout"`
	DenialGrace string `tfsdk:"denial_grace"`
	OnRefresh   string `tfsdk:"on_refresh"`
}

// DefaultsBlock is the schema of Defaults.
var DefaultsBlock = schema.Block{
	Name: "defaults", Role: schema.Tuning,
	Description: "Values for gates that set none. Changing them plans no change to any gate.",
	Attributes: []schema.Attribute{
		{
			Name: "timeout", Check: schema.DurationAtLeast(time.Millisecond),
			Description: fmt.Sprintf("The time limit of every wait. It does not apply to the check of a refresh. Or `READINESS_TIMEOUT`. Default `%s`.", wait.FormatDuration(defaultTimeout)),
		},
		{
			Name: attrDenialGrace, Check: schema.DurationAtLeast(0),
			Description: fmt.Sprintf("How long to retry consecutive authentication or authorization errors. Default `%s`.", wait.FormatDuration(defaultDenialGrace)),
		},
		{
			Name: attrOnRefresh, Check: schema.OneOf(modeSkip, modeWarn),
			Description: "`skip` or `warn`. Destroy gates, and gates that were given a write-only argument, always skip. Default: each gate's own.",
		},
	},
}
