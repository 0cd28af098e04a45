package track

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"

	"terraform-provider-readiness/internal/kube"
)

// entry is what is known of one object.
type entry[V Value] struct {
	ref   kube.Ref
	value V
	// err is why this object could not be read, although others of its batch could.
	err error
	// uid and version are empty if the object is absent or could not be read.
	uid, version string
	// watchedVersion is the resource version up to which every change has been seen. version is newer than
	// this when a read has seen a change before the watch reported it.
	watchedVersion string
	// aheadSince is when a read first saw such a change.
	aheadSince time.Time
}

func (e *entry[V]) refetch() Refetch {
	if e.err != nil {
		return ByPolling
	}
	return e.value.Refetch()
}

// isAheadOfWatch reports whether a read has seen a change that the watch has yet to deliver.
func (e *entry[V]) isAheadOfWatch() bool {
	return e.version != "" && isNewer(e.version, e.watchedVersion)
}

// batch holds the objects of one Query.
type batch[V Value] struct {
	Query
	client      *kube.Client
	resource    kube.Resource
	interpreter Interpreter[V]
	stream      *stream

	// entries is keyed by Ref.Key. It is nil until the first successful read.
	entries map[string]*entry[V]
	// err is why the last read failed.
	err error
	// version is the resource version of the last read, at which a watch can start. It is empty if unknown.
	version string
	// needsRead is true if the next update must read the objects, because watch events are not enough.
	needsRead bool
	// fresh is true if the objects have been read since the last update began.
	fresh bool
	// readAt is when the last read ended.
	readAt        time.Time
	listForbidden bool
	// unconfirmedUID is the UID of an object that may no longer exist. Its events are ignored until a read
	// finds it.
	unconfirmedUID string
	// departed holds, by key, the UIDs of the objects that a read has found gone before the watch reported it. Events
	// that come late must not bring them back.
	departed map[string]string
}

func (b *batch[V]) isSelector() bool { return len(b.Names) == 0 }

func (b *batch[V]) isSingle() bool { return len(b.Names) == 1 }

func (b *batch[V]) ref(name string) kube.Ref {
	return kube.Ref{Resource: b.resource, Namespace: b.Namespace, Name: name}
}

// items yields the objects in the order of the names, or else in the server's order. It reports whether to go on.
func (b *batch[V]) items(yield func(Item[V]) bool) bool {
	if b.isSelector() && b.err != nil {
		return yield(Item[V]{Ref: b.ref(""), Err: b.err})
	}
	if b.isSelector() {
		for _, key := range slices.Sorted(maps.Keys(b.entries)) {
			if e := b.entries[key]; !yield(Item[V]{Ref: e.ref, Value: e.value}) {
				return false
			}
		}
	}
	for _, name := range b.Names {
		item := Item[V]{Ref: b.ref(name), Err: b.err}
		if b.err == nil {
			e := b.entries[item.Key()]
			item.Value = e.value
			item.Err = e.err
		}
		if !yield(item) {
			return false
		}
	}
	return true
}

func (b *batch[V]) has(test func(*entry[V]) bool) bool {
	for _, e := range b.entries {
		if test(e) {
			return true
		}
	}
	return false
}

// wantsRefetch reports whether any object has this Refetch level or a higher one.
func (b *batch[V]) wantsRefetch(level Refetch) bool {
	return b.has(func(e *entry[V]) bool { return e.refetch() >= level })
}

// isPolled reports whether no watch would tell of a change to the batch's values.
func (b *batch[V]) isPolled() bool {
	return b.err != nil || b.stream.state != watching || b.wantsRefetch(ByPolling)
}

// watchSelection returns the narrowest selection with which one watch covers all of the batch's objects.
func (b *batch[V]) watchSelection() kube.Selection {
	selection := b.Selection
	if b.isSingle() {
		selection.Fields = fields.OneTermEqualSelector("metadata.name", b.Names[0]).String()
	}
	return selection
}

// lastValue returns the value under a key, or the zero value.
func (b *batch[V]) lastValue(key string) (value V) {
	if e := b.entries[key]; e != nil {
		value = e.value
	}
	return value
}

// found returns the entry for an object that exists.
func (b *batch[V]) found(ctx context.Context, object *unstructured.Unstructured) *entry[V] {
	ref := kube.RefOf(b.resource, object)
	value := b.interpreter.Found(ctx, object, b.lastValue(ref.Key()))
	return &entry[V]{ref: ref, value: value, uid: kube.UIDOf(object), version: object.GetResourceVersion()}
}

// absent returns the entry for an object that no longer exists, or nil if it is dropped from the set.
func (b *batch[V]) absent(last *entry[V]) *entry[V] {
	var none V
	switch value := b.interpreter.Absent(last.ref, last.value); {
	case value == none:
		return nil
	case value == last.value && last.err == nil:
		return last
	default:
		return &entry[V]{ref: last.ref, value: value}
	}
}

// readOutcome is what a read shows about the watch that came before it.
type readOutcome struct {
	// gap is as in History.
	gap string
	// wentBack says that the server is at a lower version than it was, so it holds another cluster's data.
	wentBack bool
}

