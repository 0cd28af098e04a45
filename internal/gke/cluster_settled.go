package gke

import (
	"slices"
	"time"

	"cloud.google.com/go/container/apiv1/containerpb"
)

// settledAfter is how long a cluster must have been left alone for one ready check to be enough. GKE follows a
// create or an update with operations of its own, such as resizing the control plane, within a few minutes.
const settledAfter = 10 * time.Minute

// mayBeSettled reports whether the cluster is old enough to be settled, and it and all its pools are RUNNING.
func mayBeSettled(cluster *containerpb.Cluster, now time.Time) bool {
	changing := func(pool *containerpb.NodePool) bool { return pool.GetStatus() != containerpb.NodePool_RUNNING }
	return isLongAgo(cluster.GetCreateTime(), now) &&
		cluster.GetStatus() == containerpb.Cluster_RUNNING &&
		!slices.ContainsFunc(cluster.GetNodePools(), changing)
}

// isSettled reports whether Google's record shows no recent create or operation. Operations on pools that the gate
// ignores count too, because adding nodes can resize the control plane.
func (p *ClusterProbe) isSettled(cluster *containerpb.Cluster, list *containerpb.ListOperationsResponse, now time.Time) bool {
	recent := func(operation *containerpb.Operation) bool {
		_, onCluster := p.poolOf(operation)
		return onCluster && (operation.GetStatus() != containerpb.Operation_DONE || !isLongAgo(operation.GetEndTime(), now))
	}
	return mayBeSettled(cluster, now) && len(list.GetMissingZones()) == 0 && !slices.ContainsFunc(list.GetOperations(), recent)
}

// isLongAgo is false for a time that is missing or cannot be read.
func isLongAgo(timestamp string, now time.Time) bool {
	at, err := time.Parse(time.RFC3339, timestamp)
	return err == nil && now.Sub(at) >= settledAfter
}
