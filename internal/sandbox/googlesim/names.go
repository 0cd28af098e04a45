package googlesim

import (
	"cmp"
	"strings"
)

const computeRoot = "https://www.googleapis.com/compute/v1/"

func projectPath(project string) string {
	return "projects/" + cmp.Or(project, DefaultProject)
}

// segment returns what follows a collection's name in a path, or "".
func segment(path, collection string) string {
	parts := strings.Split(relative(path), "/")
	for i := 0; i+1 < len(parts); i++ {
		if parts[i] == collection {
			return parts[i+1]
		}
		if parts[i] != "global" {
			i++ // Skip the name, which may be the same word as a collection.
		}
	}
	return ""
}

func lastSegment(path string) string {
	return path[strings.LastIndex(path, "/")+1:]
}

// relative cuts a link down to its part from "projects/" on.
func relative(link string) string {
	if i := strings.Index(link, "projects/"); i >= 0 {
		return link[i:]
	}
	return link
}

func isZone(location string) bool {
	return strings.Count(location, "-") >= 2
}

func regionOf(location string) string {
	if isZone(location) {
		return location[:strings.LastIndex(location, "-")]
	}
	return location
}

// scopeOf turns a zone, a region, or "" or "global" into a Compute scope.
func scopeOf(location string) string {
	switch {
	case location == "" || location == "global":
		return "global"
	case isZone(location):
		return "zones/" + location
	default:
		return "regions/" + location
	}
}

func computeID(project, location, collection, name string) string {
	return projectPath(project) + "/" + scopeOf(location) + "/" + collection + "/" + name
}

// splitComputeID takes projects/P/SCOPE/COLLECTION/NAME apart.
func splitComputeID(id string) (scope, collection string) {
	parts := strings.Split(id, "/")
	if len(parts) < 5 {
		return "", ""
	}
	return strings.Join(parts[2:len(parts)-2], "/"), parts[len(parts)-2]
}

// resolve turns a link, an id or a bare name into an id. A bare name is looked
// for in the given project and location.
func resolve(ref, project, location, collection string) string {
	switch {
	case ref == "" || strings.Contains(ref, "projects/"):
		return relative(ref)
	case strings.Contains(ref, "/"):
		return projectPath(project) + "/" + ref
	default:
		return computeID(project, location, collection, ref)
	}
}

func networkID(ref, project string) string {
	return resolve(ref, project, "global", "networks")
}

func subnetworkID(ref, project, location string) string {
	return resolve(ref, project, regionOf(cmp.Or(location, DefaultRegion)), "subnetworks")
}

// link is the form in which Compute's answers refer to an id.
func link(id string) string {
	if id == "" {
		return ""
	}
	return computeRoot + relative(id)
}

// each maps a slice.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