// read fetches the objects and replaces the entries.
func (b *batch[V]) read(ctx context.Context) (outcome readOutcome) {
	versionBefore := b.version
	found, err := b.fetch(ctx)
	b.err = err
	b.fresh = true
	b.readAt = time.Now()
	b.needsRead = false
	if err != nil {
		b.version = versionBefore
		return outcome
	}
	outcome.wentBack = isLower(b.version, versionBefore) || (!b.isSingle() && isLower(b.version, b.stream.version))
	b.noteDepartures(found)
	b.addAbsent(found)
	outcome.wentBack = outcome.wentBack || b.keepsValueOfLaterVersion(ctx, found)
	for key, e := range found {
		var previous entry[V]
		if b.entries[key] != nil {
			previous = *b.entries[key]
		}
		outcome.wentBack = outcome.wentBack || isLower(e.version, previous.version)
		if b.stream.state == broken && e.version != previous.watchedVersion && (e.version != "" || previous.version != "") {
			outcome.gap = e.ref.String() + " changed while its watch was interrupted"
		}
		e.watchedVersion = e.version
		if b.stream.isContinuous() {
			e.watchedVersion = previous.watchedVersion
		}
		e.aheadSince = b.readAt
		if previous.isAheadOfWatch() {
			e.aheadSince = previous.aheadSince
		}
	}
	b.entries = found
	return outcome
}

func (b *batch[V]) noteDepartures(found map[string]*entry[V]) {
	if !b.stream.isContinuous() {
		b.departed = map[string]string{}
		return
	}
	maps.DeleteFunc(b.departed, func(key, _ string) bool { return found[key] != nil })
	for key, last := range b.entries {
		if found[key] == nil && last.uid != "" {
			b.departed[key] = last.uid
		}
	}
}

// keepsValueOfLaterVersion reports whether the batch keeps the value of a deleted object from a resource version that the
// server has not reached, as after the cluster is rebuilt. A 404 has no version, so it asks the server for the current one.
func (b *batch[V]) keepsValueOfLaterVersion(ctx context.Context, found map[string]*entry[V]) bool {
	if !b.isSingle() || b.version != "" {
		return false
	}
	kept := found[b.ref(b.Names[0]).Key()]
	if kept.version == "" {
		return false
	}
	version, _ := b.client.CurrentVersion(ctx, b.resource, b.Namespace) // The version is unknown without permission to list.
	return isLower(version, kept.version)
}

// addAbsent adds entries to found for the named or previously seen objects that the read did not return.
func (b *batch[V]) addAbsent(found map[string]*entry[V]) {
	for key, last := range b.entries {
		if found[key] != nil {
			continue
		}
		if e := b.absent(last); e != nil {
			found[key] = e
		}
	}
	for _, name := range b.Names {
		if ref := b.ref(name); found[ref.Key()] == nil {
			found[ref.Key()] = b.absent(&entry[V]{ref: ref})
		}
	}
}

// apply stores the object in a watch event, and adds the event to history unless it was seen before.
func (b *batch[V]) apply(ctx context.Context, event kube.Event, history *History[V]) {
	key := kube.KeyOf(event.Object)
	version := event.Object.GetResourceVersion()
	previous := b.entries[key]
	if previous != nil && version != "" && !isNewer(version, previous.watchedVersion) {
		return
	}
	e := b.found(ctx, event.Object)
	item := Item[V]{Ref: e.ref}
	known := previous != nil && previous.uid == e.uid
	if event.Type == watch.Added && !known && b.isSingle() && e.value.HasEnded() {
		// A watch with no version starts from the server's cache, which may still have a deleted object.
		b.unconfirmedUID = e.uid
		b.needsRead = true
	}
	if !known && e.uid == b.unconfirmedUID {
		return
	}
	if event.Type == watch.Added && known {
		// This too comes from a watch with no version, which does not report the changes before it.
		history.Gap = e.ref.String() + " changed before its watch began"
	}
	if event.Type == watch.Deleted {
		e = b.absent(e)
	}
	if e != nil {
		item.Value = e.value
	}
	history.Events = append(history.Events, item)

	hasDeparted := b.departed[key] == kube.UIDOf(event.Object)
	if event.Type == watch.Deleted {
		delete(b.departed, key)
	}
	switch {
	case hasDeparted && event.Type != watch.Deleted:
	case previous != nil && previous.version != "" && !isNewer(version, previous.version):
		// A read has already seen this change, or a later one.
		previous.watchedVersion = version
		previous.aheadSince = time.Now()
	case e == nil:
		delete(b.entries, key)
	default:
		e.watchedVersion = version
		b.entries[key] = e
		b.needsRead = b.needsRead || len(b.entries) > MaxMatches
	}
}

// isNewer compares resource versions. Those of an aggregated API need not be numbers, and are
// then newer whenever they differ.
func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return order > 0 || (err != nil && version != than)
}

// isLower reports whether both versions are numbers, and the first is the lower one.
func isLower(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}
