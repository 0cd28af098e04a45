package gke

import (
	"context"
	"slices"
	"time"

	"cloud.google.com/go/container/apiv1/containerpb"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// optionalListTimeout limits a list of operations that can only shorten the wait.
const optionalListTimeout = 3 * time.Second

// ClusterProbe waits for one cluster. Its checks return the cluster's unique id.
type ClusterProbe struct {
	API  *API
	Name resourcename.Name
	// NodePools are the pools to wait for. Nil means all pools, except those that GKE creates automatically.
	NodePools []string
	// Statuses are the accepted statuses of the cluster and its pools.
	Statuses          []string
	WaitForOperations bool
	// Server, if set, checks the API server. Its Source should share API, so that it connects to the address that the
	// same check has just read.
	Server wait.Probe[struct{}]
}

// Check reads the cluster, then its operations, then the API server. It stops at the first step that is not ready.
func (p *ClusterProbe) Check(ctx context.Context) (string, wait.Verdict) {
	cluster, err := p.API.cluster(ctx, p.Name)
	if err != nil {
		return "", wait.VerdictOf(err)
	}
	verdict := p.judgeStatus(cluster)
	settled := false
	switch {
	case verdict.State == wait.Ready && p.WaitForOperations:
		operations := p.checkOperations(ctx, cluster)
		settled = operations.Settled
		verdict = wait.All(verdict, operations)
	case verdict.State == wait.Ready && mayBeSettled(cluster, time.Now()):
		// The gate does not wait for operations, so it gives their list little time and ignores any error.
		listCtx, cancel := context.WithTimeout(ctx, optionalListTimeout)
		settled = p.checkOperations(listCtx, cluster).Settled
		cancel()
	case verdict.State == wait.Pending && cluster.GetStatus() == containerpb.Cluster_RECONCILING && p.ignoresSomePools(cluster):
		verdict = p.checkReconciling(ctx, cluster, verdict)
	}
	verdict = p.withServer(ctx, verdict)
	verdict.Settled = settled
	return cluster.GetId(), verdict
}

// Refresh checks only that the cluster still serves, because upgrades and repairs are routine.
func (p *ClusterProbe) Refresh(ctx context.Context) (string, wait.Verdict) {
	cluster, err := p.API.cluster(ctx, p.Name)
	if err != nil {
		return "", wait.VerdictOf(err)
	}
	return cluster.GetId(), p.withServer(ctx, p.judgeServing(cluster))
}

func (p *ClusterProbe) withServer(ctx context.Context, verdict wait.Verdict) wait.Verdict {
	if verdict.State != wait.Ready || p.Server == nil {
		return verdict
	}
	_, server := p.Server(ctx)
	if server.Has(wait.Unreachable) {
		server.Hint += ` If Terraform is not meant to reach the API server, set endpoint = "none".`
	}
	return wait.All(verdict, server)
}

func (p *ClusterProbe) checkOperations(ctx context.Context, cluster *containerpb.Cluster) wait.Verdict {
	list, err := p.API.operations(ctx, p.Name)
	switch {
	case gcp.IsPermanentRejection(err):
		return wait.Verdict{State: wait.Ready}.Warnf("The cluster was judged by its status alone, and an operation may still be running: %s. "+
			"roles/container.viewer can list operations. To skip this check, set wait_for_operations = false.", err)
	case err != nil:
		return wait.VerdictOf(err)
	}
	verdict, _ := p.judgeOperations(cluster, list, time.Now())
	verdict.Settled = p.isSettled(cluster, list, time.Now())
	return verdict
}

// checkReconciling returns Ready for a RECONCILING cluster if all of its unfinished operations are on pools that the
// gate ignores. GKE reports RECONCILING while any pool is being upgraded, which can take hours. In every other case it
// returns pending, which is the verdict for the cluster's status.
func (p *ClusterProbe) checkReconciling(ctx context.Context, cluster *containerpb.Cluster, pending wait.Verdict) wait.Verdict {
	status := p.judge(cluster, append(slices.Clip(p.Statuses), "RECONCILING"), p.Statuses)
	if status.State != wait.Ready || !slices.Contains(p.Statuses, "RUNNING") {
		return pending
	}
	list, err := p.API.operations(ctx, p.Name)
	if err != nil {
		failure := wait.VerdictOf(err)
		pending.Pacing = failure.Pacing
		return pending.Hintf("GKE may be changing only a node pool that the gate ignores, but the operations could not be listed: %s.", err)
	}
	if operations, ignored := p.judgeOperations(cluster, list, time.Now()); operations.State != wait.Ready || ignored == 0 {
		return pending
	}
	return wait.All(status, wait.Readyf("its unfinished operations are all on node pools that the gate ignores"))
}

// Explain lists the operations that cause a status such as RECONCILING. Check does not usually read them in that
// status.
func (p *ClusterProbe) Explain(ctx context.Context) string {
	cluster := p.API.cached(p.Name).cluster
	if cluster == nil || p.judgeStatus(cluster).State == wait.Ready {
		return ""
	}
	return p.checkOperations(ctx, cluster).Detail
}
