package provider

import (
	"errors"
	"slices"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/objects"
)

type kubeManifestArgs struct {
	Kubernetes  *kubernetesArgs    `tfsdk:"kubernetes"`
	YAML        string             `tfsdk:"yaml"`
	Namespace   string             `tfsdk:"namespace"`
	MatchFields *bool              `tfsdk:"match_fields"`
	Rules       []manifestRuleArgs `tfsdk:"rule"`
}

var kubeManifestGate = definition[kubeManifestArgs, struct{}]{
	Name:         "kube_manifest",
	Description:  "Waits until every object of a manifest exists and is ready. It applies nothing.",
	PollInterval: kubePollInterval,
	Attributes: []schema.Attribute{
		{
			Name: "yaml", Required: true, Sensitive: true, SecretParts: manifest.Secrets, Check: schema.Parses(objects.ReadManifest),
			Description: "Any number of YAML or JSON documents, as `kubectl apply` takes them and `helm template` prints them.",
		},
		{Name: "namespace", Check: emptyOr(kube.CheckNamespace), Description: "The namespace of objects that name none. Defaults to `default`."},
		{
			Name: "match_fields", Kind: schema.Bool, Role: schema.Tuning,
			Description: "By default each object must have the fields that the YAML sets, except containers' `resources` and what a controller has taken over. " +
				"`true` compares those too, and `false` compares nothing.",
		},
	},
	Blocks: []schema.Block{kubernetesBlock, manifestRuleBlock},
	Validate: func(args kubeManifestArgs) error {
		if len(args.Rules) == 0 {
			return nil
		}
		_, err := args.manifest()
		return err
	},
	Bind: bindKubeManifest,
}

func (a kubeManifestArgs) manifest() (objects.Manifest, error) {
	parsed, err := objects.ReadManifest(a.YAML)
	if err != nil {
		return objects.Manifest{}, schema.On("yaml", err)
	}
	return withRules(objects.Manifest{Objects: parsed, Namespace: a.Namespace, MatchFields: a.comparison()}, a.Rules)
}

func (a kubeManifestArgs) comparison() manifest.Comparison {
	switch {
	case a.MatchFields == nil:
		return manifest.AppliedFields
	case *a.MatchFields:
		return manifest.AllFields
	default:
		return manifest.NoFields
	}
}

func bindKubeManifest(e *env, args kubeManifestArgs) (gate.Subject[struct{}], error) {
	client, err := e.kubeClient(args.Kubernetes)
	wanted, manifestErr := args.manifest()
	if err = errors.Join(err, manifestErr); err != nil {
		return gate.Subject[struct{}]{}, err
	}
	first := wanted.Objects[0]
	id := first.Kind + "/" + first.Name
	what := "The manifest with " + first.Kind + " " + first.Name
	if slices.ContainsFunc(wanted.Objects, func(o manifest.Object) bool { return o.Kind != first.Kind || o.Name != first.Name }) {
		id, what = id+",...", "The manifest that starts with "+first.Kind+" "+first.Name
	}
	return observed(gate.Subject[struct{}]{ID: id, What: what, CheckTimeout: objects.ListTimeout}, wanted.Observe(client), noOutputs), nil
}
