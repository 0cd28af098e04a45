package helm

import (
	"fmt"

	"terraform-provider-readiness/internal/wait"
)

// rollback says what the newest revision has undone. It is zero if that is not a rollback, or if it
// restores the last upgrade, as a rollback of a rollback does.
type rollback struct {
	// restored is the install or upgrade whose content runs.
	restored int64
	// undone is a later upgrade, whose content does not run.
	undone  int64
	outcome outcome
}

// outcome is how an upgrade ended.
type outcome int

const (
	neverDeployed outcome = iota
	wasDeployed
	// pruned means that Helm has deleted the record.
	pruned
)

// findRollback compares the newest revision with those before it. read returns nil for a record that Helm has deleted.
func findRollback(newest *record, read func(revision int64) (*record, error)) (rollback, error) {
	restored := newest.Revision
	for r := newest; r != nil && r.rollbackTarget() > 0; {
		restored = r.rollbackTarget()
		var err error
		if r, err = read(restored); err != nil {
			return rollback{}, err
		}
	}
	var found rollback
	for revision := newest.Revision - 1; revision > restored; revision-- {
		r, err := read(revision)
		switch {
		case err != nil:
			return rollback{}, err
		case r == nil && found.undone == 0:
			return rollback{restored, revision, pruned}, nil
		case r == nil: // Helm deletes the oldest records first, so there is no more to learn.
			return found, nil
		case r.rollbackTarget() > 0:
		case r.wasDeployed():
			return rollback{restored, revision, wasDeployed}, nil
		case found.undone == 0:
			found = rollback{restored, revision, neverDeployed}
		}
	}
	return found, nil
}

// judgeRollback adds what the newest revision has undone to the Ready verdict on its record.
//
// The helm provider's refresh raises its revision to that of a rollback, and plans no upgrade. So the
// wanted revision may be the rollback itself, and is no sign that the user wants it.
func (r Release) judgeRollback(deployed wait.Verdict, newest int64, found rollback) wait.Verdict {
	if found.undone == 0 {
		return deployed
	}
	undone := map[outcome]string{
		neverDeployed: "which had failed or was interrupted",
		wasDeployed:   "which had been deployed",
		pruned:        "whose record Helm has deleted",
	}[found.outcome]
	text := fmt.Sprintf("%d is a rollback to revision %d, and undoes revision %d, %s", newest, found.restored, found.undone, undone)
	wantedRuns := found.restored >= r.MinRevision
	if found.outcome == neverDeployed || wantedRuns || r.AllowRollback {
		return deployed.Warnf("Revision %s.", text)
	}
	return wait.Failedf("revision %s", text).Because(wait.NeedsFix).
		Hintf("What runs is not what was last configured. Correct or revert the release's configuration and apply it, "+
			"so that Helm upgrades again. To go on with the rollback, set allow_rollback = true. See %s.", r.historyCommand())
}
