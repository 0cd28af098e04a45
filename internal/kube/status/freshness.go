package status

import (
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// unlessDeletedOrStale calls judge only if the object is not being deleted, and its status describes its
// current spec. Neither an old success nor an old failure may end a wait.
func (o object) unlessDeletedOrStale(judge func() wait.Verdict) wait.Verdict {
	if o.has("metadata", "deletionTimestamp") {
		return wait.Pendingf("it is being deleted")
	}
	observed, ok := o.observedGeneration()
	if ok && observed < o.generation {
		// Some controllers, such as Flux's, advance the generation only when they succeed.
		ready := o.conditions().find("Ready")
		if ready.present && !ready.isTrue() && (ready.generation == o.generation || o.group == externalSecretsGroup) {
			return ready.verdict(wait.Pending)
		}
		return stale("status", observed, o.generation)
	}
	if _, isNumber := o.status.number("observedGeneration"); !isNumber && o.status.has("observedGeneration") {
		return judge().Warnf("A %s has a status.observedGeneration that is not a number, so its status may be about an older spec.", wait.OneLine(o.kind))
	}
	if synced, _ := lastSyncedGeneration(o); synced > 0 && synced < o.generation {
		return judge().Warnf("%s syncs only once, by its refreshPolicy or refreshInterval, so its Secret does not follow the last change of its spec.", o.reference())
	}
	return judge()
}

func stale(what string, observed, generation int64) wait.Verdict {
	return wait.Pendingf("%s describes generation %d, the object is at %d", what, observed, generation).
		Hintf("Its controller has not caught up with the last change. Check that the controller is running.")
}

// isGenerationName is true of observedGeneration and of its other names, such as lastReconciledGeneration.
// A name such as workloadObservedGeneration is about another object.
func isGenerationName(name string) bool {
	if !strings.HasSuffix(name, "eneration") {
		return false
	}
	all := words(name)
	return len(all) > 1 && !slices.ContainsFunc(all, func(word string) bool { return !generationWords[word] })
}

var generationWords = set(`generation last latest observed seen handled processed reconciled reconcile applied
	synced sync deployed successful successfully spec`)

// observedGeneration returns the generation that the status as a whole describes, if it says.
func (o object) observedGeneration() (int64, bool) {
	if o.group == externalSecretsGroup {
		return syncedGeneration(o)
	}
	if observed, ok := o.status.number("observedGeneration"); ok {
		// Many releases of Config Connector's operator leave it at 0.
		return observed, observed != 0 || !strings.HasSuffix("."+o.group, ".core.cnrm.cloud.google.com")
	}
	var oldest int64
	for name := range o.status {
		if !isGenerationName(name) {
			continue
		}
		if observed := o.status.count(name); observed > 0 && (oldest == 0 || observed < oldest) {
			oldest = observed
		}
	}
	return oldest, oldest > 0
}

// namesGeneration reports whether the status, or any condition or report in it, says which generation it describes.
func (o object) namesGeneration() bool {
	if _, ok := o.observedGeneration(); ok {
		return true
	}
	if summary := o.conditions().summary(o.kind); summary.present && !o.isCrossplaneResource() {
		return summary.generation > 0
	}
	return hasObservedGeneration(map[string]any(o.status))
}

func hasObservedGeneration(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		if fields(value).count("observedGeneration") > 0 {
			return true
		}
		for _, field := range value {
			if hasObservedGeneration(field) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if hasObservedGeneration(item) {
				return true
			}
		}
	}
	return false
}
