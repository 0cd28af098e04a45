package status

import (
	"cmp"
	"path"
	"strings"

	semver "k8s.io/apimachinery/pkg/util/version"

	"terraform-provider-readiness/internal/wait"
)

// configSync judges a RootSync or a RepoSync, which have no Ready condition. It never fails:
// Config Sync retries every error, and even Stalled ends when a missing Secret is created.
func configSync(o object) wait.Verdict {
	all := o.conditions()
	if stalled := all.find("Stalled"); stalled.isTrue() {
		return stalled.verdict(wait.Pending)
	}
	for _, stage := range []string{"source", "rendering", "sync"} {
		for problem := range o.status.each(stage, "errors") {
			return wait.Pendingf("status.%s.errors%s", stage, because("", problem.text("errorMessage")))
		}
		if count := o.status.count(stage, "errorSummary", "totalCount"); count > 0 {
			return wait.Pendingf("status.%s.errorSummary counts %d errors", stage, count)
		}
	}
	for _, conditionType := range []string{"Reconciling", "Syncing"} {
		if c := all.find(conditionType); c.isTrue() {
			return c.verdict(wait.Pending)
		}
	}
	if field := changedSyncSource(o); field != "" {
		return wait.Pendingf("it has not synced since spec.%s changed", field)
	}
	commit := o.status.text("source", "commit")
	switch {
	case commit == "":
		return wait.Pendingf("it has not read its source yet")
	case o.status.text("sync", "commit") != commit, o.status.has("lastSyncedCommit") && o.status.text("lastSyncedCommit") != commit:
		return wait.Pendingf("it has not synced commit %s yet", wait.OneLine(commit))
	default:
		return wait.Readyf("it has synced commit %s", wait.OneLine(commit))
	}
}

// changedSyncSource names a field of the source that differs from what was last synced. Another
// controller writes observedGeneration, so that can be current while the sync status is not.
func changedSyncSource(o object) string {
	wanted := cmp.Or(o.spec.text("sourceType"), "git")
	for _, source := range []string{"git", "oci", "helm"} {
		if source != wanted && o.status.has("sync", source+"Status") && o.spec.has(wanted) {
			return "sourceType"
		}
	}
	// The status has the version that a range resolved to, so only an exact version can be compared.
	version := strings.TrimPrefix(o.spec.text("helm", "version"), "v")
	synced := strings.TrimPrefix(o.status.text("sync", "helmStatus", "version"), "v")
	if _, err := semver.ParseSemantic(version); err == nil && synced != "" && version != synced {
		return "helm.version"
	}
	for _, field := range [][2]string{
		{"git", "repo"}, {"git", "branch"}, {"git", "revision"}, {"git", "dir"},
		{"oci", "image"}, {"oci", "dir"}, {"helm", "repo"}, {"helm", "chart"},
	} {
		source, name := field[0], field[1]
		want, synced := o.spec.text(source, name), o.status.text("sync", source+"Status", name)
		if want != "" && synced != "" && path.Clean("/"+want) != path.Clean("/"+synced) {
			return source + "." + name
		}
	}
	return ""
}
