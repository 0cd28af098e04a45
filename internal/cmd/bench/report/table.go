package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Row is one measure against its target.
type Row struct {
	// Measure says what the figures are.
	Measure string
	Target  string
	// Met says whether the target was met.
	Met   bool
	Lines []Line
}

// Line is the figure of one contender, or of one size of a problem.
type Line struct {
	Label, Figure string
	// Ratio is usually relative to the row's first line. It may be empty.
	Ratio string
}

// Add appends a line.
func (r *Row) Add(label, figure, ratio string) {
	r.Lines = append(r.Lines, Line{Label: label, Figure: figure, Ratio: ratio})
}

// Format writes the row under its name, with its lines in columns.
func (r Row) Format(name string) string {
	var columns strings.Builder
	table := tabwriter.NewWriter(&columns, 0, 0, 3, ' ', 0)
	for _, line := range r.Lines {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", line.Label, line.Figure, line.Ratio)
	}
	_ = table.Flush() // A builder takes every write.

	lines := []string{name + ": " + r.Measure}
	for line := range strings.Lines(columns.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	verdict := "NOT MET"
	if r.Met {
		verdict = "met"
	}
	return strings.Join(append(lines, fmt.Sprintf("  %s: %s\n", verdict, r.Target)), "\n")
}
