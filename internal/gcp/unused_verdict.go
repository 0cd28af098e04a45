package gcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

const (
	maxNamesInReason   = 5
	maxHoldersInDetail = 200
)

// survey is what one search for holders found.
type survey struct {
	resources []held
	holders   []holder
	failures  []error
	// withoutSQL lists the projects in which Cloud SQL's API is disabled.
	withoutSQL []string
}

func (s survey) verdict() wait.Verdict {
	verdict := wait.Readyf("no visible holder is left")
	if len(s.holders) > 0 {
		checks := make([]wait.Verdict, len(s.holders))
		names := make([]string, len(s.holders))
		for i, h := range s.holders {
			checks[i].Hint, names[i] = h.hint(), h.String()
		}
		verdict = wait.All(checks...)
		verdict.Reason, verdict.Detail, verdict.Watched = "still used by "+wait.SomeOf(names, maxNamesInReason), describeHolders(s.holders), false
	}
	verdict = despite(verdict, s.failures)
	if slices.ContainsFunc(s.failures, IsForbidden) {
		verdict.Hint += ` A kind of holder that cannot occur can go in ignore, as "kind/*", and is then not listed.`
	}

	var missing []string
	for _, r := range s.resources {
		if r.missing {
			missing = append(missing, r.name.String())
		}
		if r.servicesPeering != "" && verdict.State == wait.Ready {
			verdict = verdict.Warnf("No visible instance uses %s, but that does not make its private services connection (peering %s) safe to delete. "+
				"A producer such as Cloud SQL can hold on to it for days after its last instance has gone, and no API shows that. "+
				`If the delete is refused with "Producer services ... are still using this connection", set deletion_policy = "ABANDON" `+
				"on the google_service_networking_connection, and remove the peering from the network.", r.name.What(), r.servicesPeering)
		}
	}
	if len(missing) > 0 {
		verdict = verdict.Warnf("Not found, and so taken as deleted: %s. If that is a surprise, check resources.", wait.SomeOf(missing, maxNamesInReason))
	}
	if len(s.withoutSQL) > 0 {
		verdict = verdict.Warnf("Cloud SQL instances were not looked for in %s, because the Cloud SQL Admin API is disabled.", wait.SomeOf(s.withoutSQL, maxNamesInReason))
	}
	return verdict
}

func goneVerdict(left []string, failures []error) wait.Verdict {
	if len(left) == 0 {
		return despite(wait.Readyf("nothing is left"), failures)
	}
	return despite(wait.Pendingf("still there: %s", wait.SomeOf(left, maxNamesInReason)).Detailf("%s", strings.Join(left, "\n")).
		Hintf(`Something other than Terraform has to delete them, as GKE does a deleted Service's NEGs once no backend service holds them. `+
			`If Terraform deletes them after this gate, use until = "unused".`), failures)
}

// despite folds failed reads into a verdict on the rest. It is then never Ready, and still says
// what stands in the way.
func despite(seen wait.Verdict, failures []error) wait.Verdict {
	if len(failures) == 0 {
		return seen
	}
	failed := judgeFailures(failures)
	if seen.State == wait.Ready {
		return failed
	}
	seen.State = failed.State
	return wait.All(seen, failed)
}

// judgeFailures keeps a dozen reads that fail alike from making a dozen reasons.
func judgeFailures(failures []error) wait.Verdict {
	var (
		checks            []wait.Verdict
		permissions, from []string
	)
	for _, err := range failures {
		v := wait.VerdictOf(err)
		if refusal, ok := errors.AsType[*Error](err); ok && refusal.forbidden() {
			permissions, from = append(permissions, refusal.permission()), append(from, refusal.Call.Project)
		} else if !slices.ContainsFunc(checks, func(c wait.Verdict) bool { return c.State == v.State && c.Throttled == v.Throttled }) {
			checks = append(checks, v)
		}
	}
	if len(permissions) > 0 {
		slices.Sort(permissions)
		slices.Sort(from)
		checks = append(checks, wait.Deniedf("missing permission in project %s: %s",
			strings.Join(slices.Compact(from), " or "), strings.Join(slices.Compact(permissions), ", ")).
			Hintf("Grant that to the identity that the provider uses; roles/compute.viewer has all of Compute's reads. "+
				"Google gives the same answer for a project that does not exist."))
	}
	return wait.All(checks...)
}

func describeHolders(holders []holder) string {
	var lines []string
	for _, h := range holders[:min(len(holders), maxHoldersInDetail)] {
		lines = append(lines, fmt.Sprintf("%s holds %s", h, h.holds.What()))
	}
	if more := len(holders) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}
