package gate

import (
	"fmt"
	"slices"
	"time"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/wait"
)

// form says whether a gate is used as a resource, a data source, an action or a command.
type form int

const (
	asResource form = iota
	asDataSource
	asAction
	asCommand
)

// The names of the shared attributes that the lifecycle reads or writes.
const (
	attrID            = "id"
	attrReady         = "ready"
	attrReadyAt       = "ready_at"
	attrWaitedSeconds = "waited_seconds"
	attrTriggers      = "triggers"
	attrStableFor     = "stable_for"
	attrPollInterval  = "poll_interval"
	attrFailFast      = "fail_fast"
	attrDenialGrace   = "denial_grace"
	attrOnRefresh     = "on_refresh"
	attrOnTimeout     = "on_timeout"
	blockTimeouts     = "timeouts"
)

// The values of on_refresh and on_timeout.
const (
	modeSkip = "skip"
	modeWarn = "warn"
	modeWait = "wait"
	modeFail = "fail"
)

const minPollInterval = 10 * time.Millisecond

// fullSchema is the gate's schema in one form: its own attributes, and those that all gates share.
func (d Definition[E, Args, Out]) fullSchema(f form) schema.Block {
	attributes := slices.Concat(d.Attributes, d.tuningAttributes(f), []schema.Attribute{
		{Name: attrID, Role: schema.Output, Description: "The target, in readable form."},
		{Name: attrReady, Kind: schema.Bool, Role: schema.Output, Description: d.readyDescription(f)},
		{Name: attrReadyAt, Role: schema.Output, Description: "When the gate last passed, in RFC 3339. Null if it never has."},
		{Name: attrWaitedSeconds, Kind: schema.Number, Role: schema.Output, Description: "How long the last wait took. Null if no wait was recorded."},
	})
	if f == asResource {
		attributes = append(attributes, d.resourceAttributes()...)
	}
	attributes = slices.DeleteFunc(attributes, func(a schema.Attribute) bool {
		return (a.WriteOnly && f != asResource) || (a.IsOutput() && f == asAction)
	})
	return schema.Block{
		Description: d.Description,
		Attributes:  attributes,
		Blocks:      append(slices.Clone(d.Blocks), d.timeoutsBlock(f)),
	}
}

func (d Definition[E, Args, Out]) tuningAttributes(f form) []schema.Attribute {
	onTimeout := "What happens when the gate gives up: `fail` (default) stops the run, `warn` lets it continue."
	if f == asCommand {
		onTimeout = "`warn` prints a warning in place of the error. The exit status is still 1."
	}
	return []schema.Attribute{
		{
			Name: attrStableFor, Role: schema.Tuning, Check: schema.DurationAtLeast(0),
			Description: fmt.Sprintf("How long the target must stay ready. Any other result restarts this period. Default `%s`.", wait.FormatDuration(d.StableFor)),
		},
		{
			Name: attrPollInterval, Role: schema.Tuning, Check: schema.DurationAtLeast(minPollInterval),
			Description: fmt.Sprintf("The longest pause between two checks. Default `%s`.", wait.FormatDuration(d.PollInterval)),
		},
		{
			Name: attrFailFast, Kind: schema.Bool, Role: schema.Tuning,
			Description: "Fail immediately on a terminal state. Default `true`.",
		},
		{
			Name: attrDenialGrace, Role: schema.Tuning, Check: schema.DurationAtLeast(0),
			Description: fmt.Sprintf("How long to retry consecutive authentication or authorization errors. Default `%s`.", wait.FormatDuration(defaultDenialGrace)),
		},
		{
			Name: attrOnTimeout, Role: schema.Tuning, Check: schema.OneOf(modeFail, modeWarn),
			Description: onTimeout,
		},
	}
}

func (d Definition[E, Args, Out]) resourceAttributes() []schema.Attribute {
	triggers := schema.Attribute{
		Name: attrTriggers, Kind: schema.Dynamic,
		Description: "Any value. A change of value or type, or a part that is unknown in the plan, replaces the gate, so it waits again. `depends_on` alone never does.",
	}
	onRefresh := schema.Attribute{
		Name: attrOnRefresh, Role: schema.Tuning, Check: schema.OneOf(modeSkip, modeWarn, modeWait),
		Description: fmt.Sprintf("`skip`: a refresh does not check. `warn`: it checks once, and warns if the target is not ready. `wait`: the apply then also waits again. Default `%s`.", d.defaultOnRefresh()),
	}
	if d.OnDestroy {
		triggers.Description = "Any value. A change of value or type, or a part that is unknown in the plan, replaces the gate, so it waits on its old target."
		onRefresh.Description = "Only `skip`, the default: until the destroy, the target is meant to be there."
		onRefresh.Check = schema.OneOf(modeSkip)
	}
	return []schema.Attribute{triggers, onRefresh}
}

func (d Definition[E, Args, Out]) defaultOnRefresh() string {
	if d.WarnOnRefresh {
		return modeWarn
	}
	return modeSkip
}

func (d Definition[E, Args, Out]) readyDescription(f form) string {
	if d.OnDestroy && f == asResource {
		return "Always true."
	}
	return "False if the wait failed, was skipped or gave up under `on_timeout = \"warn\"`, or while the gate must wait again."
}

func (d Definition[E, Args, Out]) timeoutsBlock(f form) schema.Block {
	timeout := func(op operation, description string) schema.Attribute {
		return schema.Attribute{Name: string(op), Description: description, Check: schema.DurationAtLeast(time.Millisecond)}
	}
	waits := fmt.Sprintf("How long to wait. Default `%s`.", wait.FormatDuration(defaultTimeout))
	block := schema.Block{Name: blockTimeouts, Role: schema.Tuning, Description: "Time limits, such as `90s` or `1h`."}
	switch {
	case f == asDataSource, f == asCommand:
		block.Attributes = []schema.Attribute{{
			Name: string(opRead), Check: schema.DurationAtLeast(0),
			Description: waits + " `0s` checks once and ignores `stable_for`.",
		}}
	case f == asAction:
		block.Attributes = []schema.Attribute{timeout(opInvoke, waits)}
	case d.OnDestroy:
		const never = "Not used: a destroy gate waits only on destroy."
		block.Attributes = []schema.Attribute{timeout(opCreate, never), timeout(opUpdate, never), timeout(opRead, never), timeout(opDelete, waits)}
	default:
		block.Attributes = []schema.Attribute{
			timeout(opCreate, waits),
			timeout(opUpdate, "How long to wait in an update, as after a skip or under `on_refresh = \"wait\"`. Defaults to `create`."),
			timeout(opRead, fmt.Sprintf("How long the check of a refresh may take. Default `%s`.", wait.FormatDuration(defaultRefreshTimeout))),
		}
	}
	return block
}
