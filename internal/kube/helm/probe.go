package helm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"terraform-provider-readiness/internal/kube"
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
	// notFound is true if the last check found no record.
	notFound bool

	// contents is nil unless the newest revision is deployed.
	contents *contents
	// observer watches the objects of contents, and is nil if there are none.
	observer *objects.Observer[struct{}]
}

type checkObjects func(*objects.Observer[struct{}], context.Context) (struct{}, wait.Verdict)

// Probe returns the probe for one wait. It starts nothing.
func (r Release) Probe(client *kube.Client) *Probe {
	return &Probe{release: r, client: client, wake: make(chan struct{}, 1), records: map[int64]cachedRecord{}}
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
		return p.contents.record.redactor().text(p.observer.Explain(ctx))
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
	p.closeObserver()
	p.contents = nil
}

func (p *Probe) closeObserver() {
	if p.observer != nil {
		p.observer.Close()
	}
	p.observer = nil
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
	verdict := p.judgeRecords(ctx, h, newest)
	if verdict.State != wait.Ready {
		p.Close()
		return Deployed{}, verdict
	}

	if err := p.observe(ctx, h, newest); err != nil {
		return Deployed{}, wait.VerdictOf(err)
	}
	if p.observer != nil {
		deployed := verdict
		_, verdict = checkObjects(p.observer, ctx)
		if verdict.State != wait.Ready {
			verdict.Reason = newest.redactor().text(verdict.Reason)
			verdict.Detail = newest.redactor().text(verdict.Detail)
		}
		verdict.Reason = deployed.Reason + "; " + verdict.Reason
		verdict.Warnings = slices.Concat(deployed.Warnings, verdict.Warnings)
	}
	verdict.Warnings = slices.Concat(verdict.Warnings, p.contents.warnings)
	// The records are not watched, so the wait must keep polling. A new revision changes Identity, which restarts stable_for.
	verdict.Pacing.Watched = false
	verdict.Identity += string(h.revisions[h.newest].GetUID())
	return Deployed{newest.Revision, newest.Chart.Metadata.Version, newest.Chart.Metadata.AppVersion}, verdict
}

// judgeRecords is Ready if the newest revision is the one whose objects are to be checked.
func (p *Probe) judgeRecords(ctx context.Context, h history, newest *record) wait.Verdict {
	verdict := p.release.verdict(newest)
	if verdict.State != wait.Ready {
		return verdict
	}
	found, err := findRollback(newest, func(revision int64) (*record, error) {
		if h.revisions[revision] == nil {
			return nil, nil
		}
		return p.read(ctx, h, revision)
	})
	if err != nil {
		return wait.VerdictOf(err)
	}
	return p.release.judgeRollback(verdict, newest.Revision, found)
}

// observe makes sure that the observer is one for the objects of r, as the cluster serves them now.
func (p *Probe) observe(ctx context.Context, h history, r *record) error {
	cannotCheck := func(err error) error {
		return wait.Failedf("the manifest of revision %d cannot be checked: %v", r.Revision, err).Because(wait.NeedsFix).Err(err)
	}
	if p.contents == nil || p.contents.record != r {
		p.Close()
		var err error
		if p.contents, err = readContents(r); err != nil {
			return cannotCheck(err)
		}
	}
	changed, err := p.contents.followAPIChanges(ctx, p.client)
	if changed {
		p.closeObserver()
	}
	if err != nil || p.observer != nil || len(p.contents.objects) == 0 {
		return err
	}
	changes, err := p.specChanges(ctx, h, r)
	if err != nil {
		return err
	}
	wanted, err := p.release.WithRules(objects.Manifest{
		Objects:   p.contents.objects,
		Namespace: p.namespaceOf(r),
		Helm:      changes,
		MissingHint: "Helm installed the missing objects, so something has deleted them since. The next upgrade of the release creates them again. " +
			"The helm provider plans one only if the release's configuration changes.",
	})
	if err != nil {
		return cannotCheck(err)
	}
	p.observer = wanted.Observe(p.client)
	p.observer.WakeThrough(p.wake)
	return nil
}

// namespaceOf returns where a revision installs. Flux can store the record in another namespace.
func (p *Probe) namespaceOf(r *record) string { return cmp.Or(r.Namespace, p.release.Namespace) }
