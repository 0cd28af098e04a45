package gke

import (
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/wait"
)

// LastSeen returns the cluster as the latest read found it.
func (p *ClusterProbe) LastSeen() wait.Instance {
	entry := p.API.cached(p.Name)
	return wait.Instance{ID: entry.cluster.GetId(), Gone: gcp.IsNotFound(entry.err)}
}
