package googlesim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

func computeWriteRoutes() []route {
	collection := computePath + "/{scope}/" + collectionPattern()
	return []route{
		on("compute", "POST "+collection, "", insertCompute),
		on("compute", "PUT "+collection+"/{name}", "", updateCompute),
		on("compute", "PATCH "+collection+"/{name}", "", updateCompute),
		on("compute", "POST "+collection+"/{name}/(?:setLabels|setPrivateIpGoogleAccess)", "", updateCompute),
		on("compute", "DELETE "+collection+"/{name}", "", deleteCompute),
	}
}

// computeDefaults are what Google fills in that a client would otherwise see as drift.
var computeDefaults = map[string]object{
	"networks":    {"routingConfig": object{"routingMode": "REGIONAL"}, "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL"},
	"subnetworks": {"purpose": "PRIVATE", "stackType": "IPV4_ONLY"},
	"addresses":   {"addressType": "EXTERNAL"},
	"firewalls":   {"direction": "INGRESS"},
}

var computeReference = regexp.MustCompile(`^(?:https://[^/]+/compute/\w+/)?projects/[^/]+/(?:global|(?:regions|zones)/[^/]+)/\w+/[^/]+$`)

// computeBody reads the request's body with every reference as a full link, and
// refuses one to something that does not exist.
func (c *call) computeBody() (object, *apiError) {
	body, err := c.body()
	body = body.rewrite(func(text string) string {
		if !computeReference.MatchString(text) {
			return text
		}
		if _, collection := splitComputeID(relative(text)); computeKinds[collection] != "" && c.entries[relative(text)] == nil {
			err = computeNotFound(relative(text))
		}
		return link(text)
	})
	return body, err
}

func insertCompute(c *call) (object, *apiError) {
	if err := c.requireCompute("create"); err != nil {
		return nil, err
	}
	body, err := c.computeBody()
	if err != nil {
		return nil, err
	}
	id := c.collectionID() + "/" + body.text("name")
	if c.entries[id] != nil {
		return nil, refusal(http.StatusConflict, "alreadyExists", "The resource '%s' already exists", id)
	}
	c.storeCompute(id, merge(computeDefaults[c.args["collection"]], body))
	return c.computeOperation("insert", id, func() {}), nil
}

func updateCompute(c *call) (object, *apiError) {
	r, err := addressed[computeResource](c, "update")
	if err != nil {
		return nil, err
	}
	body, err := c.computeBody()
	if err != nil {
		return nil, err
	}
	sent := merge(computeDefaults[c.args["collection"]])
	if c.Method != http.MethodPut {
		sent = c.renderCompute(r)
	}
	maps.Copy(sent, body)
	c.storeCompute(r.ID(), sent)
	return c.computeOperation("update", r.ID(), func() {}), nil
}

// storeCompute keeps what a client sent, as the type that stands for its kind.
func (c *call) storeCompute(id string, sent object) {
	project, location, name := c.project, lastSegment(c.args["scope"]), lastSegment(id)
	network, subnetwork, description := relative(sent.text("network")), relative(sent.text("subnetwork")), sent.text("description")
	scheme := sent.text("loadBalancingScheme")
	var r Resource
	switch c.args["collection"] {
	case "networks":
		old, _ := find[Network](c.world, id)
		r = Network{Project: project, Name: name, Peerings: old.Peerings, Auto: sent.text("autoCreateSubnetworks") == "true"}
	case "subnetworks":
		r = Subnetwork{Project: project, Region: location, Name: name, Network: network, Purpose: sent.text("purpose"), Role: sent.text("role")}
	case "addresses":
		r = Address{
			Project: project, Region: location, Name: name, Network: network, Subnetwork: subnetwork, Purpose: sent.text("purpose"),
			Address: cmp.Or(sent.text("address"), fmt.Sprintf("127.%d.0.0", 100+c.serial%100)), PrefixLength: sent.number("prefixLength"),
		}
	case "firewalls":
		r = Firewall{Project: project, Name: name, Network: network, Description: description}
	case "forwardingRules":
		sent = merge(object{"IPAddress": "127.0.4.1"}, prune(sent))
		r = ForwardingRule{Project: project, Region: location, Name: name, Network: network, Subnetwork: subnetwork, Description: description, Scheme: scheme}
	case "backendServices":
		service := BackendService{Project: project, Region: location, Name: name, Network: network, Description: description, Scheme: scheme}
		r = c.withBackends(service, sent)
	default:
		r = ComputeResource{Project: project, Location: location, Collection: c.args["collection"], Name: name}
	}
	c.put(r).sent = merge(sent, object{"fingerprint": "c2ltdWxhdGVk", "labelFingerprint": "c2ltdWxhdGVk"})
}

// withBackends fills in a service's backends. Those it had keep their health,
// and the endpoints of a new one start unhealthy.
func (c *call) withBackends(service BackendService, sent object) BackendService {
	old, _ := find[BackendService](c.world, service.ID())
	service.Backends = each(sent.children("backends"), func(backend object) Backend {
		group := relative(backend.text("group"))
		if i := slices.IndexFunc(old.Backends, func(b Backend) bool { return b.Group == group }); i >= 0 {
			return old.Backends[i]
		}
		neg, _ := find[NEG](c.world, group)
		instances, _ := find[InstanceGroup](c.world, group)
		return Backend{Group: group, Unhealthy: neg.Size + instances.Size}
	})
	checks := sent.texts("healthChecks")
	if service.NoHealthCheck = len(checks) == 0; !service.NoHealthCheck {
		service.HealthCheck = relative(checks[0])
	}
	return service
}

func deleteCompute(c *call) (object, *apiError) {
	r, err := addressed[computeResource](c, "delete")
	if err != nil {
		return nil, err
	}
	if reason := c.inUse(r.ID()); reason != "" {
		return nil, badRequest("resourceInUseByAnotherResource", "%s", reason)
	}
	return c.computeOperation("delete", r.ID(), func() { c.remove(r.ID()) }), nil
}

// inUse names one thing that keeps a resource from being deleted, or is "".
func (w *world) inUse(id string) string {
	for _, r := range all[Resource](w, "") {
		if r.ID() != id && w.holds(r, id) {
			_, collection := splitComputeID(id)
			kind := strings.ToLower(capital.ReplaceAllString(computeKinds[collection], "_$0"))
			return fmt.Sprintf("The %s resource '%s' is already being used by '%s'", kind, id, r.ID())
		}
	}
	return ""
}

var capital = regexp.MustCompile(`[A-Z]`)

func (w *world) holds(holder Resource, id string) bool {
	switch h := holder.(type) {
	case Cluster:
		return networkID(h.Network, h.Project) == id || subnetworkID(h.Subnetwork, h.Project, h.location()) == id
	case Network, InstanceGroupManager, ComputeOperation:
		return false
	case Route:
		return networkID(h.Network, h.Project) == id && h.NextHopNetwork == "" && h.NextHopPeering == "" && !strings.HasPrefix(h.Name, "default-route-")
	case computeResource:
		found := false
		w.renderCompute(h).rewrite(func(text string) string {
			found = found || text == link(id)
			return text
		})
		return found
	}
	return false
}

// computeOperation starts an operation, at whose end finish runs.
func (c *call) computeOperation(kind, target string, finish func()) object {
	operation := ComputeOperation{Name: c.operationName(), Type: kind, Target: target, Status: "RUNNING"}
	c.put(operation)
	c.finishLater(operation.Name, func() {
		finish()
		operation.Status = "DONE"
		c.put(operation)
	})
	return c.renderCompute(operation)
}
