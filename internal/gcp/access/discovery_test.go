package access

import (
	"regexp"
	"testing"

	"terraform-provider-readiness/internal/sandbox/discovery"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestRequestsMatchTheDiscoveryDocuments(t *testing.T) {
	t.Parallel()
	discovery.WantFields[serviceList](t, discovery.Load(t, "serviceusage/v1"), "BatchGetServicesResponse")
	discovery.WantFields[permissionList](t, discovery.Load(t, "storage/v1"), "TestIamPermissionsResponse")

	sim, client := gcptest.New(t, googlesim.Account{Email: readerAccount})
	probe := Probe{Account: readerAccount}
	// The generator checks the other reads.
	for _, api := range []string{"compute", "container", "sqladmin", "servicenetworking", "iam", "cloudresourcemanager"} {
		probe.Services = append(probe.Services, api+".googleapis.com")
	}
	check(t, client, probe)
	for _, name := range []string{
		"folders/1", "organizations/1", "projects/p", readerAccount, "gs://bucket", "projects/p/secrets/s", "projects/p/locations/l/secrets/s",
		"projects/p/locations/l/keyRings/r", "projects/p/locations/l/keyRings/r/cryptoKeys/k", "projects/p/locations/l/repositories/r",
		"projects/p/topics/t", "projects/p/subscriptions/s",
	} {
		resource, err := ParseResource(name)
		if err != nil {
			t.Fatal(err)
		}
		check(t, client, Probe{Resource: resource, Permissions: []string{"a.b.c"}})
	}
	if _, err := client.Impersonating(readerAccount).IDToken(t.Context(), "audience"); err != nil {
		t.Fatal(err)
	}

	version, byAPI := regexp.MustCompile(`/v\d\w*`), map[string][]googlesim.Request{}
	for _, r := range sim.Requests(googlesim.Match{}) {
		api := r.Service + version.FindString(r.Path)
		byAPI[api] = append(byAPI[api], r)
	}
	if len(byAPI) < len(probe.Services) {
		t.Errorf("only %d of %d APIs were read", len(byAPI), len(probe.Services))
	}
	for api, requests := range byAPI {
		discovery.Load(t, api).WantRequests(t, requests)
	}
}
