package resource

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const instances = "projects/demo-project/locations/us-central1/instances"

func redis(name, body string) googlesim.Document {
	return googlesim.Document{Service: "redis", Path: "v1/" + instances + "/" + name, Body: body}
}

func newProbe(t *testing.T, client *gcp.Client, address Address, readyWhen string) Probe {
	t.Helper()
	target, err := Locate(address, client)
	probe := Probe{Client: client, Target: target}
	if err == nil && readyWhen != "" {
		probe.Rule.ReadyWhen, err = expr.Object.CompileBool(readyWhen)
	}
	if err != nil {
		t.Fatal(err)
	}
	return probe
}

func wantCheck(t *testing.T, probe Probe, state wait.State, phrases ...string) wait.Verdict {
	t.Helper()
	_, verdict := probe.Check(t.Context())
	waittest.Want(t, verdict, state, phrases...)
	return verdict
}

func TestAMissingResourceDoesNotReadAsAWrongURL(t *testing.T) {
	sim, client := gcptest.New(t, redis("cache", ""))
	probe := newProbe(t, client, Address{Name: instances + "/cache", Service: "redis"}, "")
	if verdict := wantCheck(t, probe, wait.Pending, "was not found", "!wrong"); !verdict.Has(wait.NotFound) {
		t.Error("the cause is not NotFound")
	}
	sim.Put(redis("cache", `{"state": "READY", "createTime": "2026-01-01T00:00:00Z"}`))
	if result, verdict := probe.Check(t.Context()); result.State != "READY" || verdict.Identity != "2026-01-01T00:00:00Z" {
		t.Errorf("got %+v and %+v", result, verdict)
	}
}

func TestIntegersCanBeAddedAndAListGetsMoreTime(t *testing.T) {
	_, client := gcptest.New(t, redis("cache", `{"replicaCount": 2}`))
	probe := newProbe(t, client, Address{Name: instances + "/cache", Service: "redis"}, "object.replicaCount + 1 == 3")
	wantCheck(t, probe, wait.Ready)
	if list := newProbe(t, client, Address{Name: instances, Service: "redis"}, "true"); list.CheckTimeout() < time.Minute || probe.CheckTimeout() != 0 {
		t.Errorf("got %s for a list, and %s for a resource", list.CheckTimeout(), probe.CheckTimeout())
	}
}

func TestAWrongURLDoesNotReadAsAMissingResource(t *testing.T) {
	sim, client := gcptest.New(t, redis("cache", `{"state": "READY"}`))
	for address, phrases := range map[Address][]string{
		{instances + "/cache", "redsi", ""}:                                        {"redsi is not a known service", "redis"},
		{instances + "/cache", "pubsub", ""}:                                       {"service pubsub has no known collection", "redis"},
		{instances + "z/cache", "redis", ""}:                                       {"service redis has no known collection"},
		{"projects/demo-project/regions/us-central1/Instances/cache", "redis", ""}: {"looks like projects/*/locations/*/instances/*"},
		{"demo-project/main", "redis", ""}:                                         {"If name is a Terraform id, write the path"},
		{instances + "/cache", "redis", "v7"}:                                      {"v7 is not a known version", "v1, v1beta1"},
	} {
		probe := newProbe(t, client, address, "")
		wantCheck(t, probe, wait.Failed, append(phrases, "the URL is wrong", "!not found")...)
		// A 404 from the API itself may be for a collection that is newer than the table.
		sim.Fail(googlesim.Match{}, googlesim.Status(404), 1)
		wantCheck(t, probe, wait.Pending, append(phrases, "the URL may be wrong", "!not found")...)
	}
	// The table has this URL, so the page is more likely a proxy's.
	wantCheck(t, newProbe(t, client, Address{Name: instances + "/cache", Service: "memcache"}, ""), wait.Pending, "endpoint is wrong", "!not found")
}

func TestAListIsReadToItsLastPage(t *testing.T) {
	sim, client := gcptest.New(t)
	for i := range 5 {
		sim.Put(redis(fmt.Sprint(i), `{"state": "READY"}`))
	}
	sim.Set(func(s *googlesim.Settings) { s.PageSize, s.EmptyPages = 2, true })
	probe := newProbe(t, client, Address{Name: instances, Service: "redis"}, "size(object.instances) == 5 && !has(object.nextPageToken)")
	probe.Query = url.Values{"filter": {"a=b&alt=media#"}}

	// A second check must start at the first page again.
	wantCheck(t, probe, wait.Ready)
	verdict := wantCheck(t, probe, wait.Ready)
	requests := sim.Requests(googlesim.Match{})
	for _, request := range requests {
		if request.Query.Get("filter") != "a=b&alt=media#" || request.Query.Has("alt") {
			t.Errorf("the query was %v", request.Query)
		}
	}
	// The wait loop shortens a pause by up to a tenth.
	if tenGates := 10 * time.Duration(len(requests)/2) * time.Minute / (verdict.Pacing.MinInterval * 9 / 10); tenGates > 180/2 {
		t.Errorf("ten gates would make %d reads a minute, which is more than half of Cloud SQL's quota", tenGates)
	}

	sim.Fail(googlesim.Match{Query: "pageToken"}, googlesim.Refuse(400, "invalid", "The token has expired."), 1)
	wantCheck(t, probe, wait.Pending, "a later page")
}

