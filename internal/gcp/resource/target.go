package resource

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
)

// Address holds the arguments that say what to read.
type Address struct {
	Name, Service, Version string
}

// ArgumentError is a mistake in one of the arguments of an Address.
type ArgumentError struct {
	Argument string
	Err      error
}

func (e *ArgumentError) Error() string { return e.Err.Error() }

// Target is the URL to GET. It holds only the subdomain and not the full host name, so that no argument can send a
// request outside the universe domain.
type Target struct {
	// API is the API's name, such as "redis".
	API string
	// Subdomain is the API's name, or a regional form of it such as "us-central1-aiplatform".
	Subdomain string
	// Prefix ends in the API's version: "v1", "compute/v1".
	Prefix string

	name []string
	kind kind
	// queryProject is the project of a kind that takes it as the parameter projectId, and not in its path.
	queryProject string
	// meanings are the targets that an ambiguous id can stand for, in the order in which they are tried.
	meanings []Target
}

// Locate works out the API, the host and the URL path of an address. It does no I/O,
// and its error is an *ArgumentError.
func Locate(address Address, client *gcp.Client) (Target, error) {
	t, err := targetFromName(address.Name, client)
	if err != nil {
		return Target{}, &ArgumentError{"name", err}
	}
	if t.API == "" && address.Service == "" && isProjectServiceID(t.name) {
		address.Service = "serviceusage"
	}
	if err := t.setService(address.Service, client.Universe()); err != nil {
		return Target{}, &ArgumentError{"service", err}
	}
	project := client.Defaults().Project
	if t.Prefix == "" && t.API == "spanner" && len(t.name) == 2 && t.name[0] != "projects" {
		for _, name := range spannerNames(t.name, project) {
			meaning := Target{API: t.API, Subdomain: t.Subdomain, name: name}
			meaning.kind, meaning.Prefix = selectKind(t.API, kindsOf(t.API, name), address.Version)
			t.meanings = append(t.meanings, meaning)
		}
		return t, nil
	}
	if t.Prefix == "" {
		t.name = fromTerraformID(t.API, t.name, project)
	}
	if t.API == "storagetransfer" {
		t.name, t.queryProject = transferJob(t.name, project)
	}
	// The ids of BigLake's catalogs, such as hive/v1beta/projects/…, start with their own version.
	if t.Prefix == "" && t.API == "biglake" && len(t.name) > 2 && versionPattern().MatchString(t.name[1]) {
		if err := t.cutPrefix(); err != nil {
			return Target{}, &ArgumentError{"name", err}
		}
	}
	kinds := kindsOf(t.API, t.name)
	if len(t.name) == 1 && kinds == nil && t.Prefix == "" {
		return Target{}, &ArgumentError{"name", errors.New("a bare name does not say where the resource is: pass its self_link, or its path, such as projects/p/instances/i")}
	}

	version := address.Version
	if t.Prefix != "" && (version == "" || version == t.version()) {
		version = t.version()
	} else {
		t.Prefix = ""
	}
	var prefix string
	if t.kind, prefix = selectKind(t.API, kinds, version); t.Prefix == "" {
		t.Prefix = prefix
	}
	// A custom method such as ":access" answers with something other than the resource.
	if customMethod().MatchString(t.name[len(t.name)-1]) {
		t.kind.rule, t.kind.list = nil, false
	}
	if t.Subdomain == t.API || t.Subdomain == "" {
		t.Subdomain = subdomain(t.API, t.Prefix, t.idAfter("locations"))
	}
	return t, nil
}

var customMethod = input.LazyRegexp(`:[a-z][A-Za-z]+$`)

