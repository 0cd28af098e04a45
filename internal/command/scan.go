package command

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/scan"
)

const selectionUsage = `  -exclude GLOB    Leave out the files and folders that match. May be repeated.
  -disable RULE    Turn a rule off. May be repeated.
  -baseline FILE   Leave out the findings of an earlier report in JSON or SARIF.
`

const scanUsage = `usage: tfready scan [OPTION...] [PATH...]

Reports the sleeps that a gate can replace, and likely races, in the Terraform and OpenTofu files and
folders given (default: the current folder). It needs no credentials, network or init, and writes nothing.

  -format FORMAT   text (default), json or sarif.
  -fail-on LEVEL   The severity from which the exit status is 1: error (default), warning or never.
  -all             In text, also list each sleep that stays.
` + selectionUsage + `
Exit status: 0, 1 for a finding at or above -fail-on, 2 for a wrong call.
`

var failingSeverities = map[string][]string{"error": {"error"}, "warning": {"error", "warning"}, "never": {}}

func runScan(_ context.Context, p Program, args []string) int {
	// Parsed files stay in memory, so frequent collections would find little to free.
	defer debug.SetGCPercent(debug.SetGCPercent(150))

	flags := flag.NewFlagSet("scan", flag.ContinueOnError)
	format := flags.String("format", "text", "")
	failOn := flags.String("fail-on", "error", "")
	all := flags.Bool("all", false, "")
	writers := map[string]func(*scan.Report) error{
		"text":  func(r *scan.Report) error { return writeScanText(p.Stdout, r, *all) },
		"json":  func(r *scan.Report) error { return writeIndented(p.Stdout, r) },
		"sarif": func(r *scan.Report) error { return writeSARIF(p.Stdout, r, p.Version) },
	}
	report, status := p.scanWith(flags, args, scanUsage, func() error {
		if writers[*format] == nil {
			return fmt.Errorf("invalid -format %q", *format)
		}
		if failingSeverities[*failOn] == nil {
			return fmt.Errorf("invalid -fail-on %q", *failOn)
		}
		return nil
	})
	if report == nil {
		return status
	}
	for _, problem := range report.Problems {
		fmt.Fprintf(p.Stderr, "%s:%d: %s\n", problem.File, problem.Line, problem.Message)
	}
	if err := writers[*format](report); err != nil {
		fmt.Fprintln(p.Stderr, "scan:", err)
		return exitUsage
	}
	if slices.ContainsFunc(report.Findings, func(f scan.Finding) bool { return slices.Contains(failingSeverities[*failOn], f.Severity) }) {
		return 1
	}
	return 0
}

// scanWith parses the arguments that scan and fix share, along with a command's own flags, which check validates.
// It returns the report, or nil and the exit status.
func (p Program) scanWith(flags *flag.FlagSet, args []string, usage string, check func() error) (*scan.Report, int) {
	options, err := parseScanOptions(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(p.Stdout, usage)
		return nil, 0
	}
	if err == nil {
		err = check()
	}
	var report *scan.Report
	if err == nil {
		report, err = scan.Run(options)
	}
	if err != nil {
		fmt.Fprintf(p.Stderr, "%s: %v\n\n%s", flags.Name(), err, usage)
		return nil, exitUsage
	}
	if report.Files == 0 {
		fmt.Fprintf(p.Stderr, "%s: there is no .tf or .tofu file to read in %s.\n", flags.Name(), strings.Join(options.Paths, ", "))
	}
	return report, 0
}

func parseScanOptions(flags *flag.FlagSet, args []string) (options scan.Options, err error) {
	flags.SetOutput(io.Discard)
	flags.Func("exclude", "", func(pattern string) error {
		options.Exclude = append(options.Exclude, pattern)
		return nil
	})
	flags.Func("disable", "", func(rules string) error {
		options.Disable = append(options.Disable, strings.Split(rules, ",")...)
		return nil
	})
	flags.Func("baseline", "", func(path string) (err error) {
		options.Baseline, err = readBaseline(path)
		return err
	})
	// Flags may follow a path.
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		options.Paths = append(options.Paths, flags.Arg(0))
	}
	if len(options.Paths) == 0 {
		options.Paths = []string{"."}
	}
	return options, err
}

// readBaseline returns the fingerprints in a report in JSON or SARIF.
func readBaseline(path string) (map[string]bool, error) {
	text, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var report struct {
		Findings []struct{ Fingerprint string }
		Runs     []struct {
			Results []struct{ PartialFingerprints map[string]string }
		}
	}
	const advice = `write one with "tfready scan -format json"`
	if err := json.Unmarshal([]byte(text), &report); err != nil || report.Findings == nil && report.Runs == nil {
		return nil, errors.New("it is not a report of scan; " + advice)
	}
	fingerprints := map[string]bool{}
	for _, f := range report.Findings {
		fingerprints[f.Fingerprint] = true
	}
	for _, run := range report.Runs {
		for _, result := range run.Results {
			fingerprints[result.PartialFingerprints[fingerprintName]] = true
		}
	}
	if fingerprints[""] {
		return nil, errors.New("a finding in it has no fingerprint; " + advice)
	}
	return fingerprints, nil
}
