package googlesim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// hosting holds the functions that start and stop a real API server for a cluster that a client creates.
type hosting struct {
	start func(*Cluster) error
	stop  func(Cluster)
}

// HostClusters makes the simulator call start while a client creates a cluster, to fill in its
// Endpoint and CA, and stop once a client has deleted one. The client waits for
// both, and both may call the simulator. An error from start leaves the cluster
// in ERROR. Either may be nil; with no start, a cluster has no endpoint.
func (s *Sim) HostClusters(start func(*Cluster) error, stop func(Cluster)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hosting = hosting{start, stop}
}

// unlocked lets other requests be served while do runs.
func (c *call) unlocked(do func()) {
	c.sim.mu.Unlock()
	defer c.sim.mu.Lock()
	do()
}

func gkeWriteRoutes() []route {
	return []route{
		on("container", "POST "+locationPath+"/clusters", "container.clusters.create", createCluster),
		on("container", "PUT "+clusterPath, "container.clusters.update", updateCluster),
		on("container", "POST "+clusterPath+":setResourceLabels", "container.clusters.update", updateCluster),
		on("container", "DELETE "+clusterPath, "container.clusters.delete", deleteCluster),
	}
}

func createCluster(c *call) (object, *apiError) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	sent := body.child("cluster")
	k := Cluster{
		Project: c.project, Location: c.args["location"], Name: sent.text("name"), Status: "PROVISIONING",
		Autopilot:  sent.child("autopilot").text("enabled") == "true",
		Network:    networkID(sent.text("network"), c.project),
		Subnetwork: subnetworkID(sent.text("subnetwork"), c.project, c.args["location"]),
	}
	if c.entries[k.ID()] != nil {
		return nil, refusal(http.StatusConflict, "alreadyExists", "Already exists: %s.", relative(gkeLink(k.ID())))
	}
	for _, id := range []string{k.Network, k.Subnetwork} {
		if id != "" && lastSegment(id) != "default" && c.entries[id] == nil {
			return nil, badRequest("badRequest", "The resource %q does not exist.", id)
		}
	}
	c.put(k).sent = merge(object{"currentMasterVersion": cmp.Or(sent.text("initialClusterVersion"), gkeVersion)}, sent)
	for _, pool := range firstPools(k, sent) {
		c.addPool(k, pool)
	}

	if start := c.sim.hosting.start; start != nil {
		c.unlocked(func() {
			if err := start(&k); err != nil {
				k.Status, k.StatusMessage = "ERROR", err.Error()
			}
		})
	}
	c.put(k)
	return c.clusterOperation("CREATE_CLUSTER", k.ID(), func() string {
		change(c.world, k.ID(), func(k *Cluster) { k.Status = provisioned(k.Status) })
		return k.StatusMessage
	}), nil
}

// provisioned returns the status at the end of a create, where empty means RUNNING. It keeps one that a test has set meanwhile.
func provisioned(status string) string {
	if status == "PROVISIONING" {
		return ""
	}
	return status
}

func firstPools(k Cluster, sent object) []object {
	if pools := sent.children("nodePools"); len(pools) > 0 || k.Autopilot {
		return pools
	}
	return []object{{"name": "default-pool", "initialNodeCount": sent["initialNodeCount"], "config": sent["nodeConfig"]}}
}

// updateCluster stores each desiredX of an update as x.
func updateCluster(c *call) (object, *apiError) {
	k, err := c.idleCluster("")
	if err != nil {
		return nil, err
	}
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	e := c.entries[k.ID()]
	e.sent = merge(e.sent)
	kind := "UPDATE_CLUSTER"
	for key, value := range body.child("update") {
		if key == "desiredMasterVersion" {
			e.sent["currentMasterVersion"], kind = value, "UPGRADE_MASTER"
		} else if name, ok := strings.CutPrefix(key, "desired"); ok && name != "" {
			e.sent[strings.ToLower(name[:1])+name[1:]] = value
		}
	}
	if c.Method == http.MethodPost {
		e.sent["resourceLabels"], kind = body["resourceLabels"], "SET_LABELS"
	}
	return c.clusterOperation(kind, k.ID(), nil), nil
}

// deleteCluster leaves behind what Kubernetes made, such as NEGs and firewall rules.
func deleteCluster(c *call) (object, *apiError) {
	k, err := c.idleCluster("")
	if err != nil {
		return nil, err
	}
	k.Status = "STOPPING"
	c.put(k)
	return c.clusterOperation("DELETE_CLUSTER", k.ID(), func() string { return c.removeCluster(k) }), nil
}

// removeCluster deletes a cluster, or says why it could not.
func (c *call) removeCluster(k Cluster) (failure string) {
	for _, pool := range all[NodePool](c.world, k.ID()+"/") {
		if failure := c.removePool(pool); failure != "" {
			k.Status, k.StatusMessage = "ERROR", failure
			c.put(k)
			return failure
		}
	}
	c.remove(k.ID())
	if stop := c.sim.hosting.stop; stop != nil {
		c.unlocked(func() { stop(k) })
	}
	return ""
}

// idleCluster returns the call's cluster, unless an open operation blocks
// a change to it or, if one is named, to that pool.
func (c *call) idleCluster(pool string) (Cluster, *apiError) {
	k, err := c.cluster()
	if err != nil {
		return k, err
	}
	for _, o := range all[ClusterOperation](c.world, "") {
		target := clusterID(o.Target)
		other, onPool := strings.CutPrefix(target, k.ID()+"/nodePools/")
		if cmp.Or(o.Status, "DONE") != "DONE" && (target == k.ID() || (onPool && (pool == "" || pool == other))) {
			return k, badRequest("failedPrecondition", "Cluster is running incompatible operation %s.", o.Name)
		}
	}
	return k, nil
}

