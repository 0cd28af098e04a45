package status

import (
	"strings"
	"time"

	"terraform-provider-readiness/internal/wait"
)

// WriteTime is how long a controller is given to write a status after a change of the spec.
// One that has nothing new to say need not write at all.
const WriteTime = 30 * time.Second

// HelmHistory is what a release's records say about an object's spec. The times in managedFields say less: they
// do not move when a field is only removed, and do move when only a label changes.
type HelmHistory struct {
	// The last change of the spec was made between ChangeBegan and ChangeEnded. Both are zero if that is not known.
	ChangeBegan, ChangeEnded time.Time
	// UnchangedUntil is the end of the newest revision, if that left the spec as it was.
	UnchangedUntil time.Time
}

// change is the last write that may have changed a spec.
type change struct {
	// It was made between began and ended, in whole seconds.
	began, ended time.Time
	manager      string
}

// lacksGeneration reports whether the spec has changed at some time, and the status does not say which one it describes.
//
// Kubernetes' own kinds are left out. Those that name no generation, such as Ingress and
// CustomResourceDefinition, keep their status through a change.
func (o object) lacksGeneration() bool {
	return o.generation > 1 && !IsBuiltInGroup(o.group) && !o.namesGeneration()
}

// lastChange uses metadata.managedFields, and by the release's records if there are any.
func (o object) lastChange(history HelmHistory) change {
	last := change{began: history.ChangeBegan, ended: history.ChangeEnded, manager: "Helm"}
	for entry := range o.each("metadata", "managedFields") {
		at := timeAt(entry, "time")
		manager := entry.text("manager")
		switch {
		case entry.text("subresource") == "status", !ownsSpec(entry.child("fieldsV1")), at.Before(last.began):
		case strings.Contains(strings.ToLower(manager), "helm") && !at.After(history.UnchangedUntil):
		default:
			last = change{began: at, ended: at, manager: manager}
		}
	}
	return last
}

// ownsSpec reports whether a manager may own a field that counts toward the generation. Some kinds keep
// those at the top level, and have no spec.
func ownsSpec(owned fields) bool {
	for name := range owned {
		if name != "f:metadata" && name != "f:status" {
			return true
		}
	}
	return len(owned) == 0
}

// statusSince returns the status without the fields that no manager has written since the given time.
func (o object) statusSince(since time.Time) map[string]any {
	var writers owners
	for entry := range o.each("metadata", "managedFields") {
		if timeAt(entry, "time").Before(since) {
			writers.old = append(writers.old, entry.child("fieldsV1"))
		} else {
			writers.recent = append(writers.recent, entry.child("fieldsV1"))
		}
	}
	writers = writers.of("f:status")
	if writers.areAllOld() {
		return nil
	}
	return writers.recentFields(o.status)
}

func awaitsStatusWrite(last change, due time.Duration) wait.Verdict {
	verdict := wait.Pendingf("its status was written before the last change by %s, which may have been to its spec; "+
		"waiting up to %s for its controller to write it again", wait.OneLine(last.manager), WriteTime)
	verdict.Pacing.RecheckAfter = min(due, WriteTime)
	return verdict
}

// unlessScaling is Pending if a count was set through the scale subresource, and the status has another. The server
// records no time for such a write.
func (o object) unlessScaling(verdict wait.Verdict) wait.Verdict {
	for entry := range o.each("metadata", "managedFields") {
		if entry.text("subresource") != "scale" {
			continue
		}
		path := onlyPath(entry.child("fieldsV1"))
		want, isCount := o.number(path...)
		if !isCount {
			continue
		}
		for _, name := range []string{path[len(path)-1], "replicas", "readyReplicas", "availableReplicas"} {
			have, counted := o.status.number(name)
			if counted && have != want {
				return wait.Pendingf("it was scaled to %d, and status.%s is %d", want, wait.OneLine(name), have)
			}
			if counted {
				break
			}
		}
	}
	return verdict
}
