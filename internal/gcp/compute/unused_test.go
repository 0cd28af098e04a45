package compute

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

var (
	heldNetwork = googlesim.Network{Name: "net-a"}
	heldSubnet  = googlesim.Subnetwork{Name: "sub", Network: "net-a"}
	heldGroup   = googlesim.InstanceGroup{Name: "pool-grp", Network: "net-a", Subnetwork: "sub"}
)

func computeNames(t *testing.T, ids ...string) []resourcename.Name {
	t.Helper()
	names := make([]resourcename.Name, len(ids))
	for i, id := range ids {
		var ok bool
		if names[i], ok = resourcename.ParseLink(id); !ok {
			t.Fatalf("%q is not an id", id)
		}
	}
	return names
}

func backendsOf(name string, groups ...googlesim.Resource) googlesim.BackendService {
	service := googlesim.BackendService{Name: name}
	for _, group := range groups {
		service.Backends = append(service.Backends, googlesim.Backend{Group: group.ID()})
	}
	return service
}

func TestEveryKindOfHolderHolds(t *testing.T) {
	regional := func(collection string, links map[string]string, lists map[string][]string) googlesim.Resource {
		return googlesim.ComputeResource{Location: googlesim.DefaultRegion, Collection: collection, Name: "x", Links: links, LinkLists: lists}
	}
	onNetwork, neg := map[string]string{"network": heldNetwork.ID()}, googlesim.NEG{Name: "neg"}
	regionalService := backendsOf("x", neg)
	regionalService.Region = googlesim.DefaultRegion
	for held, holders := range map[string][]googlesim.Resource{
		heldGroup.ID():           {backendsOf("x", neg, heldGroup)},
		heldGroup.Manager().ID(): {backendsOf("x", heldGroup)},
		neg.ID():                 {regionalService},
		heldSubnet.ID(): {
			googlesim.Instance{Name: "x", Subnetwork: "sub"},
			googlesim.Address{Name: "x", Region: googlesim.DefaultRegion, Subnetwork: "sub"},
			googlesim.ForwardingRule{Name: "x", Region: googlesim.DefaultRegion, Subnetwork: "sub"},
			googlesim.NEG{Name: "x", Subnetwork: "sub"},
			googlesim.InstanceGroup{Name: "x", Subnetwork: "sub"},
			googlesim.Router{Name: "x", NATSubnetworks: []string{"sub"}},
			regional("networkAttachments", nil, map[string][]string{"subnetworks": {heldSubnet.ID()}}),
			googlesim.ComputeResource{
				Location: googlesim.DefaultRegion, Collection: "serviceAttachments", Name: "x",
				LinkLists: map[string][]string{"natSubnets": {heldSubnet.ID()}}, Fields: map[string]json.RawMessage{"metadata": []byte(`{"items":"3"}`)},
			},
		},
		heldNetwork.ID(): {
			googlesim.Instance{Name: "x", Network: "net-a"},
			googlesim.Address{Name: "x", Network: "net-a", Purpose: "VPC_PEERING"},
			googlesim.ForwardingRule{Name: "x", Network: "net-a"},
			googlesim.NEG{Name: "x", Network: "net-a"},
			googlesim.Firewall{Name: "x", Network: "net-a"},
			googlesim.Route{Name: "x", Network: "net-a", NextHopGateway: "default-internet-gateway"},
			googlesim.Router{Name: "x", Network: "net-a"},
			googlesim.BackendService{Name: "x", Network: "net-a"},
			regional("vpnGateways", onNetwork, nil), regional("targetVpnGateways", onNetwork, nil),
		},
	} {
		for _, holder := range holders {
			t.Run(holder.ID(), func(t *testing.T) {
				bare := googlesim.InstanceGroup{Name: heldGroup.Name}
				sim, client := gcptest.New(t, heldNetwork, heldSubnet, bare, bare.Manager(), neg, holder)
				unused := Unused{Client: client, Resources: computeNames(t, held)}
				waittest.Want(t, waittest.Check(t, unused.Check), wait.Pending, "still used by "+holder.ID())
				sim.Delete(holder)
				waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready, "!Not found")
			})
		}
	}
}

