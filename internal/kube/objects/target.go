package objects

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/track"
)

// Target is one object by name or, with no name, those that the selection matches.
type Target struct {
	Kind schema.GroupVersionKind
	Name string
	kube.Selection
}

// String names the target in a sentence.
func (t Target) String() string {
	if t.Name != "" {
		return kube.Describe(t.Kind.Kind, t.Namespace, t.Name)
	}
	text := t.Kind.Kind + " objects"
	if selectors := t.selectors(); selectors != "" {
		text += " matching " + selectors
	}
	if t.Namespace != "" {
		text += " in namespace " + t.Namespace
	}
	return text
}

// ID names the target as a path: "apps/v1/Deployment/shop/web" or "v1/Pod/shop?app=web".
func (t Target) ID() string {
	id := kube.KindName(t.Kind)
	for _, part := range []string{t.Namespace, t.Name} {
		if part != "" {
			id += "/" + part
		}
	}
	if selectors := t.selectors(); selectors != "" {
		id += "?" + selectors
	}
	return id
}

func (t Target) selectors() string { return strings.Trim(t.Labels+","+t.Fields, ",") }

// IsSecret reports whether values taken from the target must be hidden.
func (t Target) IsSecret() bool { return t.Kind.GroupKind() == schema.GroupKind{Kind: "Secret"} }

// CheckLabelSelector returns an error for a label selector that the API server would refuse.
func CheckLabelSelector(selector string) error {
	if _, err := labels.Parse(selector); err != nil {
		return fmt.Errorf(`%q is not a label selector such as "app=web,tier in (a,b)": %w`, selector, err)
	}
	return nil
}

// kind returns the target as a track.Kind. found judges an object, and missing a named one that does not exist.
func (t Target) kind(found func(context.Context, kube.Resource, *unstructured.Unstructured, *result) *result, missing func(kube.Ref) *result) track.Kind[*result] {
	plan := func(resource kube.Resource) ([]track.Query, track.Interpreter[*result]) {
		query := track.Query{Selection: t.Selection}
		query.Namespace = resource.Namespace(t.Namespace, t.Name)
		interpreter := track.Interpreter[*result]{Absent: absentMatch}
		interpreter.Found = func(ctx context.Context, object *unstructured.Unstructured, previous *result) *result {
			return found(ctx, resource, object, previous)
		}
		if t.Name != "" {
			query.Names = []string{t.Name}
			interpreter.Absent = absentByName(missing)
		}
		return []track.Query{query}, interpreter
	}
	return track.Kind[*result]{GroupVersionKind: t.Kind, Plan: plan}
}
