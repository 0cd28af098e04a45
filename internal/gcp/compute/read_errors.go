package compute

import (
	"errors"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/wait"
)

// withReadErrors merges read errors into the verdict for the reads that succeeded. If there are errors, the result is
// never Ready.
func withReadErrors(verdict wait.Verdict, errs []error) wait.Verdict {
	if len(errs) == 0 {
		return verdict
	}
	failed := summarizeErrors(errs)
	if verdict.State == wait.Ready {
		return failed
	}
	verdict.State = failed.State
	return wait.All(verdict, failed)
}

// summarizeErrors merges errors into one verdict, with one reason for all missing permissions and one reason for each
// other kind of error.
func summarizeErrors(errs []error) wait.Verdict {
	var (
		verdicts              []wait.Verdict
		permissions, projects []string
		denialDetail          string
	)
	for _, err := range errs {
		verdict := wait.VerdictOf(err)
		same := slices.IndexFunc(verdicts, func(v wait.Verdict) bool {
			return v.State == verdict.State && v.Pacing.Throttled == verdict.Pacing.Throttled
		})
		switch apiErr, _ := errors.AsType[*gcp.Error](err); {
		case gcp.IsPermissionMissing(err):
			permissions, projects = append(permissions, apiErr.Permission()), append(projects, apiErr.Call.Project)
			denialDetail = verdict.Detail
		case same >= 0:
			verdicts[same].Pacing = verdicts[same].Pacing.And(verdict.Pacing)
		default:
			verdicts = append(verdicts, verdict)
		}
	}
	if len(permissions) > 0 {
		slices.Sort(permissions)
		slices.Sort(projects)
		verdicts = append(verdicts, wait.Deniedf("missing permission in project %s: %s",
			strings.Join(slices.Compact(projects), " or "), strings.Join(slices.Compact(permissions), ", ")).
			Detailf("%s", denialDetail).
			Hintf("Grant the permission to the identity that the provider uses. roles/compute.viewer allows all of Compute's reads. "+
				"Google gives the same answer for a project that does not exist."))
	}
	return wait.All(verdicts...)
}
