package provider

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/relay"
	"terraform-provider-readiness/internal/wait"
)

// relayReporter tells the user what a relay does while it is open. The CLIs show the relay's diagnostics only
// when it closes, and drop them after Ctrl-C or once another resource has failed.
type relayReporter struct {
	// ctx is that of the call that opened the relay. It has ended, and is kept for its logger.
	ctx      context.Context
	progress *progress.Log
	cluster  string
}

// change writes a line of progress.
func (r relayReporter) change(change wait.Change) {
	r.progress.Report(r.ctx, fmt.Sprintf("%s %s [%s] %s: %s", kubeConnectionType, r.cluster, change.At.Round(time.Second), change.State, change.Reason))
}

// lostRelease writes to the CLI's standard error, or else to the terminal, whatever progress_file says.
func (r relayReporter) lostRelease(release string) {
	line := fmt.Sprintf("%s %s: %s", kubeConnectionType, r.cluster, relay.LostReleaseAdvice([]string{release}))
	stderr := &progress.Log{Path: "/dev/stderr"}
	stderr.Report(r.ctx, line)
	if stderr.Warning() != "" {
		terminal := &progress.Log{Path: "/dev/tty"}
		terminal.Report(r.ctx, line)
	}
}

// relayDiagnostics turns the report of a closed relay into warnings, and an error if a read was lost.
func relayDiagnostics(report relay.Report) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, warning := range report.Warnings {
		diags.AddWarning("Note on the connection to "+report.Cluster, input.Redact(warning))
	}
	if report.LostReads == 0 {
		return diags
	}
	reads := report.FirstLost
	if report.LostReads > 1 {
		reads = fmt.Sprintf("%d reads, the first of them %s", report.LostReads, report.FirstLost)
	}
	detail := fmt.Sprintf("It gave up on %s: %s.\n\n"+
		"The run fails here because helm_release treats a failed read as a deleted release. A failed plan keeps the state.",
		reads, strings.TrimSuffix(report.FirstVerdict.Reason, "."))
	if len(report.Releases) > 0 {
		detail += "\n\n" + relay.LostReleaseAdvice(report.Releases)
	}
	if report.FirstVerdict.Hint != "" {
		detail += "\n\nNext: " + report.FirstVerdict.Hint
	}
	diags.AddError("The connection could not read from "+report.Cluster, input.Redact(detail))
	return diags
}
