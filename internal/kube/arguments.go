package kube

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/manifest"
)

var (
	apiVersionForm = input.LazyRegexp(`^(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?/[a-z][a-z0-9-]*|v\d[a-z0-9]*)$`)
	kindForm       = input.LazyRegexp(`^[A-Za-z][A-Za-z0-9-]*$`)
)

// ParseAPIVersion reads "v1" or "apps/v1".
func ParseAPIVersion(apiVersion string) (schema.GroupVersion, error) {
	if !apiVersionForm().MatchString(apiVersion) {
		return schema.GroupVersion{}, fmt.Errorf(`%q is not an API version such as "v1" or "apps/v1"`, apiVersion)
	}
	return schema.ParseGroupVersion(apiVersion)
}

// CheckKind returns an error for a text that cannot be the name of a kind.
func CheckKind(kind string) error {
	if name, group, _ := strings.Cut(kind, "."); group != "" && kindForm().MatchString(name) {
		return fmt.Errorf(`%q is not a kind such as "Deployment": the group %q belongs in the API version`, kind, group)
	}
	if !kindForm().MatchString(kind) {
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

// CheckName returns an error for a name that no object can have, because it would change the request's
// path.
func CheckName(name string) error {
	trimmed := TrimName(name)
	switch last := trimmed[strings.LastIndex(trimmed, "/")+1:]; {
	case trimmed == "":
		return errors.New("a name cannot be empty")
	case last != trimmed && last != "":
		return fmt.Errorf(`%q is not a name, since it has a "/": write %q, and set the kind and the namespace separately`, name, last)
	case trimmed == ".", trimmed == "..", strings.ContainsAny(name, "/%"):
		return fmt.Errorf(`%q is not a name: it cannot be "." or "..", or contain "/" or "%%"`, name)
	default:
		return nil
	}
}

// CheckNamespace refuses a name that no namespace can have.
func CheckNamespace(namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace, which has at most 63 lower-case letters, digits and hyphens", namespace)
	}
	return nil
}

// CheckPath refuses an object whose kind, namespace or name cannot be part of a request's path.
func CheckPath(object manifest.Object) error {
	_, err := ParseAPIVersion(object.APIVersion)
	err = cmp.Or(err, CheckKind(object.Kind))
	if object.Name != "" {
		err = cmp.Or(err, CheckName(object.Name))
	}
	if object.Namespace != "" {
		err = cmp.Or(err, CheckNamespace(object.Namespace))
	}
	if err != nil {
		return object.Errorf("%s", err)
	}
	return nil
}

// TrimName removes the white space and the byte order mark that a name read from a file or a
// command may have around it. With them, the name would match no object.
func TrimName(name string) string {
	return strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// ParseFieldSelector checks the syntax of a field selector, and returns it without white space
// around its fields and values. Only the server knows which fields a kind has.
func ParseFieldSelector(text string) (string, error) {
	trimmed := false
	selector, err := fields.ParseAndTransformSelector(TrimName(text), func(field, value string) (string, string, error) {
		name, wanted := TrimName(field), TrimName(value)
		trimmed = trimmed || name != field || wanted != value
		if strings.Trim(wanted, `"'`) != wanted {
			return "", "", errors.New("write the value without quotes")
		}
		return name, wanted, nil
	})
	switch {
	case err != nil:
		return "", fmt.Errorf(`%q is not a field selector such as "status.phase!=Succeeded": %w`, text, err)
	case trimmed:
		return selector.String(), nil
	default:
		return TrimName(text), nil
	}
}
