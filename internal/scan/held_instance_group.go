package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

var (
	isBackendService = is(`google_compute(_region)?_backend_service`)
	isGroupLookup    = is(`data\.google_compute_instance_group(_manager)?`)
)

func heldInstanceGroups(r root) (found []advice) {
	for _, n := range filter(r.Nodes, isBackendService) {
		var pools []*node
		values := append(n.All("backend", "group"), n.All("dynamic", "backend", "for_each")...)
		for i := 0; i < len(values) && i < 100; i++ {
			trace := values[i].Trace()
			if strings.Contains(trace.Text, "instance_group_urls") {
				pools = append(pools, filter(trace.Nodes, isNodePool)...)
			}
			for _, lookup := range filter(trace.Nodes, isGroupLookup) {
				values = append(values, lookup.Get("self_link"), lookup.Get("name"))
			}
		}
		// Terraform passes create_before_destroy on to everything that a resource depends on.
		pools = slices.DeleteFunc(pools, func(pool *node) bool {
			return slices.ContainsFunc(append(config.Walk(config.Dependents, nil, pool), pool), func(d *node) bool {
				return d.Keyword("lifecycle", "create_before_destroy") == "true"
			})
		})
		if len(pools) == 0 {
			continue
		}
		g := newGate("compute_unused", ownBlock(n)).instanceGroups(pools[0])
		g.add("", "lifecycle {", "create_before_destroy = true", "}")
		found = append(found, advice{at: g.at, gates: []*gate{g}, resources: append(pools, n), caveats: caveats{manual: "the pool has to get a new name"}, message: fmt.Sprintf("The backend service holds the instance groups "+
			"of %s, so replacing the pool deletes its nodes and then fails with \"is already being used by\". Give the pool "+
			"create_before_destroy, and name_prefix in place of name. Then add this, and make the backend service depend on it.", addresses(pools))})
	}
	return found
}

// instanceGroups sets a gate's resources to the instance groups of a node pool.
func (g *gate) instanceGroups(pool *node) *gate {
	const unknown = `["projects/` + placeholder + `/zones/us-central1-a/instanceGroups/` + placeholder + `"]`
	return g.set("resources", cmp.Or(g.ref(pool, "managed_instance_group_urls"), g.ref(pool, "instance_group_urls"), unknown))
}
