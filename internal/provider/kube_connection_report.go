package provider

import (
	"context"
	"fmt"
	"strings"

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
	origin   progress.Origin
	// hold is nil while requests go through.
	hold *progress.Reporter
}

// change reports a hold as a gate reports a wait.
func (r *relayReporter) change(change wait.Change) {
	if r.hold == nil {
		r.hold = r.progress.Start(r.ctx, r.origin)
	}
	if change.State == wait.Pending || change.State == wait.Denied {
		r.hold.Change(change.State.String(), change.Reason)
		return
	}
	r.hold.Finish(change.State.String(), change.Reason)
	r.hold = nil
}

func (r *relayReporter) warning(text string) { r.progress.Note(r.ctx, r.origin, "warning", text) }

func (r *relayReporter) lostRelease(advice string) {
	r.progress.Alert(r.ctx, r.origin, wait.Failed.String(), advice)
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
