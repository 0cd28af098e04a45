package kube

import (
	"errors"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// NotServedError says that the server does not serve a kind.
type NotServedError struct {
	Kind schema.GroupVersionKind
	// Similar lists the served kinds that may have been meant, as in "apps/v1/Deployment".
	Similar []string
	// Misspelled means that Kind is certainly a wrong name for one of those.
	Misspelled bool
	// OtherVersion means that the kind is served, but not in this version.
	OtherVersion bool
	// Certain means that the server was ready, and listed the kinds that it does serve.
	Certain bool
}

func notServed(kind schema.GroupVersionKind, served []ServedKind, certain bool) *NotServedError {
	e := &NotServedError{Kind: kind, Certain: certain}
	for _, other := range served {
		if other.GroupVersionKind == kind || other.Kind == "" && other.GroupVersion() == kind.GroupVersion() {
			continue
		}
		if similar, misspelled := other.Resembles(kind.GroupKind()); similar {
			e.Similar = append(e.Similar, strings.TrimSuffix(KindName(other.GroupVersionKind), "/"))
			e.Misspelled = e.Misspelled || misspelled
			e.OtherVersion = e.OtherVersion || other.GroupKind() == kind.GroupKind()
		}
	}
	slices.Sort(e.Similar)
	e.Similar = slices.Compact(e.Similar)
	// A message lists only the first few, and those of the same group are the likeliest.
	inOtherGroup := func(name string) bool { return !strings.HasPrefix(name, kind.Group+"/") }
	sameGroup := slices.DeleteFunc(slices.Clone(e.Similar), inOtherGroup)
	e.Similar = append(sameGroup, slices.DeleteFunc(e.Similar, func(name string) bool { return !inOtherGroup(name) })...)
	return e
}

func (e *NotServedError) Error() string { return e.Verdict().Reason }

// Verdict is Pending, since a CRD may be installed later, unless the kind is misspelled.
func (e *NotServedError) Verdict() wait.Verdict {
	verdict := wait.Pendingf("no matches for kind %q in version %q", e.Kind.Kind, e.Kind.GroupVersion())
	if len(e.Similar) == 0 {
		return verdict.Hintf("Check the spelling, and that whatever installs its CustomResourceDefinition or APIService does not itself wait for this gate.")
	}
	verdict.Reason += "; the server does serve " + wait.SomeOf(e.Similar, 5)
	if e.Certain && e.Misspelled {
		verdict.State = wait.Failed
	}
	return verdict.Hintf("If one of those is meant, correct the API version or the kind. A kind is singular and case-sensitive.")
}

// IsNotServed reports whether err is a *NotServedError.
func IsNotServed(err error) bool {
	_, ok := errors.AsType[*NotServedError](err)
	return ok
}

// Resembles compares k with a kind that a user wrote. similar is a guess that k was meant, and is used
// only in hints. misspelled is certain: no CRD could define what the user wrote, because its group is
// reserved for Kubernetes or its name would clash with k's.
func (k ServedKind) Resembles(written schema.GroupKind) (similar, misspelled bool) {
	// The group of a CRD must have a dot.
	noDot := !strings.Contains(written.Group, ".")
	if k.Kind == "" {
		similar = Similar(k.Group, written.Group)
		return similar, similar && noDot
	}
	sameName := k.isCalled(written.Kind)
	similarName := sameName || Similar(k.Kind, written.Kind)
	switch {
	case noDot:
		return similarName, similarName
	case k.Group == written.Group:
		return similarName, k.Kind != written.Kind && (sameName || similarName && status.IsBuiltInGroup(k.Group))
	case status.IsBuiltInGroup(k.Group):
		misspelled = sameName && (Similar(k.Group, written.Group) || strings.HasSuffix(written.Group, ".k8s.io"))
		return misspelled, misspelled
	default:
		return sameName || similarName && Similar(k.Group, written.Group), sameName && status.IsBuiltInGroup(written.Group)
	}
}

// isCalled reports whether kubectl would accept name for the kind.
func (k ServedKind) isCalled(name string) bool {
	return strings.EqualFold(k.Kind, name) || strings.EqualFold(k.Plural, name) || slices.Contains(k.shortNames, strings.ToLower(name))
}

// Similar reports whether two names differ by at most one letter, two swapped letters, or two
// letters in a long name. Case does not matter.
func Similar(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	distance := levenshtein.Distance(a, b, nil)
	if distance != 2 {
		return distance < 2
	}
	sameLetters := slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
	return sameLetters || min(len(a), len(b)) >= 10
}
