package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
)

// A gate that is not replaced can still have to wait. It does that in an update, which this file plans and applies.

// mustWaitAgain reports whether the gate has to wait in an update.
func mustWaitAgain(config tftypes.Value, prior tfvalue.Fields, saved record) bool {
	given := tfvalue.FieldsOf(config)
	switch {
	case isReady(prior) && !saved.WaitOwed:
		return false
	case saved.Replaced, !given[attrOnRefresh].IsKnown(), tfvalue.TextOf(given[attrOnRefresh]) == modeWait:
		return true
	case !neverPassed(prior):
		// Only on_refresh = "wait" marks such a gate, so removing that is the way to go on during an outage.
		return false
	default:
		return saved.FoundReady || !gaveUp(prior, saved) || tfvalue.TextOf(given[attrOnTimeout]) != modeWarn
	}
}

// gaveUp reports whether a gate that has never passed has waited under on_timeout = "warn", rather than been skipped.
// 0.1.0 recorded no waited_seconds, and could not skip.
func gaveUp(prior tfvalue.Fields, saved record) bool {
	hasWaited := !prior[attrWaitedSeconds].IsNull() || saved.writeOnly == nil
	return hasWaited && tfvalue.TextOf(prior[attrOnTimeout]) == modeWarn
}

// skipsUpdate reports whether READINESS_SKIP_WAITS drops the update that would wait.
//
// The CLI plans each change again during the apply, and the two plans must agree even if the variable is set for
// only one of them. So the update is dropped only in what is certainly a plan, and only if no other change remains.
func (g *gateResource[E, Args, Out]) skipsUpdate(otherwisePlanned, state tftypes.Value) bool {
	mayBeApplying := !g.host.refreshed.Load()
	onlyChange := otherwisePlanned.IsFullyKnown() && tfvalue.SameInState(otherwisePlanned, state)
	return g.host.Variables.SkipWaits && onlyChange && !mayBeApplying
}

// planWaitAgain returns the attributes that the update changes. Outputs that are known to be the present
// target's stay as they are, so that its dependents plan no change.
func (g *gateResource[E, Args, Out]) planWaitAgain(config tftypes.Value, prior tfvalue.Fields, saved record) tfvalue.Fields {
	planned := allUnknown(g.computed(prior))
	planned[attrID] = prior[attrID]
	hasPassed := !neverPassed(prior) && !saved.Replaced
	for name, value := range outputsOf(g.gateSchema(), prior) {
		if hasPassed || slices.Contains(saved.KeptOutputs, name) {
			planned[name] = value
		}
	}
	given := tfvalue.FieldsOf(config)
	if hasPassed && given[attrOnRefresh].IsKnown() && given[attrOnTimeout].IsKnown() && tfvalue.TextOf(given[attrOnTimeout]) != modeWarn {
		planned[attrReady] = tfvalue.Bool(true)
	}
	return planned
}

func waitAgainWarning(id string) diag.Diagnostic {
	return diag.NewWarningDiagnostic("A gate has not passed on its present target, and will wait", input.Redact(id)+
		" was skipped, gave up, or has been re-created since it passed. The update in this plan waits for it.\n\n"+
		"Data sources that depend on the gate are read only after that, which can replace the resources that they feed. "+
		"If the plan shows that, first run apply -target with this gate's address, and then plan again.")
}

// waitAgain applies the update. Dependents may have been planned with the prior outputs, so different ones must stop the apply.
func (g *gateResource[E, Args, Out]) waitAgain(ctx context.Context, config tftypes.Value, prior, planned tfvalue.Fields, saved record) waitResult {
	result := g.wait(ctx, config, opUpdate, nil)
	result.state = tfvalue.With(result.state, tfvalue.Fields{attrID: prior[attrID]})
	found := tfvalue.FieldsOf(result.state)
	unchanged := tfvalue.With(config, g.computed(prior))
	switch {
	case isReady(found):
		result.diags.Append(g.newOutputsError(planned, found)...)
	case result.diags.HasError():
		result.state = unchanged
		result.record = saved
	case g.host.Variables.SkipWaits:
		saved.WaitOwed = isReady(planned)
		result.state = tfvalue.With(unchanged, readyIs(saved.WaitOwed))
		result.record = saved
	case saved.Replaced:
		// It gave up under on_timeout = "warn". The prior outputs are another instance's, so it is saved as one that never passed.
	default:
		result.state = tfvalue.With(unchanged, readyIs(false), tfvalue.Fields{attrWaitedSeconds: found[attrWaitedSeconds]})
		result.record.Instance = saved.Instance
	}
	return result
}

func (g *gateResource[E, Args, Out]) newOutputsError(planned, found tfvalue.Fields) diag.Diagnostics {
	var changed []string
	for _, a := range g.Attributes {
		if a.IsOutput() && planned[a.Name].IsKnown() && !planned[a.Name].Equal(found[a.Name]) {
			changed = append(changed, a.Name)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return diag.Diagnostics{diag.NewErrorDiagnostic("The gate passed with new outputs: apply once more", input.Redact(fmt.Sprintf(
		"%s is ready, but %s changed while it waited. The rest of this run was planned with the old value, so it stops here.\n\n"+
			"Next: the new value is saved. Plan and apply once more to pass it to the gate's dependents.",
		tfvalue.TextOf(found[attrID]), strings.Join(changed, " and "))))}
}
