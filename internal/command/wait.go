package command

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/hcl/v2"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/provider"
)

// The exit statuses of tfready wait, beside 0 for ready and exitUsage.
const (
	exitNotReady    = 1
	exitInterrupted = 130
)

func runWait(ctx context.Context, p Program, args []string) int {
	gates := provider.Commands()
	if len(args) == 0 || isHelpFlag(args[0]) {
		printGates(p.Stdout, gates)
		return 0
	}
	name := strings.TrimPrefix(strings.ReplaceAll(args[0], "-", "_"), "readiness_")
	i := slices.IndexFunc(gates, func(g provider.Command) bool { return g.Name == name })
	if i < 0 {
		fmt.Fprintf(p.Stderr, "%q is not a gate. The gate's name comes first, before any flag.\n\n", input.RedactLine(args[0]))
		printGates(p.Stderr, gates)
		return exitUsage
	}
	chosen := gates[i]
	if slices.ContainsFunc(args[1:], isHelpFlag) {
		printGateHelp(p.Stdout, chosen)
		return 0
	}

	call, diags := readCall(chosen.Schema, args[1:], p.Stdin)
	outcome := gate.Outcome{Invalid: true, Messages: hclMessages(diags)}
	if !diags.HasErrors() {
		// Until here an interrupt ends the process, which may be reading standard input.
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		outcome = chosen.Run(ctx, call.arguments, p.Stderr)
	}
	p.printOutcome(outcome, call.format)
	switch {
	case outcome.Invalid:
		fmt.Fprintf(p.Stderr, "\n\"tfready wait %s -h\" lists the arguments.\n", chosen.Name)
		return exitUsage
	case outcome.Ready:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	default:
		return exitNotReady
	}
}

func hclMessages(diags hcl.Diagnostics) []gate.Message {
	var messages []gate.Message
	for _, d := range diags {
		summary := d.Summary
		if d.Subject != nil && d.Subject.Filename != "" {
			summary += fmt.Sprintf(", on %s line %d", d.Subject.Filename, d.Subject.Start.Line)
		}
		messages = append(messages, gate.Message{IsError: true, Summary: input.RedactLine(summary), Detail: input.Redact(d.Detail)})
	}
	return messages
}

func (p Program) printOutcome(outcome gate.Outcome, format string) {
	for _, message := range outcome.Messages {
		severity := "Warning"
		if message.IsError {
			severity = "Error"
		}
		fmt.Fprintf(p.Stderr, "\n%s: %s\n\n%s\n", severity, message.Summary, message.Detail)
	}
	switch {
	case outcome.Invalid:
	case format == formatJSON:
		// Each output is valid JSON, and there is nowhere to report a failed write.
		_ = json.NewEncoder(p.Stdout).Encode(outcome.Outputs)
	case outcome.Ready:
		printOutputs(p.Stderr, outcome.Outputs)
	}
}

// printOutputs shows the outputs that the lines of progress have not shown.
func printOutputs(w io.Writer, outputs map[string]json.RawMessage) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		value := string(outputs[name])
		if !gate.IsSharedOutput(name) && value != "null" && value != "{}" {
			fmt.Fprintf(w, "%s = %s\n", name, input.RedactLine(value))
		}
	}
}
