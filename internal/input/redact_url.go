package input

import (
	"net/url"
	"slices"
	"strings"
)

// These patterns work on text, because a URL in a message may be malformed or cut short. None matches
// a value that starts with "$", which is a reference in a configuration.
var (
	// urlPassword runs to the last "@", since passwords are often not percent-encoded. Digits and then
	// a delimiter are a port.
	urlPassword = LazyRegexp(`(://[^\s/:\["']*:)(?:\d*[^\s\d/?#"',$]\S*|\d+)@`)
	// dsnPassword is the password of a MySQL data source name, which has no scheme.
	dsnPassword = LazyRegexp(`(\w:)[^\s$]\S*(@(?:tcp|unix)\()`)
	// urlInText has the groups scheme, user, host, path, and the query and fragment.
	urlInText    = LazyRegexp(`(://)([^\s/?#"'<>]*@)?([^\s/?#"'<>]*)([^\s?#"'<>]*)([^\s"'<>]*)`)
	urlParameter = LazyRegexp(`([?&;#])([^?&;#=/]+)=([^&;#$][^&;#]*)`)
)

// redactURLs hides the secrets of each URL in a message: its password, the values of parameters that have
// a secret's name, and a user, a segment of the path or a value that looks like a token.
func redactURLs(message string) string {
	if strings.Contains(message, "@") {
		message = urlPassword().ReplaceAllString(message, "${1}"+Redacted+"@")
		message = dsnPassword().ReplaceAllString(message, "${1}"+Redacted+"${2}")
	}
	if !strings.Contains(message, "://") {
		return message
	}
	return urlInText().ReplaceAllStringFunc(message, func(text string) string {
		address := strings.TrimRight(text, ".,:;")
		if !strings.Contains(address, "://") {
			return text
		}
		return redactURL(address) + text[len(address):]
	})
}

// redactURL takes a URL from its "://" on.
func redactURL(address string) string {
	parts := urlInText().FindStringSubmatch(address)
	user, host, path, query := parts[2], parts[3], parts[4], parts[5]
	if name, _, _ := strings.Cut(strings.TrimSuffix(user, "@"), ":"); LooksLikeToken(name) {
		user = Redacted + user[len(name):]
	}
	path, parameters, hasParameters := strings.Cut(path, ";")
	if hasParameters {
		query = ";" + parameters + query
	}
	return "://" + user + host + RedactPath(host, path) + urlParameter().ReplaceAllStringFunc(query, redactParameter)
}

func redactParameter(parameter string) string {
	name, value, _ := strings.Cut(parameter, "=")
	if IsSecretName(name) || LooksLikeToken(unescape(value)) {
		return name + "=" + Redacted
	}
	return parameter
}

// RedactPath hides the segments of a URL's escaped path that TokensInPath finds.
func RedactPath(host, path string) string {
	tokens := TokensInPath(host, path)
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if slices.Contains(tokens, segment) {
			segments[i] = Redacted
		}
	}
	return strings.Join(segments, "/")
}

// TokensInPath returns the segments of a URL's escaped path that look like tokens, as the last one of a
// webhook's URL does. A path of a Google API has none: it is a resource's name, which is often generated.
func TokensInPath(host, path string) []string {
	if strings.HasSuffix(host, ".googleapis.com") && strings.Contains(path, "/projects/") {
		return nil
	}
	var tokens []string
	previous := ""
	for segment := range strings.SplitSeq(path, "/") {
		named := IsSecretName(previous) && len(segment) >= minSecretLength && hasDigit(segment)
		if !strings.Contains(segment, "${") && (named || LooksLikeToken(unescape(segment))) {
			tokens = append(tokens, segment)
		}
		previous = segment
	}
	return tokens
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
