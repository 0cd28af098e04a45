package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// figure is one line of the table. Its name is a key of bounds, and a lower value is better.
type figure struct {
	name  string
	value float64
	// detail has the measurements behind the value, and those of the peers.
	detail string
}

const tableHeading = "| Row | Figure | Result | Measured | Goal |\n|---|---|---|---|---|\n"

// line writes the figure as a line of the performance guide's table.
func (f figure) line(row string) string {
	b := bounds[f.name]
	goal := "at most " + number(b.goal) + b.unit
	switch {
	case b.goal == none:
		goal = ""
	case !f.within(b.goal):
		goal = "**not met:** " + goal
	}
	return fmt.Sprintf("| `%s` | %s | %s%s | %s | %s |\n", row, b.what, number(f.value), b.unit, f.detail, goal)
}

// within is false for a value that is not a number.
func (f figure) within(most float64) bool { return f.value <= most }

// judge lists the goals that are not met, and returns an error if a figure is worse than its limit.
func judge(figures []figure) (unmet []string, err error) {
	for _, f := range figures {
		b, known := bounds[f.name]
		is := fmt.Sprintf("%s is %s%s", f.name, number(f.value), b.unit)
		if !f.within(b.goal) {
			unmet = append(unmet, fmt.Sprintf("%s, and its goal is %s%s", is, number(b.goal), b.unit))
		}
		if !known || !f.within(b.limit) {
			err = errors.Join(err, fmt.Errorf("%s, which is worse than its limit of %s%s in limits.go", is, number(b.limit), b.unit))
		}
	}
	return unmet, err
}

// number writes as many digits as a benchmark can repeat.
func number(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func duration(d time.Duration) string {
	if d.Abs() < time.Second {
		return number(milliseconds(d)) + " ms"
	}
	return number(d.Seconds()) + " s"
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

// ratio is not a number, and so within no limit, unless both measurements are positive.
func ratio[T ~int64](value, base T) float64 {
	if value <= 0 || base <= 0 {
		return math.NaN()
	}
	return float64(value) / float64(base)
}

// against is the figure that compares two durations.
func against(name string, value, base time.Duration) figure {
	return figure{name, ratio(value, base), duration(value) + " against " + duration(base)}
}

// median returns the middle of at least one sample, or the mean of the two in the middle.
func median(samples []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// byWaiter joins a text for each of the waiters, in their order.
func byWaiter(text func(index int) string) string {
	var parts []string
	for i, w := range waiters {
		parts = append(parts, w.name+" "+text(i))
	}
	return strings.Join(parts, ", ")
}