// clusterOperation starts an operation. finish, which may be nil, runs at its end and returns why it failed.
func (c *call) clusterOperation(kind, target string, finish func() (failure string)) object {
	operation := ClusterOperation{Name: c.operationName(), Type: kind, Target: target, Status: "RUNNING"}
	c.put(operation)
	c.finishLater(operation.Name, func() {
		if finish != nil {
			operation.Error = finish()
		}
		operation.Status = "DONE"
		operation.Ended = time.Now()
		c.put(operation)
	})
	return c.renderClusterOperation(operation)
}

func poolWriteRoutes() []route {
	const permission = "container.clusters.update"
	return []route{
		on("container", "POST "+clusterPath+"/nodePools", permission, createPool),
		on("container", "POST "+poolPath+":set(?:Size|Autoscaling|Management)", permission, updatePool),
		on("container", "PUT "+poolPath, permission, updatePool),
		on("container", "DELETE "+poolPath, permission, deletePool),
	}
}

func createPool(c *call) (object, *apiError) {
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	sent := body.child("nodePool")
	k, err := c.idleCluster(sent.text("name"))
	if err != nil {
		return nil, err
	}
	id := NodePool{Cluster: k.ID(), Name: sent.text("name")}.ID()
	if c.entries[id] != nil {
		return nil, refusal(http.StatusConflict, "alreadyExists", "Already exists: %s.", relative(gkeLink(id)))
	}
	c.addPool(k, sent)
	change(c.world, id, func(p *NodePool) { p.Status = "PROVISIONING" })
	return c.clusterOperation("CREATE_NODE_POOL", id, func() string {
		change(c.world, id, func(p *NodePool) { p.Status = provisioned(p.Status) })
		return ""
	}), nil
}

// addPool makes a pool with a managed group in each zone. Groups get new names
// each time, as in GKE.
func (c *call) addPool(k Cluster, sent object) {
	pool := NodePool{Cluster: k.ID(), Name: sent.text("name")}
	e := c.put(pool)
	e.sent = merge(object{"config": object{"machineType": "e2-medium", "imageType": "COS_CONTAINERD"}}, prune(sent))
	zones := sent.texts("locations")
	if len(zones) == 0 {
		zones = zonesOf(k.location())
	}
	for _, zone := range zones {
		group := InstanceGroup{
			Project: k.Project, Zone: zone, Name: "gke-" + k.Name + "-" + pool.Name + "-" + e.uid()[:8] + "-grp",
			Network: k.Network, Subnetwork: k.Subnetwork, Size: sent.number("initialNodeCount"),
		}
		c.put(group)
		c.put(group.Manager())
		pool.Groups = append(pool.Groups, group.ID())
	}
	c.put(pool)
}

func (c *call) idlePool() (NodePool, *apiError) {
	if _, err := c.idleCluster(c.args["pool"]); err != nil {
		return NodePool{}, err
	}
	return c.pool()
}

func updatePool(c *call) (object, *apiError) {
	pool, err := c.idlePool()
	if err != nil {
		return nil, err
	}
	body, err := c.body()
	if err != nil {
		return nil, err
	}
	e := c.entries[pool.ID()]
	e.sent = merge(e.sent)
	kind := "UPGRADE_NODES"
	for key, value := range body {
		switch key {
		case "nodeCount":
			c.resize(pool, body.number(key))
			kind = "SET_NODE_POOL_SIZE"
		case "nodeVersion":
			e.sent["version"] = value
		case "autoscaling", "management", "upgradeSettings":
			e.sent[key] = value
		case "machineType", "diskType", "imageType":
			e.sent = merge(e.sent, object{"config": object{key: value}})
		}
	}
	return c.clusterOperation(kind, pool.ID(), nil), nil
}

func (w *world) resize(pool NodePool, size int) {
	for _, id := range pool.Groups {
		if group, ok := find[InstanceGroup](w, id); ok {
			group.Size = size
			w.put(group)
			w.put(group.Manager())
		}
	}
}

func deletePool(c *call) (object, *apiError) {
	pool, err := c.idlePool()
	if err != nil {
		return nil, err
	}
	pool.Status = "STOPPING"
	c.put(pool)
	return c.clusterOperation("DELETE_NODE_POOL", pool.ID(), func() string { return c.removePool(pool) }), nil
}

// removePool deletes a pool, or says why it got only half-way: the nodes go
// first, and a group that is in use then leaves the pool empty and in ERROR. As
// in GKE, the error names the group's template and not the group's holder.
func (w *world) removePool(pool NodePool) (failure string) {
	w.resize(pool, 0)
	for _, group := range pool.Groups {
		if w.inUse(group) != "" {
			template := computeID(segment(group, "projects"), "global", "instanceTemplates", strings.TrimSuffix(lastSegment(group), "-grp"))
			pool.Status = "ERROR"
			pool.StatusMessage = fmt.Sprintf("Google Compute Engine: The instance_template resource '%s' is already being used by '%s'", template, managerID(group))
			w.put(pool)
			return pool.StatusMessage
		}
	}
	for _, group := range pool.Groups {
		w.remove(group)
		w.remove(managerID(group))
	}
	w.remove(pool.ID())
	return ""
}
