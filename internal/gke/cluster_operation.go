package gke

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/container/apiv1/containerpb"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/wait"
)

// operationTarget reads the location, cluster and pool from a targetLink. The project is left
// out, since the link has its number. A node may follow the pool.
var operationTarget = regexp.MustCompile(`/(?:zones|locations|regions)/([^/]+)/clusters/([^/]+)(?:/nodePools/([^/]+))?`)

func (w *ClusterWait) judgeOperations(cluster *containerpb.Cluster, list *containerpb.ListOperationsResponse, now time.Time) wait.Verdict {
	var open []wait.Verdict
	for _, operation := range list.GetOperations() {
		target := operationTarget.FindStringSubmatch(operation.GetTargetLink())
		if operation.GetStatus() == containerpb.Operation_DONE || target == nil || target[1] != w.Name.Location() || target[2] != w.Name.Name {
			continue
		}
		what := w.Name.What()
		if pool := target[3]; pool != "" {
			if !w.counts(cluster, pool) {
				continue
			}
			what = fmt.Sprintf("node pool %q", pool)
		}
		open = append(open, gcp.Unfinished(operation.GetOperationType().String(), what, operation.GetName(), operation.GetStartTime(), now))
	}

	switch {
	case len(open) > 0:
		// The list has no order, and a reason must not change with it.
		slices.SortFunc(open, func(a, b wait.Verdict) int { return strings.Compare(a.Reason, b.Reason) })
		return wait.All(open...)
	case len(list.GetMissingZones()) > 0:
		return wait.Pendingf("the list of operations is incomplete: %s could not be reached", strings.Join(slices.Sorted(slices.Values(list.GetMissingZones())), ", "))
	default:
		return wait.Readyf("no operation is open")
	}
}
