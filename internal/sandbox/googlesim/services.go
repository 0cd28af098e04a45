package googlesim

import (
	"cmp"
	"net/http"
)

// Service is one API in one project. An API that was never put is enabled.
type Service struct {
	Project string
	// Name is as in compute.googleapis.com.
	Name string
	// State is what Service Usage says, ENABLED if empty. In any other state
	// the API refuses calls.
	State string
	// Refusing makes the API refuse calls although it is listed as enabled.
	Refusing bool
	// OlderError refuses with accessNotConfigured alone, and no ErrorInfo.
	OlderError bool
}

// ID implements Resource.
func (s Service) ID() string { return projectPath(s.Project) + "/services/" + s.Name }

func (w *world) service(project, name string) Service {
	s, _ := find[Service](w, Service{Project: project, Name: name}.ID())
	s.State = cmp.Or(s.State, "ENABLED")
	return s
}

func (c *call) checkEnabled(consumer Project) *apiError {
	api := c.Service + ".googleapis.com"
	s := c.service(consumer.Name, api)
	if s.State == "ENABLED" && !s.Refusing {
		return nil
	}
	activation := "https://console.developers.google.com/apis/api/" + api + "/overview?project=" + consumer.number()
	err := refusal(http.StatusForbidden, "accessNotConfigured",
		"%s has not been used in project %s before or it is disabled. Enable it by visiting %s then retry.", api, consumer.number(), activation)
	err.domain = "usageLimits"
	if !s.OlderError {
		err.info = "SERVICE_DISABLED"
		err.metadata = object{"consumer": "projects/" + consumer.number(), "service": api, "activationUrl": activation}
	}
	return err
}

func serviceRoutes() []route {
	const permission = "serviceusage.services.get"
	return []route{
		on("serviceusage", "GET /v1/projects/{project}/services/{name}", permission, func(c *call) (object, *apiError) {
			return c.renderService(c.args["name"]), nil
		}),
		on("serviceusage", "GET /v1/projects/{project}/services:batchGet", permission, func(c *call) (object, *apiError) {
			names := c.Query["names"]
			if len(names) == 0 || len(names) > 30 {
				return nil, badRequest("badRequest", "A request must name between 1 and 30 services.")
			}
			for _, name := range names {
				if segment(name, "projects") != c.args["project"] {
					return nil, badRequest("badRequest", "The parent of %q does not match the request's.", name)
				}
			}
			return object{"services": each(each(names, lastSegment), c.renderService)}, nil
		}),
	}
}

func (c *call) renderService(name string) object {
	parent := "projects/" + c.numberOf(c.project)
	return object{"name": parent + "/services/" + name, "parent": parent, "config": object{"name": name}, "state": c.service(c.project, name).State}
}

// otherAPIRoutes serves what readiness_google_access asks of the APIs that have no model here:
// the smallest possible read, which finds nothing, and a test of permissions on one resource.
func otherAPIRoutes() []route {
	smallest := func(c *call) bool {
		return c.Query.Get("pageSize") == "1" || c.Query.Get("maxResults") == "1" || c.Query.Has("fields")
	}
	return []route{
		on(anyService, `GET /(?:\w+/)?v\w+/projects/{project}/.+`, "", listNothing).onlyIf(smallest),
		on("storage", "GET /storage/v1/b", "", func(c *call) (object, *apiError) {
			return object{}, c.enter(c.Query.Get("project"), "storage.buckets.list")
		}).onlyIf(smallest),
		on(anyService, `GET /v1/\w+`, "", func(c *call) (object, *apiError) {
			// A list that belongs to no project is charged to the caller's.
			return object{}, c.enter(DefaultProject, "")
		}).onlyIf(smallest),
		on(anyService, "POST /v1/projects/{project}/(?P<name>.+):testIamPermissions", "", func(c *call) (object, *apiError) {
			return testPermissions(c, projectPath(c.project)+"/"+c.args["name"])
		}),
		on("storage", "GET /storage/v1/b/{bucket}/iam/testPermissions", "", func(c *call) (object, *apiError) {
			return heldPermissions(c, "projects/_/buckets/"+c.args["bucket"], c.Query["permissions"])
		}),
	}
}

// listNothing requires a permission named after the API and the collection, such as redis.locations.list.
func listNothing(c *call) (object, *apiError) {
	return object{}, c.require(c.Service + "." + lastSegment(c.Path) + ".list")
}
