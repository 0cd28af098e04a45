package objects

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/wait"
)

// maxSingleReads is the most objects of one kind in one namespace that are read and watched one by one.
const maxSingleReads = 8

// Manifest is a wait for every object of a manifest.
type Manifest struct {
	Objects []manifest.Object
	// Namespace is for objects that name none. Empty means DefaultNamespace.
	Namespace   string
	Rules       []ManifestRule
	MatchFields bool
}

// ReadManifest reads a manifest, and checks that each object can be asked for.
func ReadManifest(text string) ([]manifest.Object, error) {
	objects, err := manifest.Read(text)
	if err != nil {
		return nil, err
	}
	if err := manifest.RequireNames(objects); err != nil {
		return nil, err
	}
	for _, object := range objects {
		if err := kube.CheckPath(object); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Observe returns the Observer for one wait.
func (m Manifest) Observe(client *kube.Client) *Observer[struct{}] {
	t := newTracker(client)
	byKind := map[schema.GroupVersionKind][]manifest.Object{}
	for _, object := range m.distinctObjects() {
		kind := kube.KindOf(object)
		if byKind[kind] == nil {
			t.kinds = append(t.kinds, &trackedKind{kind: kind, plan: func(resource kube.Resource) []*batch { return m.plan(t, resource, byKind[kind]) }})
		}
		byKind[kind] = append(byKind[kind], object)
	}
	return observeReadiness(t, func(found summary) (struct{}, wait.Verdict) {
		return struct{}{}, m.annotate(found.verdict(fmt.Sprintf("%d of %d objects are ready", found.ready, found.total)))
	})
}

// distinctObjects keeps only the last of a repeated object, as kubectl would, even if the API
// versions differ.
func (m Manifest) distinctObjects() []manifest.Object {
	id := func(object manifest.Object) string {
		return kube.KindOf(object).GroupKind().String() + "/" + m.namespaceOf(object) + "/" + object.Name
	}
	last := map[string]int{}
	for i, object := range m.Objects {
		last[id(object)] = i
	}
	var objects []manifest.Object
	for i, object := range m.Objects {
		if last[id(object)] == i {
			objects = append(objects, object)
		}
	}
	return objects
}

// plan divides the objects of one kind into batches. A namespace with more than maxSingleReads of them is
// one batch, and any other object is a batch of its own.
func (m Manifest) plan(t *tracker, resource kube.Resource, objects []manifest.Object) []*batch {
	var (
		wanted     = map[string]manifest.Object{}
		names      = map[string][]string{}
		namespaces []string
	)
	for _, object := range objects {
		at := ref{resource, resource.Namespace(m.namespaceOf(object), object.Name), object.Name}
		if resource.Plural == "" { // The kind is not served, so its scope is unknown.
			at.namespace = object.Namespace
		}
		if names[at.namespace] == nil {
			namespaces = append(namespaces, at.namespace)
		}
		if _, repeated := wanted[at.key()]; !repeated {
			names[at.namespace] = append(names[at.namespace], at.name)
		}
		wanted[at.key()] = object
	}
	judge := func(ctx context.Context, live *unstructured.Unstructured, previous *result) *result {
		object, namespace := wanted[keyOf(live)], live.GetNamespace()
		r := t.judge(ctx, resource, m.ruleFor(object, namespace), live, previous)
		r.verdict = m.adjust(ctx, t.client, object, namespace, live, r.verdict)
		return r
	}
	missing := func(object ref) *result { return missingFromManifest(object, wanted[object.key()]) }

	var batches []*batch
	for _, namespace := range namespaces {
		size := len(names[namespace])
		if size <= maxSingleReads {
			size = 1
		}
		for names := range slices.Chunk(names[namespace], size) {
			batches = append(batches, &batch{resource: resource, selection: kube.Selection{Namespace: namespace}, names: names, judge: judge, missing: missing})
		}
	}
	return batches
}

func missingFromManifest(object ref, wanted manifest.Object) *result {
	r := missingResult(object)
	r.optional = object.isJob() && hasTTL(wanted.Content)
	if !r.optional && kube.StringAt(wanted.Content, "metadata", "annotations", "helm.sh/hook") != "" {
		r.verdict = wait.Pendingf("it does not exist, and is a Helm hook").Because(wait.NotFound).
			Hintf("Helm deletes most hooks after they run, and creates tests only when asked. Render the manifest with helm template --no-hooks.")
	}
	return r
}
