package status

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/wait"
)

// UserRule is what a user asks of an object. The zero value leaves everything to the built-in rules.
type UserRule struct {
	// Conditions maps a condition's type to the status that it must have.
	Conditions map[string]string
	// ReadyWhen and FailedWhen come from expr.Object.CompileBool, and may be nil.
	ReadyWhen, FailedWhen *expr.Expression
}

// Input wraps a Kubernetes object as the input of a CEL expression. A Secret's values are kept out of messages.
func Input(content map[string]any) expr.Input {
	in := expr.ObjectInput(content)
	in.Sensitive = newObject(content).isSecret()
	return in
}

// IsZero reports whether the rule leaves everything to the built-in rules.
func (r UserRule) IsZero() bool { return !r.ReplacesBuiltIn() && r.FailedWhen == nil }

// ReplacesBuiltIn reports whether the rule, and not the built-in rules, decides readiness.
func (r UserRule) ReplacesBuiltIn() bool { return len(r.Conditions) > 0 || r.ReadyWhen != nil }

// NeedsSchema says whether Evaluate's answer for this object depends on its Schema.
func (r UserRule) NeedsSchema(content map[string]any) bool {
	return !r.ReplacesBuiltIn() && NeedsSchema(content)
}

// Evaluate judges an object, and names the other objects on which that verdict rests. While one of those is
// not in facts.Related, the verdict is Pending: the caller reads it and calls again, which may name more.
// A verdict that can change through time alone has Pacing.RecheckAfter set. If ctx ends first, the verdict is Pending.
func (r UserRule) Evaluate(ctx context.Context, content map[string]any, facts Facts) (wait.Verdict, []Reference) {
	o := newObject(content)
	own := r.judge(ctx, content, facts.Schema)
	verdict := own
	others := related{readings: facts.Related}
	if r.asksForReady() {
		verdict = others.revise(o, verdict)
	}
	if verdict.State == wait.Pending || !o.lacksGeneration() {
		return verdict, others.needs
	}
	last := o.lastChange(facts.Helm)
	due := last.ended.Add(WriteTime).Sub(facts.Now)
	if !facts.Now.IsZero() && due > 0 && r.restsOnOldStatus(ctx, o, own, last.began) {
		return awaitsStatusWrite(last, due), others.needs
	}
	if verdict.State == wait.Ready && r.asksForReady() {
		verdict = o.unlessScaling(verdict)
	}
	return verdict, others.needs
}

// asksForReady reports whether the rule goes by the built-in rules or by the Ready condition, either of which
// may be about an older state of another object.
func (r UserRule) asksForReady() bool {
	for conditionType, status := range r.Conditions {
		if strings.EqualFold(conditionType, "Ready") && strings.EqualFold(status, isTrue) {
			return true
		}
	}
	return !r.ReplacesBuiltIn()
}

// restsOnOldStatus reports whether a verdict needs a part of the status that was written before a time. It also does
// if the rest gives the same state for another reason, as a backup's success would in place of the Ready condition.
func (r UserRule) restsOnOldStatus(ctx context.Context, o object, verdict wait.Verdict, since time.Time) bool {
	judgeWith := func(status map[string]any) wait.Verdict {
		content := maps.Clone(o.fields)
		delete(content, "status")
		if status != nil {
			content["status"] = status
		}
		return r.judge(ctx, content, SchemaWithStatus)
	}
	if len(o.status) == 0 || judgeWith(nil).State == verdict.State {
		return false
	}
	recent := judgeWith(o.statusSince(since))
	return recent.State != verdict.State || recent.Reason != verdict.Reason
}

// judge first checks whether the object is being deleted or its status is stale, then FailedWhen, then Conditions
// and ReadyWhen. If neither of those two is set, it uses the built-in rules.
// If ctx ends first, the verdict is Pending.
func (r UserRule) judge(ctx context.Context, content map[string]any, schema Schema) wait.Verdict {
	o := newObject(content)
	return o.unlessDeletedOrStale(func() wait.Verdict {
		fromFailedWhen := true
		_, verdict := expr.Expressions{FailedWhen: r.FailedWhen}.Judge(ctx, Input(content), func() wait.Verdict {
			fromFailedWhen = false
			return r.readiness(ctx, o, schema)
		})
		if c, found := o.staleConditionIn(r.FailedWhen); found && fromFailedWhen && verdict.State == wait.Failed {
			return c.expect(isTrue, o.generation)
		}
		return verdict
	})
}

func (r UserRule) readiness(ctx context.Context, o object, schema Schema) wait.Verdict {
	if !r.ReplacesBuiltIn() {
		return o.builtIn(schema)
	}
	verdict := r.userVerdict(ctx, o)
	if verdict.State != wait.Pending {
		return verdict
	}
	if builtIn := o.builtIn(schema); builtIn.State == wait.Failed {
		verdict.Reason += "; " + builtIn.Reason
		verdict.Hint = "The built-in rules would have stopped here. With conditions or ready_when, set failed_when to stop early."
	}
	return verdict
}

func (r UserRule) userVerdict(ctx context.Context, o object) wait.Verdict {
	var verdict wait.Verdict
	all := o.conditions()
	for _, conditionType := range slices.Sorted(maps.Keys(r.Conditions)) {
		c := all.find(conditionType)
		if !c.present && len(all) > 0 {
			return c.verdict(wait.Pending).Hintf("Check the type in conditions. The object has %s.", wait.SomeOf(all.types(), 10))
		}
		if verdict = c.expect(r.Conditions[conditionType], o.generation); verdict.State != wait.Ready {
			return verdict
		}
	}
	if r.ReadyWhen == nil {
		return verdict
	}
	if c, found := o.staleConditionIn(r.ReadyWhen); found {
		return c.expect(isTrue, o.generation)
	}
	return r.ReadyWhen.Ready(ctx, Input(o.fields))
}

// staleConditionIn finds a condition that the expression names and that was written for an
// earlier generation of the object.
func (o object) staleConditionIn(e *expr.Expression) (Condition, bool) {
	if e == nil {
		return Condition{}, false
	}
	for _, c := range o.conditions() {
		if c.olderThan(o.generation) && e.HasLiteral(c.Type) {
			return c, true
		}
	}
	return Condition{}, false
}
