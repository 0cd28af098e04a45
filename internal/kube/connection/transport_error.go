package connection

import (
	"context"
	"net/http"
	"net/url"

	"terraform-provider-readiness/internal/neterr"
	"terraform-provider-readiness/internal/wait"
)

const routeHint = "If the cluster is up, check that Terraform has a route to it: authorized networks, a VPN, or proxy_url."

var transportAdvice = neterr.Advice{
	Denied: []neterr.Kind{neterr.ClientCertRefused, neterr.WrongName, neterr.Expired, neterr.Untrusted},
	Hints: map[neterr.Kind]string{
		neterr.NameNotFound:      "A new name can take minutes to propagate, and a private one resolves only inside its network.",
		neterr.LookupFailed:      "Check the DNS servers of the machine that runs Terraform.",
		neterr.Timeout:           routeHint,
		neterr.Refused:           "The API server may be starting or restarting. " + routeHint,
		neterr.NoRoute:           routeHint,
		neterr.Closed:            "The API server may be restarting, or a load balancer has no server behind it yet.",
		neterr.Proxy:             "Check proxy_url, or HTTPS_PROXY.",
		neterr.NotTLS:            "Check the port, or write the host with http://.",
		neterr.ClientCertRefused: "Check that client_certificate was issued for this cluster and has not expired.",
		neterr.WrongName:         "Use one of those names as the host, or as tls_server_name.",
		neterr.Expired:           "Check the clock of the machine that runs Terraform, and the cluster's certificates.",
		neterr.Untrusted: "A re-created cluster has a new CA: check that cluster_ca_certificate is this cluster's. " +
			"A host with a publicly trusted certificate, such as GKE's DNS endpoint, takes the system roots and not the cluster CA: leave cluster_ca_certificate out.",
	},
}

// JudgeTransport returns the verdict for a request to host that got no response.
func JudgeTransport(host string, err error) wait.Verdict { return transportAdvice.Verdict(host, err) }

// judgeTunnel turns a proxy's refusal into a verdict; net/http would keep only its status text.
func judgeTunnel(_ context.Context, proxy *url.URL, request *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	verdict := wait.Pendingf("proxy %s answers %d for %s", proxy.Host, response.StatusCode, request.Host)
	if response.StatusCode == http.StatusProxyAuthRequired || response.StatusCode == http.StatusForbidden {
		verdict.State = wait.Denied
		verdict.Hint = "Check the proxy's credentials, and that it allows this host."
	}
	return verdict.Err(nil)
}
