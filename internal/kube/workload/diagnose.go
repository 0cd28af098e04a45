package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

const (
	maxProblemLines = 5
	maxEventLines   = 5
)

// Depth is how far Diagnose looks. Each depth includes those before it.
type Depth int

const (
	// Shallow looks at Pods, and at Events if the Pods do not give the cause.
	Shallow Depth = iota
	// Owned also searches for the objects that a custom object owns, which takes a request for each kind.
	Owned
	// Full also looks at Events when the cause is known, for an error.
	Full
)

// Diagnosis is what was found out about one object.
type Diagnosis struct {
	object Object
	// findings has the likeliest cause first.
	findings []*finding
	warnings []warning
	// podsVersion is the resource version at which the Pods were listed, or "" if they were not.
	podsVersion        string
	podsErr, eventsErr error
	// ownsObjects says that the search found some, whether ready or not.
	ownsObjects bool
}

// finding is one problem of an owned object, or of one or more Pods. Its text names the object or the first Pod.
type finding struct {
	status.PodProblem
	// uid and claims are those of that first Pod.
	uid    string
	claims []string
	// ended is true if that Pod is being deleted or has been given up, so its problem does not explain the object.
	ended bool
	// outdated is true if that Pod seems to be of an earlier revision.
	outdated bool
	count    int
}

// Explanation is the likeliest reason why an object is not ready. Its text names the Pod or the Event, and is empty if
// nothing was found.
type Explanation struct {
	status.PodProblem
	// identity changes when the Pod, its problem or the Event does, but not with their wording.
	identity string
}

// Diagnose finds out why an object is not ready. What may not be read is left out.
func Diagnose(ctx context.Context, client *kube.Client, o Object, depth Depth) Diagnosis {
	d := Diagnosis{object: o}
	related := eventSubjects{uids: map[string]bool{}, claims: slices.Clone(o.claims)}
	if o.HasPods() || o.heldByMounts {
		d.podsVersion = d.inspectPods(ctx, client, o, &related)
	}
	if o.mayOwn && depth >= Owned {
		d.inspectOwned(ctx, client, &related)
	}
	slices.SortStableFunc(d.findings, func(a, b *finding) int { return cmp.Compare(b.rank(), a.rank()) })
	likeliest := d.likeliest()
	unexplained := (likeliest == nil && o.eventsMayExplain) || (likeliest != nil && likeliest.Vague)
	if (depth == Full || unexplained) && !kube.IsOutage(d.podsErr) {
		d.warnings, d.eventsErr = listWarnings(ctx, client, o.Namespace, func(w warning) bool {
			return related.has(w.about) || o.hasCurrent(w)
		})
	}
	return d
}

// hasCurrent reports whether an Event is about the object as it is now, and not about an earlier spec. That includes
// the Events of its ReplicaSets, which report the Pods that could not be created.
func (o Object) hasCurrent(w warning) bool {
	own := w.about.uid == o.UID || (w.about.kind == "ReplicaSet" && o.ownsReplicaSet(w.about.name))
	return own && (w.at.IsZero() || !w.at.Before(o.changedAt))
}

// eventSubjects are the other objects whose Events may hold the cause.
type eventSubjects struct {
	uids   map[string]bool
	claims []string
}

func (r eventSubjects) has(about involved) bool { return r.uids[about.uid] || about.isOneOf(r.claims) }

// inspectPods adds a finding for each distinct problem of an object's Pods, and adds those Pods to related. It returns
// the version at which it listed them.
func (d *Diagnosis) inspectPods(ctx context.Context, client *kube.Client, o Object, related *eventSubjects) (version string) {
	selection := kube.Selection{Namespace: o.Namespace}
	if o.HasPods() {
		selection = o.podSelection()
	}
	byKey := map[string]*finding{}
	version, d.podsErr = client.List(ctx, kube.Pods, selection, func(pod *unstructured.Unstructured) bool {
		for _, problem := range o.problemsOf(pod) {
			found := finding{PodProblem: problem, uid: kube.UIDOf(pod), claims: ClaimsOf(pod.Object, "spec")}
			found.Text = kube.RefOf(kube.Pods, pod).String() + ": " + problem.Text
			found.ended = o.HasPods() && (pod.GetDeletionTimestamp() != nil || WasGivenUp(pod))
			found.outdated = o.hasOtherImages(pod) || o.update.isHeldUpBy(pod)
			related.uids[found.uid] = true
			related.claims = append(related.claims, found.claims...)
			switch first := byKey[problem.Key]; {
			case first == nil:
				byKey[problem.Key] = &found
				d.findings = append(d.findings, &found)
			case found.rank() > first.rank():
				found.count = first.count
				*first = found
			}
			byKey[problem.Key].count++
		}
		return true
	})
	return version
}