// targetFromName returns the parts of a Target that the name argument gives. Prefix is set only if the name is a URL.
func targetFromName(text string, client *gcp.Client) (Target, error) {
	name, err := parseName(text)
	t := Target{name: name.segments}
	if err != nil || name.host == "" {
		return t, err
	}
	var ok bool
	if name.scheme == "" {
		if t.Subdomain, ok = cutDomain(name.host, client.Universe(), defaultAPIDomain); !ok {
			return t, fmt.Errorf("a full resource name must start with the name of an API, as in //redis.%s/", defaultAPIDomain)
		}
		t.API = apiOf(t.Subdomain)
		return t, nil
	}

	if api, rest, ok := client.SplitCustomEndpointURL(strings.TrimSpace(text)); ok && hostPattern().MatchString(api) {
		t.API = api
		if t.name, err = splitPath(rest); err != nil {
			return t, err
		}
		return t, t.cutPrefix()
	}
	if t.Subdomain, ok = cutDomain(strings.TrimSuffix(name.host, ":443"), client.Universe()); !ok || name.scheme != "https" {
		return t, fmt.Errorf("the Google token is sent only to https:// hosts under %s and to custom endpoints, and this URL is neither. "+
			"To wait for another server, use readiness_http", client.Universe())
	}
	// Self links of the oldest APIs share the host www, and have the API in the path.
	if t.Subdomain == "www" {
		t.Subdomain = strings.Replace(t.name[0], "sql", "sqladmin", 1)
		if !hostPattern().MatchString(t.Subdomain) || versionPattern().MatchString(t.Subdomain) {
			return t, errors.New("a URL on the host www must have the name of an API before the version")
		}
	}
	t.API = apiOf(t.Subdomain)
	return t, t.cutPrefix()
}

// cutPrefix moves the start of a URL's path, up to the version, from the name to Prefix.
func (t *Target) cutPrefix() error {
	end := slices.IndexFunc(t.name, versionPattern().MatchString) + 1
	if end == 0 || end == len(t.name) || slices.Contains(t.name[:end], "projects") {
		return errors.New("the URL must have an API version and then a resource, as in https://redis.googleapis.com/v1/projects/…")
	}
	t.Prefix, t.name = resourcename.Path(t.name[:end]...), t.name[end:]
	return nil
}

// cutDomain returns the part of a host name that is before one of the domains.
func cutDomain(host string, domains ...string) (string, bool) {
	for _, domain := range domains {
		if label, ok := strings.CutSuffix(host, "."+domain); ok && hostPattern().MatchString(label) {
			return label, true
		}
	}
	return host, false
}

// apiOf returns the API's name from a subdomain such as "redis", "us-central1-aiplatform" or
// "secretmanager.us-east1.rep".
func apiOf(subdomain string) string {
	label, _, _ := strings.Cut(subdomain, ".")
	return label[strings.LastIndex(label, "-")+1:]
}

func (t *Target) setService(service, universe string) error {
	if service == "" {
		if t.API != "" {
			return nil
		}
		message := "service is required, because an id does not say which API it belongs to"
		if apis := apisMatching(t.name); apis != nil {
			message += ". These APIs have such a name: " + formatAPIs(apis)
		}
		return errors.New(message)
	}
	label, hasDomain := cutDomain(service, universe, defaultAPIDomain)
	if !hostPattern().MatchString(label) || (!hasDomain && strings.Contains(label, ".")) {
		return fmt.Errorf("service must be the name of an API, such as redis or redis.%s", defaultAPIDomain)
	}
	if t.API != "" && t.API != apiOf(label) {
		return fmt.Errorf("service is %s, but name belongs to %s: leave service out", apiOf(label), t.API)
	}
	if t.API == "" {
		t.API, t.Subdomain = apiOf(label), label
	}
	return nil
}

// Path is the URL's path from the root of the API's host, escaped and with no leading slash.
func (t Target) Path() string { return t.Prefix + "/" + resourcename.Path(t.name...) }

// String is the full resource name.
func (t Target) String() string {
	return "//" + t.API + "." + defaultAPIDomain + "/" + resourcename.Path(t.name...)
}

func (t Target) version() string { return path.Base(t.Prefix) }

// idAfter returns the id that follows a collection in the name, or "".
func (t Target) idAfter(collection string) string {
	if i := slices.Index(t.name, collection); i >= 0 && i+1 < len(t.name) {
		return t.name[i+1]
	}
	return ""
}

// collection is the collection that the target is in, such as "instances".
func (t Target) collection() string { return t.name[max(len(t.name)-2, 0)] }