func TestSimilarNamesDoNotHold(t *testing.T) {
	_, client := gcptest.New(t, heldNetwork, googlesim.InstanceGroup{Name: "pool-grp"},
		googlesim.Firewall{Name: "a", Network: "net-ab"},
		googlesim.Firewall{Name: "b", Network: googlesim.Network{Project: "other", Name: "net-a"}.ID()},
		backendsOf("c", googlesim.InstanceGroup{Name: "pool-grp", Zone: "us-central1-b"}, googlesim.NEG{Name: "pool-grp"}))
	unused := Unused{Client: client, Resources: computeNames(t, heldNetwork.ID(), heldGroup.ID())}
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready)
}

func TestWhatGoesWithTheHeldResourceDoesNotHold(t *testing.T) {
	vm := googlesim.ComputeResource{Location: googlesim.DefaultZone, Collection: "instances", Name: "node", Fields: map[string]json.RawMessage{
		"networkInterfaces": fmt.Appendf(nil, `[{"network":%q,"subnetwork":%q}]`, heldNetwork.ID(), heldSubnet.ID()),
		"metadata": fmt.Appendf(nil, `{"items":[{"key":"created-by","value":"projects/%s/zones/%s/instanceGroupManagers/pool-grp"}]}`,
			googlesim.DefaultProjectNumber, googlesim.DefaultZone),
	}}
	_, client := gcptest.New(t, heldNetwork, heldSubnet, heldGroup, heldGroup.Manager(), vm,
		googlesim.Route{Name: "default-route-1a2b", Network: "net-a", NextHopGateway: "default-internet-gateway"},
		googlesim.Route{Name: "subnet", Network: "net-a", NextHopNetwork: "net-a"},
		googlesim.Route{Name: "peering-route-1", Network: "net-a", NextHopPeering: "to-b"})
	check := func(ids ...string) wait.Verdict {
		return waittest.Check(t, (&Unused{Client: client, Resources: computeNames(t, ids...)}).Check)
	}
	waittest.Want(t, check(heldGroup.Manager().ID()), wait.Ready)
	waittest.Want(t, check(heldGroup.Manager().ID(), heldSubnet.ID(), heldNetwork.ID()), wait.Ready)
	waittest.Want(t, check(heldNetwork.ID()), wait.Pending, `instances/node (from instance group "pool-grp")`, "!routes/", "!subnetworks/")
}

func TestWhatHoldsASubnetworkHoldsItsNetwork(t *testing.T) {
	network := googlesim.ComputeResource{Collection: "networks", Name: "net-a", LinkLists: map[string][]string{"subnetworks": {heldSubnet.ID()}}}
	address := googlesim.Address{Name: "serverless-ipv4-1", Region: googlesim.DefaultRegion, Subnetwork: "sub", Purpose: "SERVERLESS"}
	_, client := gcptest.New(t, network, address)
	waittest.Want(t, waittest.Check(t, (&Unused{Client: client, Resources: computeNames(t, network.ID())}).Check), wait.Pending, address.ID(), "Cloud Run")
}

func TestManagerIsConvertedToItsGroup(t *testing.T) {
	manager := googlesim.InstanceGroupManager{Name: "manager", Group: heldGroup.Name}
	_, client := gcptest.New(t, manager, heldGroup, backendsOf("web", heldGroup))
	byNumber := strings.Replace(manager.ID(), googlesim.DefaultProject, googlesim.DefaultProjectNumber, 1)
	for _, id := range []string{manager.ID(), "https://www.googleapis.com/compute/beta/" + byNumber} {
		waittest.Want(t, waittest.Check(t, (&Unused{Client: client, Resources: computeNames(t, id)}).Check), wait.Pending,
			`backendServices/web holds instance group "pool-grp"`, "only after this delete", "create_before_destroy", "name_prefix")
	}
}

