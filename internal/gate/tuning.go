package gate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/wait"
)

const (
	defaultTimeout        = 20 * time.Minute
	defaultRefreshTimeout = 10 * time.Second
	defaultDenialGrace    = 3 * time.Minute
)

// operation names a wait, and its attribute in the timeouts block.
type operation string

const (
	opCreate operation = "create"
	opUpdate operation = "update"
	opRead   operation = "read"
	opDelete operation = "delete"
	opInvoke operation = "invoke"
)

// timeoutOf returns the configured limit of op, which may be null or unknown.
func timeoutOf(config tftypes.Value, op operation) tftypes.Value {
	block := tfvalue.FieldsOf(config)[blockTimeouts]
	if !block.IsKnown() {
		return block
	}
	limits := tfvalue.FieldsOf(block)
	if op == opUpdate && limits[string(op)].IsNull() {
		op = opCreate
	}
	return limits[string(op)]
}

func (r *runner[E, Args, Out]) policy(config tftypes.Value, op operation) wait.Policy {
	given, defaults := tfvalue.FieldsOf(config), r.host.Defaults
	policy := wait.Policy{
		Timeout:          schema.DurationOr(cmp.Or(tfvalue.TextOf(timeoutOf(config, op)), defaults.Timeout, r.host.Variables.Timeout), defaultTimeout),
		StableFor:        schema.DurationOr(tfvalue.TextOf(given[attrStableFor]), r.StableFor),
		DefaultStableFor: given[attrStableFor].IsNull(),
		PollInterval:     schema.DurationOr(tfvalue.TextOf(given[attrPollInterval]), r.PollInterval),
		AdaptiveInterval: given[attrPollInterval].IsNull(),
		DenialGrace:      schema.DurationOr(cmp.Or(tfvalue.TextOf(given[attrDenialGrace]), defaults.DenialGrace), defaultDenialGrace),
		FailFast:         !given[attrFailFast].Equal(tfvalue.Bool(false)),
	}
	if policy.Timeout == 0 { // a single check
		policy.StableFor = 0
	}
	return policy
}

// howToWaitLonger names the setting that decides the time limit of op. It prefers those that plan no change.
func (r *runner[E, Args, Out]) howToWaitLonger(config tftypes.Value, op operation) string {
	switch {
	case r.form == asCommand:
		return "raise -timeout"
	case tfvalue.IsSet(timeoutOf(config, op)):
		return fmt.Sprintf("raise timeouts.%s, which overrides %s and the provider's defaults.timeout", op, timeoutVariable)
	case r.host.Defaults.Timeout != "":
		return "raise the provider's defaults.timeout"
	default:
		return fmt.Sprintf("raise the limit with %s or the provider's defaults.timeout", timeoutVariable)
	}
}

// waits lists the operations in which this form of the gate waits.
func (r *runner[E, Args, Out]) waits() []operation {
	switch {
	case r.form == asDataSource, r.form == asCommand:
		return []operation{opRead}
	case r.form == asAction:
		return []operation{opInvoke}
	case r.OnDestroy:
		return []operation{opDelete}
	default:
		return []operation{opCreate, opUpdate}
	}
}

// validateStableFor reports an error if stable_for is not below the timeout. It compares with a default
// timeout only if withDefaults is true, because Terraform validates before the provider's defaults
// are known, and also validates gates that will not wait.
func (r *runner[E, Args, Out]) validateStableFor(config tftypes.Value, withDefaults bool) diag.Diagnostics {
	stableFor := tfvalue.FieldsOf(config)[attrStableFor]
	for _, op := range r.waits() {
		policy, timeout := r.policy(config, op), timeoutOf(config, op)
		known := stableFor.IsKnown() && (tfvalue.IsSet(timeout) || (timeout.IsNull() && withDefaults))
		if !known || policy.StableFor == 0 || policy.StableFor < policy.Timeout {
			continue
		}
		attribute, window, limit := attrStableFor, wait.FormatDuration(policy.StableFor), blockTimeouts+"."+string(op)
		outcome := "so the gate could never pass: lower the first or raise the second"
		if stableFor.IsNull() {
			attribute, window = limit, window+" by default"
			outcome = "which leaves no time to see that something new stays ready: set a lower stable_for, or raise the timeout"
		}
		switch {
		case r.form == asCommand:
			attribute, limit = attrStableFor, "-timeout"
		case timeout.IsNull() && r.host.Defaults.Timeout != "":
			attribute, limit = attrStableFor, "the provider's defaults.timeout"
		case timeout.IsNull() && r.host.Variables.Timeout != "":
			attribute, limit = attrStableFor, timeoutVariable
		}
		return schema.Invalid(schema.On(attribute, fmt.Errorf(
			"stable_for (%s) is not below %s (%s), %s", window, limit, wait.FormatDuration(policy.Timeout), outcome)))
	}
	return nil
}

// writeOnlyArgument returns the name of a write-only argument that is set, or "".
func (r *runner[E, Args, Out]) writeOnlyArgument(config tftypes.Value) string {
	for _, a := range r.Attributes {
		if a.WriteOnly && tfvalue.IsSet(tfvalue.FieldsOf(config)[a.Name]) {
			return a.Name
		}
	}
	return ""
}

// validateWriteOnly refuses a refresh that would have to check without a write-only argument.
func (r *runner[E, Args, Out]) validateWriteOnly(config tftypes.Value) diag.Diagnostics {
	if name := r.writeOnlyArgument(config); name != "" && r.onRefresh(config, true) != modeSkip {
		return schema.Invalid(schema.On(name, fmt.Errorf(`%s needs on_refresh = "skip", since a refresh cannot see a write-only value`, name)))
	}
	return nil
}
