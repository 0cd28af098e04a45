package googlesim

import (
	"fmt"
	"net/http"
	"strings"
)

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
	return c.clusterOperation("CREATE_NODE_POOL", id, ""), nil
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
	return c.clusterOperation(kind, pool.ID(), ""), nil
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
	return c.clusterOperation("DELETE_NODE_POOL", pool.ID(), c.removePool(pool)), nil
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
