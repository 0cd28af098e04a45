//go:build acceptance

package main

import (
	"strings"
	"testing"
)

// run checks for itself that the first apply fails and the second makes the namespace.
func TestDemoFailsWithoutGatesAndPassesWithThem(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	without, with, _ := strings.Cut(out.String(), "2. With gates")
	if !strings.Contains(without, "Error: ") || strings.Contains(without, "  gate  ") || !strings.Contains(with, "  gate  ") {
		t.Errorf("want an error in the first part, and the gates' reasons in the second alone:\n%s", &out)
	}
}
