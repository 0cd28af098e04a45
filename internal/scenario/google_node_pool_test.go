//go:build acceptance

package scenario

import (
	"slices"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

const (
	poolGate    = "readiness_compute_unused.web"
	replacePool = "-var=preemptible=true"
	deleteFirst = "lifecycle { create_before_destroy = false }\n"
)

// holdElsewhere has a backend service that Terraform does not know hold a pool's groups.
func holdElsewhere(s *googleStack, pool googlesim.NodePool) googlesim.BackendService {
	other := googlesim.BackendService{Name: "other-team"}
	for _, group := range pool.Groups {
		other.Backends = append(other.Backends, googlesim.Backend{Group: group})
	}
	s.sim.Put(other)
	return other
}

func wantPool(s *googleStack, pool googlesim.NodePool, status string, nodes int) {
	s.t.Helper()
	now, ok := googlesim.Get(s.sim, pool)
	count := 0
	for _, group := range googlesim.List[googlesim.InstanceGroup](s.sim) {
		if slices.Contains(pool.Groups, group.ID()) {
			count += group.Size
		}
	}
	if !ok || now.Status != status || count != nodes {
		s.t.Errorf("the old pool exists: %t, with status %q and %d nodes; want status %q and %d nodes", ok, now.Status, count, status, nodes)
	}
}

func TestHeldNodePoolIsLeftHalfDeletedWithoutTheGate(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "node-pool-replacement")
		s.without(poolGate)
		s.Apply()
		old := theOnly[googlesim.NodePool](s)
		holdElsewhere(s, old)

		s.TryApply(replacePool).WantError("is already being used by", old.Name)
		wantPool(s, old, "ERROR", 0)
	})
}

func TestGateHoldsNodePoolUntilItsGroupsAreFree(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "node-pool-replacement")
		s.hurry(poolGate)
		s.Apply()
		old := theOnly[googlesim.NodePool](s)
		other := holdElsewhere(s, old)

		apply := s.StartApply(replacePool)
		apply.AwaitProgress("other-team")
		wantPool(s, old, "", 3)
		s.sim.Delete(other)
		apply.Wait().WantSuccess()

		var backends []string
		for _, backend := range theOnly[googlesim.BackendService](s).Backends {
			backends = append(backends, backend.Group)
		}
		slices.Sort(backends)
		if pool := theOnly[googlesim.NodePool](s); pool.Name == old.Name || !slices.Equal(backends, pool.Groups) {
			t.Errorf("the pool is %+v and the backends are %q; want a new pool behind the service", pool, backends)
		}
		s.Plan(replacePool).WantNoChanges()

		s.Destroy(replacePool)
		wantNone[googlesim.InstanceGroup](s, "after the destroy")
	})
}

// Terraform deletes the pool before it updates the stack's own backend service, so no wait can
// succeed. The gate then saves the pool and gives the cure.
func TestGateSavesNodePoolThatLacksCreateBeforeDestroy(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "node-pool-replacement")
		s.override("google_container_node_pool.web", deleteFirst)
		s.override(poolGate, deleteFirst+`timeouts { delete = "10s" }`)
		s.Apply()
		old := theOnly[googlesim.NodePool](s)

		s.TryApply(replacePool).WantError("backendServices/web", "only after this delete", "create_before_destroy", "name_prefix")
		wantPool(s, old, "", 3)

		s.override("google_container_node_pool.web", "")
		s.hurry(poolGate)
		s.Apply(replacePool)
		if pool := theOnly[googlesim.NodePool](s); pool.Name == old.Name {
			t.Errorf("after the cure the pool is still %s", old.Name)
		}
	})
}
