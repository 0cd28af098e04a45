package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/wait"
)

// Gone is a wait until no object of a target is left.
type Gone struct{ Target }

// Observe returns the Observer for one wait.
func (g Gone) Observe(client *Client) *Observer[struct{}] {
	g.metadataOnly = true
	return newObserver(client, func(ctx context.Context) (struct{}, finding) {
		found, err := g.survey(ctx, client)
		if found.State == wait.Ready || isNotServed(err) || StatusOf(err).Code == http.StatusNotFound {
			// Absence counts only when it is read from a server that was already ready.
			if err = client.Readyz(ctx); err == nil {
				client.forget(g.Kind)
				found, err = g.survey(ctx, client)
			}
		}
		if err != nil {
			return struct{}{}, judgeUnseen(err)
		}
		return struct{}{}, found
	})
}

// judgeUnseen is the finding when no object could be asked for.
func judgeUnseen(err error) finding {
	missing, notServed := errors.AsType[*NotServedError](err)
	switch {
	case errors.Is(err, ErrClusterGone):
		return finding{Verdict: wait.Readyf("%s", Judge(err).Reason)}
	case !notServed:
		return findingOf(err)
	case len(missing.Near) > 0:
		verdict := missing.Verdict().Hintf("If one of those is meant, correct api_version or kind, and apply that before you destroy.")
		verdict.State = wait.Failed
		return finding{Verdict: verdict}
	case missing.Certain:
		return finding{Verdict: wait.Readyf("the kind is not served").Warnf(
			"The server does not serve %s, so it has no such object. That is as expected once its CRD is removed; otherwise check api_version and kind.",
			kindName(missing.Kind))}
	default:
		return finding{Verdict: wait.Pendingf("%s is not listed, but the list of all kinds could not be read", kindName(missing.Kind))}
	}
}

func (g Gone) survey(ctx context.Context, client *Client) (finding, error) {
	resource, err := client.Resolve(ctx, g.Kind)
	if err != nil {
		return finding{}, err
	}
	if g.Name != "" {
		return g.surveyNamed(ctx, client, resource)
	}
	tally := tally{listed: maxListedMatches}
	interested, err := g.list(ctx, client, resource, func(object *unstructured.Unstructured) { tally.add(leftOver(resource, object)) })
	if err != nil {
		return finding{}, err
	}
	found := tally.finding(client, fmt.Sprintf("%d left", tally.total), func(ctx context.Context, left ref) judged {
		object, err := client.Get(ctx, resource, left.namespace, left.name)
		if err != nil {
			return judged{blind: true}
		}
		return leftOver(resource, object)
	})
	found.interests = []interest{interested}
	if left := tally.worstFirst(); len(left) > 0 && resource.GroupKind() == namespaces.GroupKind() {
		found.explain = func(ctx context.Context) []string { return explainNamespace(ctx, client, left[0].name) }
	}
	return found, nil
}

func (g Gone) surveyNamed(ctx context.Context, client *Client, resource Resource) (finding, error) {
	object, err := client.Get(ctx, resource, g.Namespace, g.Name)
	if IsMissing(err) {
		verdict := wait.Readyf("it does not exist")
		if resource.Namespaced && g.Namespace == "" {
			verdict = verdict.Warnf("namespace is not set, so it was looked for in %q only.", DefaultNamespace)
		}
		return finding{Verdict: verdict}, nil
	}
	if err != nil {
		return finding{}, err
	}
	left := leftOver(resource, object)
	watched := inObject(resource, g.Namespace, g.Name, left.version)
	watched.recheck = 1 // It may go between the look and the watch.
	found := finding{Verdict: left.verdict, interests: []interest{watched}}
	found.explain = func(ctx context.Context) []string {
		if resource.GroupKind() == namespaces.GroupKind() {
			return explainNamespace(ctx, client, g.Name)
		}
		return explainObjects(ctx, client, []judged{left})
	}
	return found, nil
}

// leftOver says why an object is still there.
func leftOver(resource Resource, object *unstructured.Unstructured) judged {
	left := seen(resource, object)
	finalizers := oneLine(strings.Join(object.GetFinalizers(), ", "))
	switch {
	case object.GetDeletionTimestamp() == nil:
		left.verdict = wait.Pendingf("it exists, and is not being deleted").
			Hintf("A gate deletes nothing. What removes the object must depend on this gate, so that Terraform destroys it first.")
		if finalizers != "" {
			left.verdict.Detail = "Its finalizers: " + finalizers
		}
	case finalizers != "":
		left.verdict = wait.Pendingf("it is being deleted, and waits for finalizers: %s", finalizers).
			Hintf("A finalizer is lifted by its controller, so that must still be running: destroy operators and node pools after this gate.")
	default:
		left.verdict = wait.Pendingf("it is being deleted")
	}
	if resource.GroupKind() == namespaces.GroupKind() && object.GetDeletionTimestamp() != nil {
		left.verdict = terminating(object, left.verdict)
	}
	return left
}
