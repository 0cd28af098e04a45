package gke

import (
	"cmp"
	"encoding/base64"
	"net"
	"net/netip"
	"net/url"

	"cloud.google.com/go/container/apiv1/containerpb"

	"terraform-provider-readiness/internal/wait"
)

// Endpoint chooses one of the addresses of a cluster's control plane.
type Endpoint string

// The choices. Auto is the first that the cluster has turned on of Public, DNS and Private.
const (
	Auto    Endpoint = "auto"
	Public  Endpoint = "public"
	Private Endpoint = "private"
	DNS     Endpoint = "dns"
)

// address is where an API server is, and whom to trust there.
type address struct {
	host string
	// ca is PEM, or nil for the system's roots.
	ca []byte
}

// usableHosts returns the endpoints that are turned on. GKE reports the others' addresses too.
func usableHosts(cluster *containerpb.Cluster) map[Endpoint]string {
	hosts := map[Endpoint]string{}
	config := cluster.GetControlPlaneEndpointsConfig()
	if dns := config.GetDnsEndpointConfig(); dns.GetAllowExternalTraffic() {
		hosts[DNS] = dns.GetEndpoint()
	}

	ip, older := config.GetIpEndpointsConfig(), cluster.GetPrivateClusterConfig()
	//nolint:staticcheck // Clusters without the newer fields have only these.
	olderPublic, olderPrivate, olderPrivateOnly := older.GetPublicEndpoint(), older.GetPrivateEndpoint(), older.GetEnablePrivateEndpoint()
	switch {
	case ip == nil && olderPrivateOnly:
		hosts[Private] = cmp.Or(olderPrivate, cluster.GetEndpoint())
	case ip == nil:
		hosts[Public], hosts[Private] = cmp.Or(olderPublic, cluster.GetEndpoint()), olderPrivate
	case ip.GetEnabled():
		hosts[Private] = ip.GetPrivateEndpoint()
		if ip.GetEnablePublicEndpoint() {
			hosts[Public] = ip.GetPublicEndpoint()
		}
	}
	return hosts
}

// locate picks the address to dial. Its error is judged.
func locate(cluster *containerpb.Cluster, choice Endpoint) (address, error) {
	hosts := usableHosts(cluster)
	host := hosts[choice]
	if choice == Auto {
		host = cmp.Or(hosts[Public], hosts[DNS], hosts[Private], cluster.GetEndpoint())
	}
	if host == "" {
		return address{}, noEndpoint(cluster, choice).Err(nil)
	}
	if u, err := url.Parse("https://" + host); err != nil || u.Host != host {
		return address{}, wait.Pendingf("GKE gives %q as the cluster's endpoint, which is not a host", host).Err(nil)
	}

	// The DNS endpoint is a Google front end with a public certificate, which the cluster's CA did not sign.
	if host == cluster.GetControlPlaneEndpointsConfig().GetDnsEndpointConfig().GetEndpoint() || !isIP(host) {
		return address{host: host}, nil
	}
	ca, err := base64.StdEncoding.DecodeString(cluster.GetMasterAuth().GetClusterCaCertificate())
	if err != nil || len(ca) == 0 {
		return address{}, wait.Pendingf("cluster %q is %s and has no CA certificate yet", cluster.GetName(), cluster.GetStatus()).Err(nil)
	}
	return address{host: host, ca: ca}, nil
}

func noEndpoint(cluster *containerpb.Cluster, choice Endpoint) wait.Verdict {
	if choice == Auto || cluster.GetStatus() != containerpb.Cluster_RUNNING {
		return wait.Pendingf("cluster %q is %s and has no endpoint to dial yet", cluster.GetName(), cluster.GetStatus()).
			Hintf("If that lasts, check the cluster's control_plane_endpoints_config.")
	}
	setting := "ip_endpoints_config and private_cluster_config"
	if choice == DNS {
		setting = "dns_endpoint_config.allow_external_traffic"
	}
	return wait.Failedf("cluster %q has its %s endpoint turned off", cluster.GetName(), choice).
		Hintf(`Set endpoint to "auto", or see the cluster's %s.`, setting)
}

func isIP(host string) bool {
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}
