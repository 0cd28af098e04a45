package resource

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"terraform-provider-readiness/internal/input"
)

const (
	defaultAPIDomain = "googleapis.com"
	maxNameBytes     = 4096
	nameForms        = "a Terraform id such as projects/p/locations/l/instances/i, a self link, or a full resource name such as //redis.googleapis.com/projects/…"
)

var (
	versionPattern = input.LazyRegexp(`^(v\d[a-z0-9]{0,15}|alpha|beta)$`)
	hostPattern    = input.LazyRegexp(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
)

// parsedName is the name argument, split into its parts. Errors never quote the name, because it may be a URL with a
// password or a signature.
type parsedName struct {
	// scheme is empty for a full resource name. Both scheme and host are empty for a bare id.
	scheme, host string
	// segments are the unescaped segments of the path.
	segments []string
}

// CheckName validates the name argument, as far as is possible without the provider's settings.
func CheckName(text string) error {
	_, err := parseName(text)
	return err
}

func parseName(text string) (parsedName, error) {
	text = strings.TrimSpace(text)
	if location, ok := strings.CutPrefix(text, "gs://"); ok {
		text = "//storage." + defaultAPIDomain + "/b/" + strings.TrimSuffix(location, "/")
		if bucket, object, _ := strings.Cut(location, "/"); object != "" {
			text = "//storage." + defaultAPIDomain + "/b/" + bucket + "/o/" + url.PathEscape(object)
		}
	}
	switch {
	case len(text) > maxNameBytes:
		return parsedName{}, fmt.Errorf("the name has %d bytes, and the limit is %d", len(text), maxNameBytes)
	case strings.ContainsAny(text, "?#"):
		return parsedName{}, errors.New(`the name must not contain "?" or "#": put query parameters in query`)
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\\' }):
		return parsedName{}, errors.New("the name must not contain spaces, control characters or backslashes: it must be " + nameForms)
	}

	var name parsedName
	rest := strings.TrimPrefix(text, "/")
	if scheme, address, ok := strings.Cut(text, "//"); ok && !strings.Contains(scheme, "/") && (scheme == "" || strings.HasSuffix(scheme, ":")) {
		name.scheme = strings.ToLower(strings.TrimSuffix(scheme, ":"))
		name.host, rest, _ = strings.Cut(address, "/")
		name.host = strings.ToLower(name.host)
		if !slices.Contains([]string{"", "https", "http"}, name.scheme) || name.host == "" || strings.Contains(name.host, "@") {
			return parsedName{}, errors.New("a URL must start with https:// and a host, with no user name")
		}
	}
	var err error
	name.segments, err = splitPath(rest)
	return name, err
}

// splitPath returns the unescaped segments of a path.
func splitPath(path string) ([]string, error) {
	var segments []string
	for escaped := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
		segment, err := url.PathUnescape(escaped)
		if err != nil {
			return nil, errors.New(`the name has a "%" that does not start an escape: write it as %25`)
		}
		if segment == "" || segment == "." || segment == ".." {
			return nil, errors.New(`a part of the name is empty, "." or "..": it must be ` + nameForms)
		}
		segments = append(segments, segment)
	}
	return segments, nil
}

// CheckService validates the service argument.
func CheckService(service string) error {
	if !hostPattern().MatchString(service) {
		return errors.New("must be the name of an API, such as redis or redis.googleapis.com")
	}
	return nil
}

// CheckVersion validates the api_version argument.
func CheckVersion(version string) error {
	if !versionPattern().MatchString(version) {
		return errors.New("must be the version of an API, such as v1, v2beta1 or beta")
	}
	return nil
}

// CheckQueryKey rejects query parameters that change the HTTP method, the credentials, the response format or the
// page.
func CheckQueryKey(key string) error {
	reserved := []string{"", "alt", "callback", "access_token", "oauth_token", "bearer_token", "key", "httpmethod", "pagetoken", "page_token"}
	if strings.HasPrefix(key, "$") || slices.Contains(reserved, strings.ToLower(key)) {
		return fmt.Errorf("the parameter %q cannot be set: the gate makes a plain GET with the provider's credentials, and reads every page", key)
	}
	return nil
}
