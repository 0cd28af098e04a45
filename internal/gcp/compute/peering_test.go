package compute

import (
	"net/http"
	"testing"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

var (
	mainNetwork    = resourcename.Name{Project: googlesim.DefaultProject, Scope: resourcename.Global, Kind: resourcename.Networks, Name: "main"}
	partnerNetwork = resourcename.Name{Project: "partner", Scope: resourcename.Global, Kind: resourcename.Networks, Name: "db"}
	siblingNetwork = resourcename.Name{Project: googlesim.DefaultProject, Scope: resourcename.Global, Kind: resourcename.Networks, Name: "db"}
	operationLists = googlesim.Match{Service: "compute", Path: "/operations$"}
)

func checkPeering(t *testing.T, client *gcp.Client, target PeeringProbe) wait.Verdict {
	t.Helper()
	target.Client, target.Network, target.WaitForOperations = client, mainNetwork, true
	_, verdict := target.Check(t.Context())
	return verdict
}

func peeredWith(peer resourcename.Name) googlesim.Network {
	return googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{Name: "to-db", Network: peer.String()}}}
}

func TestPeeringVerdicts(t *testing.T) {
	entry := func(state string) peeringEntry {
		return peeringEntry{Name: "to-db", Network: "https://www.googleapis.com/compute/v1/" + partnerNetwork.String(), State: state, StateDetails: "[2025-01-01T00:00:00-07:00]: Waiting."}
	}
	tests := map[string]struct {
		target PeeringProbe
		entry  peeringEntry
		state  wait.State
		parts  []string
	}{
		"by name":      {PeeringProbe{Name: "to-db"}, entry("ACTIVE"), wait.Ready, nil},
		"by peer":      {PeeringProbe{Peer: partnerNetwork}, entry("ACTIVE"), wait.Ready, nil},
		"partial link": {PeeringProbe{Peer: siblingNetwork}, peeringEntry{Name: "x", Network: "global/networks/db", State: "ACTIVE"}, wait.Ready, nil},
		"one side only": {
			PeeringProbe{Name: "to-db"}, entry("INACTIVE"), wait.Pending,
			[]string{"is INACTIVE: Waiting.", partnerNetwork.String() + " exists and has a peering back to " + mainNetwork.String()},
		},
		"novel state":                  {PeeringProbe{Name: "to-db"}, entry("NOVEL"), wait.Pending, []string{"NOVEL"}},
		"no state":                     {PeeringProbe{Name: "to-db"}, entry(""), wait.Pending, []string{"no known state"}},
		"another name":                 {PeeringProbe{Name: ServicesPeering}, entry("ACTIVE"), wait.Pending, []string{"has no peering named", "Its peerings are: to-db (ACTIVE)"}},
		"same name in another project": {PeeringProbe{Peer: siblingNetwork}, entry("ACTIVE"), wait.Pending, []string{"has no peering with", "Check peer_network"}},
		"name and peer disagree":       {PeeringProbe{Name: "to-db", Peer: siblingNetwork}, entry("ACTIVE"), wait.Pending, []string{"leads to " + partnerNetwork.String()}},
		"no link":                      {PeeringProbe{Name: "x"}, peeringEntry{Name: "x", State: "ACTIVE"}, wait.Pending, []string{"not a network"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.target.Network = mainNetwork
			_, got := test.target.judge(peeredNetwork{Peerings: []peeringEntry{test.entry}})
			waittest.Want(t, got, test.state, test.parts...)
		})
	}
}

