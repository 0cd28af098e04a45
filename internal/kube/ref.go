package kube

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/wait"
)

// Ref names an object.
type Ref struct {
	Resource        Resource
	Namespace, Name string
}

// RefOf returns the Ref of an object of a resource.
func RefOf(resource Resource, object *unstructured.Unstructured) Ref {
	return Ref{Resource: resource, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (r Ref) String() string { return Describe(r.Resource.Kind, r.Namespace, r.Name) }

// Key tells objects of one kind apart, and sorts in the order in which the server lists them.
func (r Ref) Key() string { return r.Namespace + "/" + r.Name }

// KeyOf returns the Key of an object's Ref.
func KeyOf(object *unstructured.Unstructured) string { return RefOf(Resource{}, object).Key() }

// UIDOf returns an object's UID, or its name if it has none, as in some aggregated APIs.
func UIDOf(object *unstructured.Unstructured) string {
	return cmp.Or(string(object.GetUID()), object.GetName())
}

// Describe names an object in a message: "Deployment shop/web".
func Describe(kind, namespace, name string) string {
	if namespace != "" {
		name = namespace + "/" + name
	}
	return kind + " " + wait.OneLine(name)
}
