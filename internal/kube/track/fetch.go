package track

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/wait"
)

const (
	// MaxMatches is the most objects that a selector may match.
	MaxMatches = 50_000
	// minWantedPerUnrelated decides between one list and a request for each object. A list also downloads the
	// unrelated objects in the namespace, which may have a megabyte each, so it is used only if there are more
	// than this many wanted objects for each unrelated one.
	minWantedPerUnrelated = 4
)

// fetch returns an entry for each of the batch's objects that exists, and sets the batch's version.
func (b *batch[V]) fetch(ctx context.Context) (map[string]*entry[V], error) {
	found := map[string]*entry[V]{}
	switch {
	case b.isSelector():
		return found, b.listMatches(ctx, found)
	case b.isSingle(), b.listForbidden, !b.resource.Allows("list"):
		return found, b.getEach(ctx, b.Names, found)
	default:
		return found, b.listNamed(ctx, found)
	}
}

func (b *batch[V]) listMatches(ctx context.Context, found map[string]*entry[V]) (err error) {
	count := 0
	b.version, err = b.client.List(ctx, b.resource, b.Selection, func(object *unstructured.Unstructured) bool {
		found[kube.KeyOf(object)] = b.found(ctx, object)
		count++
		return count <= MaxMatches
	})
	if count > MaxMatches {
		return wait.Failedf("more than %d objects match, which is the limit", MaxMatches).Hintf("Narrow the selector, or set namespace.").Err(nil)
	}
	return err
}

// listNamed first lists the metadata of the kind in the namespace. That shows which of the named objects have
// changed, and how many unrelated objects a full list would download.
func (b *batch[V]) listNamed(ctx context.Context, found map[string]*entry[V]) (err error) {
	wanted := map[string]bool{}
	for _, name := range b.Names {
		wanted[name] = true
	}
	var changed []string
	unrelated := 0
	metadata := kube.Selection{Namespace: b.Namespace, MetadataOnly: true}
	b.version, err = b.client.List(ctx, b.resource, metadata, func(object *unstructured.Unstructured) bool {
		switch key := kube.KeyOf(object); {
		case !wanted[object.GetName()]:
			unrelated++
		case b.entries[key].isCurrentFor(object):
			found[key] = b.entries[key]
		default:
			changed = append(changed, object.GetName())
		}
		return true
	})
	switch {
	case kube.StatusOf(err).Code == http.StatusForbidden:
		b.listForbidden = true
		return b.getEach(ctx, b.Names, found)
	case err != nil:
		return err
	case len(changed) <= minWantedPerUnrelated*unrelated || len(changed) <= 1:
		return b.getEach(ctx, changed, found)
	}
	clear(found)
	b.version, err = b.client.List(ctx, b.resource, b.Selection, func(object *unstructured.Unstructured) bool {
		if wanted[object.GetName()] {
			found[kube.KeyOf(object)] = b.found(ctx, object)
		}
		return true
	})
	return err
}

// isCurrentFor reports whether the entry's value can be kept for an object with this metadata. e may be nil.
func (e *entry[V]) isCurrentFor(metadata *unstructured.Unstructured) bool {
	return e != nil && e.version != "" && e.version == metadata.GetResourceVersion() && e.uid == kube.UIDOf(metadata) && e.refetch() == OnVerify
}

// getEach makes a request for each name.
func (b *batch[V]) getEach(ctx context.Context, names []string, found map[string]*entry[V]) error {
	entries := make([]*entry[V], len(names))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(kube.ParallelReads)
	for i, name := range names {
		group.Go(func() error {
			object, err := b.client.Get(groupCtx, b.resource, b.Namespace, name)
			switch ref := b.ref(name); {
			case err == nil:
				entries[i] = b.found(groupCtx, object)
			case kube.IsMissing(err):
			case b.isSingle(), kube.IsOutage(err):
				return err
			default: // RBAC can refuse some names and allow others.
				entries[i] = &entry[V]{ref: ref, value: b.lastValue(ref.Key()), err: err}
			}
			return nil
		})
	}
	err := group.Wait()
	for i, e := range entries {
		if e != nil {
			found[b.ref(names[i]).Key()] = e
		}
	}
	if b.isSingle() {
		b.version = ""
		if entries[0] != nil {
			b.version = entries[0].version
		}
	}
	return err
}
