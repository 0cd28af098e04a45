package googlesim

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// computeResource is a resource that the Compute API serves.
type computeResource interface {
	Resource
	// fields are those beyond the ones that every Compute resource has.
	fields() object
}

// computeKinds gives each collection's kind. Those with no type here are
// served too, and hold whatever is put as a ComputeResource.
var computeKinds = map[string]string{
	"addresses": "address", "backendServices": "backendService", "firewalls": "firewall",
	"forwardingRules": "forwardingRule", "healthChecks": "healthCheck", "instanceGroupManagers": "instanceGroupManager",
	"instanceGroups": "instanceGroup", "instanceTemplates": "instanceTemplate", "instances": "instance",
	"networkAttachments": "networkAttachment", "networkEndpointGroups": "networkEndpointGroup", "networks": "network",
	"operations": "operation", "packetMirrorings": "packetMirroring", "routers": "router", "routes": "route",
	"serviceAttachments": "serviceAttachment", "subnetworks": "subnetwork", "targetHttpProxies": "targetHttpProxy",
	"targetInstances": "targetInstance", "targetPools": "targetPool", "targetVpnGateways": "targetVpnGateway",
	"urlMaps": "urlMap", "vpnGateways": "vpnGateway",
}

// globalOnly are the collections that have no aggregated list.
var globalOnly = []string{"firewalls", "networks", "routes"}

const computePath = "/compute/v1/projects/{project}"

func collectionPattern() string {
	return "(?P<collection>" + strings.Join(slices.Sorted(maps.Keys(computeKinds)), "|") + ")"
}

func computeRoutes() []route {
	collection := computePath + "/{scope}/" + collectionPattern()
	return []route{
		on("compute", "GET "+computePath, "compute.projects.get", getComputeProject),
		on("compute", "GET "+computePath+"/getXpnResources", "compute.projects.get", listServiceProjects),
		on("compute", "GET "+computePath+"/regions", "compute.regions.list", listPlaces("region", DefaultRegion)),
		on("compute", "GET "+computePath+"/zones", "compute.zones.list", listPlaces("zone", zonesOf(DefaultRegion)...)),
		on("compute", "GET "+computePath+"/aggregated/"+collectionPattern(), "", listAggregated),
		on("compute", "GET "+collection, "", listCompute),
		on("compute", "GET "+collection+"/{name}", "", getCompute),
		on("compute", "POST "+computePath+"/{scope}/(?P<collection>backendServices)/{name}/getHealth", "", getHealth),
	}
}

func getComputeProject(c *call) (object, *apiError) {
	role := "UNSPECIFIED_XPN_PROJECT_STATUS"
	if project, _ := c.findProject(c.project); len(project.ServiceProjects) > 0 {
		role = "HOST"
	}
	return object{"kind": "compute#project", "name": c.project, "selfLink": link(projectPath(c.project)), "xpnProjectStatus": role}, nil
}

func listServiceProjects(c *call) (object, *apiError) {
	project, _ := c.findProject(c.project)
	if len(project.ServiceProjects) == 0 {
		return nil, badRequest("invalidResourceUsage", "Invalid resource usage: '%s is not a shared VPC host project.'.", project.ID())
	}
	page, next, err := paginate(c, project.ServiceProjects, "maxResults", 500)
	resources := each(page, func(id string) object { return object{"id": id, "type": "PROJECT"} })
	return object{"kind": "compute#projectsGetXpnResources", "resources": resources, "nextPageToken": next}, err
}

func zonesOf(location string) []string {
	if isZone(location) {
		return []string{location}
	}
	return []string{location + "-a", location + "-b", location + "-c"}
}

func listPlaces(kind string, names ...string) handler {
	return func(c *call) (object, *apiError) {
		page, next, err := paginate(c, names, "maxResults", 500)
		items := each(page, func(name string) object {
			place := object{"kind": "compute#" + kind, "name": name, "status": "UP", "selfLink": link(projectPath(c.project) + "/" + scopeOf(name))}
			if isZone(name) {
				place["region"] = link(projectPath(c.project) + "/" + scopeOf(regionOf(name)))
			}
			return place
		})
		return object{"kind": "compute#" + kind + "List", "items": items, "nextPageToken": next}, err
	}
}

