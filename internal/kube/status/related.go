package status

import (
	"slices"
	"time"

	"terraform-provider-readiness/internal/wait"
)

// Facts is what the caller knows besides the object itself.
type Facts struct {
	// Schema matters only if NeedsSchema says so.
	Schema Schema
	// Related holds the other objects that have been read. UserRule.Evaluate names the ones it needs.
	Related map[Reference]Reading
	// Now is the time by the API server's clock. It is zero for a single check, which cannot wait for
	// a controller to write a status again.
	Now time.Time
	// Helm is set for an object of a release.
	Helm HelmHistory
}

// Reference names other objects that a rule needs, at whichever version the server prefers.
type Reference struct {
	Group, Kind string
	// Namespace is empty for all namespaces, and for a kind that has none.
	Namespace string
	// Name is empty for all objects of the kind.
	Name string
}

func (r Reference) String() string {
	switch {
	case r.Name == "":
		return r.Kind + " objects"
	case r.Namespace == "":
		return wait.OneLine(r.Kind + " " + r.Name)
	default:
		return wait.OneLine(r.Kind + " " + r.Namespace + "/" + r.Name)
	}
}

// verb is the permission that it takes to read the objects.
func (r Reference) verb() string {
	if r.Namespace == "" || r.Name == "" {
		return "list"
	}
	return "get"
}

// Reading is the answer to a Reference.
type Reading struct {
	// Objects is empty if the server said that there are none.
	Objects []map[string]any
	// Forbidden says that the server answered 403. The rule then warns, and goes by the status alone.
	Forbidden bool
	// Err is any other failure to read. The verdict is then Pending.
	Err error
}

// relatedRule revises an object's own verdict by other objects.
type relatedRule func(o object, own wait.Verdict, others *related) wait.Verdict

// relatedRuleFor returns nil for a kind whose own status says everything.
func relatedRuleFor(o object) relatedRule {
	switch o.kind + "." + o.group {
	case "Kustomization.kustomize.toolkit.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io", "HelmChart." + fluxSourceGroup:
		return fluxWithSource
	case "ClusterExternalSecret." + externalSecretsGroup:
		return withChildren("ExternalSecret", "externalSecretName", "externalSecretSpec")
	case "ClusterPushSecret." + externalSecretsGroup:
		return withChildren("PushSecret", "pushSecretName", "pushSecretSpec")
	case "DaemonSet.apps":
		return daemonSetWithNodes
	default:
		return nil
	}
}

// related gives rules the objects that have been read, and records which ones they ask for.
type related struct {
	readings map[Reference]Reading
	needs    []Reference
}

// revise applies the kind's relatedRule, if it has one.
func (r *related) revise(o object, own wait.Verdict) wait.Verdict {
	if rule := relatedRuleFor(o); rule != nil {
		return rule(o, own, r)
	}
	return own
}

// judge passes the objects of a reference to use. If they could not be read, it gives the verdict itself.
func (r *related) judge(ref Reference, own wait.Verdict, use func([]object) wait.Verdict) wait.Verdict {
	if !slices.Contains(r.needs, ref) {
		r.needs = append(r.needs, ref)
	}
	reading, read := r.readings[ref]
	switch {
	case !read:
		return wait.Pendingf("waiting to read %s", ref)
	case reading.Forbidden:
		return own.Warnf("Permission to read %s is missing, so an object that depends on that was judged by its own status, which may be outdated. "+
			"Grant %s and watch on that kind.", ref, ref.verb())
	case reading.Err != nil:
		return wait.Pendingf("could not read %s: %s", ref, wait.VerdictOf(reading.Err).Reason)
	}
	objects := make([]object, len(reading.Objects))
	for i, content := range reading.Objects {
		objects[i] = newObject(content)
	}
	return use(objects)
}
