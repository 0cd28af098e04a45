package netprobe

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/transport"
)

var (
	// Host names may not contain underscores, but service records and Docker networks use them, so they are allowed.
	nameProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	namePattern = input.LazyRegexp(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?$`)
	// No top-level domain is a number, so a name that matches this is a mistyped IPv4 address.
	numberPattern = input.LazyRegexp(`^[0-9.]+$`)

	errPort = errors.New("the port must be a number from 1 to 65535")
)

const maxNameLength = 253

// asciiName returns a domain name in lower case and Punycode, and whether it is one.
func asciiName(text string) (string, bool) {
	name, err := nameProfile.ToASCII(text)
	return name, err == nil && len(strings.TrimSuffix(name, ".")) <= maxNameLength &&
		namePattern().MatchString(name) && !numberPattern().MatchString(name)
}

// ParseHost returns a host name or IP address in canonical form, without brackets.
func ParseHost(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		// Go would take an empty host for this machine.
		return "", errors.New("the host is empty")
	}
	if ip, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")); err == nil {
		if ip.Unmap().IsUnspecified() {
			return "", errors.New("the unspecified address (0.0.0.0 or ::) names no host")
		}
		return ip.String(), nil
	}
	if name, ok := asciiName(text); ok {
		return name, nil
	}
	return "", errors.New("the host must be a name or an IP address alone, such as db.example.com or 192.0.2.7")
}

// Address is a host, and a port unless the caller has a default.
type Address struct {
	Host string
	Port string
}

// ParseAddress reads "host" or "host:port".
func ParseAddress(text string) (Address, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsAny(text, "/@") {
		return Address{}, errors.New(`an address is "host" or "host:port", with no scheme, user or path`)
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = text, ""
	} else if !validPort(port) {
		return Address{}, errPort
	}
	host, err = ParseHost(host)
	return Address{Host: host, Port: port}, err
}

func (a Address) String() string {
	if a.Port == "" {
		return a.Host
	}
	return net.JoinHostPort(a.Host, a.Port)
}

func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// ParseURL reads an http or https URL.
func ParseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if lower := strings.ToLower(text); !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://") {
		return nil, errors.New("the URL must start with http:// or https://")
	}
	u, err := url.Parse(escapeURL(text))
	if err != nil {
		return nil, errors.New("this is not a URL; look for spaces, a bad port, or special characters in a password that are not percent-encoded")
	}
	// Resolving removes "." and ".." from the path.
	return u.ResolveReference(u), checkAuthority(u)
}

var (
	// urlParts has the groups scheme and authority, path, and query. It also matches a relative URL.
	urlParts = input.LazyRegexp(`^((?:[^/?#]*:)?//[^/?#]*)?([^?#]*)([^#]*)`)
	// pathEscapes matches an escape, and what Go refuses in a path, or would escape along with a "%2F" beside it.
	pathEscapes = input.LazyRegexp(`%[[:xdigit:]]{2}|[% "<>\\^\x60{|}[:^ascii:]]`)
	// queryEscapes matches what would break the request line, since Go sends a query as it stands.
	queryEscapes = input.LazyRegexp(`[ [:^ascii:]]`)
)

// escapeURL percent-encodes what people and servers leave unencoded in a URL, and drops its fragment.
func escapeURL(text string) string {
	escape := func(match string) string {
		if len(match) > 1 && match[0] == '%' {
			return match
		}
		return url.PathEscape(match)
	}
	parts := urlParts().FindStringSubmatch(text)
	return parts[1] + pathEscapes().ReplaceAllStringFunc(parts[2], escape) + queryEscapes().ReplaceAllStringFunc(parts[3], escape)
}

func checkAuthority(u *url.URL) error {
	if u.Port() != "" && !validPort(u.Port()) {
		return errPort
	}
	_, err := ParseHost(u.Hostname())
	return err
}

// DisplayURL returns u without the parts that may be secret: user, password, query, fragment, and tokens in its path.
func DisplayURL(u *url.URL) string {
	// A path parameter, as in ";jsessionid=…", can hold a secret as a query can.
	path, _, _ := strings.Cut(u.EscapedPath(), ";")
	return u.Scheme + "://" + u.Host + input.RedactPath(u.Host, path)
}

// AddURLSecrets registers the secrets in a URL, so that later messages redact them. A server may echo them
// in a field that an expression names, and such fields are shown.
func AddURLSecrets(u *url.URL) {
	if u.User != nil {
		password, _ := u.User.Password()
		input.AddSecret(password)
		input.AddSecret(transport.BasicAuth(u.User))
	}
	for _, token := range input.TokensInPath(u.Host, u.EscapedPath()) {
		input.AddSecret(token)
	}
	for name, values := range u.Query() {
		for _, value := range values {
			if input.MayBeSecret(name, value) {
				input.AddSecret(value)
			}
		}
	}
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// addressOf returns where a URL that has passed checkAuthority points.
func addressOf(u *url.URL) Address {
	host, _ := ParseHost(u.Hostname())
	return Address{Host: host, Port: cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}
