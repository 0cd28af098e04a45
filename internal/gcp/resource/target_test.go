package resource

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/gcp"
)

const (
	regional = "projects/shop/locations/us-east1/"
	zonal    = "projects/shop/zones/us-east1-b/"
	cacheID  = regional + "instances/cache"
)

var (
	publicClient = gcp.NewClient(gcp.Settings{})
	customClient = gcp.NewClient(gcp.Settings{UniverseDomain: "cloud.example", RootURLByAPI: map[string]string{"redis": "http://127.0.0.1:8080/r/"}})
)

func TestLocate(t *testing.T) {
	for address, want := range map[Address]string{
		{cacheID, "redis", ""}:                                                     "redis/v1/" + cacheID,
		{" /" + cacheID + "\n", "redis.googleapis.com", ""}:                        "redis/v1/" + cacheID,
		{cacheID, "redis", "v1beta1"}:                                              "redis/v1beta1/" + cacheID,
		{"//redis.googleapis.com/" + cacheID, "", ""}:                              "redis/v1/" + cacheID,
		{"https://redis.googleapis.com/v1beta1/" + cacheID, "redis", ""}:           "redis/v1beta1/" + cacheID,
		{"https://redis.googleapis.com:443/v1beta1/" + cacheID, "", "v1"}:          "redis/v1/" + cacheID,
		{regional + "widgets/w", "newapi", ""}:                                     "newapi/v1/" + regional + "widgets/w",
		{zonal + "instances/vm", "compute", ""}:                                    "compute/compute/v1/" + zonal + "instances/vm",
		{zonal + "instances/vm", "compute", "beta"}:                                "compute/compute/beta/" + zonal + "instances/vm",
		{zonal + "widgets/w", "compute", ""}:                                       "compute/compute/v1/" + zonal + "widgets/w",
		{"https://www.googleapis.com/compute/v1/" + zonal + "disks/d", "", ""}:     "compute/compute/v1/" + zonal + "disks/d",
		{"https://www.googleapis.com/sql/v1beta4/projects/p/instances/i", "", ""}:  "sqladmin/sql/v1beta4/projects/p/instances/i",
		{"projects/p/instances/i", "sqladmin", "v1beta4"}:                          "sqladmin/sql/v1beta4/projects/p/instances/i",
		{"projects/p/jobs/j", "bigquery", ""}:                                      "bigquery/bigquery/v2/projects/p/jobs/j",
		{"projects/p/managedZones/z", "dns", ""}:                                   "dns/dns/v1/projects/p/managedZones/z",
		{regional + "jobs/j", "dataflow", ""}:                                      "dataflow/v1b3/" + regional + "jobs/j",
		{regional + "services/s", "run", ""}:                                       "run/v2/" + regional + "services/s",
		{regional + "services/s", "run", "v1"}:                                     "us-east1-run/v1/" + regional + "services/s",
		{"locations/us-east1/namespaces/shop/services/s", "run", ""}:               "run/v2/" + regional + "services/s",
		{"locations/us-east1/namespaces/shop/domainmappings/a.example", "run", ""}: "us-east1-run/v1/" + regional + "domainmappings/a.example",
		{"projects/p/deployments/d", "deploymentmanager", ""}:                      "deploymentmanager/deploymentmanager/v2/projects/p/global/deployments/d",
		{regional + "services/s", "metastore", ""}:                                 "metastore/v1/" + regional + "services/s",
		{regional + "builds", "cloudbuild", ""}:                                    "cloudbuild/v1/" + regional + "builds",
		{regional + "connections/c", "cloudbuild", ""}:                             "cloudbuild/v2/" + regional + "connections/c",
		{regional + "endpoints/1", "aiplatform", ""}:                               "us-east1-aiplatform/v1/" + regional + "endpoints/1",
		{regional + "secrets/s", "secretmanager", ""}:                              "secretmanager.us-east1.rep/v1/" + regional + "secrets/s",
		{"projects/p/secrets/s", "secretmanager", ""}:                              "secretmanager/v1/projects/p/secrets/s",
		{"projects/p/locations/global/agents/a", "dialogflow", ""}:                 "dialogflow/v3/projects/p/locations/global/agents/a",
		{"projects/p/locations/us-east1-b/topics/t", "pubsublite", ""}:             "us-east1-pubsublite/v1/admin/projects/p/locations/us-east1-b/topics/t",
		{"//container.googleapis.com/" + zonal + "clusters/c", "", ""}:             "container/v1/projects/shop/locations/us-east1-b/clusters/c",
		{"assets", "storage", ""}:                                                  "storage/storage/v1/b/assets",
		{"//storage.googleapis.com/projects/_/buckets/assets", "", ""}:             "storage/storage/v1/b/assets",
		{"gs://assets/", "", ""}:                                                   "storage/storage/v1/b/assets",
		{"gs://assets/done/a b?.txt", "", ""}:                                      "storage/storage/v1/b/assets/o/done%2Fa%20b%3F.txt",
		{"https://www.googleapis.com/storage/v1/b/assets/o/a%2Fb", "", ""}:         "storage/storage/v1/b/assets/o/a%2Fb",
		{"projects/example.com:shop/serviceAccounts/a@b.com", "iam", ""}:           "iam/v1/projects/example.com:shop/serviceAccounts/a@b.com",
	} {
		target, err := Locate(address, publicClient)
		if got := target.Subdomain + "/" + target.Path(); err != nil || got != want {
			t.Errorf("%+v: got %s (%v), want %s", address, got, err, want)
		}
	}
}

