package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/objects"
	"terraform-provider-readiness/internal/wait"
)

// Probe checks a release for one wait. It polls the release's records and watches its objects.
// Its methods must not be called concurrently.
type Probe struct {
	release Release
	client  *kube.Client
	wake    chan struct{}
	records map[int64]cachedRecord
	// wanted is MinRevision, or else the newest revision at the first check.
	wanted int64
	// notFound is true if the last check found no record.
	notFound bool

	// observer watches the objects in the manifest of observed. Both are nil unless the newest revision is deployed.
	observer *objects.Observer[struct{}]
	observed *record
}

type checkObjects func(*objects.Observer[struct{}], context.Context) (struct{}, wait.Verdict)

// Probe returns the probe for one wait. It starts nothing.
func (r Release) Probe(client *kube.Client) *Probe {
	return &Probe{release: r, client: client, wake: make(chan struct{}, 1), records: map[int64]cachedRecord{}, wanted: r.MinRevision}
}

// Check judges the newest revision and, if that is deployed, its objects.
func (p *Probe) Check(ctx context.Context) (Deployed, wait.Verdict) {
	return p.check(ctx, (*objects.Observer[struct{}]).Check)
}

// CheckCached is Check, but may take the objects from their watches.
func (p *Probe) CheckCached(ctx context.Context) (Deployed, wait.Verdict) {
	return p.check(ctx, (*objects.Observer[struct{}]).CheckCached)
}

// Refresh makes the same check as Check, but opens no watch.
func (p *Probe) Refresh(ctx context.Context) (Deployed, wait.Verdict) {
	return p.check(ctx, (*objects.Observer[struct{}]).Refresh)
}

// Wake fires when an object of the release has changed.
func (p *Probe) Wake() <-chan struct{} { return p.wake }

// Explain returns details for the error of a wait that gave up: why objects are not ready, or the
// other namespaces that have a release of this name.
func (p *Probe) Explain(ctx context.Context) string {
	if p.observer != nil {
		return p.observer.Explain(ctx)
	}
	if p.notFound {
		if namespaces := p.otherNamespaces(ctx); len(namespaces) > 0 {
			return fmt.Sprintf("A release of this name is in another namespace: %s.", wait.SomeOf(namespaces, 5))
		}
	}
	return ""
}

// Close ends the watches.
func (p *Probe) Close() {
	if p.observer != nil {
		p.observer.Close()
	}
	p.observer, p.observed = nil, nil
}

func (p *Probe) check(ctx context.Context, checkObjects checkObjects) (Deployed, wait.Verdict) {
	h, err := p.findHistory(ctx)
	if err != nil {
		return Deployed{}, wait.VerdictOf(err)
	}
	if p.notFound = h.newest == 0; p.notFound {
		p.Close()
		return Deployed{}, wait.Pendingf("the release does not exist").Because(wait.NotFound).
			Hintf("Check the name and the namespace with `helm list --all-namespaces`. " +
				"Argo CD and `helm template` write no release record: use readiness_kube_object or readiness_kube_manifest for those.")
	}
	newest, err := p.read(ctx, h, h.newest)
	if err != nil {
		return Deployed{}, wait.VerdictOf(err)
	}
	p.wanted = cmp.Or(p.wanted, newest.Revision)
	verdict := p.release.verdict(newest)
	if verdict.State != wait.Ready {
		p.Close()
		return Deployed{}, verdict
	}

	if err := p.observe(newest); err != nil {
		return Deployed{}, wait.Failedf("the manifest of revision %d cannot be checked: %v", newest.Revision, err).Because(wait.NeedsFix)
	}
	if p.observer != nil {
		deployed := verdict.Reason
		_, verdict = checkObjects(p.observer, ctx)
		verdict.Reason = deployed + "; " + verdict.Reason
	}
	// The records are not watched, so the wait must keep polling. A new revision changes Identity, which restarts stable_for.
	verdict.Pacing.Watched = false
	verdict.Identity += string(h.revisions[h.newest].GetUID())
	if restored := p.restoredRevision(ctx, h, newest); restored < p.wanted && p.wanted < newest.Revision {
		verdict = verdict.Warnf("Revision %d is a rollback to revision %d, so the changes of revision %d are not deployed.",
			newest.Revision, restored, p.wanted)
	}
	return Deployed{newest.Revision, newest.Chart.Metadata.Version, newest.Chart.Metadata.AppVersion}, verdict
}

// observe starts an observer for the objects of r, unless it has one already or the chart has no objects.
func (p *Probe) observe(r *record) error {
	if r == p.observed {
		return nil
	}
	p.Close()
	parsed, err := objects.ReadManifest(r.Manifest)
	if errors.Is(err, manifest.ErrNoObjects) {
		return nil
	} else if err != nil {
		return err
	}
	// Flux can store a record in another namespace than the one that it installs into.
	wanted, err := p.release.WithRules(objects.Manifest{Objects: parsed, Namespace: cmp.Or(r.Namespace, p.release.Namespace)})
	if err != nil {
		return err
	}
	p.observer, p.observed = wanted.Observe(p.client), r
	p.observer.WakeThrough(p.wake)
	return nil
}

// restoredRevision returns the revision whose content r has: its own, unless it is a rollback.
// It follows a chain of rollbacks until it reaches the wanted revision, or a record that Helm has deleted.
func (p *Probe) restoredRevision(ctx context.Context, h history, r *record) int64 {
	for {
		target := r.rollbackTarget()
		if target < 1 || target >= r.Revision {
			return r.Revision
		}
		if target <= p.wanted || h.revisions[target] == nil {
			return target
		}
		earlier, err := p.read(ctx, h, target)
		if err != nil {
			return target
		}
		r = earlier
	}
}
