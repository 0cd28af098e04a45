package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

const dependencyRule = "missing-dependency"

var (
	isAccessGate       = is(`(data\.|action\.)?readiness_google_access`)
	isNetworkLookup    = is(`data\.google_compute_(sub)?network`)
	isPeeringOrItsGate = is(`google_service_networking_connection|(data\.|action\.)?readiness_network_peering`)
)

// missingDependencies finds resources that do not wait for their peering or their API. Its findings are
// errors, so it skips a resource that follows anything which might provide either.
func missingDependencies(r root) []advice {
	connections, enablings := map[string][]*node{}, map[string][]*node{}
	for _, n := range filter(r.Nodes, isConnection) {
		network := networkOf(n.Get("network"))
		connections[network] = append(connections[network], n)
	}
	for _, n := range filter(r.Nodes, isProjectService) {
		enabled, _ := n.Get("enable_apis").Literal()
		if services := servicesOf(n); !services.Uncertain && (enabled == "true" || !n.Get("enable_apis").IsSet()) {
			project := projectOf(n)
			for _, name := range services.Strings {
				key := project + " " + strings.TrimSuffix(name, ".googleapis.com")
				enablings[key] = append(enablings[key], n)
			}
		}
	}
	if len(connections)+len(enablings) == 0 {
		return nil
	}
	var found races
	for _, n := range r.Nodes {
		api := neededAPI(n)
		if api == "" || n.Kind != "resource" || slices.Contains(n.Ignored, dependencyRule) {
			continue
		}
		var peerings []*node
		network := privateNetworkOf(n)
		if network.IsSet() {
			peerings = connections[networkOf(network)]
		}
		enabledBy := enablings[projectOf(n)+" "+api]
		if slices.Contains(enabledByDefault, api) || isGrant(n) {
			enabledBy = nil
		}
		if len(peerings)+len(enabledBy) == 0 {
			continue
		}
		earlier := before(n)
		if slices.ContainsFunc(append(earlier, n), hasUnknownEffects) {
			continue
		}
		if !slices.ContainsFunc(earlier, isPeeringOrItsGate) {
			found.addPeering(n, firstRequired(n, peerings), network)
		}
		if !slices.ContainsFunc(earlier, func(e *node) bool { return mayEnable(e, api) }) {
			found.addAPI(n, firstRequired(n, enabledBy), api)
		}
	}
	return found.advice()
}

// races gathers missing dependencies by the block that needs depends_on.
type races struct{ ordered[*node, race] }

// race is a resource that does not wait for a target, and the gate that would order it.
type race struct {
	user    *node
	gate    *gate
	message string
}

// raceGate starts the gate for a race, in the innermost module that holds both of its ends.
func raceGate(kind string, user, target *node) *gate {
	g := newGate(kind, ownBlock(holderIn(commonInstance(user, target), user))).checks(target)
	g.name = cmp.Or(holderIn(g.at.In, target), target).Name
	g.google = user
	return g
}

func (r *races) addPeering(user, connection *node, network config.Value) {
	if connection == nil {
		return
	}
	g := raceGate("network_peering", user, connection)
	if g.peering(connection); g.hasPlaceholder() {
		g.lines, g.needsProject = nil, true
		g.set("network", g.copy(network))
	}
	r.add(g.at, race{user, g, fmt.Sprintf("Nothing orders %s after %s. If it is created before the peering is active, it fails and "+
		"may have to be deleted by hand. ", fullAddress(user), fullAddress(connection))})
}

func (r *races) addAPI(user, enabling *node, api string) {
	if enabling == nil {
		return
	}
	g := raceGate("google_access", user, enabling)
	if enabling.In == g.at.In && enabling.Kind == "resource" {
		g.serviceIDs([]*node{enabling})
	} else {
		g.name = api
		g.projectOfServices(enabling).set("services", serviceList([]string{api + ".googleapis.com"}))
	}
	r.add(g.at, race{user, g, fmt.Sprintf("Nothing orders %s after %s, which enables its API. In a new project it can fail with "+
		"SERVICE_DISABLED. ", fullAddress(user), fullAddress(enabling))})
}

func (r *races) advice() (found []advice) {
	for _, at := range r.keys {
		a := advice{at: at}
		for i, race := range r.values[at] {
			a.resources = append(a.resources, race.user)
			if i < 2 {
				a.message += race.message
			}
			if !slices.ContainsFunc(a.gates, func(g *gate) bool { return slices.Equal(g.lines, race.gate.lines) }) {
				a.gates = append(a.gates, race.gate)
				a.orderAfter(race.gate, at)
			}
			if holderIn(at.In, race.gate.targets[0]) == at {
				a.refuse("both ends of the race are in a module that is installed, or outside the given folders")
			}
		}
		if more := len(r.values[at]) - 2; more > 0 {
			a.message += fmt.Sprintf("There are %d more such races in the module. ", more)
		}
		a.message += "Add the gate, and name it in the depends_on of " + at.Address + "."
		found = append(found, a)
	}
	return found
}

// maxCandidates keeps the time linear in a root that enables one API in many places.
const maxCandidates = 20

