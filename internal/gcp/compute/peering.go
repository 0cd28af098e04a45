package compute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// PeeringProbe waits for a VPC peering. Name, Peer or both must be set. It keeps state between checks, so create a new
// PeeringProbe for each wait.
type PeeringProbe struct {
	Client  *gcp.Client
	Network resourcename.Name
	Name    string
	Peer    resourcename.Name
	// Ranges are names of addresses that the private services connection must list.
	Ranges            []string
	WaitForOperations bool

	// projectNumber caches the number of the network's project.
	projectNumber string
	// unrelatedOperations caches the names of route operations that belong to other networks.
	unrelatedOperations map[string]bool
	seen                wait.Instance
}

// LastSeen returns the network as the last check found it.
func (p *PeeringProbe) LastSeen() wait.Instance { return p.seen }

// Peering is a peering that was found.
type Peering struct {
	Name string
	Peer resourcename.Name
	// allPeers are the peers of the network, Peer among them.
	allPeers []resourcename.Name
}

type peeredNetwork struct {
	ID       string         `json:"id"`
	Peerings []peeringEntry `json:"peerings"`
}

// peers returns the networks that n is peered with, apart from Google's side of private services access.
func (n peeredNetwork) peers(project string) []resourcename.Name {
	var peers []resourcename.Name
	for _, entry := range n.Peerings {
		if peer, ok := resourcename.ParseLink(entry.Network); ok && entry.Name != ServicesPeering {
			peer.Project = cmp.Or(peer.Project, project)
			peers = append(peers, peer)
		}
	}
	return peers
}

type peeringEntry struct {
	Name         string `json:"name"`
	Network      string `json:"network"`
	State        string `json:"state"`
	StateDetails string `json:"stateDetails"`
}

// What names the peering in a sentence.
func (p *PeeringProbe) What() string {
	if p.Name == "" {
		return fmt.Sprintf("peering of %s with %q", p.Network.What(), p.Peer.Name)
	}
	return fmt.Sprintf("peering %q of %s", p.Name, p.Network.What())
}

// Check reads the network, then the reserved ranges, then the operations. It stops at the first step that is not
// ready.
func (p *PeeringProbe) Check(ctx context.Context) (Peering, wait.Verdict) {
	peering, verdict := p.Refresh(ctx)
	if verdict.State == wait.Ready && p.WaitForOperations {
		verdict = wait.All(verdict, p.checkOperations(ctx, peering))
	}
	return peering, verdict
}

// Refresh checks the peering and the reserved ranges. It ignores operations, which do not interrupt an existing
// peering.
func (p *PeeringProbe) Refresh(ctx context.Context) (Peering, wait.Verdict) {
	network, err := gcp.Get[peeredNetwork](ctx, p.Client, readCall(p.Network))
	p.seen = wait.Instance{ID: network.ID, Gone: gcp.IsNotFound(err)}
	if gcp.IsNotFound(err) && p.Network.Name == p.Network.Project {
		return Peering{}, wait.VerdictOf(err).Hintf(`"a/b" is read as peering b of network a. To name a network's project, pass the network's id.`)
	} else if err != nil {
		return Peering{}, wait.VerdictOf(err)
	}
	peering, verdict := p.judge(network)
	if verdict.State == wait.Ready && resourcename.IsNumber(p.Peer.Project) && peering.Peer != p.Peer {
		// A project number matches any project id, so this may be a network of the same name in another project.
		switch peer, err := nameWithProjectID(ctx, p.Client, p.Peer); {
		case err == nil:
			p.Peer = peer
			peering, verdict = p.judge(network)
		case gcp.IsPermissionMissing(err):
			verdict = verdict.Warnf("%s is assumed to be %s, which the provider has no permission to read. To be sure of the peer, use the project's id in peer_network.", peering.Peer, p.Peer)
		default:
			return Peering{}, wait.VerdictOf(err)
		}
	}
	if verdict.State == wait.Ready && len(p.Ranges) > 0 {
		verdict = wait.All(verdict, p.checkRanges(ctx, peering.Name))
		verdict.Pacing.MinInterval = connectionInterval
	}
	return peering, verdict
}

// detailsTime is the time stamp in front of stateDetails.
var detailsTime = input.LazyRegexp(`^\[[^\]]*\]:?\s*`)

func (p *PeeringProbe) judge(network peeredNetwork) (Peering, wait.Verdict) {
	i := slices.IndexFunc(network.Peerings, func(entry peeringEntry) bool {
		return entry.Name == p.Name || (p.Name == "" && p.peersWith(entry))
	})
	if i < 0 {
		return Peering{}, p.missingVerdict(network)
	}
	entry := network.Peerings[i]
	peer, valid := p.peerOf(entry)
	switch {
	case !valid:
		return Peering{}, wait.Pendingf("peering %q has %q as its peer, which is not a network", entry.Name, entry.Network)
	case !p.peersWith(entry):
		return Peering{}, wait.Pendingf("peering %q leads to %s, not to %s", entry.Name, peer, p.Peer).
			Hintf("Check name and peer_network. Either is enough to find a peering.")
	case entry.State == "ACTIVE":
		verdict := wait.Readyf("peering %q is ACTIVE", entry.Name)
		verdict.Identity = network.ID + " " + peer.String()
		return Peering{Name: entry.Name, Peer: peer, allPeers: network.peers(p.Network.Project)}, verdict
	}

	verdict := wait.Pendingf("peering %q is %s", entry.Name, gcp.StateName(entry.State))
	if details := wait.OneLine(detailsTime().ReplaceAllString(entry.StateDetails, "")); details != "" {
		verdict.Reason += ": " + details
	}
	if entry.Name == ServicesPeering {
		return Peering{}, verdict.Hintf("Google creates the other side of this peering. Check that the google_service_networking_connection was created.")
	}
	return Peering{}, verdict.Hintf("A peering needs both sides. Check that %s exists and has a peering back to %s.", peer, p.Network)
}

// peerOf parses the link to the peer network. A link without a project is in the project of p.Network.
func (p *PeeringProbe) peerOf(entry peeringEntry) (resourcename.Name, bool) {
	peer, ok := resourcename.ParseLink(entry.Network)
	peer.Project = cmp.Or(peer.Project, p.Network.Project)
	return peer, ok
}

func (p *PeeringProbe) peersWith(entry peeringEntry) bool {
	peer, _ := p.peerOf(entry)
	return p.Peer == resourcename.Name{} || (peer.Name == p.Peer.Name && resourcename.MaybeSameProject(peer.Project, p.Peer.Project))
}

func (p *PeeringProbe) missingVerdict(network peeredNetwork) wait.Verdict {
	verdict := wait.Pendingf("%s has no peering named %q", p.Network.What(), p.Name)
	switch p.Name {
	case "":
		verdict = wait.Pendingf("%s has no peering with %s", p.Network.What(), p.Peer).
			Hintf("Check peer_network, and that the gate comes after the google_compute_network_peering.")
	case ServicesPeering:
		verdict.Hint = "A google_service_networking_connection creates that peering. To wait for a different peering, set name or peer_network."
	}
	var others []string
	for _, entry := range network.Peerings {
		others = append(others, fmt.Sprintf("%s (%s)", entry.Name, gcp.StateName(entry.State)))
	}
	if len(others) > 0 {
		verdict.Detail = "Its peerings are: " + strings.Join(others, ", ") + "."
	}
	return verdict
}
