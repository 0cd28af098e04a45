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
	seenAny := false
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
		if found.State != wait.Ready {
			seenAny = true
		} else if !seenAny {
			found.Warnings = g.doubts(ctx, client)
		}
		return struct{}{}, found
	})
}

// doubts are the signs that nothing was found only because the target has a slip in it.
func (g Gone) doubts(ctx context.Context, client *Client) []string {
	resource, err := client.Resolve(ctx, g.Kind)
	if err != nil {
		return nil
	}
	var doubts []string
	if isOddName(resource, g.Name) {
		doubts = append(doubts, fmt.Sprintf("Nothing is called %q. A name is matched exactly, and is nearly always lower case; for several objects, use label_selector.", g.Name))
	}
	switch {
	case !resource.Namespaced:
	case g.Namespace == "" && g.Name != "":
		doubts = append(doubts, fmt.Sprintf("namespace is not set, so it was looked for in %q only.", DefaultNamespace))
	case lacksNamespace(ctx, client, g.Namespace):
		doubts = append(doubts, fmt.Sprintf("Namespace %s does not exist, so it has no such object. That is as expected once it is deleted; otherwise check namespace.", g.Namespace))
	}
	return doubts
}

// judgeUnseen is the finding when no object could be asked for.
func judgeUnseen(err error) finding {
	missing, notServed := errors.AsType[*NotServedError](err)
	switch {
	case errors.Is(err, ErrClusterGone):
		reason := Judge(err).Reason
		return finding{Verdict: wait.Readyf("%s", reason).Warnf(
			"%s, so it has no such object. That is as expected once it is deleted; otherwise check the cluster's name, project and location.", reason)}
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
		return finding{Verdict: wait.Readyf("it does not exist")}, nil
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
