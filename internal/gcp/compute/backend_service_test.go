package compute

import (
	"net/http"
	"testing"

	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestBackendHealth(t *testing.T) {
	group, neg := googlesim.InstanceGroup{Name: "grp"}, googlesim.NEG{Name: "neg", Zone: "us-central1-b"}
	manager := googlesim.InstanceGroupManager{Name: "manager", Group: "grp"}
	both := func(inGroup, inNEG int) googlesim.BackendService {
		return googlesim.BackendService{Name: "web", Backends: []googlesim.Backend{
			{Group: group.ID(), Healthy: inGroup, Unhealthy: 1}, {Group: neg.ID(), Healthy: inNEG},
		}}
	}
	drained := both(0, 5)
	drained.Backends[1].Drained = true
	allDrained := googlesim.BackendService{Name: "web", Backends: drained.Backends[1:]}
	passthrough := drained
	passthrough.Scheme = "INTERNAL"
	serverless := backendsOf("web", neg)
	serverless.NoHealthCheck = true
	for name, c := range map[string]struct {
		service googlesim.BackendService
		groups  []string
		least   int
		want    wait.State
		phrase  string
	}{
		"counted over groups":  {both(1, 1), nil, 2, wait.Ready, "2 of 3"},
		"empty zone":           {both(1, 0), nil, 1, wait.Ready, "1 of 2"},
		"unhealthy":            {both(0, 0), nil, 1, wait.Pending, `instance group "grp" in us-central1-a: 0 of 1 healthy`},
		"only the named group": {both(0, 5), []string{group.ID()}, 1, wait.Pending, "0 of 1"},
		"drained":              {drained, nil, 1, wait.Pending, "0 of 1"},
		"drained and named":    {drained, []string{neg.ID()}, 1, wait.Ready, "5 of 5"},
		"all drained":          {allDrained, nil, 1, wait.Pending, "name it in groups"},
		"scaler has no effect": {passthrough, nil, 1, wait.Ready, "5 of 6"},
		"manager":              {both(1, 0), []string{manager.ID()}, 1, wait.Ready, ""},
		"named twice":          {both(1, 0), []string{manager.ID(), group.ID()}, 2, wait.Pending, "1 of 2"},
		"too few":              {both(0, 1), []string{neg.ID()}, 2, wait.Pending, "fewer endpoints than min_healthy"},
		"not a backend":        {both(5, 5), []string{neg.ID(), googlesim.NEG{Name: "neg"}.ID()}, 1, wait.Pending, `"neg" in us-central1-a`},
		"not probed":           {backendsOf("web", group), nil, 1, wait.Pending, "no endpoint has a health state"},
		"no backends":          {backendsOf("web"), nil, 1, wait.Pending, "no backends"},
		"no health check":      {serverless, nil, 1, wait.Failed, "readiness_http"},
		"regional, not global": {googlesim.BackendService{Name: "web", Region: "us-central1"}, nil, 1, wait.Pending, "set region"},
	} {
		t.Run(name, func(t *testing.T) {
			_, client := gcptest.New(t, c.service, manager)
			health := BackendHealth{Client: client, Service: computeNames(t, serverless.ID())[0], Groups: computeNames(t, c.groups...), MinHealthy: c.least}
			waittest.Want(t, waittest.Check(t, health.Check), c.want, c.phrase)
		})
	}
}

func TestBackendHealthAnswers(t *testing.T) {
	const dualStack = `{"healthStatus":[{"instance":"a","healthState":"HEALTHY","ipv6HealthState":"UNHEALTHY"}]}`
	for name, c := range map[string]struct {
		families string
		answer   googlesim.Fault
		want     wait.State
		phrase   string
	}{
		"IPv4 counts":     {"", googlesim.Raw(http.StatusOK, dualStack), wait.Ready, ""},
		"IPv6 counts":     {"IPV6_ONLY", googlesim.Raw(http.StatusOK, dualStack), wait.Pending, "0 of 1"},
		"IPv6 only":       {"", googlesim.Raw(http.StatusOK, `{"healthStatus":[{"ipv6HealthState":"HEALTHY"}]}`), wait.Ready, ""},
		"IPv4 stands in":  {"PREFER_IPV6", googlesim.Raw(http.StatusOK, dualStack), wait.Ready, ""},
		"IPv6 preferred":  {"PREFER_IPV6", googlesim.Raw(http.StatusOK, `{"healthStatus":[{"healthState":"UNHEALTHY","ipv6HealthState":"HEALTHY"}]}`), wait.Ready, ""},
		"IPv6 not probed": {"IPV6_ONLY", googlesim.Raw(http.StatusOK, `{"healthStatus":[{"healthState":"HEALTHY"}]}`), wait.Pending, "0 of 1"},
		"unknown state":   {"", googlesim.Raw(http.StatusOK, `{"healthStatus":[{"healthState":"NOVEL"}]}`), wait.Pending, "0 of 1"},
		"one VM, two rules": {"", googlesim.Raw(http.StatusOK, `{"healthStatus":[
			{"instance":"a","forwardingRule":"x","healthState":"HEALTHY"},{"instance":"a","forwardingRule":"y","healthState":"HEALTHY"}]}`), wait.Ready, "1 of 1"},
		"backend just removed": {"", googlesim.Refuse(http.StatusBadRequest, "invalid", "not a backend"), wait.Pending, "not a backend"},
		"forbidden":            {"", googlesim.Status(http.StatusForbidden), wait.Denied, "compute.regionBackendServices.get"},
	} {
		t.Run(name, func(t *testing.T) {
			sim, client := gcptest.New(t)
			sim.Fail(googlesim.Match{Method: http.MethodPost}, c.answer, 1)
			sim.Fail(googlesim.Match{Method: http.MethodGet}, googlesim.Raw(http.StatusOK,
				`{"backends":[{"group":"`+heldGroup.ID()+`"}],"healthChecks":["hc"],"ipAddressSelectionPolicy":"`+c.families+`"}`), 1)
			health := BackendHealth{Client: client, Service: computeNames(t, "projects/p/regions/r/backendServices/web")[0], MinHealthy: 1}
			waittest.Want(t, waittest.Check(t, health.Check), c.want, c.phrase)
		})
	}
}

func TestUnreadGroupCountsForNothing(t *testing.T) {
	service := googlesim.BackendService{Name: "web", Backends: []googlesim.Backend{
		{Group: googlesim.NEG{Name: "a"}.ID(), Healthy: 1}, {Group: googlesim.NEG{Name: "b"}.ID(), Healthy: 1},
	}}
	for least, want := range map[int]wait.State{1: wait.Ready, 2: wait.Pending} {
		sim, client := gcptest.New(t, service)
		sim.Fail(googlesim.Match{Path: "getHealth"}, googlesim.Status(http.StatusServiceUnavailable), 1)
		health := BackendHealth{Client: client, Service: computeNames(t, service.ID())[0], MinHealthy: least}
		waittest.Want(t, waittest.Check(t, health.Check), want, "503")
	}
}

func TestHealthThatNoAPIReportsFailsAtOnce(t *testing.T) {
	const region = googlesim.DefaultRegion
	hybrid := googlesim.NEG{Name: "on-prem", Type: "NON_GCP_PRIVATE_IP_PORT"}
	internet := googlesim.NEG{Name: "partner", Zone: region, Type: "INTERNET_FQDN_PORT"}
	pods := googlesim.NEG{Name: "pods"}
	for name, test := range map[string]struct {
		region, scheme string
		groups         []googlesim.Resource
		want           wait.State
		phrase         string
	}{
		"regional internal": {region, "INTERNAL_MANAGED", []googlesim.Resource{hybrid}, wait.Failed, "readiness_http"},
		"cross-region":      {"", "INTERNAL_MANAGED", []googlesim.Resource{hybrid}, wait.Failed, `"on-prem"`},
		"regional external": {region, "EXTERNAL_MANAGED", []googlesim.Resource{hybrid, internet}, wait.Failed, `"partner"`},
		"global external":   {"", "EXTERNAL_MANAGED", []googlesim.Resource{hybrid}, wait.Pending, "!readiness_http"},
		"ordinary NEG":      {region, "INTERNAL_MANAGED", []googlesim.Resource{pods}, wait.Pending, "!readiness_http"},
		"mixed":             {region, "INTERNAL_MANAGED", []googlesim.Resource{hybrid, pods}, wait.Pending, "so it is not counted"},
	} {
		t.Run(name, func(t *testing.T) {
			service := backendsOf("web", test.groups...)
			service.Region, service.Scheme = test.region, test.scheme
			sim, client := gcptest.New(t, append(test.groups, service)...)
			health := BackendHealth{Client: client, Service: computeNames(t, service.ID())[0], MinHealthy: 1}
			waittest.Want(t, waittest.Check(t, health.Check), test.want, test.phrase)
			waittest.Check(t, health.Check)
			if reads := len(sim.Requests(googlesim.Match{Path: "/networkEndpointGroups/"})); reads > len(test.groups) {
				t.Errorf("two checks read the NEGs %d times", reads)
			}
		})
	}
}