func TestMissingResourceIsFreeWithAWarningUnlessSomethingHoldsIt(t *testing.T) {
	sim, client := gcptest.New(t)
	unused := Unused{Client: client, Resources: computeNames(t, heldNetwork.ID(), heldGroup.Manager().ID())}
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready, "Not found", heldNetwork.ID())
	sim.Put(backendsOf("web", heldGroup))
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Pending, "backendServices/web")
}

func TestFailedOrPartialListingIsNeverUnused(t *testing.T) {
	negs := googlesim.Match{Path: "/aggregated/networkEndpointGroups$"}
	fail := func(m googlesim.Match, fault googlesim.Fault) func(*googlesim.Sim) {
		return func(sim *googlesim.Sim) { sim.Fail(m, fault, googlesim.Always) }
	}
	unreachable := func(code string) func(*googlesim.Sim) {
		return func(sim *googlesim.Sim) {
			sim.Set(func(s *googlesim.Settings) {
				s.Unreachable, s.UnreachableWarning = []string{"zones/us-central1-b"}, code
			})
		}
	}
	for name, c := range map[string]struct {
		breakIt func(*googlesim.Sim)
		want    wait.State
		phrase  string
	}{
		"503":                 {fail(negs, googlesim.Status(http.StatusServiceUnavailable)), wait.Pending, "503"},
		"404":                 {fail(negs, googlesim.Status(http.StatusNotFound)), wait.Pending, "not found"},
		"401":                 {fail(negs, googlesim.Status(http.StatusUnauthorized)), wait.Denied, ""},
		"rate limit":          {fail(negs, googlesim.RateLimit()), wait.Pending, "rate limit"},
		"cut off":             {fail(negs, googlesim.Raw(http.StatusOK, `{"items":{`)), wait.Pending, ""},
		"lost page":           {fail(googlesim.Match{Path: negs.Path, Query: "pageToken"}, googlesim.Status(http.StatusBadRequest)), wait.Pending, "incomplete"},
		"unreachables":        {unreachable(""), wait.Pending, "zones/us-central1-b could not be reached"},
		"warning on a zone":   {unreachable("UNREACHABLE"), wait.Pending, "zones/us-central1-b could not be reached"},
		"warning on the list": {unreachable("PARTIAL_SUCCESS"), wait.Pending, "incomplete"},
		"network not read":    {fail(googlesim.Match{Path: "/networks/net-a$"}, googlesim.Raw(http.StatusNotFound, "<html>")), wait.Pending, "not from the"},
		"permissions": {func(sim *googlesim.Sim) {
			sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"compute.routes.list", "compute.instances.list"}})
		}, wait.Denied, "demo-project: compute.instances.list, compute.routes.list"},
	} {
		t.Run(name, func(t *testing.T) {
			sim, client := gcptest.New(t, heldNetwork, googlesim.NEG{Name: "a", Network: "net-b"}, googlesim.NEG{Name: "b", Network: "net-b"})
			sim.Set(func(s *googlesim.Settings) { s.PageSize = 1 })
			unused := Unused{Client: client, Resources: computeNames(t, heldNetwork.ID())}
			waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready)
			c.breakIt(sim)
			verdict := waittest.Check(t, unused.Check)
			waittest.Want(t, verdict, c.want, c.phrase)
			if verdict.Pacing.Throttled != (name == "rate limit") {
				t.Errorf("Throttled is %v", verdict.Pacing.Throttled)
			}
			sim.Put(googlesim.Firewall{Name: "seen", Network: "net-a"})
			waittest.Want(t, waittest.Check(t, unused.Check), c.want, c.phrase, "still used by projects/demo-project/global/firewalls/seen")
		})
	}
}

