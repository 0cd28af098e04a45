package resourcename

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/input"
)

// Name identifies a resource. Two complete Names of one resource are equal, unless one has the
// project's id and the other its number.
type Name struct {
	Project string
	// Scope is "global", "regions/R" or "zones/Z" for Compute, "locations/L" for GKE, and
	// empty for Cloud SQL.
	Scope string
	Kind  Kind
	Name  string
	// Cluster is set for a node pool.
	Cluster string
}

// Place is the project and the location that a gate's own arguments give. Either may be empty.
type Place struct{ Project, Location string }

// Defaults are the provider's project, region and zone. Any may be empty.
type Defaults struct{ Project, Region, Zone string }

var (
	namePattern = input.LazyRegexp(`^[a-z0-9]([-a-z0-9]{0,96}[a-z0-9])?$`)
	// The id of a legacy project starts with a domain and a colon.
	projectPattern = input.LazyRegexp(`^([a-z0-9][-a-z0-9.]{0,62}:)?[a-z0-9][-a-z0-9]{0,62}$`)
	numberPattern  = input.LazyRegexp(`^[0-9]+$`)
	// locationLink matches the id or self link of a region or zone.
	locationLink = input.LazyRegexp(`(?:^|/)(?:regions|zones|locations)/([^/]+)$`)
	zonePattern  = input.LazyRegexp(`-[a-z]$|-ai[0-9]+[a-z]$`)
)

// Parse parses a Terraform id, a self link, a relative name or a bare name as one of the wanted kinds. Parts that the
// text leaves out stay empty, for Resolve to fill in. A bare name is accepted only if exactly one kind is wanted.
func Parse(text string, wanted ...Kind) (Name, error) {
	if namePattern().MatchString(text) {
		if len(wanted) != 1 {
			return Name{}, fmt.Errorf("%q does not say what kind of resource it names: pass its id or self link", text)
		}
		return Name{Kind: wanted[0], Name: text}, nil
	}
	name, ok := ParseLink(text)
	if !ok {
		name, ok = parseShortName(text, wanted)
	}
	switch {
	case !ok:
		return Name{}, fmt.Errorf("%q is not a name, id or self link: pass %s", text, sources(wanted))
	case !slices.Contains(wanted, name.Kind) || (name.Kind == SQLInstances && name.Scope != ""):
		return Name{}, wrongKind(text, name, wanted)
	case !name.Kind.allowedIn(name.Scope):
		return Name{}, fmt.Errorf("%q has a location that is not valid for %s: pass %s", text, describe(name), sources(wanted))
	}
	return name, nil
}

// ParseLink parses a URL or relative name of any kind, as found in Google's responses. It drops the host and API
// version, so that no request is ever sent to a host named in a link.
func ParseLink(link string) (Name, bool) {
	rest := strings.Split(link, "/")
	if start := slices.Index(rest, "projects"); start >= 0 && (strings.Contains(link, "//") || rest[0] == "") {
		rest = rest[start:]
	}
	var name Name
	if len(rest) > 2 && rest[0] == "projects" {
		if name.Project, rest = rest[1], rest[2:]; !projectPattern().MatchString(name.Project) {
			return Name{}, false
		}
	}
	switch {
	case len(rest) > 2 && rest[0] == Global:
		name.Scope, rest = Global, rest[1:]
	case len(rest) > 3 && slices.Contains([]string{Regions, Zones, Locations}, rest[0]) && namePattern().MatchString(rest[1]):
		name.Scope, rest = rest[0]+"/"+rest[1], rest[2:]
	case name.Project == "":
		return Name{}, false
	}
	if len(rest) == 4 && Kind(rest[0]) == Clusters && Kind(rest[2]) == NodePools && namePattern().MatchString(rest[1]) {
		name.Cluster, rest = rest[1], rest[2:]
	}
	if len(rest) != 2 || rest[0] == "" || !namePattern().MatchString(rest[1]) {
		return Name{}, false
	}
	name.Kind, name.Name = Kind(rest[0]), rest[1]
	if (name.Kind == Clusters || name.Kind == NodePools) && name.Location() != "" {
		name.Scope = Locations + "/" + name.Location() // A zonal cluster's links say "zones".
	}
	return name, true
}