// firstRequired returns the first candidate that exists whenever n does, and that does not itself wait for n.
func firstRequired(n *node, candidates []*node) *node {
	own, exists := conditionsOf(n)
	for _, c := range candidates[:min(len(candidates), maxCandidates)] {
		conditions, mayExist := conditionsOf(c)
		certain := !slices.ContainsFunc(conditions, func(condition string) bool { return !slices.Contains(own, condition) })
		// A module that takes n as an input is not meant to provide for it.
		holder := holderIn(commonInstance(n, c), c)
		if exists && mayExist && certain && !slices.Contains(before(holder), n) {
			return c
		}
	}
	return nil
}

// conditionsOf returns the count and for_each expressions, of a node and of the module blocks around it,
// whose values are unknown. mayExist is false if one of them is known to make no instances.
func conditionsOf(n *node) (conditions []string, mayExist bool) {
	for ; n != nil; n = n.In.Call {
		if n.Repetition() == "" {
			continue
		}
		repetition := n.Get(n.Repetition())
		if repetition.IsEmpty() {
			return nil, false
		}
		if _, known := repetition.Literal(); !known && repetition.Trace().Uncertain {
			conditions = append(conditions, repetition.Identity())
		}
	}
	return conditions, true
}

// privateNetworkOf returns the network whose private services access a resource needs. Google's sql-db module passes it
// through functions that cannot be followed, so for that module it is read from the module block.
func privateNetworkOf(n *node) config.Value {
	if call := ownBlock(n); isSQL(n) && strings.Contains(call.Keyword("source"), "sql-db") {
		return cmp.Or(call.Get("ip_configuration", "private_network"), call.Get("vpc_network"))
	}
	connectMode := func(path ...string) bool {
		mode, _ := n.Get(path...).Literal()
		return mode == "PRIVATE_SERVICE_ACCESS"
	}
	switch n.Type {
	case "google_sql_database_instance":
		return n.Get("settings", "ip_configuration", "private_network")
	case "google_alloydb_cluster":
		return cmp.Or(n.Get("network_config", "network"), n.Get("network"))
	case "google_memcache_instance":
		return n.Get("authorized_network")
	case "google_cloudbuild_worker_pool":
		return n.Get("network_config", "peered_network")
	case "google_apigee_organization":
		return n.Get("authorized_network")
	case "google_vertex_ai_endpoint", "google_vertex_ai_index_endpoint":
		return n.Get("network")
	case "google_redis_instance":
		if connectMode("connect_mode") {
			return n.Get("authorized_network")
		}
	case "google_filestore_instance":
		if connectMode("networks", "connect_mode") {
			return n.Get("networks", "network")
		}
	}
	return config.Value{}
}

// networkOf identifies a network, whichever of its attributes the value is built from.
func networkOf(v config.Value) string {
	if networks := filter(v.Trace().Nodes, isNetwork); len(networks) == 1 && networks[0].Repetition() == "" {
		return fmt.Sprintf("%p", networks[0])
	}
	return v.Identity()
}

var isNetwork = is(`(data\.)?google_compute_network`)

func projectOf(n *node) string {
	project := cmp.Or(n.Get("project").Identity(), n.Get("project_id").Identity())
	if project == "" && n.Provider != nil {
		return n.Provider.Get("project").Identity()
	}
	return project
}

func servicesOf(enabling *node) config.Trace {
	if enabling.Kind == "module" {
		return enabling.Get("activate_apis").Trace()
	}
	return enabling.Get("service").Trace()
}

// mayEnable reports whether a node might enable an API, or can succeed only once the API is enabled.
func mayEnable(n *node, api string) bool {
	if kindOf(n) == "google_project" {
		// The provider enables Compute Engine in order to delete a new project's default network.
		keepsNetwork, _ := n.Get("auto_create_network").Literal()
		return api == "compute" && n.Get("auto_create_network").IsSet() && keepsNetwork != "true"
	}
	if !isProjectService(n) {
		if len(n.Scripts) > 0 {
			return strings.Contains(createCommands(n), "gcloud")
		}
		return isAccessGate(n) || api == "compute" && isNetworkLookup(n) || neededAPI(n) == api && !isGrant(n)
	}
	// A run may set a variable to a longer list than its default.
	services := servicesOf(n)
	return services.Uncertain || slices.Contains(enabledWithMany, api) || strings.Contains(services.Text, "var.") || slices.ContainsFunc(services.Strings, func(name string) bool {
		name = strings.TrimSuffix(name, ".googleapis.com")
		return name == api || slices.Contains(enabledAlongWith[api], name)
	})
}

var understoodModule = pattern(`^terraform-google-modules/(network/google(//modules/(vpc|subnets))?|project-factory/google//modules/project_services)$`)

// hasUnknownEffects reports whether a node is a script or an unreadable module, which might enable an API or make a peering.
func hasUnknownEffects(n *node) bool {
	if understoodModule().MatchString(n.Keyword("source")) && !n.Get("private_service_access_config").IsSet() {
		return false // Its arguments show all that it does.
	}
	commands := createCommands(n)
	return n.Unreadable || !onlyWaits(n) && (strings.Contains(commands, "gcloud") || strings.Contains(commands, ".sh"))
}
