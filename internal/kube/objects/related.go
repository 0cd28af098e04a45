package objects

import (
	"context"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/kube/track"
)

// maxRelatedWatches is the most watches on other objects for one wait. The rest is polled.
const maxRelatedWatches = 200

// relatedObjects reads the other objects that verdicts rest on, such as a Kustomization's source. Nothing that it
// reads outlives the check, so an object that is read afresh is judged with fresh related objects too. Its watches only
// say when to judge an object again.
type relatedObjects struct {
	client *kube.Client
	wake   func()
	// resources holds a kube.Resource for each schema.GroupKind that has been found.
	resources sync.Map

	mu          sync.Mutex
	byReference map[status.Reference]*relatedObject
}

// relatedObject is what one status.Reference names.
type relatedObject struct {
	// mu lets one of several concurrent judgements read for all.
	mu sync.Mutex
	// reading is nil until the current check has read.
	reading *status.Reading
	// notifier is nil until a read has succeeded. watched says that it is open, and changes counts what it has reported.
	notifier *track.Notifier
	watched  bool
	changes  int
}

// need records that a result depends on a relatedObject, and that object's state when the result was made.
type need struct {
	*relatedObject
	changesSeen       int
	failed, forbidden bool
}

// refetch says when the result has to be made again.
func (n need) refetch() track.Refetch {
	switch {
	case n.failed, !n.watched && !n.forbidden:
		return track.ByPolling
	case n.changes != n.changesSeen:
		return track.OnUpdate
	default:
		return track.OnResync
	}
}

func newRelatedObjects(client *kube.Client, wake func()) *relatedObjects {
	return &relatedObjects{client: client, wake: wake, byReference: map[status.Reference]*relatedObject{}}
}

// beginCheck drops what the last check has read, and notes what has changed since.
func (r *relatedObjects) beginCheck() {
	for _, object := range r.byReference {
		object.reading = nil
		if object.notifier == nil {
			continue
		}
		if object.notifier.Changed() {
			object.changes++
		}
		object.watched = object.notifier.IsOpen()
	}
}

// readFor returns the objects of a reference, and records that dependent rests on them. It may be called concurrently.
func (r *relatedObjects) readFor(ctx context.Context, dependent *result, reference status.Reference) status.Reading {
	r.mu.Lock()
	object := r.byReference[reference]
	if object == nil {
		object = &relatedObject{}
		r.byReference[reference] = object
	}
	r.mu.Unlock()

	object.mu.Lock()
	defer object.mu.Unlock()
	if object.reading == nil {
		objects, err := r.fetch(ctx, reference, object)
		object.reading = &status.Reading{Objects: objects, Err: err}
		if kube.StatusOf(err).Code == http.StatusForbidden {
			object.reading = &status.Reading{Forbidden: true}
		}
	}
	reading := *object.reading
	n := need{relatedObject: object, changesSeen: object.changes, failed: reading.Err != nil, forbidden: reading.Forbidden}
	dependent.needs = append(dependent.needs, n)
	return reading
}

// fetch reads the objects of a reference, and prepares the notifier for them.
func (r *relatedObjects) fetch(ctx context.Context, reference status.Reference, into *relatedObject) (objects []map[string]any, err error) {
	kind := schema.GroupKind{Group: reference.Group, Kind: reference.Kind}
	resource, served, err := r.resolve(ctx, kind)
	if !served {
		return nil, err
	}
	selection := kube.Selection{Namespace: reference.Namespace}
	if reference.Name != "" {
		selection.Fields = fields.OneTermEqualSelector("metadata.name", reference.Name).String()
	}
	if reference.Name != "" && (reference.Namespace != "" || !resource.Namespaced) {
		var object *unstructured.Unstructured
		object, err = r.client.Get(ctx, resource, reference.Namespace, reference.Name)
		if err == nil {
			objects = append(objects, object.Object)
		} else if kube.IsMissing(err) {
			err = nil
		}
	} else {
		_, err = r.client.List(ctx, resource, selection, func(object *unstructured.Unstructured) bool {
			objects = append(objects, object.Object)
			return true
		})
	}
	if kube.StatusOf(err).Code == http.StatusNotFound {
		r.resources.Delete(kind)
	}
	if err == nil && into.notifier == nil {
		into.notifier = track.NewNotifier(r.client, resource, selection, nil, r.wake)
	}
	return objects, err
}

// resolve finds the version of a kind that the server prefers.
func (r *relatedObjects) resolve(ctx context.Context, kind schema.GroupKind) (resource kube.Resource, served bool, err error) {
	known, _ := r.resources.Load(kind)
	if resource, ok := known.(kube.Resource); ok {
		return resource, true, nil
	}
	resource, served, err = r.client.ResolveOtherVersion(ctx, kind.WithVersion(""))
	if served {
		r.resources.Store(kind, resource)
	}
	return resource, served, err
}

// watch keeps a watch open on what the results rest on, and forgets the rest. A new watch reports each existing
// object as changed, so it misses no change since the read.
func (r *relatedObjects) watch(ctx context.Context, results *track.Set[*result]) {
	if len(r.byReference) == 0 {
		return
	}
	needed := map[*relatedObject]bool{}
	for item := range results.All() {
		if item.Err != nil {
			continue
		}
		for _, n := range item.Value.needs {
			needed[n.relatedObject] = true
		}
	}
	open := 0
	for reference, object := range r.byReference {
		if !needed[object] {
			object.close()
			delete(r.byReference, reference)
		} else if object.watched {
			open++
		}
	}
	var starts []func() error
	for object := range needed {
		if object.notifier != nil && !object.watched && open+len(starts) < maxRelatedWatches {
			starts = append(starts, func() error {
				err := object.notifier.Open(ctx, "")
				object.watched = object.notifier.IsOpen()
				return err
			})
		}
	}
	track.StartAll(ctx, starts)
}

func (o *relatedObject) close() {
	if o.notifier != nil {
		o.notifier.Close()
	}
	o.watched = false
}

func (r *relatedObjects) close() {
	for _, object := range r.byReference {
		object.close()
	}
}
