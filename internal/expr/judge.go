package expr

import (
	"context"

	"terraform-provider-readiness/internal/wait"
)

// Expressions holds a gate's ready_when, failed_when and outputs. Each may be nil.
type Expressions struct {
	ReadyWhen, FailedWhen *Expression
	Outputs               map[string]*Expression
}

// Judge evaluates FailedWhen, then ReadyWhen and, if that is true, the outputs. When there is no
// ReadyWhen it calls builtIn in its place. The outputs are nil unless the verdict is Ready.
func (r Expressions) Judge(ctx context.Context, in Input, builtIn func() wait.Verdict) (map[string]string, wait.Verdict) {
	var warnings []string
	if r.FailedWhen != nil {
		failed, err := r.FailedWhen.evalBool(ctx, in)
		switch {
		case failed:
			return nil, r.FailedWhen.WithValues(wait.Failedf("failed_when is true"), in)
		// A missing field is no failure: something that never fails may never report one.
		case err != nil && !err.missing:
			return nil, r.FailedWhen.withTypeMismatch(r.FailedWhen.errorVerdict("failed_when", err, in), in)
		}
		if mismatch, _ := r.FailedWhen.typeMismatch(in); mismatch != "" {
			warnings = append(warnings, "failed_when may never be true: "+mismatch+".")
		}
	}
	var verdict wait.Verdict
	if r.ReadyWhen == nil {
		verdict = builtIn()
	} else {
		verdict = r.ReadyWhen.Ready(ctx, in)
	}
	verdict.Warnings = append(warnings, verdict.Warnings...)
	if verdict.State != wait.Ready || r.Outputs == nil {
		return nil, verdict
	}
	values, evaluated := Outputs(ctx, in, r.Outputs)
	if evaluated.State != wait.Ready {
		evaluated.Warnings = verdict.Warnings
		return nil, evaluated
	}
	return values, verdict
}

// Ready evaluates the expression as a ready_when. When it is false, the verdict shows
// the fields that it names.
func (e *Expression) Ready(ctx context.Context, in Input) wait.Verdict {
	ready, err := e.evalBool(ctx, in)
	switch {
	case err != nil:
		return e.withTypeMismatch(e.errorVerdict("ready_when", err, in), in)
	case ready:
		return wait.Readyf("ready_when is true")
	}
	verdict := e.WithValues(wait.Pendingf("ready_when is false"), in)
	return e.withTypeMismatch(verdict, in)
}

// withTypeMismatch adds a comparison of the wrong types to a verdict's reason, and fails the
// verdict if the expression cannot be true without that comparison.
func (e *Expression) withTypeMismatch(verdict wait.Verdict, in Input) wait.Verdict {
	mismatch, required := e.typeMismatch(in)
	if mismatch == "" {
		return verdict
	}
	verdict.Reason += "; " + mismatch
	if required {
		verdict.State = wait.Failed
	}
	return verdict.Hintf("CEL does not convert between strings, numbers and booleans. Correct the expression.")
}
