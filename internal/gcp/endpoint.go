package gcp

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/input"
)

// versionSuffix matches the API version at the end of a <service>_custom_endpoint.
var versionSuffix = input.LazyRegexp(`/(?:compute/|sql/)?(?:v[0-9]\w*|beta|alpha)/$`)

// url returns the full URL for a path that is relative to the API's root. Custom endpoints take precedence.
func (s Settings) url(service Service, path string) string {
	for _, known := range servicesWithArgument {
		rest, sameVersion := strings.CutPrefix(path, known.basePath)
		if known.name == service.name && sameVersion && s.VersionedEndpoints[known] != "" {
			return s.VersionedEndpoints[known] + rest
		}
	}
	// An endpoint for one version of an API also serves its other versions, unless they have an argument of their own.
	if service.argumentPrefix == "" {
		for _, known := range servicesWithArgument {
			if known.name == service.name && s.VersionedEndpoints[known] != "" {
				return versionSuffix().ReplaceAllString(s.VersionedEndpoints[known], "/") + path
			}
		}
	}
	return cmp.Or(s.customRoot(service.name), service.rootIn(s.universe())) + path
}

// customRoot returns the URL that replaces the root of the named API, or "" if there is none.
func (s Settings) customRoot(name string) string {
	switch {
	case s.RootURLByAPI[name] != "":
		return withSlash(s.RootURLByAPI[name])
	case s.RootURL != "":
		return withSlash(s.RootURL) + name + "/"
	default:
		return ""
	}
}

func withSlash(root string) string { return strings.TrimSuffix(root, "/") + "/" }

// Universe returns the domain of Google's APIs, which is googleapis.com by default.
func (c *Client) Universe() string { return c.settings.universe() }

// RootURL returns the root of an API, with a final slash, and whether it is a custom endpoint.
func (c *Client) RootURL(service Service) (root string, custom bool) {
	root = c.settings.url(service, "")
	return root, root != service.rootIn(c.Universe())
}

// SplitCustomEndpointURL splits a URL that starts with a custom endpoint into the API's name and the path from the
// API's root. It returns false for any other URL.
func (c *Client) SplitCustomEndpointURL(link string) (api, path string, ok bool) {
	for _, known := range servicesWithArgument {
		endpoint := c.settings.VersionedEndpoints[known]
		if rest, ok := strings.CutPrefix(link, endpoint); ok && endpoint != "" {
			return known.name, known.basePath + rest, true
		}
	}
	// One root URL can be a prefix of another, so the longest match wins.
	matched := ""
	for _, name := range slices.Sorted(maps.Keys(c.settings.RootURLByAPI)) {
		root := c.settings.customRoot(name)
		if rest, ok := strings.CutPrefix(link, root); ok && len(root) > len(matched) {
			matched, api, path = root, name, rest
		}
	}
	if rest, ok := strings.CutPrefix(link, withSlash(c.settings.RootURL)); ok && c.settings.RootURL != "" && matched == "" {
		return strings.Cut(rest, "/")
	}
	return api, path, matched != ""
}

// CheckRootURL validates the URL that replaces an API's root. The error never quotes the URL, which may hold a
// password.
func CheckRootURL(root string) error {
	u, err := url.Parse(root)
	switch {
	case err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Host == "":
		return errors.New("must be an http or https URL")
	case u.User != nil || strings.ContainsAny(root, "?#"):
		return errors.New("must have no user name, query or fragment")
	}
	return nil
}

// CheckEndpoint validates a <service>_custom_endpoint. The error never quotes the URL.
func CheckEndpoint(endpoint string) error {
	if err := CheckRootURL(endpoint); err != nil {
		return err
	}
	if u, _ := url.Parse(endpoint); len(u.Path) < 3 || !strings.HasSuffix(u.Path, "/") {
		return errors.New("must end with the API's version and a slash, as " + Compute.DefaultEndpoint() + " does")
	}
	return nil
}