// WasGivenUp reports whether a Pod that is meant to keep running has ended, as after an eviction or its node's
// shutdown. Its controller starts another, and may leave this one listed for days.
func WasGivenUp(pod *unstructured.Unstructured) bool {
	phase := kube.StringAt(pod.Object, "status", "phase")
	keepsRunning := cmp.Or(kube.StringAt(pod.Object, "spec", "restartPolicy"), "Always") == "Always"
	return (phase == "Failed" || phase == "Succeeded") && keepsRunning && metav1.GetControllerOfNoCopy(pod) != nil
}

// problemsOf returns the ways in which a Pod keeps the object from being ready, or gone.
func (o Object) problemsOf(pod *unstructured.Unstructured) []status.PodProblem {
	scheduled := kube.StringAt(pod.Object, "spec", "nodeName") != ""
	switch {
	case o.owns(pod) && o.update.isHeldUpBy(pod):
		return oldRevisionProblems(pod)
	case o.owns(pod):
		return status.PodProblems(pod.Object)
	case o.heldByMounts && scheduled && slices.Contains(ClaimsOf(pod.Object, "spec"), o.Name):
		return []status.PodProblem{{Key: "mounts", Text: "it still mounts the claim", Hint: "A claim is deleted only after every Pod that mounts it."}}
	default:
		return nil
	}
}

// rank is higher the more likely it is that the finding is why the object is not ready.
func (f *finding) rank() int {
	switch {
	case f.ended:
		return 0
	case f.outdated && f.NeedsFix:
		return 2
	case f.outdated:
		return 1
	case f.NeedsFix:
		return 5
	case f.Vague:
		return 4
	default:
		return 3
	}
}

// likeliest returns the finding that best explains the object, or nil.
func (d Diagnosis) likeliest() *finding {
	if len(d.findings) == 0 || d.findings[0].ended {
		return nil
	}
	return d.findings[0]
}

// Cause returns the likeliest cause: a Pod's problem, an Event, or both. It leaves out an Event that only
// repeats reason, which is what the object's own status says.
func (d Diagnosis) Cause(reason string) Explanation {
	var cause Explanation
	likeliest := d.likeliest()
	if likeliest != nil {
		cause = Explanation{PodProblem: likeliest.PodProblem, identity: likeliest.uid + " " + likeliest.Key}
		if !likeliest.Vague {
			return cause
		}
	}
	for _, w := range d.warnings {
		relevant := d.object.hasCurrent(w) || w.about.isOneOf(d.object.claims)
		if likeliest != nil {
			relevant = w.about.uid == likeliest.uid || w.about.isOneOf(likeliest.claims)
		}
		if relevant && !w.repeats(reason+cause.Text) {
			cause.identity += " " + w.key
			cause.Text = strings.TrimPrefix(cause.Text+"; "+w.line, "; ")
			break
		}
	}
	return cause
}

// Lines returns what an error should add to a reason that already gives a cause, which may be empty.
func (d Diagnosis) Lines(reason string, given Explanation) []string {
	var lines []string
	others := slices.DeleteFunc(slices.Clone(d.findings), func(f *finding) bool { return f.Key == given.Key })
	for _, f := range others[:min(len(others), maxProblemLines)] {
		line := f.Text
		if f.count > 1 {
			line += fmt.Sprintf(" (%d Pods have this problem)", f.count)
		}
		lines = append(lines, line)
	}
	if more := len(others) - maxProblemLines; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more problems", more))
	}
	lines = append(lines, d.denial("Pods", d.podsErr)...)

	said := reason + "\n" + strings.Join(lines, "\n")
	seen := map[string]bool{}
	shown := 0
	for _, w := range d.warnings {
		if !seen[w.key] && !w.repeats(said) && shown < maxEventLines {
			lines = append(lines, w.line)
			shown++
		}
		seen[w.key] = true
	}
	return append(lines, d.denial("Events", d.eventsErr)...)
}

func (d Diagnosis) denial(what string, err error) []string {
	if err == nil || wait.VerdictOf(err).State != wait.Denied {
		return nil
	}
	return []string{fmt.Sprintf("The %s of %s could say more, but may not be listed.", what, d.object.Ref)}
}