func TestAnIncompleteListIsNeverReady(t *testing.T) {
	for body, phrase := range map[string]string{
		`{"unreachable": ["us-east1"]}`:                                "us-east1 could not be reached",
		`{"missingZones": ["us-east1-b"]}`:                             "us-east1-b could not be reached",
		`{"warning": {"code": "PARTIAL_SUCCESS"}}`:                     "PARTIAL_SUCCESS",
		`{"items": {"zones/z": {"warning": {"code": "UNREACHABLE"}}}}`: "UNREACHABLE",
		`{"nextPageToken": "again"}`:                                   "does not end",
	} {
		_, client := gcptest.New(t, googlesim.Document{Service: "redis", Path: "v1/" + instances, Body: body})
		wantCheck(t, newProbe(t, client, Address{Name: instances, Service: "redis"}, "true"), wait.Pending, phrase)
	}
}

func TestAnAggregatedListIsMergedByZone(t *testing.T) {
	sim, client := gcptest.New(t, googlesim.NEG{Name: "a"}, googlesim.NEG{Name: "b"}, googlesim.NEG{Name: "c"})
	sim.Set(func(s *googlesim.Settings) { s.PageSize = 1 })
	address := Address{Name: "projects/demo-project/aggregated/networkEndpointGroups", Service: "compute"}
	wantCheck(t, newProbe(t, client, address, "size(object.items['zones/us-central1-a'].networkEndpointGroups) == 3"), wait.Ready)
}

func TestOnlyTheFieldsOfAnExpressionAreQuoted(t *testing.T) {
	_, client := gcptest.New(t, redis("cache", `{"state": "CREATING", "authString": "hunter2"}`))
	wantCheck(t, newProbe(t, client, Address{Name: instances + "/cache", Service: "redis"}, "object.state == 'READY'"), wait.Pending, "CREATING", "!hunter2")
}

func TestAListNeedsReadyWhen(t *testing.T) {
	for _, test := range []struct {
		name, readyWhen string
		refused         bool
	}{{instances, "", true}, {instances, "true", false}, {instances + "/cache", "", false}} {
		probe := newProbe(t, publicClient, Address{Name: test.name, Service: "redis"}, test.readyWhen)
		if err := probe.CheckRule(); (err != nil) != test.refused {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestAKindWithNoRuleDoesNotAskForMoreTime(t *testing.T) {
	const widget = "projects/demo-project/widgets/w"
	_, client := gcptest.New(t, googlesim.Document{Service: "redis", Path: "v1/" + widget, Body: `{"name": "w"}`})
	probe := newProbe(t, client, Address{Name: widget, Service: "redis"}, "")
	if verdict := wantCheck(t, probe, wait.Pending, "set ready_when"); !verdict.Has(wait.NeedsFix) {
		t.Error("the cause is not NeedsFix")
	}
}

func TestTheFieldsParameterCannotHideWhatDecides(t *testing.T) {
	for _, test := range []struct{ name, readyWhen, fields, want string }{
		{instances + "/cache", "", "name", "built-in rules"},
		{instances + "/cache", "true", "name", ""},
		{instances, "true", "instances", "nextPageToken"},
		{instances, "true", "instances,nextPageToken", "part of the list"},
	} {
		probe := newProbe(t, publicClient, Address{Name: test.name, Service: "redis"}, test.readyWhen)
		probe.Query = url.Values{"fields": {test.fields}}
		if err := probe.CheckFields(); (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestASpannerIDNamesAnInstanceOrADatabase(t *testing.T) {
	const shop = "v1/projects/demo-project/instances/shop"
	spanner := func(path, state string) googlesim.Document {
		return googlesim.Document{Service: "spanner", Path: path, Body: `{"state": "` + state + `"}`}
	}
	_, client := gcptest.New(t, googlesim.Project{Name: "other"},
		spanner(shop, "READY"), spanner(shop+"/databases/orders", "CREATING"), spanner("v1/projects/other/instances/main", "CREATING"))
	probe := func(id string) Probe { return newProbe(t, client, Address{Name: id, Service: "spanner"}, "") }
	wantCheck(t, probe("demo-project/shop"), wait.Ready)
	wantCheck(t, probe("other/main"), wait.Pending, "CREATING")
	wantCheck(t, probe("shop/orders"), wait.Pending, "CREATING")
	wantCheck(t, probe("shop/absent"), wait.Pending, "was not found", shop+"/databases/absent", "/v1/projects/shop/instances/absent")
}

func TestAnOutageHoldsAFleetFeatureOnlyIfAnExpressionMayReadItsClusters(t *testing.T) {
	feature := googlesim.Feature{Name: "servicemesh"}
	sim, client := gcptest.New(t, feature)
	sim.Set(func(s *googlesim.Settings) { s.Unreachable = []string{"regions/asia-east1"} })
	address := Address{Name: feature.ID(), Service: "gkehub"}
	wantCheck(t, newProbe(t, client, address, ""), wait.Ready)
	wantCheck(t, newProbe(t, client, address, "!has(object.membershipStates)"), wait.Pending)
}
