package provider

import (
	"errors"
	"slices"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/gke"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/endpoint"
)

// noEndpoint skips the check of the API server.
const noEndpoint = "none"

// gkeNodePoolLabel is the label that GKE puts on each node.
const gkeNodePoolLabel = "cloud.google.com/gke-nodepool"

type gkeClusterArgs struct {
	Cluster           string   `tfsdk:"cluster"`
	Project           string   `tfsdk:"project"`
	Location          string   `tfsdk:"location"`
	NodePools         []string `tfsdk:"node_pools"`
	MinReadyNodes     int64    `tfsdk:"min_ready_nodes"`
	Statuses          []string `tfsdk:"statuses"`
	WaitForOperations *bool    `tfsdk:"wait_for_operations"`
	Endpoint          string   `tfsdk:"endpoint"`
	ProxyURL          string   `tfsdk:"proxy_url"`
}

type gkeClusterOut struct {
	UID string `tfsdk:"uid"`
}

var gkeClusterGate = definition[gkeClusterArgs, gkeClusterOut]{
	Name:        "gke_cluster",
	Description: "Waits until a GKE cluster and its node pools are `RUNNING`, their operations have finished, and the API server is ready and accepts the credentials.",
	Attributes: []schema.Attribute{
		clusterAttribute,
		projectAttribute,
		locationAttribute,
		{
			Name: "node_pools", Kind: schema.Strings, Check: checkResourceName(resourcename.NodePools),
			Description: "The pools to wait for, each a name or id. They need not exist yet. Default: every pool, except those that Autopilot or node auto-provisioning created.",
		},
		{
			Name: "min_ready_nodes", Kind: schema.Int, CheckInt: schema.AtLeast(0),
			Description: "How many nodes must be Ready and able to take Pods: in each of `node_pools` if that names any, and otherwise in the cluster. Defaults to 0.",
		},
		{
			Name: "statuses", Kind: schema.Strings, Check: schema.OneOf(gke.Statuses...),
			Description: "The statuses that count as ready, for the cluster and its pools. Defaults to `[\"RUNNING\"]`.",
		},
		{
			Name: "wait_for_operations", Kind: schema.Bool,
			Description: "Also wait for operations on the cluster and on `node_pools` to finish. Default `true`.",
		},
		{
			Name: "endpoint", Check: schema.OneOf(append(slices.Clone(gkeEndpoints), noEndpoint)...),
			Description: gkeEndpointDescription + " `none` skips the API server, for a runner with no route to it.",
		},
		proxyURLAttribute(emptyOr(schema.Parses(input.ParseProxy)),
			"An HTTP or SOCKS proxy to reach the API server through. Google's APIs do not use it. Default: `HTTPS_PROXY`."),
		{Name: "uid", Role: schema.Output, Description: "GKE's unique id for the cluster. Unlike its Terraform id, it changes when the cluster is re-created."},
	},
	StableFor: 15 * time.Second,
	// A check makes up to two GKE reads, so ten gates make up to 1,340 reads a minute. The quota is 3,000.
	PollInterval:   time.Second,
	WarnOnRefresh:  true,
	InstanceOutput: "uid",
	Validate:       gkeClusterArgs.validate,
	Bind:           bindGKECluster,
}

func (a gkeClusterArgs) validate() error {
	if a.Statuses != nil && len(a.Statuses) == 0 {
		return schema.On("statuses", errors.New("no status would be accepted: name at least one, or leave statuses out"))
	}
	if a.Endpoint == noEndpoint && a.MinReadyNodes > 0 {
		return schema.On("min_ready_nodes", errors.New(`only the API server knows which nodes are ready, and endpoint = "none" skips it`))
	}
	return nil
}

func bindGKECluster(e *env, args gkeClusterArgs) (gate.Subject[gkeClusterOut], error) {
	api, name, err := e.gkeCluster(gkeConnectionArgs{Cluster: args.Cluster, Project: args.Project, Location: args.Location})
	if err != nil {
		return gate.Subject[gkeClusterOut]{}, err
	}
	cluster, err := args.clusterProbe(e, api, name)
	if err != nil {
		return gate.Subject[gkeClusterOut]{}, err
	}
	out := func(uid string) gkeClusterOut { return gkeClusterOut{UID: uid} }
	return gate.Subject[gkeClusterOut]{
		ID:       name.String(),
		What:     "GKE " + name.What(),
		Probe:    withOutputs(cluster.Check, out),
		Refresh:  withOutputs(cluster.Refresh, out),
		Explain:  cluster.Explain,
		Instance: cluster.LastSeen,
	}, nil
}

func (a gkeClusterArgs) clusterProbe(e *env, api *gke.API, name resourcename.Name) (*gke.ClusterProbe, error) {
	cluster := &gke.ClusterProbe{API: api, Name: name, Statuses: a.Statuses, WaitForOperations: schema.Or(a.WaitForOperations, true)}
	if a.Statuses == nil {
		cluster.Statuses = []string{"RUNNING"}
	}
	var err error
	cluster.NodePools, err = parseEach("node_pools", a.NodePools, func(text string) (string, error) { return gke.ParseNodePool(text, name) })
	if err != nil {
		return nil, err
	}
	if a.Endpoint == noEndpoint {
		return cluster, nil
	}
	source, err := newGKESource(api, name, a.Endpoint, a.ProxyURL)
	if err != nil {
		return nil, schema.On("proxy_url", err)
	}
	e.addWarning(source.Warning)
	server := endpoint.Endpoint{MinReadyNodes: int(a.MinReadyNodes), NodePools: cluster.NodePools, NodePoolLabel: gkeNodePoolLabel}
	cluster.Server = server.Probe(source).Check
	return cluster, nil
}
