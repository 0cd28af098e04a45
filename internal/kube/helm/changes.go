package helm

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"time"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/objects"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// maxRevisionsCompared is how many earlier revisions are searched for the last change of a spec.
const maxRevisionsCompared = 3

// specs holds the content of custom objects, without the parts that do not count toward their generation.
type specs map[objects.ObjectID]map[string]any

// specChanges finds out which revision last changed the spec of each custom object. It reads nothing if the
// newest revision is too old for that to hold up a wait.
func (p *Probe) specChanges(ctx context.Context, h history, newest *record) (map[objects.ObjectID]status.HelmHistory, error) {
	ended := h.lastWritten(newest.Revision)
	if p.client.Now().Sub(ended) > status.WriteTime {
		return nil, nil
	}
	changes := map[objects.ObjectID]status.HelmHistory{}
	unchanged := specsOf(p.contents.objects, p.namespaceOf(newest))
	// ifChanged applies to an object that differs in the next revision to be compared.
	ifChanged := status.HelmHistory{ChangeBegan: h.created(newest.Revision), ChangeEnded: ended}
	oldest := newest.Revision - maxRevisionsCompared
	for revision := newest.Revision - 1; revision >= oldest && h.revisions[revision] != nil && len(unchanged) > 0; revision-- {
		earlier, installed, err := p.readObjects(ctx, h, revision)
		if err != nil {
			return nil, err
		}
		if earlier == nil {
			break
		}
		before := specsOf(installed, p.namespaceOf(earlier))
		for id, spec := range unchanged {
			if !reflect.DeepEqual(spec, before[id]) {
				changes[id] = ifChanged
				delete(unchanged, id)
			}
		}
		// A revision that failed may have left its change to a later one.
		if earlier.wasDeployed() {
			ifChanged = status.HelmHistory{ChangeBegan: h.created(revision), ChangeEnded: h.created(revision), UnchangedUntil: ended}
		}
	}
	for id := range unchanged {
		changes[id] = status.HelmHistory{UnchangedUntil: ifChanged.UnchangedUntil}
	}
	return changes, nil
}

// readObjects returns no record if it is damaged or has just been pruned, which is no fault of the newest revision.
func (p *Probe) readObjects(ctx context.Context, h history, revision int64) (*record, []manifest.Object, error) {
	r, err := p.read(ctx, h, revision)
	if err != nil && !kube.IsMissing(err) && wait.VerdictOf(err).State == wait.Pending {
		return nil, nil, err
	}
	if r != nil {
		if c, err := readContents(r); err == nil {
			return r, c.objects, nil
		}
	}
	return nil, nil, nil
}

// specsOf lists each object also without its namespace, since a manifest does not say whether a kind has namespaces.
func specsOf(installed []manifest.Object, namespace string) specs {
	all := specs{}
	for _, object := range installed {
		kind := kube.KindOf(object).GroupKind()
		if status.IsBuiltInGroup(kind.Group) {
			continue
		}
		spec := maps.Clone(object.Content)
		for _, name := range []string{"apiVersion", "metadata", "status"} {
			delete(spec, name)
		}
		all[objects.ObjectID{Kind: kind, Namespace: cmp.Or(object.Namespace, namespace), Name: object.Name}] = spec
		all[objects.ObjectID{Kind: kind, Name: object.Name}] = spec
	}
	return all
}

// created returns when Helm began a revision. Unlike the times inside the record, it is by the server's clock.
func (h history) created(revision int64) time.Time {
	return h.revisions[revision].GetCreationTimestamp().Time
}

// lastWritten returns when a record last changed. For the newest, that is when Helm marked it as deployed.
func (h history) lastWritten(revision int64) time.Time {
	last := h.created(revision)
	for _, entry := range h.revisions[revision].GetManagedFields() {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
