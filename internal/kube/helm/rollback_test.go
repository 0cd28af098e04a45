package helm

import (
	"errors"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// historyOf has a record for each word, from revision 1. A digit is a rollback to that revision.
func historyOf(words string) map[int64]*record {
	records := map[int64]*record{}
	for i, word := range strings.Fields(words) {
		r := &record{Name: "shop", Revision: int64(i + 1)}
		r.Info.Status = "superseded"
		switch word {
		case "pruned":
			continue
		case "ok":
		case "failed", "pending-upgrade", "uninstalled":
			r.Info.Status = word
		case "failed-then-superseded":
			r.Info.Description = `Upgrade "shop" failed: timed out`
		default:
			r.Info.Description = "Rollback to " + word
		}
		records[r.Revision] = r
	}
	return records
}

func TestARollbackFailsOnlyIfItUndoesADeployedRevision(t *testing.T) {
	for _, test := range []struct {
		history string
		release Release
		want    wait.State
		phrase  string
	}{
		{"ok ok", Release{MinRevision: 2}, wait.Ready, "!rollback"},
		{"ok ok 1", Release{MinRevision: 2}, wait.Failed, "undoes revision 2, which had been deployed"},
		{"ok ok 1", Release{MinRevision: 3}, wait.Failed, "undoes revision 2"},
		{"ok ok 1", Release{MinRevision: 3, AllowRollback: true}, wait.Ready, "undoes revision 2"},
		{"ok ok 1", Release{MinRevision: 1}, wait.Ready, "undoes revision 2"},
		{"ok ok 1", Release{}, wait.Ready, "undoes revision 2"},
		{"ok ok 1 ok", Release{MinRevision: 2}, wait.Ready, "!rollback"},
		{"ok ok 1 2", Release{MinRevision: 4}, wait.Ready, "!rollback"},
		{"ok ok 1 2 3", Release{MinRevision: 5}, wait.Failed, "5 is a rollback to revision 1"},
		{"ok ok 2", Release{MinRevision: 3}, wait.Ready, "!rollback"},
		{"ok failed 1", Release{MinRevision: 2}, wait.Ready, "undoes revision 2, which had failed"},
		{"ok pending-upgrade 1", Release{MinRevision: 3}, wait.Ready, "was interrupted"},
		{"ok failed-then-superseded failed 1", Release{MinRevision: 4}, wait.Ready, "which had failed"},
		{"ok ok failed 1", Release{MinRevision: 4}, wait.Failed, "undoes revision 2"},
		{"ok ok 1 failed 3", Release{MinRevision: 5}, wait.Failed, "undoes revision 2"},
		{"uninstalled 1", Release{MinRevision: 2}, wait.Ready, "!rollback"},
		{"ok uninstalled 1", Release{MinRevision: 3}, wait.Failed, "undoes revision 2"},
		{"pruned ok 1", Release{MinRevision: 3}, wait.Failed, "undoes revision 2"},
		{"pruned pruned 1", Release{MinRevision: 3}, wait.Failed, "whose record Helm has deleted"},
		{"pruned pruned 1 failed 3", Release{MinRevision: 5}, wait.Ready, "which had failed"},
	} {
		t.Run(test.history, func(t *testing.T) {
			records := historyOf(test.history)
			newest := int64(len(strings.Fields(test.history)))
			found, err := findRollback(records[newest], func(revision int64) (*record, error) { return records[revision], nil })
			if err != nil {
				t.Fatal(err)
			}
			waittest.Want(t, test.release.judgeRollback(wait.Readyf("deployed"), newest, found), test.want, test.phrase)
		})
	}
}

func TestAnUnreadableEarlierRecordIsAnError(t *testing.T) {
	records := historyOf("ok ok 1")
	down := errors.New("the server is down")
	for _, unreadable := range []int64{1, 2} {
		_, err := findRollback(records[3], func(revision int64) (*record, error) {
			if revision == unreadable {
				return nil, down
			}
			return records[revision], nil
		})
		if !errors.Is(err, down) {
			t.Errorf("revision %d: got %v", unreadable, err)
		}
	}
}
