package workload

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// An operator often works through objects that it creates, and only those say what is wrong. Nothing lists the objects
// of one owner, so the likely kinds are listed and their owner references followed.

const (
	// maxOperatorKinds is the most kinds of the object's own operator to search. Some operators have hundreds.
	maxOperatorKinds = 12
	// maxListedPerKind and maxOwnedReads bound the search in a large cluster.
	maxListedPerKind = 5000
	maxOwnedReads    = 12
)

// commonlyOwned returns the built-in kinds that operators create, and that can be not ready.
func commonlyOwned() []kube.Resource {
	return []kube.Resource{
		kube.BuiltIn("apps/v1", "Deployment", "deployments", true),
		kube.BuiltIn("apps/v1", "StatefulSet", "statefulsets", true),
		kube.BuiltIn("apps/v1", "DaemonSet", "daemonsets", true),
		kube.BuiltIn("batch/v1", "Job", "jobs", true),
		kube.BuiltIn("v1", ClaimKind, "persistentvolumeclaims", true),
		kube.Pods,
	}
}

// operatorKinds returns the other kinds in a resource's API group and in the groups below it, such as
// acme.cert-manager.io below cert-manager.io.
func operatorKinds(ctx context.Context, client *kube.Client, owner kube.Resource) []kube.Resource {
	served, _ := client.ServedKinds(ctx) // Without it, the built-in kinds are still searched.
	var kinds []kube.Resource
	taken := map[schema.GroupKind]bool{owner.GroupKind(): true}
	for _, kind := range served {
		sameOperator := strings.HasSuffix("."+kind.Group, "."+owner.Group)
		if sameOperator && kind.Allows("list") && (kind.Namespaced || !owner.Namespaced) && !taken[kind.GroupKind()] {
			taken[kind.GroupKind()] = true
			kinds = append(kinds, kind.Resource)
		}
	}
	return kinds[:min(len(kinds), maxOperatorKinds)]
}

// ownedObject is an object that has an owner.
type ownedObject struct {
	kube.Ref
	owners    []string
	createdAt time.Time
}

// listOwned returns the objects that o may own, directly or not, by the UID of each of their owners and newest first.
// What may not be listed is left out.
func listOwned(ctx context.Context, client *kube.Client, o Object) map[string][]ownedObject {
	kinds := operatorKinds(ctx, client, o.Resource)
	if o.Resource.Namespaced { // Otherwise these would have to be listed across the cluster.
		kinds = append(kinds, commonlyOwned()...)
	}
	listed := make([][]ownedObject, len(kinds))
	var group errgroup.Group
	group.SetLimit(kube.ParallelReads)
	for i, kind := range kinds {
		group.Go(func() error {
			count := 0
			_, err := client.List(ctx, kind, kube.Selection{Namespace: o.Namespace, MetadataOnly: true}, func(object *unstructured.Unstructured) bool {
				owned := ownedObject{Ref: kube.RefOf(kind, object), createdAt: object.GetCreationTimestamp().Time}
				for _, owner := range object.GetOwnerReferences() {
					owned.owners = append(owned.owners, string(owner.UID))
				}
				if object.GetDeletionTimestamp() == nil {
					listed[i] = append(listed[i], owned)
				}
				count++
				return count < maxListedPerKind
			})
			return err
		})
	}
	_ = group.Wait()

	all := slices.Concat(listed...)
	slices.SortStableFunc(all, func(a, b ownedObject) int { return b.createdAt.Compare(a.createdAt) })
	byOwner := map[string][]ownedObject{}
	for _, owned := range all {
		for _, owner := range owned.owners {
			byOwner[owner] = append(byOwner[owner], owned)
		}
	}
	return byOwner
}

// inspectOwned adds a finding for each object that the diagnosed one owns and that is not ready. What an object owns
// comes before that object, because it is nearer to the cause.
func (d *Diagnosis) inspectOwned(ctx context.Context, client *kube.Client, related *eventSubjects) {
	byOwner := listOwned(ctx, client, d.object)
	d.ownsObjects = len(byOwner[d.object.UID]) > 0
	reads := 0
	var inspect func(ownerUID string)
	inspect = func(ownerUID string) {
		for _, owned := range byOwner[ownerUID] {
			if reads == maxOwnedReads {
				return
			}
			reads++
			object, err := client.Get(ctx, owned.Resource, owned.Namespace, owned.Name)
			if err != nil {
				continue
			}
			verdict := status.Judge(object.Object, status.SchemaUnknown)
			earlierAttempt := verdict.State == wait.Failed && owned.createdAt.Before(d.object.changedAt)
			if verdict.State == wait.Ready || earlierAttempt {
				continue
			}
			child := ObjectOf(owned.Resource, object)
			inspect(child.UID)
			if child.HasPods() {
				d.inspectPods(ctx, client, child, related)
			}
			if !verdict.Has(wait.NoRule) {
				related.uids[child.UID] = true
				related.claims = append(related.claims, child.claims...)
				d.findings = append(d.findings, ownedFinding(child, verdict))
			}
		}
	}
	inspect(d.object.UID)
}

func ownedFinding(o Object, verdict wait.Verdict) *finding {
	text := o.String() + ": " + verdict.Reason
	problem := status.PodProblem{Key: text, Text: text, Hint: verdict.Hint, NeedsFix: verdict.Has(wait.NeedsFix), Vague: o.eventsMayExplain}
	return &finding{PodProblem: problem, uid: o.UID, claims: o.claims, count: 1}
}
