package track

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
)

// Value is what a Set keeps of one object. The zero value stands for none.
type Value interface {
	comparable
	// Refetch says when to read the object although its watch has reported no change.
	Refetch() Refetch
	// HasEnded reports whether the object has finished its work, or failed. One that a watch reports as new in that state
	// may be a deleted one from the server's cache, so a read has to confirm it.
	HasEnded() bool
}

// Refetch says when an object is read without a watch event. Each level includes those before it.
type Refetch int

const (
	// OnVerify is for a value that holds as long as the object's version does.
	OnVerify Refetch = iota
	// OnResync is for an object that the caller is waiting on.
	OnResync
	// OnUpdate reads the object in every update, but does not make the caller poll.
	OnUpdate
	// ByPolling is for a value that can change at any time, so that its watch does not cover it.
	ByPolling
)

// Interpreter makes the values of one kind's objects. Its functions are called concurrently.
type Interpreter[V Value] struct {
	// Found returns the value of an object. previous is the last value under its name.
	Found func(ctx context.Context, object *unstructured.Unstructured, previous V) V
	// Absent returns the value of an object that does not exist. last is the last value under its name. For a
	// selector's match it may return the zero value, which drops the object from the set.
	Absent func(object kube.Ref, last V) V
}

// Query is some objects of one kind that are read together: those with the given names in the selection's
// namespace or, with no names, all that the selection matches.
type Query struct {
	kube.Selection
	Names []string
}

// Kind is a Set's objects of one kind.
type Kind[V Value] struct {
	schema.GroupVersionKind
	// Plan returns either one Query with no names, or any number with names. While the kind is not served, its
	// argument has only the kind filled in.
	Plan func(kube.Resource) ([]Query, Interpreter[V])
}

// Item is one object of a Set.
type Item[V Value] struct {
	// Ref has no name if Err is about a selector.
	kube.Ref
	Value V
	// Err is why the object could not be read. Value then means nothing.
	Err error
}

// History is what has happened to a Set over some time, which its present values may not show.
type History[V Value] struct {
	// Events has an item for each watch event, in order. Its value is zero if the object was dropped from the set.
	Events []Item[V]
	// Gap, unless it is empty, says why Events may be incomplete.
	Gap string
}
