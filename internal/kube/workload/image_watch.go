package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/kube/track"
	"terraform-provider-readiness/internal/wait"
)

const (
	// missingImageGrace is how long an image may be missing, since it may be pushed during the same apply.
	missingImageGrace = 2 * time.Minute
	// maxPullBackOff is the longest that a kubelet goes without trying again, with a margin.
	maxPullBackOff = 5*time.Minute + 30*time.Second
	// revisionRecheck is how long to wait before checking again whether an outdated Pod is of the current revision.
	revisionRecheck = 10 * time.Second
	// maxWatchedNamespaces is the most that are watched at one time. The others get their turn as workloads become ready.
	maxWatchedNamespaces = 16
)

// ImageWatch finds the objects that have a Pod whose image will never be pulled: its name is invalid, or its registry has
// said for a while that there is no such image. It watches the Pending Pods of their namespaces.
type ImageWatch struct {
	client     *kube.Client
	wake       func()
	namespaces map[string]*namespacePods
}

type namespacePods struct {
	// startAt delays the watch, so that a quick rollout costs no requests.
	startAt time.Time
	// pods is nil if they may not be listed.
	pods *track.Set[*pendingPod]
}

// pendingPod is what is kept of a Pod that has not started.
type pendingPod struct {
	// pod has only the metadata that shows its owner and revision. It is nil if no pull has failed.
	pod   *unstructured.Unstructured
	pulls []trackedPull
	// outdatedAt is when the Pod was last found not to be of the current revision.
	outdatedAt time.Time
}

func (*pendingPod) Refetch() track.Refetch { return track.OnVerify }
func (*pendingPod) HasEnded() bool         { return false }

// trackedPull is a failedPull with its history.
type trackedPull struct {
	failedPull
	since time.Time
	// recent says that the registry's answer is not from long before since. An image may have been pushed while the
	// kubelet backs off.
	recent bool
}

// failsAt returns when the pull counts as hopeless, and whether it ever does.
func (p trackedPull) failsAt() (time.Time, bool) {
	switch {
	case p.err == invalidName:
		return p.since, true
	case p.recent:
		return p.since.Add(missingImageGrace), p.err == noSuchImage
	default:
		return p.since.Add(maxPullBackOff), p.err == noSuchImage
	}
}

// NewImageWatch returns an ImageWatch that calls wake when a Pod changes. It starts nothing.
func NewImageWatch(client *kube.Client, wake func()) *ImageWatch {
	return &ImageWatch{client: client, wake: wake, namespaces: map[string]*namespacePods{}}
}

// Check is given the Pods and workloads that are pending now. It returns the cause for each one that cannot start, by UID,
// and how soon to check again even if no Pod changes, or 0. What cannot be read is left out.
func (w *ImageWatch) Check(ctx context.Context, pending []Object) (stuck map[string]Explanation, recheckAfter time.Duration) {
	byNamespace := map[string][]Object{}
	for _, o := range pending {
		if o.HasPods() || o.pullFails {
			byNamespace[o.Namespace] = append(byNamespace[o.Namespace], o)
		}
	}
	for name, n := range w.namespaces {
		if byNamespace[name] == nil {
			n.close()
			delete(w.namespaces, name)
		}
	}
	found := imageFindings{stuck: map[string]Explanation{}}
	for _, name := range slices.Sorted(maps.Keys(byNamespace)) {
		if w.namespaces[name] == nil && len(w.namespaces) < maxWatchedNamespaces {
			w.namespaces[name] = &namespacePods{startAt: time.Now().Add(minInterval), pods: w.pendingPods(name)}
		}
		if n := w.namespaces[name]; n != nil && found.isDue(n.startAt) && n.update(ctx) {
			w.inspect(ctx, n, byNamespace[name], &found)
		}
	}
	return found.stuck, found.recheckAfter
}

type imageFindings struct {
	stuck        map[string]Explanation
	recheckAfter time.Duration
}

// isDue reports whether a time has come. If not, it asks for a check then.
func (f *imageFindings) isDue(at time.Time) bool {
	left := time.Until(at)
	if left > 0 && (f.recheckAfter == 0 || left < f.recheckAfter) {
		f.recheckAfter = left
	}
	return left <= 0
}

func (w *ImageWatch) pendingPods(namespace string) *track.Set[*pendingPod] {
	query := track.Query{Selection: kube.Selection{Namespace: namespace, Fields: "status.phase=Pending"}}
	interpreter := track.Interpreter[*pendingPod]{Found: w.pendingPodOf, Absent: func(kube.Ref, *pendingPod) *pendingPod { return nil }}
	plan := func(kube.Resource) ([]track.Query, track.Interpreter[*pendingPod]) {
		return []track.Query{query}, interpreter
	}
	return track.NewSet(w.client, []track.Kind[*pendingPod]{{GroupVersionKind: kube.Pods.GroupVersionKind, Plan: plan}}, w.wake)
}

