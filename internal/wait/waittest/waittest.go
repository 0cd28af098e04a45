// Package waittest has the assertions that tests make about verdicts.
package waittest

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/wait"
)

// Check runs a probe once, and returns its verdict.
func Check[T any](t testing.TB, probe wait.Probe[T]) wait.Verdict {
	_, verdict := probe(t.Context())
	return verdict
}

// Text joins everything that a verdict can show to a user.
func Text(v wait.Verdict) string {
	return strings.Join(append([]string{v.Reason, v.Detail, v.Hint}, v.Warnings...), "\n")
}

// Want fails the test unless got has the given state and a reason, and its text has each phrase.
// A phrase that starts with "!" must be absent.
func Want(t testing.TB, got wait.Verdict, state wait.State, phrases ...string) {
	t.Helper()
	text := Text(got)
	if got.State != state || got.Reason == "" {
		t.Errorf("got %s, want %s with a reason:\n%s", got.State, state, text)
	}
	for _, phrase := range phrases {
		phrase, absent := strings.CutPrefix(phrase, "!")
		switch found := strings.Contains(text, phrase); {
		case found && absent:
			t.Errorf("%q must not be in:\n%s", phrase, text)
		case !found && !absent:
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// WantError is Want for an error that carries a verdict. It returns that verdict.
func WantError(t testing.TB, err error, state wait.State, phrases ...string) wait.Verdict {
	t.Helper()
	verdict, ok := wait.Judge(err)
	if !ok {
		t.Fatalf("got %v, want an error that carries a verdict", err)
	}
	Want(t, verdict, state, phrases...)
	return verdict
}
