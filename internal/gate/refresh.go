package gate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/wait"
)

// Read checks the target once. It never drops the gate from state, and fails only under READINESS_VERIFY:
// a plan must stay possible while the target is down or gone.
func (g *gateResource[E, Args, Out]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	g.host.refreshed.Store(true)
	if g.OnDestroy {
		return
	}
	result := g.refresh(ctx, req.State.Raw, readRecord(ctx, req.Private))
	resp.State.Raw = result.state
	resp.Diagnostics = append(result.diags, result.record.save(ctx, resp.Private)...)
}

func (g *gateResource[E, Args, Out]) refresh(ctx context.Context, state tftypes.Value, saved record) waitResult {
	result := g.refreshOffline(ctx, state, saved)
	if g.host.Variables.SkipWaits {
		return result
	}
	state = result.state
	prior := tfvalue.FieldsOf(state)
	id := tfvalue.TextOf(prior[attrID])
	mode := g.onRefresh(state, g.mayHaveWriteOnly(saved))
	// The check tells whether a gate that gave up can pass now, and whether outputs read under a skip still hold.
	owesCheck := neverPassed(prior) && (gaveUp(prior, saved) || len(g.foundOutputs(state)) > 0)
	verify := g.host.Variables.Verify
	switch {
	case mode == modeSkip && !owesCheck && !verify:
		return result
	case mode == modeSkip && g.mayHaveWriteOnly(saved):
		if verify || gaveUp(prior, saved) {
			result.diags.Append(notCheckedWarning(id, "a refresh cannot see write-only arguments. To check it, apply with -replace for this gate"))
		}
		return result
	}

	b := g.bind(ctx, state)
	defer b.close()
	if b.provider != schema.Known {
		if verify {
			result.diags.Append(notCheckedWarning(id, "the provider's connection is not known until the apply"))
		}
		return result
	}
	seen := g.checkForRefresh(ctx, state, &b, mode)
	if ctx.Err() != nil {
		return result
	}
	switch {
	case neverPassed(prior):
		g.noteFirstReady(ctx, &result, seen)
	case mode != modeSkip:
		g.applyCheck(ctx, &result, seen, mode)
	}
	result.diags.Append(g.refreshMessages(ctx, result, b, seen, mode)...)
	return result
}

// refreshOffline is the part of a refresh that needs no network.
func (g *gateResource[E, Args, Out]) refreshOffline(ctx context.Context, state tftypes.Value, saved record) waitResult {
	prior := tfvalue.FieldsOf(state)
	if saved.FullName == nil {
		saved.FullName = g.preview(ctx, state).fullName
	}
	if saved.WaitOwed {
		state = tfvalue.With(state, readyIs(false))
		saved.WaitOwed = false
	}
	if neverPassed(prior) {
		state = g.withKeys(state)
		saved.FoundReady = false
		saved.KeptOutputs = nil
		if g.host.Variables.SkipWaits {
			saved.KeptOutputs = slices.Sorted(maps.Keys(g.foundOutputs(state)))
		}
	}
	return waitResult{state: state, record: saved}
}

// refreshCheck is what the check of a refresh found.
type refreshCheck[Out any] struct {
	out      Out
	verdict  wait.Verdict
	instance wait.Instance
}

func (s refreshCheck[Out]) ready() bool { return s.verdict.State == wait.Ready }

// checkForRefresh makes the check of a refresh.
func (g *gateResource[E, Args, Out]) checkForRefresh(ctx context.Context, state tftypes.Value, b *binding[Out], mode string) refreshCheck[Out] {
	var seen refreshCheck[Out]
	if b.diags.HasError() {
		b.Subject = Subject[Out]{What: tfvalue.TextOf(tfvalue.FieldsOf(state)[attrID]), Goal: b.Goal, Close: b.Close}
		seen.verdict = wait.Pendingf("no check was possible: %s", b.diags[0].Detail())
		return seen
	}
	timeout := defaultRefreshTimeout
	if g.host.Variables.Verify {
		// A check that is cut short would be an error here, so it has as long as in a wait.
		timeout = max(timeout, b.CheckTimeout)
	}
	seen.out, seen.verdict = b.checkOnce(ctx, schema.DurationOr(tfvalue.TextOf(timeoutOf(state, opRead)), timeout))
	if mode != modeSkip {
		seen.instance = b.instance(ctx, true)
	}
	return seen
}

// noteFirstReady records the check of a gate that has never passed. Only a wait makes it ready and fills its outputs.
func (g *gateResource[E, Args, Out]) noteFirstReady(ctx context.Context, result *waitResult, seen refreshCheck[Out]) {
	if !seen.ready() {
		return
	}
	now, diags := schema.WithOutputs(ctx, g.gateSchema(), result.state, seen.out)
	result.diags.Append(diags...)
	result.record.FoundReady = true
	if now.Equal(result.state) {
		result.record.KeptOutputs = slices.Sorted(maps.Keys(outputsOf(g.gateSchema(), tfvalue.FieldsOf(now))))
	}
}

// applyCheck applies the check to a gate that has passed before.
func (g *gateResource[E, Args, Out]) applyCheck(ctx context.Context, result *waitResult, seen refreshCheck[Out], mode string) {
	saved, prior := &result.record, tfvalue.FieldsOf(result.state)
	passedOn := saved.Instance
	if passedOn.ID == "" && !seen.ready() {
		// State from before 0.3.0 records no instance. It takes on a working one, so that upgrading plans no change.
		passedOn.ID = tfvalue.TextOf(prior[g.InstanceOutput])
	}
	saved.Replaced = saved.Replaced || seen.instance.Replaces(passedOn, seen.ready())
	if saved.Replaced || (!seen.ready() && mode == modeWait) {
		result.state = tfvalue.With(result.state, readyIs(false))
	}
	if saved.Replaced || !seen.ready() {
		return
	}
	saved.Instance.ID = cmp.Or(seen.instance.ID, saved.Instance.ID)
	saved.Instance.Address = cmp.Or(seen.instance.Address, saved.Instance.Address)
	// A single check can make the gate ready again only if stable_for is zero.
	if !isReady(prior) && g.policy(result.state, opUpdate).StableFor == 0 {
		result.state = tfvalue.With(result.state, passed(tfvalue.TextOf(prior[attrID])))
	}
	state, diags := schema.WithOutputs(ctx, g.gateSchema(), result.state, seen.out)
	result.state = state
	result.diags.Append(diags...)
}

// mayHaveWriteOnly reports whether the gate was given a write-only argument. Where state does not say, it counts if
// the gate's type has one.
func (g *gateResource[E, Args, Out]) mayHaveWriteOnly(saved record) bool {
	return schema.Or(saved.writeOnly, true) && slices.ContainsFunc(g.Attributes, func(a schema.Attribute) bool { return a.WriteOnly })
}

// onRefresh returns the gate's own on_refresh, else the provider's default if the gate can use it,
// else the default of its type.
func (r *runner[E, Args, Out]) onRefresh(config tftypes.Value, hasWriteOnly bool) string {
	providerDefault := r.host.Defaults.OnRefresh
	if r.OnDestroy || hasWriteOnly {
		providerDefault = modeSkip
	}
	return cmp.Or(tfvalue.TextOf(tfvalue.FieldsOf(config)[attrOnRefresh]), providerDefault, r.defaultOnRefresh())
}