// requireCompute checks the permission for a verb on the call's collection,
// whose name in IAM can depend on the scope.
func (c *call) requireCompute(verb string) *apiError {
	collection := c.args["collection"]
	level, _, _ := strings.Cut(c.args["scope"], "/")
	renamed := map[string]string{
		"global/addresses": "globalAddresses", "global/forwardingRules": "globalForwardingRules",
		"global/networkEndpointGroups": "globalNetworkEndpointGroups", "regions/networkEndpointGroups": "regionNetworkEndpointGroups",
		"regions/backendServices": "regionBackendServices", "regions/healthChecks": "regionHealthChecks",
		"/operations": "globalOperations", "global/operations": "globalOperations",
		"regions/operations": "regionOperations", "zones/operations": "zoneOperations",
	}
	return c.require("compute." + cmp.Or(renamed[level+"/"+collection], collection) + "." + verb)
}

func (c *call) collectionID() string {
	return projectPath(c.project) + "/" + c.args["scope"] + "/" + c.args["collection"]
}

// addressed returns the resource in the call's path, if the caller may use the verb on it.
func addressed[T computeResource](c *call, verb string) (T, *apiError) {
	id := c.collectionID() + "/" + c.args["name"]
	r, ok := find[T](c.world, id)
	if err := c.requireCompute(verb); err != nil {
		return r, err
	}
	if !ok {
		return r, computeNotFound(id)
	}
	return r, nil
}

func (w *world) renderCompute(r computeResource) object {
	e := w.entries[r.ID()]
	scope, collection := splitComputeID(r.ID())
	rendered := object{
		"kind": "compute#" + computeKinds[collection], "id": e.numericID(), "name": lastSegment(r.ID()),
		"selfLink": link(r.ID()), "creationTimestamp": timestamp(e.created),
	}
	if level, _, ok := strings.Cut(scope, "s/"); ok {
		rendered[level] = link(projectPath(segment(r.ID(), "projects")) + "/" + scope)
	}
	if collection == "operations" {
		delete(rendered, "creationTimestamp")
		rendered["insertTime"], rendered["startTime"] = timestamp(e.created), timestamp(e.created)
	}
	if collection == "networks" {
		rendered["subnetworks"] = w.subnetworkLinks(r.ID())
	}
	return prune(merge(e.sent, rendered, r.fields()))
}

func getCompute(c *call) (object, *apiError) {
	c.awaitOperation(c.args["name"])
	r, err := addressed[computeResource](c, "get")
	if err != nil {
		return nil, err
	}
	return c.renderCompute(r), nil
}

// selected renders the call's collection below an id prefix, filtered and in
// Compute's order.
func (c *call) selected(prefix string) ([]object, *apiError) {
	if err := c.requireCompute("list"); err != nil {
		return nil, err
	}
	keep, ok := parseFilter(c.Query.Get("filter"))
	if !ok {
		return nil, badRequest("invalid", "Invalid value for field 'filter': '%s'. Invalid list filter expression.", c.Query.Get("filter"))
	}
	resources := all[computeResource](c.world, prefix)
	slices.SortFunc(resources, func(a, b computeResource) int { return cmp.Compare(a.ID(), b.ID()) })
	var items []object
	for _, r := range resources {
		if _, collection := splitComputeID(r.ID()); collection == c.args["collection"] {
			items = append(items, c.renderCompute(r))
		}
	}
	return slices.DeleteFunc(items, func(item object) bool { return !keep(item) }), nil
}

func listCompute(c *call) (object, *apiError) {
	items, err := c.selected(c.collectionID() + "/")
	if err != nil {
		return nil, err
	}
	if slices.Contains(c.settings.Unreachable, c.args["scope"]) {
		return nil, unreachableError(c.args["scope"])
	}
	page, next, err := paginate(c, items, "maxResults", 500)
	return object{
		"kind": "compute#" + computeKinds[c.args["collection"]] + "List", "id": c.collectionID(), "selfLink": link(c.collectionID()),
		"items": page, "nextPageToken": next,
	}, err
}

func unreachableError(scope string) *apiError {
	return refusal(http.StatusServiceUnavailable, "backendError", "The scope '%s' cannot be reached. Please try again.", scope)
}

