package status

import (
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

var (
	wantedPrefixes  = []string{"target", "desired", "wanted", "expected", "requested", "update"}
	currentPrefixes = []string{"current", "actual", "installed", "deployed", "applied", "running", "active"}
	// targetEndings name values that must reach their target. A time or a measurement need not.
	targetEndings = []string{"Version", "Revision", "Release", "Image", "Tag", "Hash", "Digest", "Checksum", "Commit", "Primary", "Replicas"}
)

// readTargets finds a current value that differs from the wanted one, such as currentVersion from targetVersion.
func (e *evidence) readTargets(o object) {
	var wantedNames []string
	for name := range o.status {
		if slices.ContainsFunc(targetEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			wantedNames = append(wantedNames, name)
		}
	}
	slices.Sort(wantedNames)
	for _, wantedName := range wantedNames {
		wanted := scalarText(o.status[wantedName])
		for _, currentName := range o.currentNamesFor(wantedName) {
			if current := scalarText(o.status[currentName]); current != "" && wanted != "" && !meetsTarget(current, wanted) {
				e.notReady(wait.OneLine(currentName + " is " + current + ", and " + wantedName + " is " + wanted))
			}
		}
	}
}

// currentNamesFor returns the fields that may hold the current value, if name is that of a wanted one.
func (o object) currentNamesFor(name string) (names []string) {
	for _, prefix := range wantedPrefixes {
		subject, isWanted := strings.CutPrefix(name, prefix)
		// An updateVersion may only be on offer.
		if !isWanted || prefix == "update" && (subject != "Revision" || o.keepsOldPods()) {
			continue
		}
		for _, current := range currentPrefixes {
			names = append(names, current+subject)
		}
		if subject == "Version" {
			names = append(names, "version")
		}
	}
	return names
}

// keepsOldPods reports whether a workload's update strategy leaves Pods at the old revision on purpose.
func (o object) keepsOldPods() bool {
	strategy := o.spec.child("updateStrategy")
	partition := scalarText(strategy.get("partition")) + scalarText(strategy.get("rollingUpdate", "partition"))
	return strategy.text("type") == "OnDelete" || strings.Trim(partition, "0%") != ""
}

// meetsTarget also accepts a more exact form of the wanted value, such as v8.0.32 for 8.0.
func meetsTarget(current, wanted string) bool {
	rest, found := strings.CutPrefix(strings.TrimPrefix(current, "v"), strings.TrimPrefix(wanted, "v"))
	return found && (rest == "" || strings.ContainsAny(rest[:1], ".+@"))
}
