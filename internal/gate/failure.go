package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// unknownConnectionAdvice explains a destroy gate that waits although nothing is being removed.
const unknownConnectionAdvice = "Terraform replaces a destroy gate when the provider's connection is (known after apply), even if it turns out the same. " +
	"The gate then waits for things that nothing is deleting. To avoid that, use a connection that is known in the plan " +
	"(gke, config_command or config_path), or first apply with -target whatever the connection comes from."

// failure describes a wait that gave up: what it waited for, for how long, what it saw, and what to try.
type failure struct {
	*wait.Error
	what, goal  string
	policy      wait.Policy
	op          operation
	explanation string
	cluster     string
	// waitLonger completes "If it only needs longer, ...".
	waitLonger string
	// fullSlots is the CLI's parallelism if that many gates were waiting at once, and otherwise zero.
	fullSlots int
}

func (f failure) summary() string {
	switch f.StopReason {
	case wait.StopFailed:
		return fmt.Sprintf("%s will not be %s", f.what, f.goal)
	case wait.StopDenied:
		return fmt.Sprintf("%s could not be checked: refused for %s", f.what, wait.FormatDuration(f.policy.DenialGrace))
	case wait.StopInterrupted:
		return fmt.Sprintf("%s was not %s when the wait was interrupted", f.what, f.goal)
	}
	switch {
	case f.singleCheck() && f.Last.State == wait.Denied:
		return f.what + " could not be checked: access was denied"
	case f.singleCheck():
		return fmt.Sprintf("%s is not %s", f.what, f.goal)
	case f.Last.State == wait.Denied:
		return fmt.Sprintf("%s could not be checked: still refused after %s", f.what, wait.FormatDuration(f.policy.Timeout))
	}
	return fmt.Sprintf("%s was not %s after %s", f.what, f.goal, wait.FormatDuration(f.policy.Timeout))
}

func (f failure) singleCheck() bool { return f.policy.Timeout == 0 }

func (f failure) detail() string {
	if f.singleCheck() {
		return paragraphs(clusterLine(f.cluster), "Checked once: "+wait.Sentence(f.Last.Reason), indent(f.Last.Detail), indent(f.explanation), wait.Sentence(f.Last.Hint))
	}
	last := fmt.Sprintf("Waited %s. Last seen: %s", wait.FormatDuration(f.Elapsed), strings.TrimSuffix(f.Last.Reason, "."))
	if f.Unchanged >= time.Second {
		last += fmt.Sprintf(" (unchanged for %s)", wait.FormatDuration(f.Unchanged))
	}
	return paragraphs(clusterLine(f.cluster), last+".", indent(f.Last.Detail), indent(f.explanation), f.timeline(), f.nextStep(), f.parallelismAdvice())
}

func (f failure) timeline() string {
	if len(f.Timeline) == 0 {
		return ""
	}
	var lines strings.Builder
	lines.WriteString("Timeline:")
	for _, entry := range f.Timeline {
		fmt.Fprintf(&lines, "\n  %7s  %s: %s", wait.FormatDuration(entry.At), entry.State, clip(input.RedactLine(entry.Reason)))
		switch {
		case entry.Returns == 1:
			fmt.Fprintf(&lines, " (again at %s)", wait.FormatDuration(entry.LastAt))
		case entry.Returns > 1:
			fmt.Fprintf(&lines, " (%d times, last at %s)", entry.Returns+1, wait.FormatDuration(entry.LastAt))
		}
	}
	if f.Omitted > 0 {
		fmt.Fprintf(&lines, "\n  and %d more in between; progress_file keeps them all", f.Omitted)
	}
	return lines.String()
}

func (f failure) nextStep() string {
	var advice string
	flapped := slices.ContainsFunc(f.Timeline, func(e wait.Entry) bool { return e.State == wait.Ready })
	switch {
	case f.StopReason == wait.StopInterrupted:
		return "Run again to start the wait again."
	case f.StopReason == wait.StopFailed:
		advice = "If something else in this run will fix it, set fail_fast = false."
	case f.StopReason == wait.StopDenied:
		advice = "If access was only just granted, raise denial_grace."
	case f.Last.State == wait.Denied:
		advice = fmt.Sprintf("If access was only just granted, %s.", f.waitLonger)
	case f.Last.Has(wait.NeedsFix):
		advice = "Waiting longer is unlikely to help."
	case flapped:
		advice = fmt.Sprintf("It was %s at times, but never for %s in a row (stable_for). If that is expected, lower stable_for or %s.",
			f.goal, wait.FormatDuration(f.policy.StableFor), f.waitLonger)
	default:
		advice = fmt.Sprintf("If it only needs longer, %s.", f.waitLonger)
	}
	next := "Next: " + strings.TrimSpace(wait.Sentence(f.Last.Hint)+" "+advice)
	if f.op == opDelete {
		return paragraphs(next+" A destroy uses the settings last applied; to skip this wait, set "+skipDestroyWaitsVariable+"=1.", unknownConnectionAdvice)
	}
	return next
}

func (f failure) parallelismAdvice() string {
	if f.fullSlots == 0 || f.StopReason != wait.StopTimeout {
		return ""
	}
	return fmt.Sprintf("Waiting gates held every one of the CLI's slots (-parallelism=%d), so nothing else could start meanwhile. "+
		"If this run creates what they wait for, make each gate depend on that resource, or raise -parallelism.", f.fullSlots)
}

func clusterLine(cluster string) string {
	if cluster == "" {
		return ""
	}
	return "Cluster: " + cluster
}

// describeChange returns the reason in a line of progress.
func describeChange(change wait.Change, policy wait.Policy) string {
	window := wait.FormatDuration(policy.StableFor)
	switch {
	case change.State != wait.Ready || policy.StableFor == 0:
		return change.Reason
	case change.Settled:
		return fmt.Sprintf("%s (nothing has changed recently, so it need not hold for %s)", change.Reason, window)
	default:
		return fmt.Sprintf("%s (must hold for %s)", change.Reason, window)
	}
}
