package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// maxSkippedNamed is how many skipped parts of a manifest a warning names.
const maxSkippedNamed = 3

// contents are the objects of one revision that can be checked.
type contents struct {
	record   *record
	objects  []manifest.Object
	warnings []string
}

func readContents(r *record) (*contents, error) {
	objects, problems, err := manifest.ReadInstalled(r.Manifest)
	if err != nil {
		return nil, err
	}
	var skipped []string
	for _, problem := range problems {
		skipped = append(skipped, problem.Error())
	}
	c := &contents{record: r}
	for _, object := range objects {
		if kube.CheckNamespace(object.Namespace) != nil {
			object.Namespace = "" // Helm installed it, so its kind has no namespace.
		}
		switch {
		case object.Name == "":
			skipped = append(skipped, object.Errorf("the %s has a generated name, which Helm does not record", wait.OneLine(object.Kind)).Error())
		case kube.CheckPath(object) != nil:
			skipped = append(skipped, object.Errorf("the object's kind or name is not valid").Error())
		default:
			c.objects = append(c.objects, object)
		}
	}
	if len(skipped) > 0 {
		c.warnings = []string{fmt.Sprintf("Part of the manifest of revision %d was not checked: %s. `helm get manifest` prints it.",
			r.Revision, wait.SomeOf(skipped, maxSkippedNamed))}
	}
	return c, nil
}

// followAPIChanges brings the objects' API versions up to date, and reports whether it changed anything.
// A record keeps the versions that were served when Helm wrote it, so one that is no longer served is not a typo.
func (c *contents) followAPIChanges(ctx context.Context, client *kube.Client) (changed bool, err error) {
	for _, kind := range c.kinds() {
		_, err := client.Resolve(ctx, kind)
		missing, notServed := errors.AsType[*kube.NotServedError](err)
		if err != nil && !notServed && kube.StatusOf(err).Code == 0 {
			return changed, err
		}
		if !notServed || !missing.Certain {
			continue // The check of the objects reports any other error.
		}
		served, found, err := client.ResolveOtherVersion(ctx, kind)
		switch {
		case err != nil:
			return changed, err
		case found:
			c.move(kind, served.GroupVersion())
		case status.IsBuiltInGroup(kind.Group) || !strings.Contains(kind.Group, "."):
			c.drop(kind)
		default:
			return changed, wait.Pendingf("the release has objects of kind %s, which the cluster does not serve", kind.GroupKind()).
				Hintf("Its CustomResourceDefinition or APIService was removed after Helm installed them. Install that again, and upgrade the release.").Err(nil)
		}
		changed = true
	}
	return changed, nil
}

func (c *contents) kinds() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, object := range c.objects {
		if kind := kube.KindOf(object); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

const removedAPIAdvice = "Helm cannot upgrade the release until its record is updated, as the mapkubeapis plugin does."

func (c *contents) move(kind schema.GroupVersionKind, served schema.GroupVersion) {
	for i, object := range c.objects {
		if kube.KindOf(object) == kind {
			c.objects[i].APIVersion = served.String()
		}
	}
	c.warnings = append(c.warnings, fmt.Sprintf("The release names %s, which is no longer served, so it was read as %s. %s",
		kube.KindName(kind), served, removedAPIAdvice))
}

func (c *contents) drop(kind schema.GroupVersionKind) {
	c.objects = slices.DeleteFunc(c.objects, func(object manifest.Object) bool { return kube.KindOf(object) == kind })
	c.warnings = append(c.warnings, fmt.Sprintf("The release names %s, which Kubernetes no longer has, so it was not checked. %s",
		kube.KindName(kind), removedAPIAdvice))
}
