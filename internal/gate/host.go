package gate

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/wait"
)

// The environment variables that turn waits off.
const (
	skipWaitsVariable        = "READINESS_SKIP_WAITS"
	skipDestroyWaitsVariable = "READINESS_SKIP_DESTROY_WAITS"
)

// Env hands the provider's settings to one call of Bind.
type Env interface {
	// Knownness says whether the provider's settings that the gate has asked for are known yet.
	Knownness() schema.Knownness
	// Warnings lists what the user should know about the connections that the gate used. It is
	// called after a wait or a refresh.
	Warnings() []string
}

// Host is what a configured provider passes to its gates as provider data.
type Host[E Env] struct {
	NewEnv   func() E
	Progress *progress.Log
	Defaults Defaults
	// DefaultsUnknown says that part of Defaults is known only after apply, and is empty until then.
	DefaultsUnknown bool
	// SkipWaits makes every gate return without checking its target.
	SkipWaits bool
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
			Description: fmt.Sprintf("The time limit of every wait. It does not apply to the check of a refresh. Default `%s`.", wait.FormatDuration(defaultTimeout)),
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

// SkipWaitsFromEnvironment reads READINESS_SKIP_WAITS.
func SkipWaitsFromEnvironment() (bool, error) {
	value := os.Getenv(skipWaitsVariable)
	skip, err := strconv.ParseBool(value)
	if value != "" && err != nil {
		return false, fmt.Errorf("%s is %q: set it to 1 to skip every wait, or to 0 to wait", skipWaitsVariable, value)
	}
	return skip, nil
}
