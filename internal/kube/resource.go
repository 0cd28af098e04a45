package kube

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// DefaultNamespace is where a named object is looked for when no namespace is given.
const DefaultNamespace = "default"

// Resource is a kind as a server serves it.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// HasStatus says that there is a status subresource.
	HasStatus bool
	Verbs     []string
}

// Path returns the path of one object, or with no name of a collection. With no namespace, that
// is the default one for an object and all of them for a collection.
func (r Resource) Path(namespace, name string) string {
	path := groupVersionPath(r.GroupVersion())
	if namespace = r.Namespace(namespace, name); namespace != "" {
		path += "/namespaces/" + namespace
	}
	path += "/" + r.Plural
	if name != "" {
		path += "/" + name
	}
	return path
}

// Namespace returns the namespace that Path uses.
func (r Resource) Namespace(namespace, name string) string {
	switch {
	case !r.Namespaced:
		return ""
	case namespace == "" && name != "":
		return DefaultNamespace
	default:
		return namespace
	}
}

func (r Resource) allows(verb string) bool { return slices.Contains(r.Verbs, verb) }

func groupVersionPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.Group + "/" + gv.Version
}

// kindName writes a kind as api_resources does: "apps/v1/Deployment".
func kindName(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + "/" + kind.Kind
}

var (
	apiVersionForm = regexp.MustCompile(`^(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?/[a-z][a-z0-9-]*|v\d[a-z0-9]*)$`)
	kindForm       = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
)

// ParseAPIVersion reads "v1" or "apps/v1".
func ParseAPIVersion(apiVersion string) (schema.GroupVersion, error) {
	if !apiVersionForm.MatchString(apiVersion) {
		return schema.GroupVersion{}, fmt.Errorf(`%q is not an API version such as "v1" or "apps/v1"`, apiVersion)
	}
	return schema.ParseGroupVersion(apiVersion)
}

// CheckKind refuses what cannot be the name of a kind.
func CheckKind(kind string) error {
	if !kindForm.MatchString(kind) {
		return fmt.Errorf(`%q is not a kind such as "Deployment"`, kind)
	}
	return nil
}

// ParseKind reads "v1/Pod" or "cert-manager.io/v1/Certificate".
func ParseKind(text string) (schema.GroupVersionKind, error) {
	if i := strings.LastIndex(text, "/"); i >= 0 {
		if gv, err := ParseAPIVersion(text[:i]); err == nil && CheckKind(text[i+1:]) == nil {
			return gv.WithKind(text[i+1:]), nil
		}
	}
	return schema.GroupVersionKind{}, fmt.Errorf(`%q is not an API version and a kind, such as "cert-manager.io/v1/Certificate" or "v1/Pod"`, text)
}

// CheckName refuses a name that no object can have, because it would change the path.
func CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a name cannot be empty")
	case name == ".", name == "..", strings.ContainsAny(name, "/%"):
		return fmt.Errorf(`%q is not a name: it cannot be "." or "..", or hold "/" or "%%"`, name)
	default:
		return nil
	}
}

// CheckNamespace refuses a name that no namespace can have.
func CheckNamespace(namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace: that has at most 63 lower-case letters, digits and hyphens", namespace)
	}
	return nil
}
