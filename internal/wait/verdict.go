package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// State is the outcome of one check.
type State int

const (
	// Pending means not usable yet, or not seen. It is the zero value: unknown is never ready.
	Pending State = iota
	// Denied means refused: a 401, a missing permission, an untrusted certificate.
	// Refusals are normal for a while, so they end the wait only after Policy.DenialGrace.
	Denied
	// Failed means a terminal state: waiting will not change it.
	Failed
	// Ready means usable.
	Ready
)

func (s State) String() string {
	switch s {
	case Denied:
		return "denied"
	case Failed:
		return "failed"
	case Ready:
		return "ready"
	default:
		return "pending"
	}
}

// Verdict is what one check found. No field may hold a secret.
type Verdict struct {
	State State
	// Cause is the reason in a form that code can test. Use Has.
	Cause Cause
	// Reason says why, in the user's terms and on one line. It holds no age, client port or
	// request id, so that equal situations fold into one timeline entry.
	Reason string
	// Detail is shown only when the wait gives up on this verdict. It is the place for ages
	// and long lists, and may span lines.
	Detail string
	// Hint is the likely next step, as whole sentences.
	Hint string
	// Warnings name what the check had to leave out. They are shown even when it is Ready.
	Warnings []string
	// Identity tells a re-created target from the one before, for example by its UID.
	// A Ready check with another Identity restarts the stable window.
	Identity string
	// Settled says that the target's own record shows it at rest for a long time. A Ready check with it
	// ends the wait at once if Policy.DefaultStableFor is set.
	Settled bool
	// Pacing says when to check next.
	Pacing Pacing
}

// Probe runs one check. It returns soon after ctx ends, and is never called concurrently.
// Its value counts only when the verdict is Ready.
type Probe[T any] func(ctx context.Context) (T, Verdict)

// Readyf returns a Ready verdict with a formatted reason.
func Readyf(format string, args ...any) Verdict {
	return Verdict{State: Ready, Reason: fmt.Sprintf(format, args...)}
}

// Pendingf returns a Pending verdict with a formatted reason.
func Pendingf(format string, args ...any) Verdict {
	return Verdict{State: Pending, Reason: fmt.Sprintf(format, args...)}
}

// Deniedf returns a Denied verdict with a formatted reason.
func Deniedf(format string, args ...any) Verdict {
	return Verdict{State: Denied, Reason: fmt.Sprintf(format, args...)}
}

// Failedf returns a Failed verdict with a formatted reason.
func Failedf(format string, args ...any) Verdict {
	return Verdict{State: Failed, Reason: fmt.Sprintf(format, args...)}
}

// Hintf returns v with a formatted hint.
func (v Verdict) Hintf(format string, args ...any) Verdict {
	v.Hint = fmt.Sprintf(format, args...)
	return v
}

// Detailf returns v with a formatted detail.
func (v Verdict) Detailf(format string, args ...any) Verdict {
	v.Detail = fmt.Sprintf(format, args...)
	return v
}

// Warnf returns v with one more warning.
func (v Verdict) Warnf(format string, args ...any) Verdict {
	v.Warnings = append(slices.Clip(v.Warnings), fmt.Sprintf(format, args...))
	return v
}

// All makes one verdict of several checks: Failed, else Denied, else Pending, else Ready.
// The text comes from the checks in that state, the warnings from all of them.
// No check at all proves nothing, and is Pending.
func All(checks ...Verdict) Verdict {
	if len(checks) == 0 {
		return Pendingf("nothing was checked")
	}
	all := Verdict{State: worst(checks), Settled: true, Pacing: checks[0].Pacing}
	var reasons, details, hints, warnings, identities []string
	for _, check := range checks {
		warnings = append(warnings, check.Warnings...)
		identities = append(identities, check.Identity)
		all.Settled = all.Settled && check.Settled
		all.Pacing = all.Pacing.And(check.Pacing)
		if check.State == all.State {
			all.Cause |= check.Cause
			reasons = append(reasons, check.Reason)
			details = append(details, check.Detail)
			hints = append(hints, check.Hint)
		}
	}
	all.Reason = strings.Join(distinct(reasons), "; ")
	all.Detail = strings.Join(distinct(details), "\n")
	all.Hint = strings.Join(distinct(hints), " ")
	all.Identity = strings.Join(distinct(identities), ",")
	all.Warnings = distinct(warnings)
	return all
}

func worst(checks []Verdict) State {
	for _, state := range []State{Failed, Denied} {
		if slices.ContainsFunc(checks, func(v Verdict) bool { return v.State == state }) {
			return state
		}
	}
	if slices.ContainsFunc(checks, func(v Verdict) bool { return v.State != Ready }) {
		return Pending
	}
	return Ready
}

// distinct drops empty and repeated texts, and keeps the order.
func distinct(texts []string) []string {
	var kept []string
	seen := map[string]bool{"": true}
	for _, text := range texts {
		if !seen[text] {
			seen[text] = true
			kept = append(kept, text)
		}
	}
	return kept
}

// JudgedError is an error that knows what it means for a wait. It lets a verdict cross
// between packages that do not import each other.
type JudgedError interface {
	error
	Verdict() Verdict
}

// Judge returns the verdict of the first JudgedError in err's chain, if there is one.
func Judge(err error) (Verdict, bool) {
	if judged, ok := errors.AsType[JudgedError](err); ok {
		return judged.Verdict(), true
	}
	return Verdict{}, false
}

// VerdictOf is Judge for any error. One that nobody has judged is Pending.
func VerdictOf(err error) Verdict {
	if verdict, ok := Judge(err); ok {
		return verdict
	}
	return Pendingf("%s", OneLine(err.Error()))
}

// Err returns v as a JudgedError that wraps cause, which may be nil.
func (v Verdict) Err(cause error) error { return &verdictError{verdict: v, cause: cause} }

type verdictError struct {
	verdict Verdict
	cause   error
}

func (e *verdictError) Error() string    { return e.verdict.Reason }
func (e *verdictError) Unwrap() error    { return e.cause }
func (e *verdictError) Verdict() Verdict { return e.verdict }
