package track

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
)

const (
	// maxNarrowWatches is the most watches for one kind. Beyond it, one watch covers the cluster.
	maxNarrowWatches = 16
	// maxWatches is the most for a kind that may not be watched across the cluster. The rest is polled.
	maxWatches = 1000
)

// trackedKind is the batches of one Kind, and the streams that cover them.
type trackedKind[V Value] struct {
	Kind[V]
	client *kube.Client
	wake   func()

	resource kube.Resource
	// err is why the kind could not be resolved in the last update.
	err     error
	batches []*batch[V]
	// byKey finds the batch of a named object.
	byKey   map[string]*batch[V]
	streams []*stream
	// clusterWide says that one stream covers all the batches. It will open at clusterVersion.
	clusterWide    bool
	clusterVersion string
}

// resolve finds how the kind is served, and plans its batches again if that has changed.
func (k *trackedKind[V]) resolve(ctx context.Context) {
	resource, err := k.client.Resolve(ctx, k.GroupVersionKind)
	k.err = err
	if err != nil {
		resource = kube.Resource{GroupVersionKind: k.GroupVersionKind}
	}
	moved := resource.Plural != k.resource.Plural || resource.Namespaced != k.resource.Namespaced
	if k.batches == nil || (err == nil && moved) {
		k.planBatches(resource)
	}
	for _, b := range k.batches {
		b.fresh = false
		if err != nil {
			b.err = err
		}
	}
}

func (k *trackedKind[V]) planBatches(resource kube.Resource) {
	k.resource = resource
	k.batches = nil
	k.byKey = map[string]*batch[V]{}
	queries, interpreter := k.Plan(resource)
	for _, query := range queries {
		b := &batch[V]{Query: query, client: k.client, resource: resource, interpreter: interpreter, departed: map[string]string{}}
		k.batches = append(k.batches, b)
		for _, name := range b.Names {
			k.byKey[b.ref(name).Key()] = b
		}
	}
	k.planStreams(len(k.batches) > maxNarrowWatches)
}

func (k *trackedKind[V]) planStreams(clusterWide bool) {
	k.close()
	k.streams = nil
	k.clusterWide = clusterWide
	k.clusterVersion = ""
	var wants func(*unstructured.Unstructured) bool
	if byKey := k.byKey; len(byKey) > 0 {
		wants = func(object *unstructured.Unstructured) bool { return byKey[kube.KeyOf(object)] != nil }
	}
	add := func(selection kube.Selection) {
		k.streams = append(k.streams, &stream{client: k.client, resource: k.resource, selection: selection, wants: wants, wake: k.wake})
	}
	if clusterWide {
		add(kube.Selection{})
	}
	for _, b := range k.batches {
		if !clusterWide {
			add(b.watchSelection())
		}
		b.stream = k.streams[len(k.streams)-1]
		if len(k.streams) > maxWatches {
			b.stream.disable()
		}
	}
}

func (k *trackedKind[V]) batchOf(object *unstructured.Unstructured) *batch[V] {
	if len(k.byKey) == 0 {
		return k.batches[0]
	}
	return k.byKey[kube.KeyOf(object)]
}

// prepareClusterWatch fetches the resource version at which a cluster-wide watch will start. It runs
// before the objects are read, so that no change falls in between. If the user may not list the kind
// across the cluster, each batch gets its own watch.
func (k *trackedKind[V]) prepareClusterWatch(ctx context.Context) error {
	if !k.clusterWide || k.err != nil || !k.streams[0].canOpen() {
		return nil
	}
	version, err := k.client.CurrentVersion(ctx, k.resource, "")
	if kube.IsOutage(err) {
		return err
	}
	k.clusterVersion = version
	if version == "" {
		k.planStreams(false)
	}
	return nil
}

// openClusterWatch opens the watch that prepareClusterWatch has prepared, if any.
func (k *trackedKind[V]) openClusterWatch(ctx context.Context) {
	version := k.clusterVersion
	k.clusterVersion = ""
	if version == "" || !k.streams[0].canOpen() || slices.ContainsFunc(k.batches, func(b *batch[V]) bool { return b.entries == nil }) {
		return
	}
	if err := k.streams[0].open(ctx, version); kube.StatusOf(err).Code == http.StatusForbidden {
		k.planStreams(false)
	}
}

// mayComeToBeServed reports whether the kind is not served now, but would be once a CRD or an APIService
// is installed.
func (k *trackedKind[V]) mayComeToBeServed() bool {
	missing, ok := errors.AsType[*kube.NotServedError](k.err)
	return ok && missing.Certain && strings.Contains(k.Group, ".")
}

func (k *trackedKind[V]) close() {
	for _, s := range k.streams {
		s.abandon()
	}
}