func (w *ImageWatch) pendingPodOf(_ context.Context, pod *unstructured.Unstructured, previous *pendingPod) *pendingPod {
	pulls := failedPulls(pod)
	if len(pulls) == 0 || pod.GetDeletionTimestamp() != nil {
		return &pendingPod{}
	}
	if previous == nil || previous.pod == nil || previous.pod.GetUID() != pod.GetUID() {
		previous = &pendingPod{}
	}
	isNew := w.client.Now().Sub(pod.GetCreationTimestamp().Time) < missingImageGrace
	pod.SetManagedFields(nil)
	p := &pendingPod{pod: &unstructured.Unstructured{Object: map[string]any{"metadata": pod.Object["metadata"]}}}
	for _, pull := range pulls {
		tracked := trackedPull{failedPull: pull, since: time.Now(), recent: isNew}
		for _, before := range previous.pulls {
			if before.container == pull.container && before.image == pull.image {
				tracked = before.followedBy(pull)
			}
		}
		tracked.recent = tracked.recent || pull.reason == "ErrImagePull"
		p.pulls = append(p.pulls, tracked)
	}
	return p
}

// followedBy returns p after the kubelet's next report about the same image.
func (p trackedPull) followedBy(next failedPull) trackedPull {
	if next.err == untold {
		return p
	}
	if p.err != untold && p.err != next.err {
		p.since = time.Now()
	}
	p.failedPull = next
	return p
}

// update reports whether the Pods are known.
func (n *namespacePods) update(ctx context.Context) bool {
	if n.pods == nil || n.pods.Update(ctx) != nil {
		return false
	}
	n.pods.TakeHistory()
	for item := range n.pods.All() {
		if kube.IsRefused(item.Err) {
			n.close()
		}
		if item.Err != nil {
			return false
		}
	}
	n.pods.Watch(ctx)
	return true
}

// inspect adds to found the objects of one namespace that cannot start. It reads the Pods again before it says so.
func (w *ImageWatch) inspect(ctx context.Context, n *namespacePods, objects []Object, found *imageFindings) {
	if len(n.hopelessPulls(objects, found)) == 0 || n.pods.Verify(ctx) != nil {
		return
	}
	for _, h := range n.hopelessPulls(objects, found) {
		if _, done := found.stuck[h.of.UID]; done {
			continue
		}
		successor, err := RevisionOf(h.pod).supersededIn(ctx, w.client)
		current := err == nil && successor == nil
		if errors.Is(err, errNoRevision) || errors.Is(err, errControllerGone) || kube.IsRefused(err) {
			// The template then has to tell, although a webhook may have changed the Pod's image.
			current = h.of.images[h.pull.container] == h.pull.image
		}
		if current {
			found.stuck[h.of.UID] = h.cause()
		} else {
			h.outdatedAt = time.Now()
		}
	}
}

// hopelessPull is a pull that has failed for longer than allowed, of a Pod that is, or belongs to, one of the awaited objects.
type hopelessPull struct {
	*pendingPod
	pull trackedPull
	of   Object
}

func (n *namespacePods) hopelessPulls(objects []Object, found *imageFindings) []hopelessPull {
	var hopeless []hopelessPull
	index := newOwnerIndex(objects)
	for item := range n.pods.All() {
		p := item.Value
		if item.Err != nil || p.pod == nil {
			continue
		}
		for _, i := range slices.Concat(index.ownersOf(p.pod), index.byUID[kube.UIDOf(p.pod)]) {
			for _, pull := range p.pulls {
				if at, fails := pull.failsAt(); fails && found.isDue(at) && time.Since(p.outdatedAt) >= revisionRecheck {
					hopeless = append(hopeless, hopelessPull{pendingPod: p, pull: pull, of: objects[i]})
				}
			}
		}
	}
	return hopeless
}

func (h hopelessPull) cause() Explanation {
	problem := status.PodProblem{
		Key:      h.pull.container + " image " + h.pull.image,
		Text:     fmt.Sprintf("container %s cannot start, %s: %s", wait.OneLine(h.pull.container), h.pull.reason, wait.OneLine(h.pull.message)),
		Hint:     "Correct the image's name.",
		NeedsFix: true,
	}
	if h.pull.err == noSuchImage {
		problem.Hint = "The registry has no such image: check the image's name and tag."
	}
	if !h.of.IsPod() {
		problem.Text = kube.RefOf(kube.Pods, h.pod).String() + ": " + problem.Text
	}
	return Explanation{PodProblem: problem}
}

func (n *namespacePods) close() {
	if n.pods != nil {
		n.pods.Close()
		n.pods = nil
	}
}

// Close ends the watches.
func (w *ImageWatch) Close() {
	for _, n := range w.namespaces {
		n.close()
	}
	clear(w.namespaces)
}
