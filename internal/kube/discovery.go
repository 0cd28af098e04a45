package kube

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// Resolve finds how a kind is served. It reads that kind's group and version alone, so another
// API being down does not matter. A kind that was found is remembered with the connection; one
// that is missing is looked up again each time, and the error is a *NotServedError.
func (c *Client) Resolve(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	session, err := c.connect(ctx)
	if err != nil {
		return Resource{}, err
	}
	if known, ok := session.resources.Load(kind); ok {
		resource, _ := known.(Resource)
		return resource, nil
	}
	resource, siblings, err := c.discover(ctx, kind)
	ready := c.SeenReady()
	if errors.Is(err, errNotListed) && !ready {
		// Someone who may not read /readyz can still wait for a CRD.
		unready := c.Readyz(ctx)
		if code := StatusOf(unready).Code; unready != nil && code != http.StatusForbidden && code != http.StatusNotFound {
			return Resource{}, unready
		}
		if ready = unready == nil; ready {
			resource, siblings, err = c.discover(ctx, kind)
		}
	}
	if !errors.Is(err, errNotListed) {
		return resource, err
	}
	served, err := c.ServedKinds(ctx)
	return Resource{}, notServed(kind, append(siblings, served...), ready && err == nil)
}

// ResolveOtherVersion finds where the objects of a kind can be read now that its version is no longer served.
// found is false if no version of it is.
func (c *Client) ResolveOtherVersion(ctx context.Context, kind schema.GroupVersionKind) (resource Resource, found bool, err error) {
	served, err := c.ServedKinds(ctx)
	if err != nil {
		return Resource{}, false, err
	}
	groups := []string{kind.Group}
	if kind.Group == "extensions" {
		groups = []string{"apps", "networking.k8s.io"}
	}
	// The server lists the versions of a group in its order of preference.
	for _, other := range served {
		if !slices.Contains(groups, other.Group) || (other.Kind != kind.Kind && other.Kind != "") {
			continue
		}
		resource, err := c.Resolve(ctx, other.GroupVersion().WithKind(kind.Kind))
		if !IsNotServed(err) {
			return resource, err == nil, err
		}
	}
	return Resource{}, false, nil
}

// ForgetKind makes the next Resolve of a kind ask the server.
func (c *Client) ForgetKind(kind schema.GroupVersionKind) {
	if session := c.currentSession(); session != nil {
		session.resources.Delete(kind)
	}
}

var errNotListed = errors.New("the kind is not listed")

// discover reads the discovery document of the kind's group and version. It returns the kind, and every
// kind in that document.
func (c *Client) discover(ctx context.Context, kind schema.GroupVersionKind) (Resource, []ServedKind, error) {
	gv := kind.GroupVersion()
	answer, err := c.Open(ctx, Request{Path: groupVersionPath(gv)})
	switch code := StatusOf(err).Code; {
	case code == http.StatusNotFound:
		return Resource{}, nil, errNotListed
	case code == http.StatusServiceUnavailable:
		return Resource{}, nil, c.explainUnavailable(ctx, gv, err)
	case err != nil:
		return Resource{}, nil, err
	}
	var list metav1.APIResourceList
	if err := answer.Decode(ctx, &list); err != nil {
		return Resource{}, nil, err
	}
	if list.GroupVersion == "" && list.Kind != "APIResourceList" {
		return Resource{}, nil, answer.notKubernetesError()
	}
	var (
		found    Resource
		siblings []ServedKind
	)
	for _, listed := range list.APIResources {
		if CheckName(listed.Name) != nil { // a subresource
			continue
		}
		resource := Resource{
			GroupVersionKind: gv.WithKind(listed.Kind), Plural: listed.Name, Namespaced: listed.Namespaced, Verbs: listed.Verbs,
			HasStatus: slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == listed.Name+"/status" }),
		}
		answer.session.resources.Store(resource.GroupVersionKind, resource)
		siblings = append(siblings, ServedKind{resource, listed.ShortNames})
		if listed.Kind == kind.Kind {
			found = resource
		}
	}
	if found.Plural == "" {
		return Resource{}, siblings, errNotListed
	}
	return found, siblings, nil
}

// explainUnavailable adds what the group's APIService says to a 503, if it may be read.
func (c *Client) explainUnavailable(ctx context.Context, gv schema.GroupVersion, cause error) error {
	service, err := c.Get(ctx, APIServices, "", gv.Version+"."+gv.Group)
	if err != nil {
		return cause
	}
	for _, condition := range status.Conditions(service.Object) {
		if condition.Type == "Available" && condition.Status != "True" {
			return wait.Pendingf("%s answers 503: APIService %s is not available (%s)", gv, service.GetName(), condition.Reason).
				Detailf("%s", condition.Message).
				Hintf("Check the Service and the Pods behind that APIService.").Err(cause)
		}
	}
	return cause
}

// CheckServed is Ready if a kind is in discovery and can be listed. Discovery alone can name a kind whose
// storage or conversion webhook does not work yet. If the user may not list the kind, discovery decides.
func CheckServed(ctx context.Context, client *Client, kind schema.GroupVersionKind) wait.Verdict {
	resource, err := client.Resolve(ctx, kind)
	if err != nil {
		return wait.VerdictOf(err)
	}
	if resource.Allows("list") {
		_, err := client.Do(ctx, Request{Path: resource.Path("", ""), Query: url.Values{"limit": {"1"}}})
		if err != nil && StatusOf(err).Code != http.StatusForbidden {
			return wait.VerdictOf(err)
		}
	}
	return wait.Readyf("%s is served", KindName(kind))
}
