package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// maxUnusedRules is how many unused rules a warning names.
const maxUnusedRules = 5

// ManifestRule is a rule block: what a user asks of some of a manifest's objects.
type ManifestRule struct {
	Kind schema.GroupKind
	// Name and Namespace narrow the rule, unless they are empty.
	Name, Namespace string
	status.UserRule
	// IgnoreFields are the paths that MatchFields skips.
	IgnoreFields []string
}

// String names the objects that the rule applies to.
func (r ManifestRule) String() string {
	text := strings.TrimSpace(r.Kind.String() + " " + r.Name)
	if r.Namespace != "" {
		text += " in namespace " + r.Namespace
	}
	return text
}

func (r ManifestRule) appliesTo(object manifest.Object, namespace string) bool {
	return (r.Name == "" || r.Name == object.Name) && (r.Namespace == "" || r.Namespace == namespace) && r.Kind == kube.KindOf(object).GroupKind()
}

// specificity ranks a rule with a name above one with a namespace, and that above one with neither.
func (r ManifestRule) specificity() int {
	rank := 0
	if r.Name != "" {
		rank += 2
	}
	if r.Namespace != "" {
		rank++
	}
	return rank
}

// CheckRule refuses a second rule for the same objects, and a rule whose kind is a wrong name
// for a kind in the manifest.
func (m Manifest) CheckRule(rule ManifestRule) error {
	if slices.ContainsFunc(m.Rules, func(other ManifestRule) bool { return other.String() == rule.String() }) {
		return fmt.Errorf("there is already a rule for %s", rule)
	}
	if m.uses(ManifestRule{Kind: rule.Kind}) {
		return nil
	}
	for _, object := range m.Objects {
		kind := kube.ServedKind{Resource: kube.Resource{GroupVersionKind: kube.KindOf(object), Plural: object.Kind + "s"}}
		if _, misspelled := kind.Resembles(rule.Kind); misspelled {
			return fmt.Errorf("the manifest has no %q: write %q", rule.Kind, kind.GroupKind())
		}
	}
	return nil
}

func (m Manifest) uses(rule ManifestRule) bool {
	return slices.ContainsFunc(m.Objects, func(object manifest.Object) bool { return rule.appliesTo(object, m.namespaceOf(object)) })
}

// namespaceOf returns the namespace that an object is in, if its kind has namespaces.
func (m Manifest) namespaceOf(object manifest.Object) string {
	return cmp.Or(object.Namespace, m.Namespace, kube.DefaultNamespace)
}

// ruleFor returns the most specific of the rules that say when this object is ready.
func (m Manifest) ruleFor(wanted manifest.Object, namespace string) status.UserRule {
	var best ManifestRule
	for _, rule := range m.Rules {
		if !rule.IsZero() && rule.specificity() >= best.specificity() && rule.appliesTo(wanted, namespace) {
			best = rule
		}
	}
	return best.UserRule
}

// adjust corrects the verdict on a live object with what the manifest says about it.
func (m Manifest) adjust(ctx context.Context, client *kube.Client, wanted manifest.Object, namespace string, live *unstructured.Unstructured, verdict wait.Verdict) wait.Verdict {
	if m.MatchFields != manifest.NoFields {
		var ignored []string
		for _, rule := range m.Rules {
			if rule.appliesTo(wanted, namespace) {
				ignored = append(ignored, rule.IgnoreFields...)
			}
		}
		// If the fields differ, the status is about another release.
		if match := m.MatchFields.Match(wanted.Content, live.Object, ignored); match.State != wait.Ready {
			return match
		}
	}
	if awaitsFirstConsumer(live, m.ruleFor(wanted, namespace), verdict) && !m.needsClaim(live) {
		late, err := bindsLate(ctx, client, live)
		if late {
			return idleClaim()
		}
		return warnIfForbidden(verdict, err, "get on storageclasses")
	}
	return verdict
}

// needsClaim reports whether an object of the manifest starts a Pod that mounts the claim.
func (m Manifest) needsClaim(claim *unstructured.Unstructured) bool {
	return slices.ContainsFunc(m.Objects, func(object manifest.Object) bool {
		return m.namespaceOf(object) == claim.GetNamespace() && startsPodWith(object.Content, claim.GetName())
	})
}

// annotate adds advice about rule blocks to the verdict on the whole manifest.
func (m Manifest) annotate(verdict wait.Verdict) wait.Verdict {
	if len(m.Rules) == 0 && verdict.State != wait.Ready && verdict.Has(wait.NoRule) {
		verdict.Hint = strings.TrimSpace(verdict.Hint + " In this gate, ready_when goes in a rule block for the kind.")
	}
	var unused []string
	for _, rule := range m.Rules {
		switch {
		case rule.Namespace != "" && m.clusterScoped[rule.Kind]:
			unused = append(unused, rule.String()+" (that kind has no namespaces)")
		case !m.uses(rule):
			unused = append(unused, rule.String())
		}
	}
	if len(unused) > 0 {
		verdict = verdict.Warnf("A rule was not used, since the manifest has no %s.", wait.SomeOf(unused, maxUnusedRules))
	}
	if m.MatchFields == manifest.NoFields && slices.ContainsFunc(m.Rules, func(rule ManifestRule) bool { return len(rule.IgnoreFields) > 0 }) {
		verdict = verdict.Warnf("ignore_fields has no effect, since this gate does not compare fields.")
	}
	return verdict
}
