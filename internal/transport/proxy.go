package transport

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

// ProxyFromEnvironment chooses the proxy that kubectl and the other providers would use, from
// HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Unlike the function of net/http, it reads them on each call.
func ProxyFromEnvironment(request *http.Request) (*url.URL, error) {
	// As in net/http, the upper-case name wins. In httpproxy the lower-case one would.
	config := httpproxy.FromEnvironment()
	config.HTTPSProxy = cmp.Or(os.Getenv("HTTPS_PROXY"), config.HTTPSProxy)
	config.HTTPProxy = cmp.Or(os.Getenv("HTTP_PROXY"), config.HTTPProxy)
	config.NoProxy = cmp.Or(os.Getenv("NO_PROXY"), config.NoProxy)
	return config.ProxyFunc()(request.URL)
}

// IsSOCKS reports whether via is a SOCKS proxy.
func IsSOCKS(via *url.URL) bool { return strings.HasPrefix(via.Scheme, "socks") }

var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// proxyAddress returns the host and port of a proxy. Messages use it, since the URL may hold a password.
func proxyAddress(via *url.URL) string {
	return net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), proxyPorts[via.Scheme]))
}

// checkTunnel judges a proxy's response to CONNECT, of which net/http would keep only the status text.
func checkTunnel(_ context.Context, via *url.URL, request *http.Request, response *http.Response) error {
	status := response.StatusCode
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusProxyAuthRequired:
		return proxyDenial(via)
	case status == http.StatusForbidden:
		return wait.Deniedf("proxy %s does not allow a connection to %s (403)", proxyAddress(via), request.Host).
			Hintf("Allow that host and port in the proxy. If the proxy is not the way to this host, add the host to NO_PROXY.").Err(nil)
	}
	verdict := wait.Pendingf("proxy %s could not connect to %s: HTTP %d %s", proxyAddress(via), request.Host, status, http.StatusText(status)).
		Hintf("If the proxy is not the way to this host, add the host to NO_PROXY.")
	return WithRetryAfter(verdict, status, response.Header).Err(nil)
}

// judgeProxyError adds a verdict to an error of net/http or of the SOCKS library, if it is about the proxy.
func judgeProxyError(via *url.URL, target string, err error) error {
	op, ok := errors.AsType[*net.OpError](err)
	if !ok || (op.Op != "proxyconnect" && op.Op != "socks connect") {
		return err
	}
	// The SOCKS library has no error types, so its text is all there is to test.
	text := op.Err.Error()
	if op.Op == "socks connect" && (strings.Contains(text, "authentication") || strings.Contains(text, "username/password")) {
		return proxyDenial(via)
	}
	if reply, ok := strings.CutPrefix(text, "unknown error "); ok {
		return wait.Pendingf("proxy %s could not connect to %s: %s", proxyAddress(via), target, reply).Err(err)
	}
	return proxyFailure(via, op.Err)
}

// proxyFailure is the error for a proxy that gave no answer. It says nothing of the route to the target.
func proxyFailure(via *url.URL, err error) error {
	verdict := neterr.Advice{}.Verdict("proxy "+proxyAddress(via), err)
	verdict.Cause &^= wait.Unreachable
	return verdict.Hintf("Check the proxy, which comes from proxy_url or from a variable such as HTTPS_PROXY.").Err(err)
}

func proxyDenial(via *url.URL) error {
	reason := "refused the credentials"
	if via.User == nil {
		reason = "wants credentials"
	}
	if !IsSOCKS(via) {
		reason += " (407)"
	}
	return wait.Deniedf("proxy %s %s", proxyAddress(via), reason).
		Hintf("Put the user and password, percent-encoded, in the proxy's URL, which comes from proxy_url or from a variable such as HTTPS_PROXY.").Err(nil)
}
