package provider

import (
	"errors"
	"strings"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/objects"
)

// kubeTargetArgs say which objects a gate is about.
type kubeTargetArgs struct {
	Kubernetes    *kubernetesArgs `tfsdk:"kubernetes"`
	APIVersion    string          `tfsdk:"api_version"`
	Kind          string          `tfsdk:"kind"`
	Namespace     string          `tfsdk:"namespace"`
	Name          string          `tfsdk:"name"`
	LabelSelector *string         `tfsdk:"label_selector"`
	FieldSelector *string         `tfsdk:"field_selector"`
}

var kubeTargetAttributes = []schema.Attribute{
	{Name: "api_version", Required: true, Check: schema.Parses(kube.ParseAPIVersion), Description: "Such as `v1` or `apps/v1`."},
	{Name: "kind", Required: true, Check: kube.CheckKind, Description: "Such as `Deployment`."},
	{
		Name: "namespace", Check: emptyOr(kube.CheckNamespace),
		Description: "Defaults to `default` with `name`, and to all namespaces without it. Ignored for a kind that has none.",
	},
	{Name: "name", Check: kube.CheckName, ConflictsWith: []string{"label_selector", "field_selector"}, Description: "The name of one object."},
	{
		Name: "label_selector", Check: objects.CheckLabelSelector,
		Description: "Selects objects by label, as in `app=web,tier in (a,b)`. An empty one selects all.",
	},
	{Name: "field_selector", Check: schema.Parses(kube.ParseFieldSelector), Description: "Selects objects by field, as in `status.phase!=Succeeded`."},
}

func (a kubeTargetArgs) bind(e *env) (*kube.Client, objects.Target, error) {
	client, err := e.kubeClient(a.Kubernetes)
	version, versionErr := kube.ParseAPIVersion(a.APIVersion)
	fields, fieldsErr := kube.ParseFieldSelector(schema.Or(a.FieldSelector, ""))
	target := objects.Target{Kind: version.WithKind(a.Kind), Name: kube.TrimName(a.Name), Selection: kube.Selection{
		Namespace: a.Namespace,
		Labels:    strings.TrimSpace(schema.Or(a.LabelSelector, "")),
		Fields:    fields,
	}}
	return client, target, errors.Join(err, schema.On("api_version", versionErr), schema.On("field_selector", fieldsErr))
}

// targetSubject sets a gate's ID, its name in messages and its check timeout. The caller adds the probes.
func targetSubject[Out any](target objects.Target) gate.Subject[Out] {
	subject := gate.Subject[Out]{ID: target.ID(), What: target.String()}
	if target.Name == "" {
		subject.What = "The set of " + subject.What
	}
	// A check of one workload lists its Pods, of which there may be thousands.
	if target.Name == "" || target.Kind.Group == "apps" {
		subject.CheckTimeout = objects.ListTimeout
	}
	return subject
}

// observed fills in subject's probes, Wake, Explain and Close from observer, which is a probe that keeps
// watches open between checks. convert turns the observer's result into the gate's outputs.
func observed[Found, Out any](subject gate.Subject[Out], observer *objects.Observer[Found], convert func(Found) Out) gate.Subject[Out] {
	subject.Probe = withOutputs(observer.Check, convert)
	subject.Cached = withOutputs(observer.CheckCached, convert)
	subject.Refresh = withOutputs(observer.Refresh, convert)
	subject.Wake = observer.Wake()
	subject.Explain = observer.Explain
	subject.Close = observer.Close
	return subject
}

func noOutputs(none struct{}) struct{} { return none }
