package googlesim

import (
	"cmp"
	"net/http"
	"strings"
)

// Membership is a cluster's membership of a fleet.
type Membership struct {
	Project string
	// Location is global if empty.
	Location string
	Name     string
	// State is READY if empty.
	State string
}

// ID implements Resource.
func (m Membership) ID() string {
	return projectPath(m.Project) + "/locations/" + cmp.Or(m.Location, "global") + "/memberships/" + m.Name
}

// Feature is a fleet feature, such as servicemesh.
type Feature struct {
	Project string
	Name    string
	// State is ACTIVE if empty.
	State string
	// MembershipStates holds the JSON of the feature's state on each cluster, by the membership's ID.
	MembershipStates map[string]string
}

// ID implements Resource.
func (f Feature) ID() string { return projectPath(f.Project) + "/locations/global/features/" + f.Name }

// MeshState is the JSON of a mesh on one cluster, with its control plane in the given state. The
// feature's own code is OK in every state.
func MeshState(controlPlane string) string {
	return `{"state": {"code": "OK"}, "servicemesh": {"controlPlaneManagement": {"state": "` + controlPlane + `"}}}`
}

func fleetRoutes() []route {
	const (
		memberships = "/v1/projects/{project}/locations/{location}/memberships"
		features    = "/v1/projects/{project}/locations/global/features"
	)
	return []route{
		on("gkehub", "GET "+memberships+"/{name}", "gkehub.memberships.get", getMembership),
		on("gkehub", "GET "+memberships, "gkehub.memberships.list", listMemberships),
		on("gkehub", "POST "+memberships, "gkehub.memberships.create", createMembership),
		on("gkehub", "DELETE "+memberships+"/{name}", "gkehub.memberships.delete", deleteFromFleet),
		on("gkehub", "GET "+features+"/{name}", "gkehub.features.get", getFeature),
		on("gkehub", "POST "+features, "gkehub.features.create", createFeature),
		on("gkehub", "DELETE "+features+"/{name}", "gkehub.features.delete", deleteFromFleet),
		on("gkehub", "GET /v1/projects/{project}/locations/global/operations/{name}", "gkehub.operations.get", getLongOperation),
	}
}

// fleetID is the id of the resource in the call's path, whether that has the project's id or its number.
func (c *call) fleetID() string {
	return projectPath(c.project) + strings.TrimPrefix(c.Path, "/v1/projects/"+c.args["project"])
}

func getMembership(c *call) (object, *apiError) {
	m, ok := find[Membership](c.world, c.fleetID())
	if !ok {
		return nil, notFound("Resource '%s' was not found", c.fleetID())
	}
	return c.renderMembership(m), nil
}

func listMemberships(c *call) (object, *apiError) {
	page, next, err := paginate(c, each(all[Membership](c.world, c.fleetID()+"/"), c.renderMembership), "pageSize", 500)
	return object{"resources": page, "nextPageToken": next}, err
}

func (c *call) renderMembership(m Membership) object {
	e := c.entries[m.ID()]
	return merge(e.sent, object{
		"name": m.ID(), "uniqueId": e.uid(), "createTime": timestamp(e.created), "state": object{"code": cmp.Or(m.State, "READY")},
	})
}

func getFeature(c *call) (object, *apiError) {
	f, ok := find[Feature](c.world, c.fleetID())
	if !ok {
		return nil, notFound("Resource '%s' was not found", c.fleetID())
	}
	unreachable := c.settings.Unreachable
	if len(unreachable) > 0 && c.Query.Get("returnPartialSuccess") != "true" {
		return nil, unreachableError(unreachable[0])
	}
	return merge(c.renderFeature(f), object{"unreachable": each(unreachable, lastSegment)}), nil
}

func (c *call) renderFeature(f Feature) object {
	states := object{}
	for id, state := range f.MembershipStates {
		// Google writes these keys with the project's number.
		project := segment(id, "projects")
		states[strings.Replace(id, projectPath(project), projectPath(c.numberOf(project)), 1)] = verbatim(state)
	}
	return merge(c.entries[f.ID()].sent, object{
		"name": f.ID(), "resourceState": object{"state": cmp.Or(f.State, "ACTIVE")}, "membershipStates": when(len(states) > 0, states),
	})
}

func createMembership(c *call) (object, *apiError) {
	m := Membership{Project: c.project, Location: c.args["location"], Name: c.Query.Get("membershipId")}
	if err := c.createInFleet(m); err != nil {
		return nil, err
	}
	return c.fleetOperation(c.renderMembership(m)), nil
}

func createFeature(c *call) (object, *apiError) {
	f := Feature{Project: c.project, Name: c.Query.Get("featureId")}
	if err := c.createInFleet(f); err != nil {
		return nil, err
	}
	return c.fleetOperation(c.renderFeature(f)), nil
}

func (c *call) createInFleet(r Resource) *apiError {
	if c.entries[r.ID()] != nil {
		return refusal(http.StatusConflict, "alreadyExists", "Resource '%s' already exists", r.ID())
	}
	body, err := c.body()
	if err == nil {
		c.put(r).sent = body
	}
	return err
}

func deleteFromFleet(c *call) (object, *apiError) {
	if c.entries[c.fleetID()] == nil {
		return nil, notFound("Resource '%s' was not found", c.fleetID())
	}
	c.remove(c.fleetID())
	return c.fleetOperation(object{}), nil
}

// fleetOperation starts an operation that will end with the response.
func (c *call) fleetOperation(response object) object {
	return c.startLongOperation(projectPath(c.project)+"/locations/global/operations", func() (object, string) { return response, "" })
}
