package provider

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/gke"
	"terraform-provider-readiness/internal/kube"
)

// gkeNEGPoll keeps ten gates of five zones within half of Compute's read quota. A check makes one read for each zone.
const gkeNEGPoll = 5 * time.Second

type gkeNEGArgs struct {
	Kubernetes   *kubernetesArgs `tfsdk:"kubernetes"`
	Namespace    string          `tfsdk:"namespace"`
	Service      string          `tfsdk:"service"`
	Port         int64           `tfsdk:"port"`
	Project      string          `tfsdk:"project"`
	Zones        []string        `tfsdk:"zones"`
	MinEndpoints int64           `tfsdk:"min_endpoints"`
}

type gkeNEGOut struct {
	Name      string            `tfsdk:"neg_name"`
	SelfLinks map[string]string `tfsdk:"self_links"`
}

var gkeNEGGate = definition[gkeNEGArgs, gkeNEGOut]{
	Name:          "gke_neg",
	Description:   "Waits until GKE has created the network endpoint groups (NEGs) for a Service's port in every zone, and outputs their self links.",
	PollInterval:  gkeNEGPoll,
	WarnOnRefresh: true,
	Attributes: []schema.Attribute{
		{Name: "namespace", Check: emptyOr(kube.CheckNamespace), Description: "The Service's namespace. Default `default`."},
		{Name: "service", Required: true, Check: kube.CheckName, Description: "The Service's name."},
		{Name: "port", Kind: schema.Int, Required: true, CheckInt: schema.Between(1, 65535), Description: "The Service's `port`, not its `targetPort`."},
		{
			Name: "project", Check: emptyOr(resourcename.CheckProject),
			Description: "The project of the NEGs. Defaults to the cluster's with a `gke` connection, and otherwise to the provider's.",
		},
		{
			Name: "zones", Kind: schema.Strings, Check: resourcename.CheckZone,
			Description: "The zones that must have the NEG. Default: those that the Service's NEG status lists.",
		},
		{
			Name: "min_endpoints", Kind: schema.Int, CheckInt: schema.AtLeast(0),
			Description: "How many endpoints must be attached, counted over those zones, whatever their health. Default `0`.",
		},
		{Name: "neg_name", Role: schema.Output, Description: "The NEG's name, which is the same in every zone."},
		{Name: "self_links", Kind: schema.StringMap, Role: schema.Output, Description: "Each NEG's self link, by zone."},
	},
	Blocks:   []schema.Block{kubernetesBlock},
	Validate: func(args gkeNEGArgs) error { return refuseEmpty("zones", args.Zones) },
	WhenSkipped: func(args gkeNEGArgs) (gkeNEGArgs, bool) {
		args.MinEndpoints = 0
		return args, true
	},
	Bind: bindGKENEG,
}

func bindGKENEG(e *env, args gkeNEGArgs) (gate.Subject[gkeNEGOut], error) {
	// Get both clients before returning an error, so that env records that the gate depends on both.
	google, googleErr := e.google()
	cluster, clusterErr := e.kubeClient(args.Kubernetes)
	if err := cmp.Or(googleErr, clusterErr); err != nil {
		return gate.Subject[gkeNEGOut]{}, err
	}
	negs := gke.ServiceNEGs{
		Google: google, Cluster: cluster, Project: cmp.Or(args.Project, e.gkeProject(args.Kubernetes), google.Defaults().Project),
		Namespace: cmp.Or(args.Namespace, kube.DefaultNamespace), Service: args.Service, Port: args.Port,
		Zones: args.Zones, MinEndpoints: int(args.MinEndpoints),
	}
	if negs.Project == "" {
		return gate.Subject[gkeNEGOut]{}, schema.On("project",
			errors.New("the NEGs have no project: set project here, in the provider's google block or in GOOGLE_PROJECT"))
	}
	id := fmt.Sprintf("%s/%s:%d", negs.Namespace, negs.Service, negs.Port)
	return gate.Subject[gkeNEGOut]{
		ID: id, What: "The NEG of Service " + id,
		Probe: withOutputs(negs.Check, func(found gke.NEGs) gkeNEGOut { return gkeNEGOut(found) }),
	}, nil
}
