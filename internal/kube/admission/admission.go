package admission

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// maxListedSamples is how many failing samples an error lists.
const maxListedSamples = 20

// Admission is a probe of a cluster's admission control. It uses dry runs, so nothing is stored.
type Admission struct {
	Client *kube.Client
	// Samples have passed CheckSamples.
	Samples []manifest.Object
	// Namespace is for the samples that name none.
	Namespace string
	// Webhooks must be registered, in any configuration.
	Webhooks []string
	// ReadyWhen, if set, must hold for each sample as admitted.
	ReadyWhen *expr.Expression
	// DeniedBy, if set, is the webhook or ValidatingAdmissionPolicy that must refuse each sample.
	DeniedBy string
}

// CheckSamples refuses objects that cannot be sent in a dry run.
func CheckSamples(objects []manifest.Object) error {
	for _, object := range objects {
		if object.Name == "" && object.GenerateName == "" {
			return object.Errorf("the %s needs metadata.name or metadata.generateName", object.Kind)
		}
		if err := kube.CheckPath(object); err != nil {
			return err
		}
	}
	return nil
}

// Check verifies that the webhooks are registered, and then sends each sample.
func (a Admission) Check(ctx context.Context) (struct{}, wait.Verdict) {
	return struct{}{}, a.check(ctx, a.Client)
}

func (a Admission) check(ctx context.Context, client *kube.Client) wait.Verdict {
	hooks, verdict := findWebhooks(ctx, client, a.Webhooks)
	if verdict.State != wait.Ready {
		return verdict
	}
	runs := make([]dryRun, len(a.Samples))
	verdicts := make([]wait.Verdict, len(a.Samples))
	var group errgroup.Group
	group.SetLimit(kube.ParallelReads)
	for i, sample := range a.Samples {
		group.Go(func() error {
			runs[i] = dryRun{sample: sample, namespace: cmp.Or(sample.Namespace, a.Namespace, kube.DefaultNamespace)}
			runs[i].run(ctx, client)
			verdicts[i] = a.judge(ctx, runs[i])
			return nil
		})
	}
	_ = group.Wait() // Each outcome is a verdict.
	if i := slices.IndexFunc(verdicts, func(v wait.Verdict) bool { return v.State == wait.Pending }); i >= 0 {
		// The summary gives only the first reason, so only that one is worth more requests.
		verdicts[i] = explainService(ctx, client, runs[i], verdicts[i])
	}
	verdict = summarize(verdicts)
	if a.DeniedBy == "" && slices.ContainsFunc(runs, func(r dryRun) bool { return r.err != nil }) {
		return verdict
	}
	for _, hook := range hooks {
		verdict = a.noteUntested(verdict, hook, hook.skipped(ctx, client, runs))
	}
	return verdict
}

// noteUntested adds to the verdict if the dry runs do not show that a named webhook works.
func (a Admission) noteUntested(verdict wait.Verdict, hook webhook, skipped skip) wait.Verdict {
	switch certain := skipped.reason != "" && !skipped.uncertain; {
	case certain && verdict.State == wait.Ready:
		return verdict.Warnf("Webhook %q is registered, but this gate did not try it: %s.", hook.Name, skipped.reason)
	case certain:
		verdict.Reason += "; webhook " + hook.Name + " is not called: " + skipped.reason
	case a.ReadyWhen != nil || a.DeniedBy != "":
	case hook.FailurePolicy == "Ignore":
		return verdict.Warnf("Webhook %q has failurePolicy Ignore, so the sample is admitted even while it is down. %s", hook.Name, proofHint)
	case skipped.uncertain:
		return verdict.Warnf("Webhook %q is registered, but this gate may not have tried it: %s. %s", hook.Name, skipped.reason, proofHint)
	}
	return verdict
}

const proofHint = "Set ready_when to a change that it makes, or denied_by with a sample that it refuses."

// summarize returns the first of the worst verdicts, since the others mostly repeat it.
func summarize(verdicts []wait.Verdict) wait.Verdict {
	all := wait.All(verdicts...)
	if len(verdicts) == 1 {
		return all
	}
	if all.State == wait.Ready {
		return wait.Readyf("all %d samples get the expected answer", len(verdicts))
	}
	first := verdicts[slices.IndexFunc(verdicts, func(v wait.Verdict) bool { return v.State == all.State })]
	first.Pacing = all.Pacing
	var reasons []string
	for _, verdict := range verdicts {
		if verdict.State != wait.Ready && !slices.Contains(reasons, verdict.Reason) && len(reasons) < maxListedSamples {
			reasons = append(reasons, verdict.Reason)
		}
	}
	if len(reasons) > 1 {
		first.Detail = strings.Join(reasons, "\n")
	}
	return first
}

// dryRun is one dry-run request for one sample, and its result.
type dryRun struct {
	sample    manifest.Object
	namespace string

	resource kube.Resource
	// operation is CREATE or UPDATE, or empty if the dry run was not reached.
	operation string
	// stored is the existing object, if there is one and it may be read.
	stored   *unstructured.Unstructured
	admitted *unstructured.Unstructured
	err      error
}

func (r dryRun) String() string {
	name := r.sample.Name
	if name == "" {
		name = r.sample.GenerateName + "*"
	}
	if r.resource.Namespaced {
		name = r.namespace + "/" + name
	}
	return r.sample.Kind + " " + name
}

// run sends what applying the sample would send: an update if the object exists, or else a create.
// Webhooks can treat the two differently. For a new object, only the create permission is needed.
func (r *dryRun) run(ctx context.Context, client *kube.Client) {
	r.resource, r.err = client.Resolve(ctx, kube.KindOf(r.sample))
	if r.err != nil {
		return
	}
	if r.sample.Name != "" {
		stored, err := client.Get(ctx, r.resource, r.namespace, r.sample.Name)
		if err == nil {
			r.stored = stored
			r.send(ctx, client, "UPDATE")
			return
		}
		if code := kube.StatusOf(err).Code; code != http.StatusNotFound && code != http.StatusForbidden && code != http.StatusMethodNotAllowed {
			r.err = err
			return
		}
	}
	r.send(ctx, client, "CREATE")
	if r.sample.Name != "" && kube.StatusOf(r.err).Reason == "AlreadyExists" {
		r.send(ctx, client, "UPDATE")
	}
}

// send makes the create or update request. It is the only request of this package that could change a
// sample, and it is always a dry run.
func (r *dryRun) send(ctx context.Context, client *kube.Client, operation string) {
	body, err := json.Marshal(r.content())
	if err != nil {
		r.err = wait.Failedf("%s cannot be written as JSON", r).Err(nil)
		return
	}
	request := kube.Request{
		Method: http.MethodPost,
		Path:   r.resource.Path(r.namespace, ""),
		Query:  url.Values{"dryRun": {"All"}, "fieldManager": {transport.UserAgent}, "fieldValidation": {"Strict"}},
		Body:   body,
	}
	if operation == "UPDATE" {
		request.Method, request.Path = http.MethodPatch, r.resource.Path(r.namespace, r.sample.Name)
		request.Header = http.Header{"Content-Type": {"application/apply-patch+yaml"}}
		request.Query.Set("force", "true")
	}
	r.operation = operation
	r.admitted, r.err = client.Send(ctx, r.resource, request)
}

// content returns the sample without the metadata that a server adds, which a sample exported from a
// cluster still has.
func (r dryRun) content() map[string]any {
	content := maps.Clone(r.sample.Content)
	metadata, _ := content["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	for _, name := range []string{"namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		delete(metadata, name)
	}
	content["metadata"] = metadata
	return content
}
