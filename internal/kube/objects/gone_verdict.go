package objects

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

// judgeError is the verdict when the objects could not be read. Only a cluster or a kind that no
// longer exists counts as gone.
func (g Gone) judgeError(ctx context.Context, client *kube.Client, err error) wait.Verdict {
	missing, notServed := errors.AsType[*kube.NotServedError](err)
	switch {
	case errors.Is(err, connection.ErrClusterGone):
		reason := wait.VerdictOf(err).Reason
		return wait.Readyf("%s", reason).Warnf(
			"%s, so it has no such object. That is expected once it is deleted; otherwise check the cluster's name, project and location.", reason)
	case !notServed:
		return errorVerdict(err)
	case missing.OtherVersion:
		return wait.Pendingf("%s is not served, and its other versions could not be read", kube.KindName(g.Kind))
	case missing.Misspelled:
		verdict := missing.Verdict().Hintf("If one of those is meant, correct api_version or kind, and apply that before you destroy.")
		verdict.State = wait.Failed
		return verdict
	case !missing.Certain:
		return wait.Pendingf("%s is not listed, but the list of all kinds could not be read", kube.KindName(g.Kind))
	}
	// A CRD keeps its objects even while it serves no version. A user who may not read CRDs
	// relies on discovery alone.
	definition, err := g.findDefinition(ctx, client)
	if code := kube.StatusOf(err).Code; err != nil && code != http.StatusForbidden && code != http.StatusNotFound {
		return wait.VerdictOf(err)
	}
	if definition != "" {
		return wait.Pendingf("%s is not served, but CustomResourceDefinition %s is still there and may hold objects", kube.KindName(g.Kind), definition).
			Hintf("Serve one of its versions, or delete it.")
	}
	warning := "The server does not serve " + kube.KindName(g.Kind) + ", so it has no such object. " +
		"That is expected once its CRD is removed; otherwise check api_version and kind."
	if len(missing.Similar) > 0 {
		warning += " The server does serve " + wait.SomeOf(missing.Similar, 5) + "."
	}
	return wait.Readyf("the kind is not served").Warnf("%s", warning)
}

// findDefinition returns the name of the CRD that defines the kind, or "" if there is none.
func (g Gone) findDefinition(ctx context.Context, client *kube.Client) (string, error) {
	var names []string
	_, err := client.List(ctx, kube.Definitions, kube.Selection{MetadataOnly: true}, func(definition *unstructured.Unstructured) bool {
		if _, group, _ := strings.Cut(definition.GetName(), "."); group == g.Kind.Group {
			names = append(names, definition.GetName())
		}
		return true
	})
	if err != nil {
		return "", err
	}
	for _, name := range names {
		definition, err := client.Get(ctx, kube.Definitions, "", name)
		switch {
		case kube.IsMissing(err):
		case err != nil:
			return "", err
		case kube.StringAt(definition.Object, "status", "acceptedNames", "kind") == g.Kind.Kind:
			return name, nil
		}
	}
	return "", nil
}

// typoWarnings returns a warning for each sign that the target is mistyped. It is called when the wait
// passes without ever having seen an object.
func (g Gone) typoWarnings(ctx context.Context, client *kube.Client) []string {
	resource, err := client.Resolve(ctx, g.Kind)
	if err != nil {
		return nil
	}
	name := g.Name
	if selector, err := fields.ParseSelector(g.Fields); err == nil && name == "" {
		name, _ = selector.RequiresExactMatch("metadata.name")
	}
	var warnings []string
	if isUnlikelyName(resource, name) {
		warnings = append(warnings, fmt.Sprintf("Nothing is called %q. A name is matched exactly, and is nearly always lower case; for several objects, use label_selector.", name))
	}
	switch {
	case !resource.Namespaced:
	case g.Namespace == "" && g.Name != "":
		warnings = append(warnings, fmt.Sprintf("namespace is not set, so it was looked for in %q only.", kube.DefaultNamespace))
	case lacksNamespace(ctx, client, g.Namespace):
		warnings = append(warnings, fmt.Sprintf("Namespace %s does not exist, so it has no such object. That is expected once it is deleted; otherwise check namespace.", g.Namespace))
	}
	return warnings
}

// isUnlikelyName reports whether a name has a wildcard, a capital letter, a space or a quote. Only RBAC's
// kinds commonly have such names.
func isUnlikelyName(resource kube.Resource, name string) bool {
	return resource.Group != "rbac.authorization.k8s.io" && strings.ContainsFunc(name, func(r rune) bool {
		return unicode.IsUpper(r) || unicode.IsSpace(r) || strings.ContainsRune(`*?,="'`, r)
	})
}