func TestIgnoredHolders(t *testing.T) {
	ssh, orphan := googlesim.Firewall{Name: "allow-ssh", Network: "net-a"}, googlesim.Firewall{Name: "k8s-fw-abc", Network: "net-a"}
	sim, client := gcptest.New(t, heldNetwork, ssh, orphan)
	check := func(patterns ...HolderPattern) wait.Verdict {
		return waittest.Check(t, (&Unused{Client: client, Resources: computeNames(t, heldNetwork.ID()), Ignore: patterns}).Check)
	}
	waittest.Want(t, check("routes/allow-*", "firewalls/allow", ""), wait.Pending, "allow-ssh", "put the holder in ignore")
	for _, pattern := range []HolderPattern{"firewalls/allow-*", "*/allow-ssh", HolderPattern(ssh.ID())} {
		waittest.Want(t, check(pattern), wait.Pending, "k8s-fw-abc", "looks orphaned", "!allow-ssh")
	}
	sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"compute.firewalls.list"}})
	waittest.Want(t, check("firewalls/*"), wait.Ready)
}

func TestHolderPatterns(t *testing.T) {
	for pattern, valid := range map[string]bool{
		"firewalls/allow-*": true, "*/tf-*": true, "subnetworks/*": true, "sqlInstances/db": true, "projects/p/global/routes/r": true,
		"": false, "allow-ssh": false, "firewall/allow-ssh": false, "firewalls/": false, "firewalls/[": false, "global/firewalls/*": false,
	} {
		if err := CheckHolderPattern(pattern); (err == nil) != valid {
			t.Errorf("%q: got %v", pattern, err)
		}
	}
}

func TestPrivateServicesAreNeverCalledSafeToDelete(t *testing.T) {
	network := googlesim.Network{Name: "net-a", Peerings: []googlesim.Peering{{}}}
	database := googlesim.SQLInstance{Name: "db", Network: "net-a"}
	sim, client := gcptest.New(t, network, googlesim.SQLInstance{Name: "a", Network: "net-b"}, database,
		googlesim.Address{Name: "range", Network: "net-a", Purpose: "VPC_PEERING"})
	sim.Set(func(s *googlesim.Settings) { s.PageSize = 1 })
	unused := Unused{Client: client, Resources: computeNames(t, network.ID())}
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Pending, database.ID(), "!addresses/range")

	sim.Delete(database)
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready, "No visible instance", "for days", "deletion_policy", "remove the peering")

	sql := googlesim.Match{Service: "sqladmin"}
	sim.Fail(sql, googlesim.Raw(http.StatusOK, `{"warnings":[{"code":"REGION_UNREACHABLE","region":"us-east1"}]}`), 1)
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Pending, "regions/us-east1 could not be reached")
	sim.Fail(sql, googlesim.Status(http.StatusForbidden), 1)
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Denied, "cloudsql.instances.list")
	sim.Fail(sql, googlesim.Refuse(http.StatusForbidden, "accessNotConfigured", "disabled"), 1)
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready, "were not looked for")

	sim.Put(heldNetwork)
	unused.Ignore = []HolderPattern{"addresses/range"}
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready, "!for days")
}

func TestUntilGone(t *testing.T) {
	neg := googlesim.NEG{Name: "web"}
	sim, client := gcptest.New(t, neg, backendsOf("lb", neg))
	unused := Unused{Client: client, Resources: computeNames(t, neg.ID(), heldGroup.ID())}
	waittest.Want(t, waittest.Check(t, Gone{client, unused.Resources}.Check), wait.Pending, neg.ID(), "!pool-grp")
	if got := unused.DescribeHolders(t.Context()); !strings.Contains(got, "backendServices/lb holds") {
		t.Errorf("the explanation is %q", got)
	}
	sim.Delete(neg)
	sim.Fail(googlesim.Match{Path: "/web$"}, googlesim.Status(http.StatusForbidden), 1)
	waittest.Want(t, waittest.Check(t, Gone{client, unused.Resources}.Check), wait.Denied, "compute.networkEndpointGroups.get")
	waittest.Want(t, waittest.Check(t, Gone{client, unused.Resources}.Check), wait.Ready, "!project was not found")

	unused.Resources = computeNames(t, "projects/typo/global/networks/n")
	waittest.Want(t, waittest.Check(t, Gone{client, unused.Resources}.Check), wait.Ready, "project was not found: projects/typo/", "!Autopilot")

	unused.Resources = computeNames(t, googlesim.InstanceGroup{Name: "gk3-main-pool-grp"}.Manager().ID())
	waittest.Want(t, waittest.Check(t, Gone{client, unused.Resources}.Check), wait.Ready, "Autopilot", "gk3-main-pool-grp")
}