func TestAPeerGivenByProjectNumberIsNotAnyNetworkOfThatName(t *testing.T) {
	sim, client := gcptest.New(t, googlesim.Network{Name: "main"})
	sim.Put(googlesim.Project{Name: "partner", Number: "777"}, googlesim.Network{Project: "partner", Name: "db"}, peeredWith(siblingNetwork))
	target := PeeringProbe{Peer: resourcename.Name{Project: "777", Scope: resourcename.Global, Kind: resourcename.Networks, Name: "db"}}
	waittest.Want(t, checkPeering(t, client, target), wait.Pending, "has no peering with "+partnerNetwork.String())

	sim.Put(peeredWith(partnerNetwork))
	got := checkPeering(t, client, target)
	if waittest.Want(t, got, wait.Ready); len(got.Warnings) > 0 {
		t.Errorf("got warnings %q", got.Warnings)
	}

	sim.Fail(googlesim.Match{Path: "/777/"}, googlesim.Status(http.StatusServiceUnavailable), 1)
	waittest.Want(t, checkPeering(t, client, target), wait.Pending)
	sim.Fail(googlesim.Match{Path: "/777/"}, googlesim.Status(http.StatusForbidden), 1)
	waittest.Want(t, checkPeering(t, client, target), wait.Ready, "is assumed to be projects/777/")
}

func TestAPeeringOperationOnEitherNetworkHoldsTheGate(t *testing.T) {
	for _, peer := range []resourcename.Name{partnerNetwork, siblingNetwork} {
		sim, client := gcptest.New(t, googlesim.Network{Name: "main"})
		sim.Set(func(s *googlesim.Settings) { s.PageSize, s.EmptyPages = 1, true })
		sim.Put(
			peeredWith(peer), googlesim.Network{Project: peer.Project, Name: peer.Name},
			googlesim.ComputeOperation{Name: "done", Type: "addPeering", Target: mainNetwork.String()},
			googlesim.ComputeOperation{Name: "no-peering", Type: "patch", Target: mainNetwork.String(), Status: "RUNNING"},
			googlesim.ComputeOperation{Name: "other-network", Type: "addPeering", Target: mainNetwork.String() + "-2", Status: "RUNNING"},
			googlesim.ComputeOperation{Name: "same-name", Type: "addPeering", Target: "projects/partner/global/networks/main", Status: "RUNNING"},
		)
		target := PeeringProbe{Name: "to-db"}
		waittest.Want(t, checkPeering(t, client, target), wait.Ready)

		for _, busy := range []resourcename.Name{mainNetwork, peer} {
			operation := googlesim.ComputeOperation{Name: "busy", Type: "updatePeering", Target: busy.String(), Status: "PENDING"}
			sim.Put(operation)
			waittest.Want(t, checkPeering(t, client, target), wait.Pending, "updatePeering on "+busy.What(), "ago")
			sim.Delete(operation)
		}
	}
}

func TestOperationsThatMayNotBeListedAreLeftOutWithAWarning(t *testing.T) {
	sim, client := gcptest.New(t, googlesim.Network{Name: "main"})
	sim.Put(peeredWith(partnerNetwork), googlesim.Project{Name: "partner"}, googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"* on projects/partner"}})
	target := PeeringProbe{Name: "to-db"}
	waittest.Want(t, checkPeering(t, client, target), wait.Ready, partnerNetwork.String()+" could not be checked", "compute.globalOperations.list")

	// A rate limit is a 403 too, and an outage hides an operation just as well.
	for _, fault := range []googlesim.Fault{googlesim.RateLimit(), googlesim.Status(http.StatusServiceUnavailable)} {
		sim.Fail(googlesim.Match{Path: "/partner/"}, fault, 1)
		waittest.Want(t, checkPeering(t, client, target), wait.Pending)
	}
}

func TestGooglesOwnSideIsNeitherAskedNorWarnedOf(t *testing.T) {
	sim, client := gcptest.New(t, googlesim.Network{Name: "main"})
	sim.Put(googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}})
	got := checkPeering(t, client, PeeringProbe{Name: ServicesPeering})
	if waittest.Want(t, got, wait.Ready); len(got.Warnings) > 0 || len(sim.Requests(operationLists)) != 1 {
		t.Errorf("got warnings %q after %d listings", got.Warnings, len(sim.Requests(operationLists)))
	}
}

