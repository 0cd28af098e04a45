package apiserver

import (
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
