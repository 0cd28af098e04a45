package report

import (
	"slices"
	"testing"
	"time"
)

func TestMedian(t *testing.T) {
	for _, c := range []struct {
		samples []int
		want    int
	}{{[]int{7}, 7}, {[]int{900, 1, 5}, 5}, {[]int{8, 900, 2, 4}, 6}, {[]int{-4, -2}, -3}} {
		before := slices.Clone(c.samples)
		if got := Median(c.samples); got != c.want || !slices.Equal(c.samples, before) {
			t.Errorf("Median(%v) = %d and left %v, want %d", before, got, c.samples, c.want)
		}
	}
}

func TestBusiest(t *testing.T) {
	for name, c := range map[string]struct {
		seconds []int64
		want    int
	}{
		"no events":                   {nil, 0},
		"a burst across two minutes":  {[]int64{0, 58, 59, 61, 62, 130}, 4},
		"a minute apart is the next":  {[]int64{0, 60, 120}, 1},
		"out of order, some together": {[]int64{200, 5, 200, 6, 200}, 3},
	} {
		var events []time.Time
		for _, second := range c.seconds {
			events = append(events, time.Unix(second, 0))
		}
		if got := Busiest(events, time.Minute); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(7240 * time.Microsecond), "7.2 ms"},
		{Duration(-677 * time.Millisecond), "-677 ms"},
		{Duration(18 * time.Second), "18.00 s"},
		{Spread([]time.Duration{time.Second}), "1.00 s"},
		{Spread([]time.Duration{2 * time.Second, 9 * time.Second, time.Second}), "2.00 s (1.00 s to 9.00 s)"},
		{Megabytes(96_907_513), "97 MB"},
		{Ratio(5, 4), "1.25×"},
		{Ratio(677, 10), "68×"},
		{Ratio(0, 2), "0.00×"},
		{Ratio(3, 0), ""},
		{Ratio(3, -1), ""},
		{Ratio(-3, 1), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