func TestReservedRanges(t *testing.T) {
	sim, client := gcptest.New(t, googlesim.Network{Name: "main"})
	probe := PeeringProbe{Client: client, Network: mainNetwork, Name: ServicesPeering, Ranges: []string{"a", "b"}, WaitForOperations: true}
	want := func(state wait.State, parts ...string) {
		t.Helper()
		_, got := probe.Check(t.Context())
		waittest.Want(t, got, state, parts...)
		if asked := len(sim.Requests(googlesim.Match{Service: "servicenetworking"})) > 0; asked != (got.Pacing.MinInterval > 0) {
			t.Errorf("%s: asks for an interval of %s", got.Reason, got.Pacing.MinInterval)
		}
	}
	sim.Put(googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{State: "INACTIVE"}}})
	want(wait.Pending, "INACTIVE", "google_service_networking_connection")
	if requests := sim.Requests(googlesim.Match{}); len(requests) != 1 {
		t.Errorf("an inactive peering cost %d requests", len(requests))
	}

	sim.Put(googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}})
	want(wait.Pending, "no private services connection")
	sim.Put(googlesim.Connection{Network: mainNetwork.String(), Ranges: []string{"a", "c"}})
	want(wait.Pending, "does not list b", "The connection lists: a, c")
	sim.Put(googlesim.Connection{Network: mainNetwork.String(), Ranges: []string{"c", "b", "a"}})
	want(wait.Ready)
	if reads := sim.Requests(googlesim.Match{Service: "cloudresourcemanager"}); len(reads) != 1 {
		t.Errorf("the project's number was read %d times", len(reads))
	}

	sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"servicenetworking.*"}})
	want(wait.Denied, "servicenetworking.services.get")
}

func TestAProjectTakenForANetworkIsExplained(t *testing.T) {
	_, client := gcptest.New(t, googlesim.Network{Name: "main"})
	network := mainNetwork
	network.Name = network.Project
	_, got := (&PeeringProbe{Client: client, Network: network, Name: "main"}).Check(t.Context())
	waittest.Want(t, got, wait.Pending, "was not found", "pass the network's id")
}

