package provider

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/compute"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// computeDefaultPoll is the poll interval of the registered gate that has these types.
func computeDefaultPoll[Args, Out any](t *testing.T) time.Duration {
	t.Helper()
	i := slices.IndexFunc(gates, func(g gate.Gate[*env]) bool { _, ok := g.(definition[Args, Out]); return ok })
	if i < 0 {
		t.Fatal("no such gate is registered")
	}
	return gates[i].(definition[Args, Out]).PollInterval
}

func TestTenComputeGatesUseHalfTheReadQuotaAtMost(t *testing.T) {
	const computePerMinute, sqlPerMinute = 1500, 180
	network := googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}}
	service := googlesim.BackendService{Name: "web"}
	for i := range 10 {
		service.Backends = append(service.Backends, googlesim.Backend{Group: googlesim.NEG{Name: fmt.Sprint("neg-", i)}.ID()})
	}
	name := func(id string) resourcename.Name {
		parsed, _ := resourcename.ParseLink(id)
		return parsed
	}
	for gateName, c := range map[string]struct {
		poll  time.Duration
		check func(*gcp.Client)
	}{
		"a network": {computeDefaultPoll[computeUnusedArgs, struct{}](t), func(client *gcp.Client) {
			(&compute.Unused{Client: client, Resources: []resourcename.Name{name(network.ID())}}).Check(t.Context())
		}},
		"ten groups": {computeDefaultPoll[backendServiceArgs, struct{}](t), func(client *gcp.Client) {
			(&compute.BackendHealth{Client: client, Service: name(service.ID()), MinHealthy: 1}).Check(t.Context())
		}},
		"NEGs in five zones": {computeDefaultPoll[gkeNEGArgs, gkeNEGOut](t), func(client *gcp.Client) {
			if _, err := compute.ZonalNEGs(t.Context(), client, googlesim.DefaultProject, "web", []string{"r-a", "r-b", "r-c", "r-d", "r-f"}); err != nil {
				t.Error(err)
			}
		}},
	} {
		sim := googlesim.New(t)
		sim.Put(network, service)
		c.check(gcp.NewClient(gcp.Settings{
			AccessToken:        googlesim.DefaultToken,
			VersionedEndpoints: map[gcp.Service]string{gcp.Compute: sim.Endpoint("compute"), gcp.SQL: sim.Endpoint("sql")},
		}))
		// Jitter shortens a pause by up to a tenth, and the busiest minute begins with a check.
		checks := 10 * math.Ceil(time.Minute.Seconds()/(0.9*c.poll.Seconds()))
		reads, sql := len(sim.Requests(googlesim.Match{Service: "compute"})), len(sim.Requests(googlesim.Match{Service: "sqladmin"}))
		if reads < 5 || checks*float64(reads) > computePerMinute/2 || checks*float64(sql) > sqlPerMinute/2 {
			t.Errorf("%s: %.0f checks a minute, each with %d Compute and %d Cloud SQL requests", gateName, checks, reads, sql)
		}
	}
}
