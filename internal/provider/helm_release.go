package provider

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/helm"
	"terraform-provider-readiness/internal/kube/objects"
)

type helmReleaseArgs struct {
	Kubernetes    *kubernetesArgs    `tfsdk:"kubernetes"`
	Name          string             `tfsdk:"name"`
	Namespace     string             `tfsdk:"namespace"`
	Revision      int64              `tfsdk:"revision"`
	AllowRollback bool               `tfsdk:"allow_rollback"`
	Rules         []manifestRuleArgs `tfsdk:"rule"`
}

type helmReleaseOut struct {
	Revision     int64  `tfsdk:"deployed_revision"`
	ChartVersion string `tfsdk:"chart_version"`
	AppVersion   string `tfsdk:"app_version"`
}

var helmReleaseGate = definition[helmReleaseArgs, helmReleaseOut]{
	Name:         "helm_release",
	Description:  "Waits until a Helm release is `deployed` and every object of its manifest is ready, whoever installed it.",
	PollInterval: time.Second,
	Attributes: []schema.Attribute{
		{Name: "name", Required: true, Check: helm.CheckName, Description: "The name of the release, which need not exist yet."},
		{Name: "namespace", Check: emptyOr(kube.CheckNamespace), Description: "The namespace of the release. Defaults to `default`."},
		{
			Name: "revision", Kind: schema.Int, CheckInt: schema.AtLeast(1),
			Description: "The lowest revision to accept, such as `helm_release.app.metadata.revision`. By default the newest one is accepted.",
		},
		{
			Name: "allow_rollback", Kind: schema.Bool, Role: schema.Tuning,
			Description: "With `revision`, pass with a warning on a rollback that undoes a deployed revision. Defaults to false.",
		},
		{Name: "deployed_revision", Kind: schema.Int, Role: schema.Output, Description: "The revision that was found ready."},
		{Name: "chart_version", Role: schema.Output, Description: "The `version` of that revision's chart."},
		{Name: "app_version", Role: schema.Output, Description: "The `appVersion` of that revision's chart, or empty if it has none."},
	},
	Blocks: []schema.Block{kubernetesBlock, manifestRuleBlock},
	Validate: func(args helmReleaseArgs) error {
		_, err := args.withRules(objects.Manifest{})
		return err
	},
	Bind: bindHelmRelease,
}

func (a helmReleaseArgs) withRules(wanted objects.Manifest) (objects.Manifest, error) {
	return withRules(wanted, a.Rules)
}

func bindHelmRelease(e *env, args helmReleaseArgs) (gate.Subject[helmReleaseOut], error) {
	client, err := e.kubeClient(args.Kubernetes)
	_, rulesErr := args.withRules(objects.Manifest{})
	if err = errors.Join(err, rulesErr); err != nil {
		return gate.Subject[helmReleaseOut]{}, err
	}
	namespace := cmp.Or(args.Namespace, kube.DefaultNamespace)
	probe := helm.Release{
		Name:          args.Name,
		Namespace:     namespace,
		MinRevision:   args.Revision,
		AllowRollback: args.AllowRollback,
		WithRules:     args.withRules,
	}.Probe(client)
	outputs := func(deployed helm.Deployed) helmReleaseOut { return helmReleaseOut(deployed) }
	return gate.Subject[helmReleaseOut]{
		ID:           namespace + "/" + args.Name,
		What:         fmt.Sprintf("Helm release %s/%s", namespace, args.Name),
		Probe:        withOutputs(probe.Check, outputs),
		Cached:       withOutputs(probe.CheckCached, outputs),
		Refresh:      withOutputs(probe.Refresh, outputs),
		Wake:         probe.Wake(),
		Explain:      probe.Explain,
		Close:        probe.Close,
		CheckTimeout: objects.ListTimeout,
	}, nil
}
