package gcp

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

type namedItem struct{ Name string }

func listingOf(segments ...string) Call {
	return Call{Service: Compute, Path: resourcename.Path(append([]string{"projects", googlesim.DefaultProject}, segments...)...), What: "things"}
}

func pagedWorld(t *testing.T) (*googlesim.Sim, *Client) {
	t.Helper()
	sim, client := worldWithNetwork(t)
	sim.Put(googlesim.Network{Name: "other"}, googlesim.NEG{Name: "a", Zone: "us-central1-a"}, googlesim.NEG{Name: "b", Zone: "us-central1-b"})
	sim.Set(func(s *googlesim.Settings) { s.PageSize, s.EmptyPages = 1, true })
	return sim, client
}

func TestListingsReadPastEmptyPages(t *testing.T) {
	_, client := pagedWorld(t)
	if got, err := List[namedItem](t.Context(), client, listingOf("global", "networks")); err != nil || !slices.Equal(got, []namedItem{{"main"}, {"other"}}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := ListAggregated[namedItem](t.Context(), client, listingOf("aggregated", "networkEndpointGroups")); err != nil || !slices.Equal(got, []namedItem{{"a"}, {"b"}}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := List[namedItem](t.Context(), client, listingOf("global", "firewalls")); err != nil || len(got) != 0 {
		t.Errorf("got %v, %v, want an empty list", got, err)
	}
}

func TestAnUnreachableZoneMakesAListingIncomplete(t *testing.T) {
	for _, code := range []string{"", "UNREACHABLE", "PARTIAL_SUCCESS"} {
		sim, client := pagedWorld(t)
		sim.Set(func(s *googlesim.Settings) {
			s.Unreachable, s.UnreachableWarning = []string{"zones/us-central1-b"}, code
		})
		got, err := ListAggregated[namedItem](t.Context(), client, listingOf("aggregated", "networkEndpointGroups"))
		waittest.WantError(t, err, wait.Pending, "incomplete")
		if !slices.Equal(got, []namedItem{{"a"}}) {
			t.Errorf("%q: got %v, want what could be seen", code, got)
		}
	}
}

func TestResultsDroppedForQuotaMakeAListingIncomplete(t *testing.T) {
	const warning = `{"warning": {"code": "LIST_OVERHEAD_QUOTA_EXCEED"}}`
	for _, body := range []string{warning, `{"items": {"global": ` + warning + `}}`} {
		sim, client := worldWithNetwork(t)
		sim.Fail(computeAPI, googlesim.Raw(http.StatusOK, body), 1)
		_, err := ListAggregated[namedItem](t.Context(), client, listingOf("aggregated", "addresses"))
		if !waittest.WantError(t, err, wait.Pending, "incomplete").Pacing.Throttled {
			t.Errorf("%s does not back off", body)
		}
	}
}

func TestAFailedLaterPageIsPending(t *testing.T) {
	for _, fault := range []googlesim.Fault{googlesim.Status(404), googlesim.Refuse(400, "invalid", "Bad token"), googlesim.Status(503), googlesim.Drop()} {
		sim, client := pagedWorld(t)
		sim.Fail(googlesim.Match{Query: "pageToken"}, fault, 1)
		_, err := List[namedItem](t.Context(), client, listingOf("global", "networks"))
		if waittest.WantError(t, err, wait.Pending); IsNotFound(err) {
			t.Errorf("%v reads as absence", err)
		}
	}
}

func TestAListingThatNeverEndsIsCutOff(t *testing.T) {
	for cycle, want := range map[int]int{2: 3, 1 << 30: maxPages} {
		fetched := 0
		err := eachPage(listingOf(), func(Call) (page[[]namedItem], error) {
			fetched++
			return page[[]namedItem]{NextPageToken: fmt.Sprint(fetched % cycle)}, nil
		})
		if waittest.WantError(t, err, wait.Pending, "does not end"); fetched != want {
			t.Errorf("fetched %d pages, want %d", fetched, want)
		}
	}
}
