package netprobe

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// ParseProxy reads the URL of an HTTP or SOCKS5 proxy. With no scheme it is HTTP.
func ParseProxy(text string) (*url.URL, error) {
	u, err := input.ParseProxy(text)
	if err != nil {
		return nil, fmt.Errorf("the proxy %w", err)
	}
	return u, checkAuthority(u)
}

// proxyFor returns the proxy for a connection, or nil. The gate's proxy_url is always used.
// Otherwise the environment decides, as it does for curl; scheme is empty for bare TCP, which only
// ALL_PROXY covers. The connection is direct if NO_PROXY exempts any of the given names.
func proxyFor(named *url.URL, scheme string, names ...Address) (*url.URL, error) {
	if named != nil {
		return named, nil
	}
	variable := "ALL_PROXY"
	if specific := strings.ToUpper(scheme) + "_PROXY"; scheme != "" && getenv(specific) != "" {
		variable = specific
	}
	if getenv(variable) == "" {
		return nil, nil
	}
	// httpproxy is used only to match NO_PROXY, because it silently ignores a malformed proxy URL.
	match := (&httpproxy.Config{HTTPProxy: "proxy", NoProxy: noProxy()}).ProxyFunc()
	for _, name := range names {
		name.Host = strings.TrimSuffix(name.Host, ".")
		if via, err := match(&url.URL{Scheme: "http", Host: name.String()}); via == nil {
			return nil, err
		}
	}
	via, err := ParseProxy(getenv(variable))
	if err != nil {
		return nil, wait.Failedf("%s is not usable: %v", variable, err).Hintf("Correct the variable, or set proxy_url.").Err(nil)
	}
	return via, nil
}

// getenv prefers the name in upper case, as the other clients and providers do.
func getenv(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name))) }

// noProxy returns NO_PROXY in the form that httpproxy takes. As for curl, spaces also separate
// its entries, and ".example.com" covers example.com itself.
func noProxy() string {
	entries := strings.Fields(strings.ReplaceAll(getenv("NO_PROXY"), ",", " "))
	for i, entry := range entries {
		entries[i] = strings.Trim(entry, ".")
	}
	return strings.Join(entries, ",")
}
