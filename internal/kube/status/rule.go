package status

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-readiness/internal/wait"
)

// Rule is what a user asks of an object. The zero Rule leaves everything to the built-in rules.
type Rule struct {
	// Conditions maps a condition's type to the status that it must have.
	Conditions map[string]string
	// ReadyWhen and FailedWhen come from CompileTest, and may be nil.
	ReadyWhen, FailedWhen *Expression
}

func (r Rule) replacesBuiltIn() bool { return len(r.Conditions) > 0 || r.ReadyWhen != nil }

// NeedsSchema says whether Judge's answer for this object depends on its Schema.
func (r Rule) NeedsSchema(content map[string]any) bool {
	return !r.replacesBuiltIn() && NeedsSchema(content)
}

// Judge looks, in this order, at deletion, a stale status, FailedWhen, and then Conditions and
// ReadyWhen or, with neither, the built-in rules. If ctx ends first, the verdict is Pending.
func (r Rule) Judge(ctx context.Context, content map[string]any, schema Schema) wait.Verdict {
	o := view(content)
	return o.unlessOutdated(func() wait.Verdict {
		if verdict, decided := r.failure(ctx, o); decided {
			return verdict
		}
		if !r.replacesBuiltIn() {
			return o.builtIn(schema)
		}
		verdict := r.readiness(ctx, o)
		if verdict.State != wait.Pending {
			return verdict
		}
		if builtIn := o.builtIn(schema); builtIn.State == wait.Failed {
			verdict.Reason += "; " + builtIn.Reason
			verdict.Hint = "The built-in rules would have stopped here. With conditions or ready_when, set failed_when to stop early."
		}
		return verdict
	})
}

// failure takes a missing field for no failure: a Job that never fails has no status.failed.
func (r Rule) failure(ctx context.Context, o object) (verdict wait.Verdict, decided bool) {
	if r.FailedWhen == nil {
		return wait.Verdict{}, false
	}
	failed, trouble := r.FailedWhen.test(ctx, o)
	switch {
	case trouble != nil:
		return trouble.verdict("failed_when"), !trouble.missing
	case !failed:
		return wait.Verdict{}, false
	}
	for _, c := range o.conditions() {
		if c.olderThan(o.generation) && r.FailedWhen.mentions(c.kind) {
			return c.expect(isTrue, o.generation), true
		}
	}
	return wait.Failedf("failed_when is true: %s", r.FailedWhen), true
}

func (r Rule) readiness(ctx context.Context, o object) wait.Verdict {
	var verdict wait.Verdict
	all := o.conditions()
	for _, kind := range slices.Sorted(maps.Keys(r.Conditions)) {
		if verdict = all.find(kind).expect(r.Conditions[kind], o.generation); verdict.State != wait.Ready {
			return verdict
		}
	}
	if r.ReadyWhen == nil {
		return verdict
	}
	for _, c := range all {
		if c.olderThan(o.generation) && r.ReadyWhen.mentions(c.kind) {
			return c.expect(isTrue, o.generation)
		}
	}
	return r.ReadyWhen.Holds(ctx, o.fields)
}
