package compute

import (
	"errors"
	"path"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

// missesOnlyOtherRegions reports whether a listing lacks only regions that cannot have a holder. The holders of a
// regional or zonal resource are global, or in its own region.
func missesOnlyOtherRegions(err error, resources []resourcename.Name) bool {
	scopes, ok := errors.AsType[gcp.UnreachableScopes](err)
	return ok && !slices.ContainsFunc(scopes, func(scope string) bool {
		missing := regionOfScope(scope)
		return missing == "" || slices.ContainsFunc(resources, func(r resourcename.Name) bool {
			region := regionOfScope(r.Scope)
			return region == "" || region == missing
		})
	})
}

// regionOfScope returns the region of "regions/r" or "zones/z", and "" for anything else.
func regionOfScope(scope string) string {
	level, location := path.Split(scope)
	lastDash := strings.LastIndex(location, "-")
	switch {
	case level == "regions/":
		return location
	case level == "zones/" && lastDash > 0:
		return location[:lastDash]
	default:
		return ""
	}
}
