package gke

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/container/apiv1/containerpb"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// operationTarget matches the location, cluster and pool in a targetLink. The project is not matched, because the link
// has the project's number instead of its id. The name of a node may follow the pool.
var operationTarget = input.LazyRegexp(`/(?:zones|locations|regions)/([^/]+)/clusters/([^/]+)(?:/nodePools/([^/]+))?`)

// poolOf reports whether an operation is on the cluster, and on which of its pools, if any.
func (p *ClusterProbe) poolOf(operation *containerpb.Operation) (pool string, onCluster bool) {
	target := operationTarget().FindStringSubmatch(operation.GetTargetLink())
	if target == nil || target[1] != p.Name.Location() || target[2] != p.Name.Name {
		return "", false
	}
	return target[3], true
}

// judgeOperations returns pending if the cluster, or a pool that the gate waits for, has an unfinished operation. It
// also returns the number of unfinished operations on the cluster's other pools.
func (p *ClusterProbe) judgeOperations(cluster *containerpb.Cluster, list *containerpb.ListOperationsResponse, now time.Time) (verdict wait.Verdict, ignored int) {
	var unfinished []wait.Verdict
	for _, operation := range list.GetOperations() {
		pool, onCluster := p.poolOf(operation)
		if operation.GetStatus() == containerpb.Operation_DONE || !onCluster {
			continue
		}
		what := p.Name.What()
		if pool != "" {
			if !p.waitsForPool(cluster, pool) {
				ignored++
				continue
			}
			what = fmt.Sprintf("node pool %q", pool)
		}
		unfinished = append(unfinished, gcp.UnfinishedOperation(operation.GetOperationType().String(), what, operation.GetName(), operation.GetStartTime(), now))
	}

	switch {
	case len(unfinished) > 0:
		// GKE lists operations in any order. Sort them, so that a new order is not reported as a new reason.
		slices.SortFunc(unfinished, func(a, b wait.Verdict) int { return strings.Compare(a.Reason, b.Reason) })
		return wait.All(unfinished...), ignored
	case len(list.GetMissingZones()) > 0:
		return wait.Pendingf("the list of operations is incomplete: %s could not be reached", strings.Join(slices.Sorted(slices.Values(list.GetMissingZones())), ", ")), ignored
	default:
		return wait.Readyf("no operation is in progress"), ignored
	}
}
