package gcp

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// maxPages stops a listing that keeps returning page tokens. It allows for 100,000 resources.
const maxPages = 200

type page[Items any] struct {
	Items         Items    `json:"items"`
	NextPageToken string   `json:"nextPageToken"`
	Unreachables  []string `json:"unreachables"`
	Warning       warning  `json:"warning"`
	// SQLWarnings is how Cloud SQL says that a listing is partial.
	SQLWarnings []warning `json:"warnings"`
}

type warning struct {
	Code   string `json:"code"`
	Region string `json:"region"`
}

// partial reports whether the warning says that results are missing.
func (w warning) partial() bool { return w.Code == "UNREACHABLE" || w.Code == "PARTIAL_SUCCESS" }

// throttled reports whether results are missing because of Compute's quota for filtered lists.
func (w warning) throttled() bool { return w.Code == "LIST_OVERHEAD_QUOTA_EXCEED" }

// UnreachableScopes is the cause of the error for a listing that lacks only these zones and regions.
type UnreachableScopes []string

func (s UnreachableScopes) Error() string { return strings.Join(s, ", ") + " could not be reached" }

// List returns the items of every page. If the listing is incomplete, it returns an error and the items read so far.
func List[T any](ctx context.Context, c *Client, call Call) ([]T, error) {
	return ListUntil(ctx, c, call, func([]T) bool { return false })
}

// ListUntil is like List, but stops reading pages once done returns true for the items read so far.
func ListUntil[T any](ctx context.Context, c *Client, call Call, done func([]T) bool) ([]T, error) {
	var all []T
	err := eachPage(call, func(call Call) (page[[]T], error) {
		p, err := Get[page[[]T]](ctx, c, call)
		if all = append(all, p.Items...); done(all) {
			p.NextPageToken = ""
		}
		return p, err
	})
	return all, err
}

// ListAggregated is like List, for Compute's projects/{project}/aggregated/{kind}. An unreachable zone or region makes
// the listing incomplete.
func ListAggregated[T any](ctx context.Context, c *Client, call Call) ([]T, error) {
	type scopes map[string]map[string]json.RawMessage
	kind := path.Base(call.Path)
	// With returnPartialSuccess, Compute names an unreachable zone and still lists the other zones.
	call.Query = withParameter(call.Query, "returnPartialSuccess", "true")

	var all []T
	err := eachPage(call, func(call Call) (page[scopes], error) {
		p, err := Get[page[scopes]](ctx, c, call)
		for _, scope := range slices.Sorted(maps.Keys(p.Items)) {
			var (
				items        []T
				scopeWarning warning
			)
			if err := errors.Join(decodeIfSet(p.Items[scope][kind], &items), decodeIfSet(p.Items[scope]["warning"], &scopeWarning)); err != nil {
				return p, UnreadableResponse(call, err)
			}
			all = append(all, items...)
			if scopeWarning.partial() {
				p.Unreachables = append(p.Unreachables, scope)
			} else if scopeWarning.throttled() {
				p.Warning = scopeWarning
			}
		}
		return p, err
	})
	return all, err
}

func decodeIfSet[T any](raw json.RawMessage, into *T) error {
	if raw == nil {
		return nil
	}
	return json.Unmarshal(raw, into)
}

// eachPage calls fetch for each page, until a page has no next page token. An empty page does not end the listing. It
// returns an error if the listing is incomplete.
func eachPage[Items any](call Call, fetch func(Call) (page[Items], error)) error {
	var (
		unreachable []string
		partial     bool
		seen        = map[string]bool{}
	)
	for {
		p, err := fetch(call)
		if err != nil {
			if len(seen) > 0 {
				return laterPageError(call, err)
			}
			return err
		}
		if p.Warning.throttled() {
			verdict := wait.Pendingf("the listing of %s is incomplete: Compute's quota for filtered lists is used up", call.What).Hintf("Raise poll_interval.")
			verdict.Pacing.Throttled = true
			return verdict.Err(nil)
		}
		unreachable = append(unreachable, p.Unreachables...)
		for _, w := range p.SQLWarnings {
			if w.Code == "REGION_UNREACHABLE" {
				unreachable = append(unreachable, "regions/"+w.Region)
			}
		}
		partial = partial || p.Warning.partial()
		if p.NextPageToken == "" {
			break
		}
		if seen[p.NextPageToken] || len(seen) == maxPages-1 {
			return wait.Pendingf("the listing of %s does not end", call.What).
				Detailf("A listing may have %d pages, and must not repeat one.", maxPages).Err(nil)
		}
		seen[p.NextPageToken] = true
		call.Query = withParameter(call.Query, "pageToken", p.NextPageToken)
	}

	if len(unreachable) > 0 {
		slices.Sort(unreachable)
		unreachable = slices.Compact(unreachable)
		var cause error
		if !partial {
			cause = UnreachableScopes(unreachable)
		}
		return wait.Pendingf("the listing of %s is incomplete: %s could not be reached", call.What, strings.Join(unreachable, ", ")).Err(cause)
	}
	if partial {
		return wait.Pendingf("the listing of %s is incomplete", call.What).Err(nil)
	}
	return nil
}

// laterPageError makes a 400 or 404 on a later page pending. The cause is a stale page token, and not invalid input or
// a missing resource.
func laterPageError(call Call, err error) error {
	if apiErr, ok := errors.AsType[*Error](err); ok && (apiErr.Code == http.StatusBadRequest || apiErr.Code == http.StatusNotFound) {
		return wait.Pendingf("the listing of %s is incomplete: a later page was answered with %d", call.What, apiErr.Code).
			Detailf("%s", apiErr.Message).Err(nil)
	}
	return err
}

func withParameter(query url.Values, key, value string) url.Values {
	changed := url.Values{}
	maps.Copy(changed, query)
	changed.Set(key, value)
	return changed
}

// QuoteFilterValue returns text as a string literal for a Compute list filter.
func QuoteFilterValue(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
