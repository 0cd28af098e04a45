package gcp

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"terraform-provider-readiness/internal/wait"
)

type computeOperation struct {
	Name          string `json:"name"`
	OperationType string `json:"operationType"`
	Status        string `json:"status"`
	TargetLink    string `json:"targetLink"`
	InsertTime    string `json:"insertTime"`
}

// peeringOperations looks at both networks, since an operation on either blocks changes to both.
func (c *Client) peeringOperations(ctx context.Context, network Name, peering Peering) wait.Verdict {
	peer := peering.Peer
	if peer.Project == network.Project {
		return c.operationsOn(ctx, network.Project, network, peer)
	}
	own := c.operationsOn(ctx, network.Project, network)
	// Nobody but Google may read the other side of private services access.
	if own.State != wait.Ready || peering.Name == ServicesPeering {
		return own
	}
	other := c.operationsOn(ctx, network.Project, peer)
	if inTenantProject(peer) {
		other.Warnings = nil
	}
	return wait.All(own, other)
}

// operationsOn judges networks of one project. ownProject pays for the call under user_project_override.
func (c *Client) operationsOn(ctx context.Context, ownProject string, networks ...Name) wait.Verdict {
	project := networks[0].Project
	operations, err := List[computeOperation](ctx, c, Call{
		Service: Compute, Path: Path("projects", project, global, "operations"), Project: ownProject,
		Query:      url.Values{"filter": {"status != " + Quote("DONE")}},
		Permission: "compute.globalOperations.list", What: fmt.Sprintf("the operations of project %q", project),
	})
	switch {
	case isRefused(err):
		return wait.Verdict{State: wait.Ready}.Warnf("Peering operations on %s could not be checked, and one may still be running: %s.", networks[0], err)
	case err != nil:
		return wait.VerdictOf(err)
	default:
		return judgePeeringOperations(operations, networks, time.Now())
	}
}

func judgePeeringOperations(operations []computeOperation, networks []Name, now time.Time) wait.Verdict {
	checks := []wait.Verdict{wait.Readyf("no peering operation is open")}
	for _, operation := range operations {
		if operation.Status == "DONE" || !strings.Contains(strings.ToLower(operation.OperationType), "peering") {
			continue
		}
		target, _ := ParseLink(operation.TargetLink)
		for _, network := range networks {
			if target.Kind == Networks && target.Name == network.Name {
				checks = append(checks, Unfinished(operation.OperationType, network.What(), operation.Name, operation.InsertTime, now))
			}
		}
	}
	return wait.All(checks...)
}