func TestLaterChecksCostTheSameForAnyNumberOfGroups(t *testing.T) {
	sim, client := gcptest.New(t)
	unused := Unused{Client: client}
	for i := range 30 {
		group := googlesim.InstanceGroup{Name: fmt.Sprint("group-", i)}
		sim.Put(group, group.Manager())
		unused.Resources = append(unused.Resources, computeNames(t, group.Manager().ID())...)
	}
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready)
	before := len(sim.Requests(googlesim.Match{}))
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready)
	if cost := len(sim.Requests(googlesim.Match{})) - before; cost != 1 {
		t.Errorf("the second check took %d requests", cost)
	}
}

func TestADeniedListingNamesTheCredentialsAndKeepsGooglesMessage(t *testing.T) {
	_, client := gcptest.New(t, heldNetwork, googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"compute.routes.list"}})
	unused := Unused{Client: client, Resources: computeNames(t, heldNetwork.ID())}
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Denied, "GOOGLE_OAUTH_ACCESS_TOKEN", "Required 'compute.routes.list' permission")
}

func TestOnlyTheRateLimitedListingIsRepeated(t *testing.T) {
	sim, client := gcptest.New(t, heldNetwork)
	unused := Unused{Client: client, Resources: computeNames(t, heldNetwork.ID())}
	routes, firewalls := googlesim.Match{Path: "/routes$"}, googlesim.Match{Path: "/firewalls$"}
	sim.Fail(routes, googlesim.WithRetryAfter(googlesim.RateLimit(), "1"), 1)
	waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready)
	if len(sim.Requests(routes)) != 2 || len(sim.Requests(firewalls)) != 1 {
		t.Errorf("routes were listed %d times, and firewalls %d", len(sim.Requests(routes)), len(sim.Requests(firewalls)))
	}

	sim.Fail(firewalls, googlesim.WithRetryAfter(googlesim.RateLimit(), "20"), 1)
	sim.Fail(routes, googlesim.WithRetryAfter(googlesim.RateLimit(), "40"), 1)
	if got := waittest.Check(t, unused.Check); got.Pacing.RetryAfter != 40*time.Second {
		t.Errorf("got a pause of %s, want the longest that was asked for", got.Pacing.RetryAfter)
	}
}

