package fleet

import (
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestResolveMembership(t *testing.T) {
	const id = "projects/fleet-host/locations/us-east1/memberships/main"
	for _, test := range []struct{ text, project, location, want string }{
		{id, "", "", id},
		{id, "fleet-host", "us-east1", id},
		{"//gkehub.googleapis.com/" + id, "", "", id},
		{"https://gkehub.googleapis.com/v1/" + id, "", "", id},
		{"main", "fleet-host", "us-east1", id},
		{"main", "", "", "projects/demo-project/locations/global/memberships/main"},
		{id, "other-host", "", "leave project out"},
		{id, "", "global", "leave location out"},
		{"projects/fleet-host/locations/us-east1/clusters/main", "", "", "fleet[0].membership"},
		{id + "/../other", "", "", "not a fleet membership"},
		{"https://other.example/v1/" + id, "", "", "not a fleet membership"},
	} {
		membership, err := ResolveMembership(test.text, resourcename.Place{Project: test.project, Location: test.location}, "demo-project")
		if (err == nil && membership.String() != test.want) || (err != nil && !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%+v: got %s (%v)", test, membership, err)
		}
	}
	if _, err := ResolveMembership("main", resourcename.Place{}, ""); err == nil {
		t.Error("a bare name with no project was accepted")
	}
}

func TestAFleetComesUpStepByStep(t *testing.T) {
	sim, client := gcptest.New(t)
	member := googlesim.Membership{Location: "us-east1", Name: "main"}
	mesh := func(state string) googlesim.Feature {
		return googlesim.Feature{Name: "servicemesh", MembershipStates: map[string]string{member.ID(): googlesim.MeshState(state)}}
	}
	probe := Probe{Client: client, Membership: Membership{googlesim.DefaultProject, "us-east1", "main"}, Features: []string{"servicemesh"}}
	want := func(state wait.State, phrases ...string) {
		t.Helper()
		before := len(sim.Requests(googlesim.Match{}))
		_, verdict := probe.Check(t.Context())
		waittest.Want(t, verdict, state, phrases...)
		if reads := len(sim.Requests(googlesim.Match{})) - before; verdict.Pacing.MinInterval < time.Duration(reads)*ReadInterval {
			t.Errorf("%d reads are followed by a pause of only %s", reads, verdict.Pacing.MinInterval)
		}
	}

	want(wait.Pending, `membership "main" was not found`, "own region")
	sim.Put(googlesim.Membership{Location: "us-east1", Name: "main", State: "CREATING"})
	want(wait.Pending, "CREATING")
	sim.Put(member)
	want(wait.Pending, "feature servicemesh was not found", "google_gke_hub_feature")
	sim.Put(mesh("PROVISIONING"))
	want(wait.Pending, "PROVISIONING")
	sim.Put(mesh("ACTIVE"))
	want(wait.Ready)
	sim.Set(func(s *googlesim.Settings) { s.Unreachable = []string{"regions/asia-east1"} })
	want(wait.Ready)
	probe.Membership.Project = googlesim.DefaultProjectNumber
	want(wait.Ready)
	sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"gkehub.features.get"}})
	want(wait.Denied, "gkehub.features.get")
	sim.Put(googlesim.Membership{Location: "us-east1", Name: "main", State: "DELETING"})
	want(wait.Failed, "DELETING")
}
