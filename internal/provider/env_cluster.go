package provider

import (
	"context"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

// contextReadTimeout bounds the read of a kubeconfig for its context's name, since the file may be a pipe.
const contextReadTimeout = time.Second

// usedCluster is the Kubernetes connection that a gate has asked for.
type usedCluster struct {
	client *kube.Client
	// args are its settings, completed from the environment.
	args kubernetesArgs
	// fromProvider is false for a kubernetes block on the gate itself.
	fromProvider bool
}

// currentContext is the kubeconfig's context that the connection uses without naming it, if any.
func (c *usedCluster) currentContext() string {
	ctx, cancel := context.WithTimeout(context.Background(), contextReadTimeout)
	defer cancel()
	return connection.CurrentContext(ctx, c.client.Source())
}

// Cluster implements gate.Env.
func (e *env) Cluster() string {
	if e.cluster == nil {
		return ""
	}
	if name := e.cluster.currentContext(); name != "" {
		return e.cluster.client.String() + "#" + name
	}
	return e.cluster.client.String()
}

// Instance implements gate.Env.
func (e *env) Instance(ctx context.Context, mayAsk bool) wait.Instance {
	if e.cluster == nil {
		return wait.Instance{}
	}
	instance := e.cluster.client.Instance(ctx)
	if mayAsk && instance.Address != "" {
		instance.ID = e.cluster.client.UID(ctx)
	}
	return instance
}

// FullName implements gate.Env. Only Google's names count: a host or the path of a kubeconfig can differ between
// machines for one cluster.
func (e *env) FullName(id string) string {
	switch {
	case e.cluster != nil && e.cluster.args.GKE != nil:
		return e.cluster.client.String()
	case e.cluster == nil && e.googleClient != nil && strings.Contains(id, "projects/"):
		return id
	default:
		return ""
	}
}

// Flags implements gate.Env. They include what the provider took from its environment, which a shell elsewhere lacks.
func (e *env) Flags(ctx context.Context) gate.Flags {
	var flags gate.Flags
	if e.cluster != nil && e.cluster.fromProvider {
		addFlags(ctx, &flags, kubernetesBlock, e.cluster.args)
	}
	if e.cluster != nil {
		addFlags(ctx, &flags, kubernetesBlock, kubernetesArgs{ConfigContext: e.cluster.currentContext()})
	}
	if e.cluster != nil && (e.cluster.args.ConfigRaw != nil || e.cluster.args.ConfigCommand != nil) {
		// Both are left out. With no connection at all, the command would check kubectl's current context.
		addFlags(ctx, &flags, kubernetesBlock, kubernetesArgs{ConfigPath: new("PATH_OF_A_KUBECONFIG")})
	}
	if e.googleClient != nil {
		args := schema.Or(e.settings.args.Google, googleArgs{})
		defaults := e.googleClient.Defaults()
		args.Project = defaults.Project
		args.Region = defaults.Region
		args.Zone = defaults.Zone
		addFlags(ctx, &flags, googleBlock, args)
	}
	return flags
}

func addFlags[Args any](ctx context.Context, flags *gate.Flags, block schema.Block, args Args) {
	value, err := schema.Encode(ctx, block, args)
	if err != nil {
		flags.LeftOut = append(flags.LeftOut, "-"+block.Name+".*")
	}
	flags.Add(block.Name+".", block, value)
}
