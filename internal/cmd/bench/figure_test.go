package main

import (
	"strings"
	"testing"
	"time"
)

func TestOnlyALimitFailsTheBenchmark(t *testing.T) {
	bounds["example"] = bound{goal: 1, limit: 2, unit: "×", what: "An example"}
	defer delete(bounds, "example")
	for _, c := range []struct {
		figure       figure
		unmet, worse bool
		line         string
	}{
		{against("example", time.Second, time.Second), false, false, "| `row` | An example | 1× | 1 s against 1 s | at most 1× |\n"},
		{against("example", time.Second, 600*time.Millisecond), true, false, "| 1.67× | 1 s against 600 ms | **not met:** at most 1× |"},
		{against("example", 456*time.Second, time.Second), true, true, "| 456× |"},
		{against("example", -time.Second, time.Second), true, true, "NaN"},
	} {
		unmet, err := judge([]figure{c.figure})
		if (len(unmet) > 0) != c.unmet || (err != nil) != c.worse {
			t.Errorf("%v: got the unmet goals %q and %v", c.figure, unmet, err)
		}
		if line := c.figure.line("row"); !strings.Contains(line, c.line) {
			t.Errorf("got %q, want %q", line, c.line)
		}
	}
	if _, err := judge([]figure{{name: "mistyped"}}); err == nil {
		t.Error("a figure with no limit passed")
	}
}

func TestMedian(t *testing.T) {
	for want, samples := range map[time.Duration][]time.Duration{7: {7}, 5: {900, 1, 5}, 6: {8, 900, 2, 4}} {
		if got := median(samples); got != want {
			t.Errorf("median(%d) = %d, want %d", samples, got, want)
		}
	}
}
