package status

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

const fluxSourceGroup = "source.toolkit.fluxcd.io"

func flux(o object) wait.Verdict {
	if o.kind == "HelmRepository" && o.spec.text("type") == "oci" {
		return readyIfReported(o)
	}
	if awaitsReconcileRequest(o) {
		return wait.Pendingf("a reconciliation was requested, and has not finished")
	}
	all := o.conditions()
	if stalled := all.find("Stalled"); stalled.isTrue() && !stalled.olderThan(o.generation) {
		return stalled.verdict(wait.Failed)
	}
	verdict := all.allTrue(o.generation, "Ready")
	if reconciling := all.find("Reconciling"); verdict.State == wait.Ready && reconciling.isTrue() {
		verdict = reconciling.verdict(wait.Pending)
	}
	if verdict.State == wait.Ready && o.spec.flag("suspend") {
		return verdict.Warnf("%s is suspended, so its status is from before that. Flux applies no change to it until it is resumed.", o.reference())
	}
	return withSuspension(o, verdict)
}

// wasSuspendedWhenReady reports whether a Flux object is suspended, and was ready just before its last change.
// Suspending raises the generation, and no controller reports on that one.
func wasSuspendedWhenReady(o object) bool {
	if !strings.HasSuffix(o.group, ".toolkit.fluxcd.io") || !o.spec.flag("suspend") {
		return false
	}
	ready := o.conditions().find("Ready")
	return ready.isTrue() && ready.generation > 0 && ready.generation == o.generation-1
}

func withSuspension(o object, verdict wait.Verdict) wait.Verdict {
	if verdict.State == wait.Pending && o.spec.flag("suspend") {
		verdict.Reason += "; it is suspended"
		verdict.Hint = "Set spec.suspend to false, or run `flux resume`."
	}
	return verdict
}

// awaitsReconcileRequest reads the annotation that `flux reconcile` sets, which does not change
// the generation. Only these kinds are known to acknowledge it.
func awaitsReconcileRequest(o object) bool {
	kinds := []string{"Bucket", "GitRepository", "HelmChart", "HelmRelease", "HelmRepository", "Kustomization", "OCIRepository"}
	requested := o.text("metadata", "annotations", "reconcile.fluxcd.io/requestedAt")
	return requested != "" && requested != o.status.text("lastHandledReconcileAt") && !o.spec.flag("suspend") && slices.Contains(kinds, o.kind)
}

// fluxWithSource lets a success or a failure stand only if it is about the revision that the source has now.
// A new revision does not change the generation of what is built from it.
func fluxWithSource(o object, own wait.Verdict, others *related) wait.Verdict {
	ref, ok := fluxSourceOf(o)
	if own.State == wait.Pending || !ok {
		return own
	}
	return others.judge(ref, own, func(found []object) wait.Verdict {
		if len(found) == 0 {
			return wait.Pendingf("its source, %s, does not exist", ref)
		}
		source := found[0]
		current := fluxSourceVerdict(source, others)
		if current.State != wait.Ready {
			if own.State == wait.Failed && current.State == wait.Failed {
				return own
			}
			// A stalled source recovers when its own source changes, so it fails only a gate on itself.
			current.State = wait.Pending
			return withPrefix("its source, "+ref.String(), current)
		}
		if used, latest := fluxRevisions(o, source, own.State); used != "" && latest != "" && used != latest {
			return withSuspension(o, wait.Pendingf("its status is about revision %s, and its source, %s, is at %s", wait.OneLine(used), ref, wait.OneLine(latest)))
		}
		own.Warnings = slices.Concat(own.Warnings, current.Warnings)
		return own
	})
}

func fluxSourceVerdict(source object, others *related) wait.Verdict {
	if source.spec.flag("suspend") && source.status.has("artifact") {
		return wait.Readyf("it is suspended, and keeps its artifact")
	}
	verdict := source.unlessDeletedOrStale(func() wait.Verdict { return flux(source) })
	if source.kind == "HelmChart" {
		return fluxWithSource(source, verdict, others)
	}
	return verdict
}

// fluxSourceOf names the source of a Kustomization, a HelmRelease or a HelmChart.
func fluxSourceOf(o object) (Reference, bool) {
	if o.kind == "HelmRelease" && !o.spec.has("chartRef") {
		namespace, name, ok := strings.Cut(o.status.text("helmChart"), "/")
		return Reference{Group: fluxSourceGroup, Kind: "HelmChart", Namespace: namespace, Name: name}, ok && name != ""
	}
	field := o.spec.child("sourceRef")
	if o.kind == "HelmRelease" {
		field = o.spec.child("chartRef")
	}
	ref := Reference{
		Group:     fluxSourceGroup,
		Kind:      field.text("kind"),
		Namespace: cmp.Or(field.text("namespace"), o.text("metadata", "namespace")),
		Name:      field.text("name"),
	}
	// Flux allows no chart to be built from a chart, and following one might never end.
	return ref, ref.Kind != "" && ref.Name != "" && (ref.Kind != "HelmChart" || o.kind == "HelmRelease")
}

// fluxRevisions returns the revision that the object's status is about, and the source's latest in the same form.
// Either is empty if it is not reported.
func fluxRevisions(o, source object, own wait.State) (used, latest string) {
	latest = source.status.text("artifact", "revision")
	switch {
	case o.kind == "HelmChart":
		return o.status.text("observedSourceArtifactRevision"), latest
	case o.kind == "HelmRelease" && source.kind != "HelmChart":
		// The revision is "tag@digest" or a digest, and the release records the digest alone.
		digest := latest[strings.LastIndex(latest, "@")+1:]
		if !strings.Contains(digest, ":") {
			return o.status.text("lastAttemptedRevision"), latest
		}
		return o.status.text("lastAttemptedRevisionDigest"), digest
	case o.kind == "Kustomization" && own == wait.Ready:
		return o.status.text("lastAppliedRevision"), latest
	default:
		return o.status.text("lastAttemptedRevision"), latest
	}
}
