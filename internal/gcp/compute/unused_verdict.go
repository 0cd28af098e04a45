package compute

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/wait"
)

const (
	maxNamesInReason     = 5
	maxProjectsInWarning = 10
	maxHoldersInDetail   = 200
)

// searchResult is what one search for holders found.
type searchResult struct {
	resources []heldResource
	holders   []holder
	errs      []error
	warnings  []string
	// sqlDisabledProjects lists the projects in which the Cloud SQL API is disabled.
	sqlDisabledProjects []string
	// unreadableProjects lists the Shared VPC service projects in which a listing was denied.
	unreadableProjects []string
}

func (s searchResult) verdict() wait.Verdict {
	verdict := wait.Readyf("no visible holder is left")
	if len(s.holders) > 0 {
		var names, hints []string
		for _, h := range s.holders {
			if names = append(names, h.String()); !slices.Contains(hints, h.hint()) {
				hints = append(hints, h.hint())
			}
		}
		verdict = wait.Pendingf("still used by %s", wait.SomeOf(names, maxNamesInReason)).
			Detailf("%s", describeHolders(s.holders)).Hintf("%s", strings.Join(hints, " "))
	}
	verdict = withReadErrors(verdict, s.errs)
	if slices.ContainsFunc(s.errs, gcp.IsPermissionMissing) {
		verdict.Hint += ` If a kind of holder cannot occur, put "kind/*" in ignore, and it will not be listed.`
	}
	return s.withWarnings(verdict)
}

// withWarnings adds a warning for each thing that the search could not cover.
func (s searchResult) withWarnings(verdict wait.Verdict) wait.Verdict {
	verdict.Warnings = append(verdict.Warnings, s.warnings...)
	var missing []string
	for _, r := range s.resources {
		if r.missing {
			missing = append(missing, r.name.String())
		}
		if r.servicesPeering != "" && verdict.State == wait.Ready {
			verdict = verdict.Warnf("No visible instance uses %s, but that does not make its private services connection (peering %s) safe to delete. "+
				"A producer such as Cloud SQL can keep using it for days after its last instance is deleted, and no API shows that. "+
				`If the delete is refused with "Producer services ... are still using this connection", set deletion_policy = "ABANDON" `+
				"on the google_service_networking_connection, and remove the peering from the network.", r.name.What(), r.servicesPeering)
		}
	}
	if len(missing) > 0 {
		verdict = verdict.Warnf("Not found, and so treated as deleted: %s. If you did not expect that, check the resources argument.", wait.SomeOf(missing, maxNamesInReason))
	}
	if len(s.sqlDisabledProjects) > 0 {
		verdict = verdict.Warnf("Cloud SQL instances were not looked for in %s, because the Cloud SQL Admin API is disabled.", wait.SomeOf(s.sqlDisabledProjects, maxNamesInReason))
	}
	if projects := slices.Compact(slices.Sorted(slices.Values(s.unreadableProjects))); len(projects) > 0 {
		verdict = verdict.Warnf("These Shared VPC service projects could not be fully searched: %s. Grant roles/compute.viewer there, or choose the projects with holder_projects.",
			wait.SomeOf(projects, maxProjectsInWarning))
	}
	return verdict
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
