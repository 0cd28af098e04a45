package compute

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

type operation struct {
	Name          string `json:"name"`
	OperationType string `json:"operationType"`
	Status        string `json:"status"`
	TargetLink    string `json:"targetLink"`
	InsertTime    string `json:"insertTime"`
}

// peeringReadInterval is the pause for each read of a check. It keeps ten gates under half of Compute's quota.
const peeringReadInterval = time.Second

// checkOperations looks for unfinished operations on both networks and on their other peers. An operation blocks
// changes to its own network and to every network that is peered with it, so one spoke of a hub holds up the others.
func (p *PeeringProbe) checkOperations(ctx context.Context, peering Peering) wait.Verdict {
	networks := append([]resourcename.Name{p.Network}, peering.allPeers...)
	farPeers, err := p.peersOfPeer(ctx, peering)
	if err != nil {
		return wait.VerdictOf(err)
	}
	byProject := map[string][]resourcename.Name{}
	for _, network := range append(networks, farPeers...) {
		// Only Google may read its own side of a peering.
		if network == p.Network || !inTenantProject(network) {
			byProject[network.Project] = append(byProject[network.Project], network)
		}
	}

	projects := slices.Sorted(maps.Keys(byProject))
	var verdicts []wait.Verdict
	for i, listed := range fetchEach(projects, func(project string) ([]operation, error) { return p.listOperations(ctx, project) }) {
		isEnd := projects[i] == p.Network.Project || projects[i] == peering.Peer.Project
		switch {
		case listed.err == nil:
			verdicts = append(verdicts, p.judgeOperations(ctx, listed.value, byProject[projects[i]]))
		case !isEnd && gcp.IsClientError(listed.err):
			// The other spokes of a hub often belong to other teams.
		case gcp.IsPermanentRejection(listed.err), gcp.IsAPIDisabled(listed.err):
			end := peering.Peer
			if projects[i] == p.Network.Project {
				end = p.Network
			}
			verdicts = append(verdicts, wait.Verdict{State: wait.Ready}.Warnf("Operations on %s could not be checked, and one may still be running: %s.", end, listed.err))
		default:
			verdicts = append(verdicts, wait.VerdictOf(listed.err))
		}
	}
	verdict := wait.All(verdicts...)
	// The two networks were read as well.
	verdict.Pacing.MinInterval = time.Duration(len(projects)+2) * peeringReadInterval
	return verdict
}

// peersOfPeer returns the networks that the peer is peered with, or none if the peer may not be read.
func (p *PeeringProbe) peersOfPeer(ctx context.Context, peering Peering) ([]resourcename.Name, error) {
	if peering.Name == ServicesPeering || inTenantProject(peering.Peer) {
		return nil, nil
	}
	call := readCall(peering.Peer)
	call.Project = p.Network.Project
	peer, err := gcp.Get[peeredNetwork](ctx, p.Client, call)
	if gcp.IsClientError(err) {
		return nil, nil
	}
	return peer.peers(peering.Peer.Project), err
}

// listOperations lists the unfinished global operations of a project.
func (p *PeeringProbe) listOperations(ctx context.Context, project string) ([]operation, error) {
	return gcp.List[operation](ctx, p.Client, gcp.Call{
		Service: gcp.Compute, Path: resourcename.Path("projects", project, resourcename.Global, "operations"),
		Query:      url.Values{"filter": {"status != " + gcp.QuoteFilterValue("DONE")}},
		Permission: "compute.globalOperations.list", What: fmt.Sprintf("the operations of project %q", project),
		// Under user_project_override, the gate's own project is charged even for a read of the peer's.
		Project: p.Network.Project,
	})
}

// judgeOperations returns pending if an operation is on one of the networks, which are all in the operations' project.
func (p *PeeringProbe) judgeOperations(ctx context.Context, operations []operation, networks []resourcename.Name) wait.Verdict {
	verdicts := []wait.Verdict{wait.Readyf("no peering or route operation is in progress")}
	routeIsBusy := false
	for _, op := range operations {
		target, _ := resourcename.ParseLink(op.TargetLink)
		switch {
		case op.Status == "DONE":
		case target.Kind == resourcename.Networks && strings.Contains(strings.ToLower(op.OperationType), "peering") && hasName(networks, target):
			verdicts = append(verdicts, gcp.UnfinishedOperation(op.OperationType, target.What(), op.Name, op.InsertTime, time.Now()))
		// Stop reading routes after the first busy route, because the verdict is already pending.
		case target.Kind == routesKind && !routeIsBusy:
			verdict := p.checkRoute(ctx, op, target, networks)
			routeIsBusy = verdict.State != wait.Ready
			verdicts = append(verdicts, verdict)
		}
	}
	return wait.All(verdicts...)
}

// checkRoute returns pending if a route operation is in one of the networks. The operation does not name the network,
// so the route is read. A route that does not exist yet is also pending, since route operations take only seconds.
func (p *PeeringProbe) checkRoute(ctx context.Context, op operation, route resourcename.Name, networks []resourcename.Name) wait.Verdict {
	ready := wait.Verdict{State: wait.Ready}
	if p.unrelatedOperations[op.Name] {
		return ready
	}
	found, err := gcp.Get[attachment](ctx, p.Client, readCall(route))
	if gcp.IsPermanentRejection(err) {
		return ready.Warnf("Route %q is being changed, and may be in the same network: %s.", route.Name, err)
	}
	if network, known := resourcename.ParseLink(found.Network); !known || hasName(networks, network) {
		return gcp.UnfinishedOperation(op.OperationType, fmt.Sprintf("route %q", route.Name), op.Name, op.InsertTime, time.Now())
	}
	if p.unrelatedOperations == nil {
		p.unrelatedOperations = map[string]bool{}
	}
	p.unrelatedOperations[op.Name] = true
	return ready
}

// hasName reports whether networks has the network. It compares only names, because the project is known to be the
// same.
func hasName(networks []resourcename.Name, network resourcename.Name) bool {
	return slices.ContainsFunc(networks, func(n resourcename.Name) bool { return n.Name == network.Name })
}