func TestIDsThatNameAPeering(t *testing.T) {
	whole := resourcename.Name{Project: "p", Scope: resourcename.Global, Kind: resourcename.Networks, Name: "v"}
	bare := resourcename.Name{Kind: resourcename.Networks, Name: "v"}
	for text, want := range map[string]PeeredNetwork{
		"projects/p/global/networks/v":                                  {Network: whole},
		"projects/p/global/networks/v:servicenetworking.googleapis.com": {Network: whole, Peering: ServicesPeering},
		"p/v/to-db":                          {Network: whole, Peering: "to-db"},
		"global/networks/v":                  {Network: resourcename.Name{Scope: resourcename.Global, Kind: resourcename.Networks, Name: "v"}},
		"v/to-db":                            {Network: bare, Peering: "to-db"},
		"v:servicenetworking.googleapis.com": {Network: bare, Peering: ServicesPeering},
		"v:netapp.servicenetworking.goog":    {Network: bare, Producer: "netapp.servicenetworking.goog"},
		"projects%2Fp%2Fglobal%2Fnetworks%2Fv:servicenetworking.googleapis.com":                                                   {Network: whole, Peering: ServicesPeering},
		"https%3A%2F%2Fwww.googleapis.com%2Fcompute%2Fv1%2Fprojects%2Fp%2Fglobal%2Fnetworks%2Fv:servicenetworking.googleapis.com": {Network: whole, Peering: ServicesPeering},
	} {
		if got, err := ParsePeeredNetwork(text); err != nil || got != want {
			t.Errorf("%s: got %+v (%v), want %+v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{"r": "r", "projects/p/global/addresses/r": "r", "192.0.2.0/24": "", "projects/p/global/networks/v": ""} {
		if got, err := ParseRange(text); got != want || (err == nil) != (want != "") {
			t.Errorf("range %s: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestARouteOperationOnEitherNetworkHoldsTheGate(t *testing.T) {
	for _, network := range []resourcename.Name{mainNetwork, partnerNetwork} {
		route := googlesim.Route{Project: network.Project, Name: "egress", Network: network.Name}
		insert := googlesim.ComputeOperation{Name: "op", Type: "insert", Target: route.ID(), Status: "RUNNING"}
		sim, client := gcptest.New(t, peeredWith(partnerNetwork), googlesim.Project{Name: "partner"}, insert)
		probe := PeeringProbe{Client: client, Network: mainNetwork, Name: "to-db", WaitForOperations: true}
		want := func(state wait.State, phrases ...string) {
			t.Helper()
			_, got := probe.Check(t.Context())
			waittest.Want(t, got, state, phrases...)
		}
		want(wait.Pending, `insert on route "egress"`) // The route cannot be read yet.
		sim.Put(route)
		want(wait.Pending, `insert on route "egress"`)

		route.Network = "another"
		sim.Put(route)
		want(wait.Ready)
		want(wait.Ready)
		if reads := len(sim.Requests(googlesim.Match{Path: "/routes/"})); reads != 3 {
			t.Errorf("the route was read %d times, want no more reads once its network was known to be another", reads)
		}
	}
}

func TestARouteThatGoogleRefusesToShowIsLeftOutWithAWarning(t *testing.T) {
	route := googlesim.Route{Project: mainNetwork.Project, Name: "egress", Network: mainNetwork.Name}
	insert := googlesim.ComputeOperation{Name: "op", Type: "insert", Target: route.ID(), Status: "RUNNING"}
	sim, client := gcptest.New(t, peeredWith(siblingNetwork), insert)
	for _, code := range []int{http.StatusForbidden, http.StatusBadRequest} {
		sim.Fail(googlesim.Match{Path: "/routes/"}, googlesim.Status(code), 1)
		waittest.Want(t, checkPeering(t, client, PeeringProbe{Name: "to-db"}), wait.Ready, `Route "egress" is being changed`)
	}
	sim.Fail(googlesim.Match{Path: "/routes/"}, googlesim.Status(http.StatusServiceUnavailable), googlesim.Always)
	waittest.Want(t, checkPeering(t, client, PeeringProbe{Name: "to-db"}), wait.Pending, `insert on route "egress"`)
}

func TestARejectedOperationFilterLeavesOperationsOutWithAWarning(t *testing.T) {
	sim, client := gcptest.New(t, peeredWith(siblingNetwork))
	sim.Fail(operationLists, googlesim.Refuse(http.StatusBadRequest, "invalid", "Invalid list filter expression."), 1)
	waittest.Want(t, checkPeering(t, client, PeeringProbe{Name: "to-db"}), wait.Ready, "could not be checked", "Invalid list filter")
}

func TestAnOperationOnAnotherSpokeOfTheHubHoldsTheGate(t *testing.T) {
	spoke := googlesim.Network{Project: "team", Name: "spoke"}
	toSpoke := googlesim.Peering{Name: "to-spoke", Network: spoke.ID(), State: "INACTIVE"}
	mainAsHub := peeredWith(partnerNetwork)
	mainAsHub.Peerings = append(mainAsHub.Peerings, toSpoke)
	partnerAsHub := googlesim.Network{Project: partnerNetwork.Project, Name: partnerNetwork.Name, Peerings: []googlesim.Peering{toSpoke}}

	for _, hub := range []googlesim.Network{mainAsHub, partnerAsHub} {
		sim, client := gcptest.New(t, peeredWith(partnerNetwork), googlesim.Project{Name: "partner"}, hub, spoke,
			googlesim.ComputeOperation{Name: "unrelated", Type: "addPeering", Target: spoke.ID() + "-2", Status: "RUNNING"})
		target := PeeringProbe{Name: "to-db"}
		waittest.Want(t, checkPeering(t, client, target), wait.Ready)
		sim.Put(googlesim.ComputeOperation{Name: "busy", Type: "addPeering", Target: spoke.ID(), Status: "RUNNING"})
		waittest.Want(t, checkPeering(t, client, target), wait.Pending, `addPeering on network "spoke"`)
		sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"* on projects/team"}})
		waittest.Want(t, checkPeering(t, client, target), wait.Ready, "!could not be checked")
	}
}
