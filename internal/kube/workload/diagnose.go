package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

const (
	maxProblemLines = 5
	maxEventLines   = 5
)

// Depth is how far Diagnose looks.
type Depth int

const (
	// Brief stops at the likeliest cause, which is enough for a reason.
	Brief Depth = iota
	// Full finds all that there is, for an error.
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
}

// finding is one problem, which several Pods may have. Its text names the first of them.
type finding struct {
	status.PodProblem
	// uid and claims are those of that first Pod.
	uid    string
	claims []string
	// terminating is true if that Pod is being deleted, so that its problem is no cause.
	terminating bool
	count       int
}

// Cause is the likeliest reason why an object is not ready. Its text names the Pod or the Event, and is empty if
// nothing was found.
type Cause struct {
	status.PodProblem
	// identity changes when the Pod, its problem or the Event does, but not with their wording.
	identity string
}

// Diagnose finds out why an object is not ready. What may not be read is left out.
func Diagnose(ctx context.Context, client *kube.Client, o Object, depth Depth) Diagnosis {
	d := Diagnosis{object: o}
	related := relatedObjects{uids: map[string]bool{o.UID: true}, claims: slices.Clone(o.claims)}
	if o.HasPods() || o.heldByMounts {
		d.inspectPods(ctx, client, &related)
	}
	likeliest := d.likeliest()
	unexplained := o.eventsMayExplain && (likeliest == nil || likeliest.Vague)
	if (depth == Full || unexplained) && !kube.IsOutage(d.podsErr) {
		d.warnings, d.eventsErr = listWarnings(ctx, client, o.Namespace, func(w warning) bool {
			// A ReplicaSet reports the Pods that could not be created.
			return related.has(w.about) || (w.about.kind == "ReplicaSet" && o.ownsReplicaSet(w.about.name))
		})
	}
	return d
}

// relatedObjects are the objects whose Events may hold the cause.
type relatedObjects struct {
	uids   map[string]bool
	claims []string
}

func (r relatedObjects) has(about involved) bool { return r.uids[about.uid] || about.isOneOf(r.claims) }

// inspectPods adds a finding for each distinct problem of the object's Pods, and adds those Pods to related.
func (d *Diagnosis) inspectPods(ctx context.Context, client *kube.Client, related *relatedObjects) {
	o := d.object
	selection := kube.Selection{Namespace: o.Namespace}
	if o.HasPods() {
		selection = o.podSelection()
	}
	byKey := map[string]*finding{}
	d.podsVersion, d.podsErr = client.List(ctx, kube.Pods, selection, func(pod *unstructured.Unstructured) bool {
		for _, problem := range o.problemsOf(pod) {
			found := finding{PodProblem: problem, uid: kube.UIDOf(pod), claims: ClaimsOf(pod.Object, "spec")}
			found.Text = kube.RefOf(kube.Pods, pod).String() + ": " + problem.Text
			found.terminating = o.HasPods() && pod.GetDeletionTimestamp() != nil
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
	slices.SortStableFunc(d.findings, func(a, b *finding) int { return cmp.Compare(b.rank(), a.rank()) })
}

// problemsOf returns the ways in which a Pod keeps the object from being ready, or gone.
func (o Object) problemsOf(pod *unstructured.Unstructured) []status.PodProblem {
	scheduled := kube.StringAt(pod.Object, "spec", "nodeName") != ""
	switch {
	case o.HasPods() && o.owns(pod):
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
	case f.terminating:
		return 0
	case f.NeedsFix:
		return 3
	case f.Vague:
		return 2
	default:
		return 1
	}
}

// likeliest returns the finding that best explains the object, or nil.
func (d Diagnosis) likeliest() *finding {
	if len(d.findings) == 0 || d.findings[0].terminating {
		return nil
	}
	return d.findings[0]
}

// Cause returns the likeliest cause: a Pod's problem, an Event, or both. It leaves out an Event that only
// repeats reason, which is what the object's own status says.
func (d Diagnosis) Cause(reason string) Cause {
	var cause Cause
	likeliest := d.likeliest()
	if likeliest != nil {
		cause = Cause{PodProblem: likeliest.PodProblem, identity: likeliest.uid + " " + likeliest.Key}
		if !likeliest.Vague {
			return cause
		}
	}
	for _, w := range d.warnings {
		relevant := likeliest == nil || w.about.uid == likeliest.uid || w.about.isOneOf(likeliest.claims)
		if relevant && !w.repeats(reason+cause.Text) {
			cause.identity += " " + w.key
			cause.Text = strings.TrimPrefix(cause.Text+"; "+w.line, "; ")
			break
		}
	}
	return cause
}

// Lines returns what an error should add to a reason that already gives a cause, which may be empty.
func (d Diagnosis) Lines(reason string, given Cause) []string {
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
