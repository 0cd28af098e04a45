package objects

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/kube/track"
	"terraform-provider-readiness/internal/kube/workload"
	"terraform-provider-readiness/internal/wait"
)

// judge turns objects into results for one wait. It may judge several objects at once.
type judge struct {
	client *kube.Client
	mode   checkMode
	// firstReadDone says that the objects have been read at least once.
	firstReadDone bool
	related       *relatedObjects
	// helm is empty unless the objects are those of a release.
	helm map[ObjectID]status.HelmHistory
	// schemas holds a schemaRead for each custom kind whose CRD the current check has read.
	schemas sync.Map
	// expectStatus holds a schemaRead for the kinds that are known to get a status, which are not looked up again.
	expectStatus sync.Map
	// served holds the CRDs whose kind has answered during this wait.
	served sync.Map
}

type schemaRead struct {
	schema            status.Schema
	failed, forbidden bool
}

func (j *judge) beginCheck(mode checkMode) {
	j.mode = mode
	j.related.beginCheck()
	j.schemas.Clear()
}

// result applies a rule to one object. previous is the last result under its name, or nil.
func (j *judge) result(ctx context.Context, resource kube.Resource, rule status.UserRule, object *unstructured.Unstructured, previous *result) *result {
	if previous == nil || previous.UID != kube.UIDOf(object) {
		previous = &result{}
	}
	r := &result{version: object.GetResourceVersion(), hasTTL: hasTTL(object.Object), rollout: rolloutOf(object, previous)}
	if status.JobEnded(object.Object) {
		if r.hasTTL || previous.jobEnded {
			// The Job is being cleaned up after it ended, so judge it by its result. A Job with no TTL that is already
			// being deleted when first seen is left over from an earlier apply, and stays pending.
			object.SetDeletionTimestamp(nil)
		}
		r.jobEnded = object.GetDeletionTimestamp() == nil
	}
	r.Object = workload.ObjectOf(resource, object)

	known := schemaRead{schema: status.SchemaUnknown}
	if rule.NeedsSchema(object.Object) {
		known = j.readSchema(ctx, resource)
	}
	j.evaluate(ctx, r, rule, object, known.schema)
	if known.forbidden && r.verdict.State == wait.Pending {
		r.verdict = r.verdict.Warnf("Permission to read the CustomResourceDefinition of %s is missing, so the gate cannot tell whether that kind ever gets a status. "+
			"Grant get on customresourcedefinitions.", resource.GroupKind())
	}
	switch {
	case known.failed, ctx.Err() != nil:
		r.refetch = track.ByPolling
	case awaitsFirstConsumer(object, rule, r.verdict):
		r.refetch = track.OnUpdate
	}

	switch {
	case r.verdict.State == wait.Pending && !rule.ReplacesBuiltIn() && (r.HasPods() || r.IsPod()):
		r.verdict = r.verdict.Because(wait.AwaitsPods)
	case r.verdict.State != wait.Ready:
	case resource.GroupKind() == kube.Definitions.GroupKind():
		if verdict := j.checkDefinition(ctx, object); verdict.State != wait.Ready {
			r.verdict = verdict
			r.refetch = track.ByPolling
		}
	case !rule.ReplacesBuiltIn():
		j.startRunTime(ctx, r, previous, object)
	}
	if r.runTime.needsPods && r.version != "" && r.version == previous.version {
		r.runTime = previous.runTime
	}
	return r
}

// evaluate sets r's verdict, and reads the other objects that the rule asks for.
func (j *judge) evaluate(ctx context.Context, r *result, rule status.UserRule, object *unstructured.Unstructured, known status.Schema) {
	facts := status.Facts{Schema: known, Related: map[status.Reference]status.Reading{}}
	facts.Helm = j.helm[ObjectID{Kind: r.Resource.GroupKind(), Namespace: r.Namespace, Name: r.Name}]
	if wait.PolicyOf(ctx).Timeout > 0 { // A single check cannot wait for a status to be written again.
		facts.Now = j.client.Now()
	}
	for complete := false; !complete; {
		var needs []status.Reference
		r.verdict, needs = rule.Evaluate(ctx, object.Object, facts)
		complete = true
		for _, reference := range needs {
			if _, read := facts.Related[reference]; !read {
				facts.Related[reference] = j.related.readFor(ctx, r, reference)
				complete = false
			}
		}
	}
	if pause := r.verdict.Pacing.RecheckAfter; pause > 0 {
		r.expiresAt = time.Now().Add(pause)
	}
}

// readSchema finds out from a kind's CRD whether its objects get a status.
func (j *judge) readSchema(ctx context.Context, resource kube.Resource) schemaRead {
	cached, expected := j.expectStatus.Load(resource.GroupVersionKind)
	if !expected {
		cached, _ = j.schemas.Load(resource.GroupVersionKind)
	}
	read, ok := cached.(schemaRead)
	if ok {
		return read
	}
	definition, err := j.client.Get(ctx, kube.Definitions, "", resource.Plural+"."+resource.Group)
	if err == nil {
		read.schema = status.SchemaOf(definition.Object, resource.Version)
	} else {
		read.forbidden = kube.StatusOf(err).Code == http.StatusForbidden
		read.failed = !kube.IsMissing(err) && !read.forbidden
	}
	if resource.HasStatus && !read.failed && read.schema == status.SchemaUnknown {
		read.schema = status.SchemaWithStatus
	}
	if read.schema == status.SchemaWithStatus {
		j.expectStatus.Store(resource.GroupVersionKind, read)
	}
	j.schemas.Store(resource.GroupVersionKind, read)
	return read
}

// checkDefinition is Pending until the kind that a CRD defines can be used, which is a moment after the
// CRD is Established. It lists only the storage version, because the others may need a conversion webhook
// that is installed later.
func (j *judge) checkDefinition(ctx context.Context, definition *unstructured.Unstructured) wait.Verdict {
	key := string(definition.GetUID()) + definition.GetResourceVersion()
	if _, ok := j.served.Load(key); ok {
		return wait.Readyf("its kind is served")
	}
	for _, version := range kube.MapsAt(definition.Object, "spec", "versions") {
		if version["served"] != true {
			continue
		}
		kind := schema.GroupVersionKind{
			Group: kube.StringAt(definition.Object, "spec", "group"), Version: kube.StringAt(version, "name"),
			Kind: kube.StringAt(definition.Object, "spec", "names", "kind"),
		}
		if _, err := j.client.Resolve(ctx, kind); err != nil {
			return wait.VerdictOf(err)
		}
		if version["storage"] == true {
			if verdict := kube.CheckServed(ctx, j.client, kind); verdict.State != wait.Ready {
				return verdict
			}
		}
	}
	j.served.Store(key, true)
	return wait.Readyf("its kind is served")
}
