package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// Gone is a wait until no object of a target is left.
type Gone struct{ Target }

// Observe returns the Observer for one wait.
func (g Gone) Observe(client *kube.Client) *Observer[struct{}] {
	g.MetadataOnly = g.Name == ""
	sawAny := false
	exists := func(_ context.Context, resource kube.Resource, object *unstructured.Unstructured, _ *result) *result {
		sawAny = true
		return remaining(resource, object)
	}
	missing := func(object kube.Ref) *result {
		return &result{Object: workload.Object{Ref: object}, missing: true, verdict: wait.Readyf("it does not exist")}
	}
	o := newObservation(&judge{client: client}, g.kind(exists, missing))
	given := g.Kind
	check := func(ctx context.Context, mode checkMode) (struct{}, wait.Verdict, summary) {
		found, err := g.read(ctx, o, mode)
		if g.moveToServedVersion(ctx, client, err) {
			o.replaceKinds(g.kind(exists, missing))
			found, err = g.read(ctx, o, mode)
		}
		if err != nil {
			return struct{}{}, g.judgeError(ctx, client, err), summary{incomplete: true}
		}
		o.addCauses(ctx, mode, &found)
		verdict := found.verdict(fmt.Sprintf("%d left", found.total))
		if g.Name != "" {
			verdict = found.single()
		}
		if verdict.State == wait.Ready && !sawAny {
			verdict.Warnings = g.typoWarnings(ctx, client)
		}
		if g.Kind != given {
			verdict = verdict.Warnf("The server does not serve %s, so the objects were read as %s. Update api_version.", kube.KindName(given), kube.KindName(g.Kind))
		}
		return struct{}{}, verdict, found
	}
	explain := func(ctx context.Context, found summary) []string {
		if len(found.unready) > 0 && g.Kind.GroupKind() == kube.Namespaces.GroupKind() {
			return explainNamespace(ctx, client, found.unready[0].Name)
		}
		return explainObjects(ctx, client, found)
	}
	return &Observer[struct{}]{observation: o, check: check, explain: explain}
}

// moveToServedVersion changes the kind's version if err says that only others are served, and reports whether it did.
// A destroy gate has the version that was last applied, which an upgrade of the cluster may since have removed.
func (g *Gone) moveToServedVersion(ctx context.Context, client *kube.Client, err error) bool {
	if missing, ok := errors.AsType[*kube.NotServedError](err); !ok || !missing.OtherVersion {
		return false
	}
	resource, served, _ := client.ResolveOtherVersion(ctx, g.Kind) // After an error, the next check tries again.
	if served {
		g.Kind = resource.GroupVersionKind
	}
	return served
}

// read updates the results. If the objects seem to be gone, it checks /readyz and then reads them again,
// because a server that is starting can answer 404 for an object that exists.
func (g Gone) read(ctx context.Context, o *observation, mode checkMode) (summary, error) {
	found, err := o.update(ctx, mode)
	err = cmp.Or(err, found.err, found.readErr)
	absent := err == nil && found.ready == found.total
	if !absent && !kube.IsNotServed(err) && kube.StatusOf(err).Code != http.StatusNotFound {
		return found, err
	}
	if err := o.client.Readyz(ctx); err != nil {
		return summary{}, err
	}
	o.client.ForgetKind(g.Kind)
	if err := o.set.Read(ctx); err != nil {
		return summary{}, err
	}
	found = o.summarize(mode)
	return found, cmp.Or(found.err, found.readErr)
}

// remaining returns a Pending result that says why an object still exists.
func remaining(resource kube.Resource, object *unstructured.Unstructured) *result {
	left := &result{Object: workload.Object{Ref: kube.RefOf(resource, object), UID: kube.UIDOf(object)}}
	if object.GetDeletionTimestamp() != nil {
		left.Object = workload.ObjectOf(resource, object)
	}
	finalizers := wait.OneLine(strings.Join(object.GetFinalizers(), ", "))
	switch {
	case object.GetDeletionTimestamp() == nil:
		left.verdict = wait.Pendingf("it exists, and is not being deleted").
			Hintf("A gate deletes nothing. What removes the object must depend on this gate, so that Terraform destroys it first.")
		if finalizers != "" {
			left.verdict.Detail = "Its finalizers: " + finalizers
		}
	case finalizers != "":
		left.verdict = wait.Pendingf("it is being deleted, and waits for finalizers: %s", finalizers).
			Hintf("A finalizer is removed by its controller, so that must still be running: destroy operators and node pools after this gate.")
	default:
		left.verdict = wait.Pendingf("it is being deleted")
	}
	if resource.GroupKind() == kube.Namespaces.GroupKind() && object.GetDeletionTimestamp() != nil {
		left.verdict = terminating(object, left.verdict)
	}
	return left
}
