package googlesim

import (
	"encoding/json"
	"net/url"
	"slices"
	"testing"
)

func TestPagesCanBeEmpty(t *testing.T) {
	c := newClient(t, Firewall{Name: "a"}, Firewall{Name: "b"}, Firewall{Name: "c"})
	c.Set(func(s *Settings) { s.PageSize, s.EmptyPages = 2, true })
	var sizes []int
	for token := ""; len(sizes) == 0 || token != ""; {
		var page struct {
			Items         []struct{}
			NextPageToken string
		}
		if err := json.Unmarshal([]byte(c.want("GET "+computeURL+"global/firewalls?pageToken="+url.QueryEscape(token), 200)), &page); err != nil {
			t.Fatal(err)
		}
		sizes, token = append(sizes, len(page.Items)), page.NextPageToken
	}
	if want := []int{0, 2, 0, 1}; !slices.Equal(sizes, want) {
		t.Errorf("got pages of %v, want %v", sizes, want)
	}
}

func TestUnreachableScopes(t *testing.T) {
	const list = "GET " + computeURL + "aggregated/networkEndpointGroups"
	c := newClient(t, NEG{Name: "seen"}, NEG{Name: "hidden", Zone: "us-central1-b"})
	c.want(list, 200, "seen", "hidden", "NO_RESULTS_ON_PAGE", "!unreachables")

	c.Set(func(s *Settings) { s.Unreachable = []string{"zones/us-central1-b"} })
	c.want(list, 503)
	c.want(list+"?returnPartialSuccess=true", 200, "seen", "!hidden", `"unreachables":["zones/us-central1-b"]`)
	for _, code := range []string{"UNREACHABLE", "PARTIAL_SUCCESS"} {
		c.Set(func(s *Settings) { s.UnreachableWarning = code })
		c.want(list+"?returnPartialSuccess=true", 200, code, "!unreachables")
	}
}

func TestFilters(t *testing.T) {
	network := Network{Name: "main"}.ID()
	c := newClient(t, ComputeOperation{Name: "open", Target: network, Status: "RUNNING"}, ComputeOperation{Name: "closed", Target: network})
	list := func(filter string) string {
		return "GET " + computeURL + "global/operations?filter=" + url.QueryEscape(filter)
	}
	for _, filter := range []string{
		`status != DONE`, `(status = "PENDING") OR (status = "RUNNING")`, `(targetLink eq ".*/main") (status ne DONE)`,
	} {
		c.want(list(filter), 200, "open", "!closed")
	}
	for _, filter := range []string{`status`, `(status = DONE`, `status ~ DONE`, `(status = DONE) (name eq x)`} {
		c.want(list(filter), 400, "filter")
	}
}

func TestWritesAreRefusedAsGoogleRefuses(t *testing.T) {
	const (
		connections = "POST https://servicenetworking.googleapis.com/v1/services/servicenetworking.googleapis.com/connections"
		numbered    = `"projects/` + DefaultProjectNumber + `/global/networks/main"`
	)
	network := Network{Name: "main"}
	c := newClient(t, network, Firewall{Name: "ssh", Network: "main"}, Route{Name: "default-route-1", Network: "main"})
	c.want("POST "+computeURL+`global/networks {"name": "main"}`, 409, "alreadyExists")
	c.want("POST "+computeURL+`global/firewalls {"name": "x", "network": "projects/demo-project/global/networks/absent"}`, 404)
	c.want(connections+` {"network": "`+network.ID()+`"}`, 400, "project number")
	c.wantDone(connections+` {"network": `+numbered+`, "reservedPeeringRanges": ["absent"]}`, networkingURL, "not found")

	c.Put(SQLInstance{Name: "db", Network: "main"}, SQLOperation{Name: "backup", Instance: "db", Status: "RUNNING"})
	c.wantDone(connections+`/x {"consumerNetwork": `+numbered+`}`, networkingURL, `"code":9`, "still using this connection")
	c.want("DELETE "+sqlURL+"instances/db", 409, "operationInProgress")
	c.Put(SQLOperation{Name: "backup", Instance: "db"})
	c.wantDone("PATCH "+sqlURL+`instances/db {"settings": {"activationPolicy": "NEVER"}}`, sqlURL)
	c.want("GET "+sqlURL+"instances/db", 200, "NEVER", "RUNNABLE")
	c.wantDone("DELETE "+sqlURL+"instances/db", sqlURL)

	c.want("DELETE "+computeURL+"global/networks/main", 400, "resourceInUseByAnotherResource", "firewalls/ssh")
	c.wantDone("DELETE "+computeURL+"global/firewalls/ssh", computeURL+"global/")
	c.wantDone("DELETE "+computeURL+"global/networks/main", computeURL+"global/")
}