// Resolve fills in the missing parts of n from the gate's arguments, and then from the provider's defaults. A backend
// service with no location is global. An argument that contradicts n is an error.
func (n Name) Resolve(place Place, defaults Defaults) (Name, error) {
	place.Location = locationName(place.Location)
	if place.Project != "" && n.Project != "" && !MaybeSameProject(place.Project, n.Project) {
		return Name{}, fmt.Errorf("%s is in project %q, but project is %q: leave project out", n.What(), n.Project, place.Project)
	}
	if place.Location != "" && n.Scope != "" && place.Location != cmp.Or(n.Location(), Global) {
		return Name{}, fmt.Errorf("%s is in %s, not in %s", n.What(), cmp.Or(n.Location(), "the global scope"), place.Location)
	}
	if n.Project = cmp.Or(n.Project, place.Project, defaults.Project); n.Project == "" {
		return Name{}, fmt.Errorf("%s has no project: pass its id, or set project here, in the provider's google block or in GOOGLE_PROJECT", n.What())
	}
	if err := CheckProject(n.Project); err != nil {
		return Name{}, err
	}
	if n.Scope != "" || n.Kind == SQLInstances {
		return n, nil
	}

	location := place.Location
	switch kinds[n.Kind].scopes[0] {
	case Global:
		location = cmp.Or(location, Global)
	case Regions:
		location = cmp.Or(location, defaults.Region)
	case Zones:
		location = cmp.Or(location, defaults.Zone)
	default:
		// google_container_cluster also prefers the region to the zone.
		location = cmp.Or(location, defaults.Region, defaults.Zone)
	}
	if location = locationName(location); location == "" {
		return Name{}, fmt.Errorf("%s has no location: pass its id, or set the location here, or a zone or region in the provider's google block", n.What())
	}
	if err := CheckLocation(location); err != nil {
		return Name{}, err
	}
	if n.Scope = scopeOf(n.Kind, location); !n.Kind.allowedIn(n.Scope) {
		return Name{}, fmt.Errorf("%s cannot be in %s", n.What(), n.Scope)
	}
	return n, nil
}

// Resolve parses text as one of the wanted kinds, and completes it as Name.Resolve does.
func Resolve(text string, place Place, defaults Defaults, wanted ...Kind) (Name, error) {
	name, err := Parse(text, wanted...)
	if err != nil {
		return Name{}, err
	}
	return name.Resolve(place, defaults)
}

func scopeOf(kind Kind, location string) string {
	switch {
	case location == Global:
		return Global
	case kind.allowedIn(Locations):
		return Locations + "/" + location
	case zonePattern().MatchString(location):
		return Zones + "/" + location
	default:
		return Regions + "/" + location
	}
}

// Location is the zone or region, or empty if there is none.
func (n Name) Location() string {
	_, location, _ := strings.Cut(n.Scope, "/")
	return location
}

// String is the relative name: projects/P/global/networks/N.
func (n Name) String() string { return strings.Join(n.segments(), "/") }

// Path is the relative name, escaped for a Call.
func (n Name) Path() string { return Path(n.segments()...) }

// What names the resource in a message: network "main".
func (n Name) What() string { return fmt.Sprintf("%s %q", n.Kind.Noun(), n.Name) }

func (n Name) segments() []string {
	segments := []string{"projects", n.Project}
	if n.Scope != "" {
		segments = append(segments, strings.SplitN(n.Scope, "/", 2)...)
	}
	if n.Cluster != "" {
		segments = append(segments, string(Clusters), n.Cluster)
	}
	return append(segments, string(n.Kind), n.Name)
}

// MaybeSameProject reports whether a and b can be one project: they are equal, or one is an
// id and the other a number.
func MaybeSameProject(a, b string) bool {
	return a == b || numberPattern().MatchString(a) != numberPattern().MatchString(b)
}

// CheckProject validates a project's id or number.
func CheckProject(project string) error {
	if !projectPattern().MatchString(project) {
		return fmt.Errorf("%q is not a project's id or number: pass the project_id of a google_project", project)
	}
	return nil
}

// locationName returns the name of a zone or region, given its name, id or self link.
func locationName(location string) string {
	if match := locationLink().FindStringSubmatch(location); match != nil {
		return match[1]
	}
	return location
}

// CheckLocation validates the name, id or self link of a zone or region.
func CheckLocation(location string) error {
	if !namePattern().MatchString(locationName(location)) {
		return fmt.Errorf("%q is not the name of a region or zone, such as us-central1 or us-central1-a", location)
	}
	return nil
}

// CheckZone validates the name of a zone.
func CheckZone(zone string) error {
	if !namePattern().MatchString(zone) || !zonePattern().MatchString(zone) {
		return fmt.Errorf("%q is not the name of a zone, such as us-central1-a", zone)
	}
	return nil
}

// CheckName validates a resource's bare name.
func CheckName(name string) error {
	if !namePattern().MatchString(name) {
		return fmt.Errorf("%q is not a name: use only lower-case letters, digits and hyphens", name)
	}
	return nil
}

// Path joins segments, escaping each so that it cannot change the rest of the path.
func Path(segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
		if segment == "." || segment == ".." {
			escaped[i] = strings.Repeat("%2E", len(segment))
		}
	}
	return strings.Join(escaped, "/")
}

// IsNumber reports whether text is all digits, as a project's number is.
func IsNumber(text string) bool { return numberPattern().MatchString(text) }
