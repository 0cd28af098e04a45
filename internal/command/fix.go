package command

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan"
	"terraform-provider-readiness/internal/scan/edit"
)

const fixUsage = `usage: tfready fix [OPTION...] [PATH...]

Makes the edits that scan describes for the files and folders given (default: the current folder). By default
it makes only those after which the next plan just creates gates and destroys sleeps.

  -diff            Print a unified diff, and write nothing.
  -unsafe          Also make the edits that need review, and print the steps to run first.
` + selectionUsage + `
Exit status: 0, 1 if -diff found an edit to make, 2 for a wrong call or if no file could be changed.
`

func runFix(_ context.Context, p Program, args []string) int {
	defer debug.SetGCPercent(debug.SetGCPercent(150)) // As in scan.

	flags := flag.NewFlagSet("fix", flag.ContinueOnError)
	diff := flags.Bool("diff", false, "")
	unsafe := flags.Bool("unsafe", false, "")
	report, status := p.scanWith(flags, args, fixUsage, func() error { return nil })
	if report == nil {
		return status
	}
	fix, err := report.Fix(*unsafe)
	if err == nil && !*diff {
		err = edit.Write(fix.Patches)
	}
	if err != nil {
		fmt.Fprintf(p.Stderr, "fix: %v.\n", err)
		return exitUsage
	}
	for _, problem := range report.Problems {
		fmt.Fprintf(p.Stderr, "%s:%d: %s\n", report.Rebase(problem.File), problem.Line, problem.Message)
	}
	if !*diff {
		printFix(p.Stdout, report, fix, "Fixed")
		return 0
	}
	for _, patch := range fix.Patches {
		text, err := patch.Diff(report.Rebase(report.Name(patch.File)))
		if err != nil {
			fmt.Fprintf(p.Stderr, "fix: %v.\n", err)
			return exitUsage
		}
		fmt.Fprint(p.Stdout, text)
	}
	printFix(p.Stderr, report, fix, "Would fix")
	return min(len(fix.Patches), 1)
}

func printFix(w io.Writer, report *scan.Report, fix *scan.Fix, verb string) {
	var text strings.Builder
	for _, applied := range fix.Applied {
		fmt.Fprintf(&text, "%s:%d: %s [%s]\n", report.Rebase(applied.File), applied.Line, applied.Summary, applied.Rule)
		for _, item := range applied.Review {
			fmt.Fprintf(&text, "  Review: %s.\n", item)
		}
	}
	var files []string
	for _, patch := range fix.Patches {
		files = append(files, report.Rebase(report.Name(patch.File)))
	}
	switch unsafe := len(fix.Left[scan.NeedsUnsafe]); {
	case len(files) == 0 && unsafe == 1:
		text.WriteString("1 edit needs -unsafe. To see it, add -diff -unsafe.\n")
	case len(files) == 0 && unsafe > 1:
		fmt.Fprintf(&text, "%d edits need -unsafe. To see them, add -diff -unsafe.\n", unsafe)
	case len(files) == 0:
		text.WriteString("There is nothing to change.\n")
	default:
		fmt.Fprintf(&text, "\n%s %s in %s: %s.\n", verb, counted(len(fix.Applied), "finding"), counted(len(files), "file"), firstFew(files))
	}
	if left := len(report.Findings) - len(fix.Applied); left > 0 {
		fmt.Fprintf(&text, "Left %s, which \"tfready scan -all\" describes:\n", counted(left, "finding"))
	}
	for _, reason := range slices.Sorted(maps.Keys(fix.Left)) {
		var places []string
		for _, f := range fix.Left[reason] {
			places = append(places, fmt.Sprintf("%s:%d", report.Rebase(f.File), f.Line))
		}
		fmt.Fprintf(&text, "  %d because %s (%s)\n", len(places), reason, firstFew(places))
	}
	if len(files) > 0 {
		text.WriteString("\nRun \"terraform init\" if the root did not use this provider before.\n")
	}
	if steps := strings.Join(fix.Steps, "\n  "); steps != "" {
		if strings.Contains(steps, scan.AnyKey) {
			fmt.Fprintf(&text, "Repeat each target that has %s for every instance of that module.\n", scan.AnyKey)
		}
		fmt.Fprintf(&text, "A plain apply could now replace what uses the deferred data sources. On a stack that is already applied, first run:\n\n  %s\n", steps)
	}
	fmt.Fprint(w, text.String())
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
