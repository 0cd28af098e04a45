package provider

import (
	"fmt"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/endpoint"
)

// kubePollInterval is short because a check of an API server costs no quota.
const kubePollInterval = 500 * time.Millisecond

type kubeEndpointArgs struct {
	Kubernetes    *kubernetesArgs  `tfsdk:"kubernetes"`
	APIResources  []string         `tfsdk:"api_resources"`
	Permissions   []permissionArgs `tfsdk:"permission"`
	MinReadyNodes int64            `tfsdk:"min_ready_nodes"`
}

type permissionArgs struct {
	Verb      string `tfsdk:"verb"`
	Group     string `tfsdk:"group"`
	Resource  string `tfsdk:"resource"`
	Namespace string `tfsdk:"namespace"`
}

var kubeEndpointGate = definition[kubeEndpointArgs, struct{}]{
	Name:          "kube_endpoint",
	Description:   "Waits until a Kubernetes API server is ready and accepts the credentials, on a new connection each time.",
	StableFor:     5 * time.Second,
	PollInterval:  kubePollInterval,
	WarnOnRefresh: true,
	Attributes: []schema.Attribute{
		{
			Name: "api_resources", Kind: schema.Strings, Check: schema.Parses(kube.ParseKind),
			Description: "Kinds that must be served, each as its API version and kind: `cert-manager.io/v1/Certificate`, `v1/Pod`.",
		},
		{
			Name: "min_ready_nodes", Kind: schema.Int, CheckInt: schema.AtLeast(0),
			Description: "How many nodes must be Ready and able to take Pods. Defaults to 0.",
		},
	},
	Blocks: []schema.Block{kubernetesBlock, {
		Name: "permission", Repeated: true,
		Description: "Something that the connection's identity must be allowed to do.",
		Attributes: []schema.Attribute{
			{Name: "verb", Required: true, Description: "Such as `get`, `list`, `create` or `*`."},
			{Name: "group", Check: checkAPIGroup, Description: "The API group, such as `apps`, or `*`. Defaults to the core group."},
			{Name: "resource", Required: true, Description: "The lower-case plural, such as `deployments` or `pods/log`, or `*`."},
			{Name: "namespace", Check: emptyOr(kube.CheckNamespace), Description: "Defaults to all namespaces."},
		},
	}},
	Bind: bindKubeEndpoint,
}

func checkAPIGroup(group string) error {
	if name, _, versioned := strings.Cut(group, "/"); versioned {
		return fmt.Errorf("%q has a version: give the group alone, %q", group, name)
	}
	return nil
}

func bindKubeEndpoint(e *env, args kubeEndpointArgs) (gate.Subject[struct{}], error) {
	source, err := e.kubeSource(args.Kubernetes)
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	wanted := endpoint.Endpoint{MinReadyNodes: int(args.MinReadyNodes)}
	if wanted.APIResources, err = parseEach("api_resources", args.APIResources, kube.ParseKind); err != nil {
		return gate.Subject[struct{}]{}, err
	}
	for _, permission := range args.Permissions {
		wanted.Permissions = append(wanted.Permissions, endpoint.Permission(permission))
	}
	return gate.Subject[struct{}]{ID: source.String(), What: "Kubernetes API server " + source.String(), Probe: wanted.Probe(source).Check}, nil
}
