package googlesim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// GKE's enums, each name at its number.
var (
	clusterStatuses   = strings.Fields("STATUS_UNSPECIFIED PROVISIONING RUNNING RECONCILING STOPPING ERROR DEGRADED")
	poolStatuses      = strings.Fields("STATUS_UNSPECIFIED PROVISIONING RUNNING RUNNING_WITH_ERROR RECONCILING STOPPING ERROR")
	operationStatuses = strings.Fields("STATUS_UNSPECIFIED PENDING RUNNING DONE ABORTING")
	operationTypes    = strings.Fields(`TYPE_UNSPECIFIED CREATE_CLUSTER DELETE_CLUSTER UPGRADE_MASTER UPGRADE_NODES
		REPAIR_CLUSTER UPDATE_CLUSTER CREATE_NODE_POOL DELETE_NODE_POOL SET_NODE_POOL_MANAGEMENT AUTO_REPAIR_NODES
		AUTO_UPGRADE_NODES SET_LABELS SET_MASTER_AUTH SET_NODE_POOL_SIZE SET_NETWORK_POLICY SET_MAINTENANCE_POLICY
		- RESIZE_CLUSTER FLEET_FEATURE_UPGRADE`)
	conditionCodes = strings.Fields(`UNKNOWN GCE_STOCKOUT GKE_SERVICE_ACCOUNT_DELETED GCE_QUOTA_EXCEEDED SET_BY_OPERATOR
		- - CLOUD_KMS_KEY_ERROR - CA_EXPIRING NODE_SERVICE_ACCOUNT_MISSING_PERMISSIONS CLOUD_KMS_KEY_DESTROYED`)
	canonicalCodes = strings.Fields(`OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS
		PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE
		DATA_LOSS UNAUTHENTICATED`)
)

// enum writes a value by name, or by number if the client asked for that. The
// zero value is left out.
func (c *call) enum(names []string, name string) json.RawMessage {
	number := slices.Index(names, name)
	switch {
	case name == "" || number == 0:
		return nil
	case !strings.Contains(c.Query.Get("$alt"), "enum-encoding=int"):
		return json.RawMessage(strconv.Quote(name))
	case number < 0:
		return always(99)
	default:
		return always(number)
	}
}

const (
	locationPath = "/v1/projects/{project}/(?:locations|zones)/{location}"
	clusterPath  = locationPath + "/clusters/{cluster}"
	poolPath     = clusterPath + "/nodePools/{pool}"
)

func gkeRoutes() []route {
	return []route{
		on("container", "GET "+locationPath+"/clusters", "container.clusters.list", listClusters),
		on("container", "GET "+clusterPath, "container.clusters.get", getCluster),
		on("container", "GET "+clusterPath+"/nodePools", "container.clusters.get", listPools),
		on("container", "GET "+poolPath, "container.clusters.get", getPool),
		on("container", "GET "+locationPath+"/operations", "container.operations.list", listClusterOperations),
		on("container", "GET "+locationPath+"/operations/{name}", "container.operations.get", getClusterOperation),
	}
}

// locationPrefix starts the ids in the call's location, where "-" means all.
func (c *call) locationPrefix() string {
	if c.args["location"] == "-" {
		return projectPath(c.project) + "/"
	}
	return projectPath(c.project) + "/locations/" + c.args["location"] + "/"
}

// missingZones lists the unreachable locations that the call covers.
func (c *call) missingZones() []string {
	return slices.DeleteFunc(each(c.settings.Unreachable, lastSegment), func(location string) bool {
		return c.args["location"] != "-" && c.args["location"] != location
	})
}

// reachable lists what can be seen in the call's location.
func reachable[T Resource](c *call) []T {
	return slices.DeleteFunc(all[T](c.world, c.locationPrefix()), func(r T) bool {
		return slices.Contains(c.missingZones(), segment(r.ID(), "locations"))
	})
}

func (c *call) cluster() (Cluster, *apiError) {
	id := c.locationPrefix() + "clusters/" + c.args["cluster"]
	k, ok := find[Cluster](c.world, id)
	if !ok {
		return k, notFound("Not found: %s.", relative(gkeLink(id)))
	}
	return k, nil
}

func (c *call) pool() (NodePool, *apiError) {
	k, err := c.cluster()
	if err != nil {
		return NodePool{}, err
	}
	p, ok := find[NodePool](c.world, NodePool{Cluster: k.ID(), Name: c.args["pool"]}.ID())
	if !ok {
		return p, notFound("Not found: node pool %q not found.", c.args["pool"])
	}
	return p, nil
}

func listClusters(c *call) (object, *apiError) {
	return object{"clusters": each(reachable[Cluster](c), c.renderCluster), "missingZones": c.missingZones()}, nil
}

func getCluster(c *call) (object, *apiError) {
	k, err := c.cluster()
	if err != nil {
		return nil, err
	}
	return c.renderCluster(k), nil
}

func listPools(c *call) (object, *apiError) {
	k, err := c.cluster()
	if err != nil {
		return nil, err
	}
	if k.Autopilot {
		return nil, badRequest("badRequest", "Autopilot node pools cannot be accessed or modified.")
	}
	return object{"nodePools": each(all[NodePool](c.world, k.ID()+"/"), c.renderPool)}, nil
}

func getPool(c *call) (object, *apiError) {
	p, err := c.pool()
	if err != nil {
		return nil, err
	}
	return c.renderPool(p), nil
}

func listClusterOperations(c *call) (object, *apiError) {
	return object{"operations": each(reachable[ClusterOperation](c), c.renderClusterOperation), "missingZones": c.missingZones()}, nil
}

func getClusterOperation(c *call) (object, *apiError) {
	c.awaitOperation(c.args["name"])
	o, ok := find[ClusterOperation](c.world, c.locationPrefix()+"operations/"+c.args["name"])
	if !ok {
		return nil, notFound("Not found: operation %q.", c.args["name"])
	}
	return c.renderClusterOperation(o), nil
}

// ConnectGateway returns a handler that serves a cluster as Connect Gateway does: below the path of
// its Membership, with the project as a number, to a token with gkehub.gateway.get. Use its URL
// as the custom endpoint of connectgateway. Requests reach apiServer with their token.
func (s *Sim) ConnectGateway(cluster Cluster, apiServer http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const permission = "gkehub.gateway.get"
		membership := cluster.Membership
		s.mu.Lock()
		_, account, known := s.world.owner(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		prefix := "/v1/projects/" + s.world.numberOf(segment(membership, "projects")) +
			"/locations/" + segment(membership, "locations") + "/gkeMemberships/" + lastSegment(membership)
		s.mu.Unlock()

		var refused *apiError
		switch {
		case !known:
			refused = refusal(http.StatusUnauthorized, "authError", "Request had invalid authentication credentials.")
		case !strings.HasPrefix(r.URL.Path, prefix+"/"):
			refused = refusal(http.StatusNotFound, "notFound", "Requested entity was not found.")
		case !account.holds(permission, membership):
			refused = permissionDenied("connectgateway", permission, membership)
		default:
			http.StripPrefix(prefix, apiServer).ServeHTTP(w, r)
			return
		}
		answer := refused.response("connectgateway")
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body) // The client may have left.
	})
}
