package objects

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/kube/track"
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
	MatchFields manifest.Comparison
	// MissingHint, if set, is the advice for an object that does not exist.
	MissingHint string
	// Helm is what a release's records say about its objects.
	Helm map[ObjectID]status.HelmHistory

	// clusterScoped has the kinds that the server has said to have no namespaces.
	clusterScoped map[schema.GroupKind]bool
}

// ObjectID names an object at any API version. Namespace is empty for a kind that has none.
type ObjectID struct {
	Kind            schema.GroupKind
	Namespace, Name string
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
	j := &judge{client: client, helm: m.Helm}
	m.clusterScoped = map[schema.GroupKind]bool{}
	var kinds []track.Kind[*result]
	byKind := map[schema.GroupVersionKind][]manifest.Object{}
	for _, object := range m.distinctObjects() {
		kind := kube.KindOf(object)
		if byKind[kind] == nil {
			plan := func(resource kube.Resource) ([]track.Query, track.Interpreter[*result]) {
				m.clusterScoped[kind.GroupKind()] = resource.Plural != "" && !resource.Namespaced
				return m.plan(j, resource, byKind[kind])
			}
			kinds = append(kinds, track.Kind[*result]{GroupVersionKind: kind, Plan: plan})
		}
		byKind[kind] = append(byKind[kind], object)
	}
	return observeReadiness(newObservation(j, kinds...), func(found summary) (struct{}, wait.Verdict) {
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

// plan divides the objects of one kind into queries. A namespace with more than maxSingleReads of them is
// one query, and any other object is a query of its own.
func (m Manifest) plan(j *judge, resource kube.Resource, objects []manifest.Object) ([]track.Query, track.Interpreter[*result]) {
	var (
		wanted     = map[string]manifest.Object{}
		names      = map[string][]string{}
		namespaces []string
	)
	for _, object := range objects {
		at := kube.Ref{Resource: resource, Namespace: resource.Namespace(m.namespaceOf(object), object.Name), Name: object.Name}
		if resource.Plural == "" { // The kind is not served, so its scope is unknown.
			at.Namespace = object.Namespace
		}
		if names[at.Namespace] == nil {
			namespaces = append(namespaces, at.Namespace)
		}
		if _, repeated := wanted[at.Key()]; !repeated {
			names[at.Namespace] = append(names[at.Namespace], at.Name)
		}
		wanted[at.Key()] = object
	}
	found := func(ctx context.Context, live *unstructured.Unstructured, previous *result) *result {
		object := wanted[kube.KeyOf(live)]
		namespace := live.GetNamespace()
		r := j.result(ctx, resource, m.ruleFor(object, namespace), live, previous)
		r.verdict = m.adjust(ctx, j.client, object, namespace, live, r.verdict)
		return r
	}
	missing := func(object kube.Ref) *result { return m.missing(object, wanted[object.Key()]) }

	var queries []track.Query
	for _, namespace := range namespaces {
		size := len(names[namespace])
		if size <= maxSingleReads {
			size = 1
		}
		for names := range slices.Chunk(names[namespace], size) {
			queries = append(queries, track.Query{Selection: kube.Selection{Namespace: namespace}, Names: names})
		}
	}
	return queries, track.Interpreter[*result]{Found: found, Absent: absentByName(missing)}
}

func (m Manifest) missing(object kube.Ref, wanted manifest.Object) *result {
	r := missingResult(object)
	r.verdict.Hint = cmp.Or(m.MissingHint, r.verdict.Hint)
	r.optional = isJob(object) && hasTTL(wanted.Content)
	if !r.optional && kube.StringAt(wanted.Content, "metadata", "annotations", "helm.sh/hook") != "" {
		r.verdict = wait.Pendingf("it does not exist, and is a Helm hook").Because(wait.NotFound).
			Hintf("Helm deletes most hooks after they run, and creates tests only when asked. Render the manifest with helm template --no-hooks.")
	}
	return r
}
