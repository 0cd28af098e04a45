package gke

import (
	"context"

	"cloud.google.com/go/container/apiv1/containerpb"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// membershipName matches a cluster's fleet.membership. The location becomes part of a host name.
var membershipName = input.LazyRegexp(`^//gkehub\.[^/]+/projects/([^/]+)/locations/([a-z0-9-]+)/memberships/([^/]+)$`)

// gatewayAddress returns the URL at which Connect Gateway serves a cluster.
func (s *Source) gatewayAddress(ctx context.Context, cluster *containerpb.Cluster) (address, error) {
	match := membershipName().FindStringSubmatch(cluster.GetFleet().GetMembership())
	if match == nil {
		return address{}, wait.Pendingf("cluster %q is %s and has no fleet membership, which Connect Gateway needs", cluster.GetName(), cluster.GetStatus()).
			Hintf("Register it with the fleet block of google_container_cluster, or choose another endpoint.").Err(nil)
	}
	project, location, membership := match[1], match[2], match[3]
	number, err := s.projectNumber(ctx, project)
	if err != nil {
		return address{}, wait.VerdictOf(err).Err(nil)
	}
	service := gcp.API("connectgateway")
	if location != "global" {
		service = service.WithHost(location + "-connectgateway")
	}
	root, _ := s.api.google.RootURL(service)
	return address{
		endpoint: ConnectGateway,
		url:      root + resourcename.Path("v1", "projects", number, "locations", location, "gkeMemberships", membership),
	}, nil
}

func (s *Source) projectNumber(ctx context.Context, project string) (string, error) {
	if known, ok := s.projectNumbers.Load(project); ok {
		return known.(string), nil
	}
	number, err := s.api.google.ProjectNumber(ctx, project)
	if err == nil {
		s.projectNumbers.Store(project, number)
	}
	return number, err
}
