package resource

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/wait"
)

// maxPages stops a list that keeps returning page tokens.
const maxPages = 100

// unreachableFields are the fields in which a list response names the locations that it could not read.
var unreachableFields = []string{"unreachable", "unreachables", "unreachableLocations", "unreachableResources", "failedLocations", "missingZones"}

// readPages returns every page of a response merged into one, and the number of requests that it made. Unless
// needsEveryLocation is set, it asks for and accepts a response that leaves out an unreachable location.
func readPages(ctx context.Context, client *gcp.Client, call gcp.Call, needsEveryLocation bool) (map[string]any, int, error) {
	merged := map[string]any{}
	query := url.Values{}
	if !needsEveryLocation {
		query.Set("returnPartialSuccess", "true")
	}
	maps.Copy(query, call.Query)
	call.Query = query
	for pages := 1; ; pages++ {
		page, err := readPage(ctx, client, call)
		if err != nil && pages > 1 {
			// A page token that has expired is neither the user's mistake nor a missing resource.
			verdict := wait.VerdictOf(err)
			verdict.State, verdict.Cause, verdict.Reason = wait.Pending, 0, "a later page of the list could not be read: "+verdict.Reason
			err = verdict.Err(nil)
		}
		if err == nil && needsEveryLocation {
			err = checkComplete(page)
		}
		if err != nil {
			return nil, pages, err
		}

		token := textAt(page, "nextPageToken")
		delete(page, "nextPageToken")
		merge(merged, page)
		switch {
		case token == "":
			return merged, pages, nil
		case token == query.Get("pageToken"):
			return nil, pages, wait.Pendingf("the list does not end: Google repeats a page").Err(nil)
		case pages == maxPages:
			return nil, pages, wait.Failedf("the list has more than %d pages, which is the limit", maxPages).
				Hintf("Set a filter or a larger page size in query.").Err(nil)
		}
		query.Set("pageToken", token)
	}
}

// readPage keeps integers as integers. As floats, CEL would refuse to add them to a literal such as 1.
func readPage(ctx context.Context, client *gcp.Client, call gcp.Call) (page map[string]any, err error) {
	body, err := gcp.Get[json.RawMessage](ctx, client, call)
	if err == nil {
		err = kjson.Unmarshal(body, &page)
	}
	return page, err
}

// checkComplete returns an error if Google says that a page leaves something out.
func checkComplete(page map[string]any) error {
	for _, field := range unreachableFields {
		if _, isList := page[field].([]any); isList && textAt(page, field) != Unset {
			return wait.Pendingf("the response is incomplete: %s could not be reached", wait.OneLine(strings.Join(textsAt(page, field+".*"), ", "))).Err(nil)
		}
	}
	// Compute has a warning for the page, and in an aggregated list one for each zone.
	for _, code := range append(textsAt(page, "warning.code"), textsAt(page, "items.*.warning.code")...) {
		if slices.Contains([]string{"UNREACHABLE", "PARTIAL_SUCCESS", "LIST_OVERHEAD_QUOTA_EXCEED"}, code) {
			return wait.Pendingf("the response is incomplete: Google warns of %s", code).Err(nil)
		}
	}
	return nil
}

// merge adds a page to the earlier ones. It joins lists, also inside maps such as an aggregated list's items.
func merge(into, page map[string]any) {
	for key, value := range page {
		switch earlier := into[key].(type) {
		case []any:
			more, _ := value.([]any)
			into[key] = append(earlier, more...)
		case map[string]any:
			more, _ := value.(map[string]any)
			merge(earlier, more)
		default:
			into[key] = value
		}
	}
}