func listAggregated(c *call) (object, *apiError) {
	collection, unreachable := c.args["collection"], c.settings.Unreachable
	if slices.Contains(globalOnly, collection) {
		return nil, notFound("The requested URL was not found on this server.")
	}
	items, err := c.selected(projectPath(c.project) + "/")
	if err != nil {
		return nil, err
	}
	partial := c.Query.Get("returnPartialSuccess") == "true" || c.Header.Get("X-Goog-Api-Version") >= "2026-09-01"
	if len(unreachable) > 0 && !partial {
		return nil, unreachableError(unreachable[0])
	}
	items = slices.DeleteFunc(items, func(item object) bool { return slices.Contains(unreachable, itemScope(item)) })
	page, next, err := paginate(c, items, "maxResults", 500)

	scopes := object{}
	for _, location := range append(zonesOf(DefaultRegion), DefaultRegion) {
		scopes[scopeOf(location)] = object{"warning": warning("NO_RESULTS_ON_PAGE", scopeOf(location))}
	}
	byScope := map[string][]object{}
	for _, item := range page {
		scope := itemScope(item)
		byScope[scope] = append(byScope[scope], item)
		scopes[scope] = object{collection: byScope[scope]}
	}
	list := object{"kind": "compute#" + computeKinds[collection] + "AggregatedList", "items": scopes, "nextPageToken": next}
	for _, scope := range unreachable {
		delete(scopes, scope)
		switch code := c.settings.UnreachableWarning; code {
		case "":
			list["unreachables"] = unreachable
		case "PARTIAL_SUCCESS":
			list["warning"] = warning(code, scope)
		default:
			scopes[scope] = object{"warning": warning(code, scope)}
		}
	}
	return list, err
}

func itemScope(item object) string {
	scope, _ := splitComputeID(relative(item.text("selfLink")))
	return scope
}

func warning(code, scope string) object {
	return object{"code": code, "message": "No results for scope '" + scope + "'.", "data": []object{{"key": "scope", "value": scope}}}
}

// predicate tells whether a filter keeps an item.
type predicate func(object) bool

var filterToken = regexp.MustCompile(`"[^"]*"|'[^']*'|!=|[()=]|[^\s()=!"']+`)

// filterParser reads the part of Compute's filter language that compares
// top-level fields: =, !=, eq and ne, joined by AND, OR and parentheses.
type filterParser struct {
	tokens []string
	bad    bool
	// Compute refuses a filter that has both regular expressions and the newer syntax.
	usesRegexp, usesNewer bool
}

func parseFilter(filter string) (predicate, bool) {
	p := &filterParser{tokens: filterToken.FindAllString(filter, -1)}
	keep := p.conjunction()
	return keep, !p.bad && len(p.tokens) == 0 && (!p.usesRegexp || !p.usesNewer)
}

func (p *filterParser) take() string {
	if len(p.tokens) == 0 {
		p.bad = true
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *filterParser) skip(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.take()
	}
	return found
}

// conjunction binds less tightly than OR, as in all of Google's filters.
func (p *filterParser) conjunction() predicate {
	var terms []predicate
	for len(p.tokens) > 0 && p.tokens[0] != ")" {
		if p.skip("AND") {
			p.usesNewer = true
		}
		terms = append(terms, p.disjunction())
	}
	return func(o object) bool { return !slices.ContainsFunc(terms, func(keep predicate) bool { return !keep(o) }) }
}

func (p *filterParser) disjunction() predicate {
	terms := []predicate{p.comparison()}
	for p.skip("OR") {
		p.usesNewer = true
		terms = append(terms, p.comparison())
	}
	return func(o object) bool { return slices.ContainsFunc(terms, func(keep predicate) bool { return keep(o) }) }
}

func (p *filterParser) comparison() predicate {
	if p.skip("(") {
		inner := p.conjunction()
		p.bad = p.take() != ")" || p.bad
		return inner
	}
	field, operator, value := p.take(), p.take(), strings.Trim(p.take(), `"'`)
	switch operator {
	case "=", "!=":
		p.usesNewer = true
		return func(o object) bool { return (o.text(field) == value) == (operator == "=") }
	case "eq", "ne":
		p.usesRegexp = true
		if pattern, err := regexp.Compile("^(?:" + value + ")$"); err == nil {
			return func(o object) bool { return pattern.MatchString(o.text(field)) == (operator == "eq") }
		}
	}
	p.bad = true
	return nil
}
