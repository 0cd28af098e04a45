package objects

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// Objects is a wait for a target to be ready.
type Objects struct {
	Target
	// MinCount is how many objects a selection must match.
	MinCount int
	Rule     status.UserRule
	Outputs  map[string]*expr.Expression
}

// ObjectValues are the outputs. They come from the named object, or from the first match in the server's order.
type ObjectValues struct {
	Outputs      map[string]string
	IP, Hostname string
}

// Observe returns the Observer for one wait.
func (o Objects) Observe(client *kube.Client) *Observer[ObjectValues] {
	j := &judge{client: client}
	found := func(ctx context.Context, resource kube.Resource, object *unstructured.Unstructured, previous *result) *result {
		r := j.result(ctx, resource, o.Rule, object, previous)
		r.verdict = o.adjust(ctx, client, object, r.verdict)
		if o.Name == "" && r.IsPod() {
			j.allowForReplacement(ctx, r, o.Rule, object)
		}
		if r.verdict.State == wait.Ready && !r.replaced {
			o.addValues(ctx, r, object)
		}
		return r
	}
	observed := newObservation(j, o.kind(found, missingResult))
	if o.Name != "" {
		return observeReadiness(observed, o.concludeNamed)
	}
	observer := observeReadiness(observed, o.concludeMatches)
	observer.explain = func(ctx context.Context, found summary) []string {
		if found.err != nil || found.incomplete || len(found.unready) > 0 || found.total >= o.wantedMatches() {
			return explainObjects(ctx, client, found)
		}
		resource, err := client.Resolve(ctx, o.Kind)
		if err != nil {
			return nil
		}
		return explainMissing(ctx, client, kube.Ref{Resource: resource, Namespace: resource.Namespace(o.Namespace, "")})
	}
	return observer
}

func (o Objects) addValues(ctx context.Context, r *result, object *unstructured.Unstructured) {
	outputs, evaluated := expr.Outputs(ctx, status.Input(object.Object), o.Outputs)
	switch {
	case evaluated.State == wait.Ready:
		ip, hostname := status.Address(object.Object)
		r.values = ObjectValues{Outputs: outputs, IP: ip, Hostname: hostname}
	case o.Name != "":
		r.verdict = evaluated
	default: // Only the first match gives the outputs, so this need not make the object pending.
		r.noValues = &evaluated
	}
}

func (o Objects) concludeNamed(found summary) (ObjectValues, wait.Verdict) {
	verdict := found.single()
	if r := found.first; r.missing && r.Namespace != o.Namespace && r.Namespace != "" {
		verdict.Reason += " in namespace " + r.Namespace
	}
	return found.first.values, verdict
}

func (o Objects) wantedMatches() int {
	if len(o.Outputs) > 0 {
		return max(o.MinCount, 1)
	}
	return o.MinCount
}

func (o Objects) concludeMatches(found summary) (ObjectValues, wait.Verdict) {
	verdict := found.verdict(fmt.Sprintf("%d of %d matches are ready", found.ready, found.total))
	switch {
	case verdict.State != wait.Ready:
	case found.total < o.wantedMatches():
		verdict.State = wait.Pending
		verdict.Reason = fmt.Sprintf("%d objects match, and min_count is %d", found.total, o.wantedMatches())
		verdict.Hint = "Check the selector and the namespace, and that whatever creates the objects does not itself wait for this gate."
	case found.first == nil:
	case found.first.noValues != nil:
		verdict = *found.first.noValues
		verdict.Reason = found.first.Ref.String() + ": " + verdict.Reason
	default:
		return found.first.values, verdict
	}
	return ObjectValues{}, verdict
}
