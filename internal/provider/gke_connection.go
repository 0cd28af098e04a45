package provider

import (
	"cmp"
	"strings"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/gke"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/connection"
)

type gkeConnectionArgs struct {
	Cluster  string `tfsdk:"cluster"`
	Project  string `tfsdk:"project"`
	Location string `tfsdk:"location"`
	Endpoint string `tfsdk:"endpoint"`
}

var (
	clusterAttribute = schema.Attribute{
		Name: "cluster", Required: true, Check: checkResourceName(resourcename.Clusters),
		Description: "The cluster's id, self link or name.",
	}
	locationAttribute = schema.Attribute{
		Name: "location", Check: emptyOr(resourcename.CheckLocation),
		Description: "The zone or region of a bare name. Defaults to the provider's region, and then to its zone, as `google_container_cluster` does.",
	}
)

var gkeEndpoints = []string{string(gke.Auto), string(gke.Public), string(gke.Private), string(gke.DNS), string(gke.ConnectGateway)}

const gkeEndpointDescription = "Which endpoint to connect to: `public`, `dns`, `private`, `connect_gateway` (through the cluster's fleet membership), " +
	"or `auto` (default) for the first of `public`, `dns` and `private` that is enabled and can be reached."

var gkeConnectionBlock = schema.Block{
	Name:        "gke",
	Description: "A GKE cluster. Its address, CA and a token are looked up live with the provider's Google credentials, and renewed.",
	Attributes: []schema.Attribute{
		clusterAttribute,
		projectAttribute,
		locationAttribute,
		{Name: "endpoint", Check: schema.OneOf(gkeEndpoints...), Description: gkeEndpointDescription},
	},
}

// newGKESource returns the connection to a cluster. Its error is about proxy_url.
func newGKESource(api *gke.API, name resourcename.Name, endpoint, proxyURL string) (*gke.Source, error) {
	source := api.Source(name, cmp.Or(gke.Endpoint(endpoint), gke.Auto))
	if strings.TrimSpace(proxyURL) != "" {
		var err error
		if source.Proxy, err = input.ParseProxy(proxyURL); err != nil {
			return nil, &connection.SettingError{Name: "proxy_url", Err: err}
		}
	}
	return source, nil
}

// gkeCluster returns a cluster's full name, and the API that the provider's gates share.
func (e *env) gkeCluster(args gkeConnectionArgs) (*gke.API, resourcename.Name, error) {
	google, err := e.google()
	if err != nil {
		return nil, resourcename.Name{}, err
	}
	name, err := google.Resolve(args.Cluster, resourcename.Place{Project: args.Project, Location: args.Location}, resourcename.Clusters)
	if err != nil {
		return nil, resourcename.Name{}, schema.On("cluster", err)
	}
	api, err := share(e, sharedKey{kind: "gke"}, func() (*gke.API, error) { return gke.NewAPI(google), nil })
	return api, name, err
}

// gkeProject returns the cluster's project if the gate's connection, or else the provider's, is a gke block.
func (e *env) gkeProject(own *kubernetesArgs) string {
	if own == nil {
		own = e.providerKubernetes()
	}
	if own == nil || own.GKE == nil {
		return ""
	}
	_, name, _ := e.gkeCluster(*own.GKE) // The connection itself reports any error.
	return name.Project
}
