package track

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
)

// Notifier says that some objects have changed, and keeps nothing of them. It may miss a change, so it
// serves only to read them again sooner.
type Notifier struct{ stream stream }

// NewNotifier returns a Notifier that calls wake for each change to a selected object that wants accepts.
// wants may be nil. Nothing starts before Open.
func NewNotifier(client *kube.Client, resource kube.Resource, selection kube.Selection, wants func(*unstructured.Unstructured) bool, wake func()) *Notifier {
	selection.MetadataOnly = true
	return &Notifier{stream{client: client, resource: resource, selection: selection, wants: wants, wake: wake}}
}

// Open starts to watch the changes after a version, unless a watch is open or has just been refused. With no
// version it goes on where the last watch stopped, or else reports each existing object as changed.
func (n *Notifier) Open(ctx context.Context, version string) error {
	s := &n.stream
	switch {
	case version == "" && s.canResume():
		return s.resume(ctx)
	case s.canOpen(), s.canResume():
		return s.open(ctx, version)
	default:
		return nil
	}
}

// IsOpen reports whether a watch was open at the last call of Open or Changed.
func (n *Notifier) IsOpen() bool { return n.stream.state == watching }

// Changed reports whether an object has changed since the last call.
func (n *Notifier) Changed() bool { return len(n.stream.take()) > 0 }

// Close ends the watch. Open may start another.
func (n *Notifier) Close() { n.stream.abandon() }
