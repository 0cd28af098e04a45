package helm

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-readiness/internal/kube/objects"
	"terraform-provider-readiness/internal/wait"
)

// maxNameLength is Helm's own limit.
const maxNameLength = 53

// Release describes the Helm release to wait for.
type Release struct {
	Name, Namespace string
	// MinRevision is the lowest revision to accept, or 0 for any.
	MinRevision int64
	// AllowRollback accepts a rollback that undoes a deployed revision, although MinRevision is set.
	AllowRollback bool
	// WithRules adds the user's rules to the objects of a revision.
	WithRules func(objects.Manifest) (objects.Manifest, error)
}

// Deployed describes the revision that was found ready.
type Deployed struct {
	Revision                 int64
	ChartVersion, AppVersion string
}

// CheckName returns an error unless Helm would accept name for a release.
func CheckName(name string) error {
	if len(name) > maxNameLength || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf(`%q is not a Helm release name: use at most %d lower-case letters, digits, "-" and "."`, name, maxNameLength)
	}
	return nil
}

func (r Release) historyCommand() string {
	return fmt.Sprintf("`helm history %s --namespace %s`", r.Name, r.Namespace)
}

// verdict judges the newest record. Ready here means that its objects are to be checked next.
func (r Release) verdict(newest *record) wait.Verdict {
	revision, status := newest.Revision, newest.Info.Status
	history := r.historyCommand()
	if revision < r.MinRevision {
		return wait.Pendingf("the newest revision is %d (%s), and revision %d is wanted", revision, status, r.MinRevision).
			Hintf("Check that the upgrade has started. A release that is uninstalled and installed again starts at revision 1.")
	}
	switch status {
	case "deployed":
		return wait.Readyf("revision %d is deployed", revision)
	case "failed":
		return wait.Failedf("revision %d failed: %s", revision, newest.redactor().description(newest.Info.Description)).
			Hintf("Upgrade or roll back the release. %s shows the full error.", history)
	case "pending-install", "pending-upgrade", "pending-rollback":
		return wait.Pendingf("revision %d is %s", revision, status).
			Hintf("If Helm was interrupted, the release stays in this state until it is rolled back or uninstalled. See %s.", history)
	default:
		return wait.Pendingf("revision %d is %s", revision, wait.OneLine(status)).Hintf("See %s.", history)
	}
}