func TestLocateInAnotherUniverseAndAtACustomEndpoint(t *testing.T) {
	for _, name := range []string{
		"https://redis.cloud.example/v1/" + cacheID, "//redis.googleapis.com/" + cacheID, "http://127.0.0.1:8080/r/v1/" + cacheID,
	} {
		if target, err := Locate(Address{Name: name}, customClient); err != nil || target.API != "redis" || target.Path() != "v1/"+cacheID {
			t.Errorf("%s: got %s %s (%v)", name, target.API, target.Path(), err)
		}
	}
	for _, name := range []string{"https://redis.googleapis.com/v1/" + cacheID, "http://127.0.0.1:8080/other/v1/" + cacheID, "http://127.0.0.1:80801/r/v1/x/y"} {
		wantMistake(t, customClient, Address{Name: name}, "name", "only to https:// hosts under cloud.example")
	}
}

func wantMistake(t *testing.T, client *gcp.Client, address Address, argument, phrase string) {
	t.Helper()
	_, err := Locate(address, client)
	mistake, ok := errors.AsType[*ArgumentError](err)
	if !ok || mistake.Argument != argument || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%+v: got %#v (%v), want an error on %s with %q", address, mistake, err, argument, phrase)
	}
}

func TestLocateRefusesMistakes(t *testing.T) {
	for name, phrase := range map[string]string{
		"https://other.example/v1/a/b":                      "token is sent only",
		"https://redis.googleapis.com.other.example/v1/a/b": "token is sent only",
		"https://notgoogleapis.com/v1/a/b":                  "token is sent only",
		"https://redis.googleapis.com:8443/v1/a/b":          "token is sent only",
		"http://redis.googleapis.com/v1/a/b":                "token is sent only",
		"//other.example/a/b":                               "must start with the name of an API",
		"https://user:hunter2@redis.googleapis.com/v1/a/b":  "no user name",
		"ftp://redis.googleapis.com/v1/a/b":                 "https://",
		`https://other.example\.googleapis.com/v1/a/b`:      "backslashes",
		"https://redis.googleapis.com/v1/a/b?key=hunter2":   "put query parameters in query",
		"https://redis.googleapis.com/projects/p/things/v1": "API version",
		"https://redis.googleapis.com/v1":                   "API version",
		"https://www.googleapis.com/v1/a/b":                 "name of an API",
		"projects/p/../../other":                            `".."`,
		"projects/p/%2e%2E/other":                           `".."`,
		"projects//instances/i":                             "empty",
		"projects/p/instances/100%":                         "%25",
		"cache":                                             "self_link",
		strings.Repeat("a/", maxNameBytes):                  "limit",
	} {
		wantMistake(t, publicClient, Address{Name: name, Service: "redis"}, "name", phrase)
	}
	wantMistake(t, publicClient, Address{Name: cacheID}, "service", "memcache")
	wantMistake(t, publicClient, Address{Name: cacheID, Service: "redis.other.example"}, "service", "name of an API")
	wantMistake(t, publicClient, Address{Name: "//redis.googleapis.com/" + cacheID, Service: "file"}, "service", "belongs to redis")
}

func TestReservedQueryParameters(t *testing.T) {
	for key, refused := range map[string]bool{
		"filter": false, "pageSize": false, "variableKey": false,
		"alt": true, "$httpMethod": true, "Access_Token": true, "key": true, "pageToken": true, "": true,
	} {
		if err := CheckQueryKey(key); (err != nil) != refused {
			t.Errorf("%q: got %v", key, err)
		}
	}
}