func TestAProxyOnlySubnetworkIsHeldByTheLoadBalancersOfItsNetworkAndRegion(t *testing.T) {
	const region, regional, global = googlesim.DefaultRegion, "REGIONAL_MANAGED_PROXY", "GLOBAL_MANAGED_PROXY"
	inEurope := googlesim.Subnetwork{Name: "sub", Region: "europe-west1"}.ID()
	for name, test := range map[string]struct {
		purpose string
		rule    googlesim.ForwardingRule
		want    wait.State
	}{
		"internal":            {regional, googlesim.ForwardingRule{Region: region, Scheme: "INTERNAL_MANAGED"}, wait.Pending},
		"regional external":   {regional, googlesim.ForwardingRule{Region: region, Scheme: "EXTERNAL_MANAGED"}, wait.Pending},
		"the older purpose":   {"INTERNAL_HTTPS_LOAD_BALANCER", googlesim.ForwardingRule{Region: region, Scheme: "INTERNAL_MANAGED"}, wait.Pending},
		"cross-region":        {global, googlesim.ForwardingRule{Subnetwork: "sub", Scheme: "INTERNAL_MANAGED"}, wait.Pending},
		"cross-region, far":   {global, googlesim.ForwardingRule{Subnetwork: inEurope, Scheme: "INTERNAL_MANAGED"}, wait.Ready},
		"regional on global":  {global, googlesim.ForwardingRule{Region: region, Subnetwork: "sub", Scheme: "INTERNAL_MANAGED"}, wait.Ready},
		"passthrough":         {regional, googlesim.ForwardingRule{Region: region, Scheme: "INTERNAL"}, wait.Ready},
		"another region":      {regional, googlesim.ForwardingRule{Region: "europe-west1", Scheme: "INTERNAL_MANAGED"}, wait.Ready},
		"another network":     {regional, googlesim.ForwardingRule{Region: region, Network: "net-b", Scheme: "INTERNAL_MANAGED"}, wait.Ready},
		"an ordinary purpose": {"PRIVATE", googlesim.ForwardingRule{Region: region, Scheme: "INTERNAL_MANAGED"}, wait.Ready},
	} {
		t.Run(name, func(t *testing.T) {
			subnet := googlesim.Subnetwork{Name: "proxies", Network: "net-a", Purpose: test.purpose, Role: "ACTIVE"}
			test.rule.Name, test.rule.Network = "lb", cmp.Or(test.rule.Network, "net-a")
			sim, client := gcptest.New(t, subnet, test.rule)
			unused := Unused{Client: client, Resources: computeNames(t, subnet.ID())}
			got := waittest.Check(t, unused.Check)
			if waittest.Want(t, got, test.want); test.want == wait.Pending {
				waittest.Want(t, got, wait.Pending, "still used by "+test.rule.ID())
			}
			subnet.Role = "BACKUP"
			sim.Put(subnet)
			waittest.Want(t, waittest.Check(t, unused.Check), wait.Ready)
		})
	}
}

func TestTheServiceProjectsOfASharedVPCAreSearched(t *testing.T) {
	vm := googlesim.Instance{Project: "apps", Name: "vm", Subnetwork: heldSubnet.ID()}
	host := googlesim.Project{Name: googlesim.DefaultProject, ServiceProjects: []string{"apps"}}
	sim, client := gcptest.New(t, host, heldNetwork, heldSubnet, vm, googlesim.Project{Name: "chosen"})
	check := func(id string, holderProjects ...string) wait.Verdict {
		return waittest.Check(t, (&Unused{Client: client, Resources: computeNames(t, id), HolderProjects: holderProjects}).Check)
	}
	waittest.Want(t, check(heldSubnet.ID()), wait.Pending, vm.ID())
	waittest.Want(t, check(heldNetwork.ID()), wait.Pending, vm.ID())
	waittest.Want(t, check(heldSubnet.ID(), "chosen"), wait.Ready, "!Shared VPC")

	for _, path := range []string{"/demo-project$", "/getXpnResources$"} {
		sim.Fail(googlesim.Match{Path: path}, googlesim.Status(http.StatusServiceUnavailable), 1)
		waittest.Want(t, check(heldSubnet.ID()), wait.Pending, "503")
		sim.Fail(googlesim.Match{Path: path}, googlesim.Status(http.StatusForbidden), 1)
		waittest.Want(t, check(heldSubnet.ID()), wait.Ready, "service projects were not searched", "compute.projects.get", "holder_projects")
	}

	sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"* on projects/apps"}})
	waittest.Want(t, check(heldSubnet.ID()), wait.Ready, "could not be fully searched: apps.")
	waittest.Want(t, check(heldSubnet.ID(), "apps"), wait.Denied)

	sim.Put(googlesim.Account{Email: googlesim.DefaultAccount})
	host.ServiceProjects = nil
	for i := range 30 {
		host.ServiceProjects = append(host.ServiceProjects, fmt.Sprint("team-", i))
	}
	host.ServiceProjects = append(host.ServiceProjects, "apps")
	sim.Put(host)
	waittest.Want(t, check(heldSubnet.ID()), wait.Pending, vm.ID())

	host.ServiceProjects = slices.Repeat([]string{"apps"}, maxServiceProjects+1)
	sim.Put(host)
	waittest.Want(t, check(heldSubnet.ID()), wait.Failed, "too many to search", "holder_projects")
}