func TestNoNameLeadsToAnotherHost(t *testing.T) {
	pieces := []string{
		"https://", "//", "/", "gs://", "www", "aiplatform", ".googleapis.com", "other.example", "@", ":", "%2F", "%40", "%23", "..", "/v1/",
		"projects/p/locations/", "https://www.googleapis.com/", "/endpoints/e",
	}
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range 2000 {
		var name strings.Builder
		for range 1 + random.IntN(6) {
			name.WriteString(pieces[random.IntN(len(pieces))])
		}
		target, err := Locate(Address{Name: name.String(), Service: "aiplatform"}, publicClient)
		if err != nil {
			continue
		}
		accepted++
		link, err := url.Parse("https://" + target.Subdomain + ".googleapis.com/" + target.Path())
		if err != nil || !hostPattern().MatchString(target.Subdomain) || link.Host != target.Subdomain+".googleapis.com" || link.RawQuery+link.Fragment != "" {
			t.Fatalf("%q leads to %v (%v)", &name, link, err)
		}
	}
	if accepted < 100 {
		t.Errorf("only %d names were accepted, so this shows little", accepted)
	}
}

func TestTheIDThatTerraformGivesIsEnough(t *testing.T) {
	client := gcp.NewClient(gcp.Settings{Project: "shop"})
	for _, test := range []struct{ service, id, want string }{
		{"iam", "folders/1/locations/global/policyBindings/b", "iam/v3/ID"},
		{"iam", "organizations/1/locations/global/principalAccessBoundaryPolicies/p", "iam/v3/ID"},
		{"iam", "cloudresourcemanager.googleapis.com%2Fprojects%2Fp/deny", "iam/v2/policies/cloudresourcemanager.googleapis.com%2Fprojects%2Fp/denypolicies/deny"},
		{"securitycenter", "organizations/1/locations/global/notificationConfigs/n", "securitycenter/v2/ID"},
		{"securitycenter", "projects/p/locations/global/muteConfigs/m", "securitycenter/v2/ID"},
		{"securitycenter", "organizations/1/muteConfigs/m", "securitycenter/v1/ID"},
		{"chronicle", "projects/p/locations/us/instances/i/rules/r", "us-chronicle/v1/ID"},
		{"assuredworkloads", "organizations/1/locations/us-west1/workloads/w", "us-west1-assuredworkloads/v1/ID"},
		{"storage", "projects/p/locations/global/intelligenceConfig", "storage/v2/ID"},
		{"", "p/redis.googleapis.com", "serviceusage/v1/projects/p/services/redis.googleapis.com"},
		{"serviceusage", "p/redis.googleapis.com", "serviceusage/v1/projects/p/services/redis.googleapis.com"},
		{"sqladmin", "db", "sqladmin/v1/projects/shop/instances/db"},
		{"logging", "errors", "logging/v2/projects/shop/metrics/errors"},
		{"logging", "nginx/errors", "logging/v2/projects/shop/metrics/nginx%2Ferrors"},
		{"logging", "projects/p/metrics/nginx/errors", "logging/v2/projects/p/metrics/nginx%2Ferrors"},
		{"logging", "projects/p/sinks/s", "logging/v2/ID"},
		{"storagetransfer", "demo/123", "storagetransfer/v1/transferJobs/123"},
		{"storagetransfer", "googleServiceAccounts/demo", "storagetransfer/v1/ID"},
		{"storage", "assets/notificationConfigs/1", "storage/storage/v1/b/ID"},
		{"servicemanagement", "api.endpoints.p.cloud.goog", "servicemanagement/v1/services/ID"},
		{"dialogflow", "shop", "dialogflow/v2/projects/shop/agent"},
		{"container", "p/us-east1/c/web", "container/v1/projects/p/locations/us-east1/clusters/c/nodePools/web"},
		{"apigee", "organizations/o/environments/e/apis/a/revisions/1", "apigee/v1/ID/deployments"},
		{"appengine", "shop", "appengine/v1/apps/shop"},
		{"biglake", "hive/v1beta/projects/p/catalogs/c", "biglake/ID"},
	} {
		target, err := Locate(Address{Name: test.id, Service: test.service}, client)
		if got, want := target.Subdomain+"/"+target.Path(), strings.Replace(test.want, "ID", test.id, 1); err != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", test.id, got, err, want)
		}
		if target.kind.rule == nil && test.service != "biglake" {
			t.Errorf("%s has no rule", test.id)
		}
	}
}

func TestATransferJobIsReadWithItsProject(t *testing.T) {
	for _, test := range []struct {
		id    string
		query url.Values
		want  string
	}{
		{"demo-project/123", nil, "demo-project"},
		{"transferJobs/123", nil, "shop-project"},
		{"transferJobs/123", url.Values{"projectId": {"other-project"}}, "other-project"},
	} {
		target, err := Locate(Address{Name: test.id, Service: "storagetransfer"}, gcp.NewClient(gcp.Settings{Project: "shop-project"}))
		call := Probe{Target: target, Query: test.query}.call()
		if err != nil || call.Query.Encode() != "projectId="+test.want || call.Project != test.want {
			t.Errorf("%s: got %+v (%v), want the project %s", test.id, call, err, test.want)
		}
	}
}
