package gke

import (
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
)

func TestAClusterIsSettledOnlyIfItsRecordShowsTenQuietMinutes(t *testing.T) {
	ago := func(minutes int) time.Time { return time.Now().Add(-time.Duration(minutes) * time.Minute) }
	old := googlesim.Cluster{Name: "main", Created: ago(600)}
	operation := func(target string, ended int) googlesim.Resource {
		return googlesim.ClusterOperation{Name: "op", Type: "UPGRADE_NODES", Target: target, Started: ago(300), Ended: ago(ended)}
	}
	for name, test := range map[string]struct {
		with    googlesim.Resource
		settled bool
	}{
		"no operation":                 {old, true},
		"an old operation":             {operation(old.ID(), 11), true},
		"another cluster's operation":  {operation(old.ID()+"-2", 1), true},
		"a new cluster":                {googlesim.Cluster{Name: "main", Created: ago(9)}, false},
		"a long operation just ended":  {operation(old.ID(), 9), false},
		"an ignored pool's operation":  {operation(old.ID()+"/nodePools/other", 1), false},
		"an ignored pool is changing":  {googlesim.NodePool{Cluster: "main", Name: "other", Status: "PROVISIONING"}, false},
		"operations may not be listed": {googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"container.operations.list"}}, false},
	} {
		for _, waitForOperations := range []bool{true, false} {
			_, probe := clusterWorld(t, old, test.with)
			probe.NodePools = []string{}
			probe.WaitForOperations = waitForOperations
			if got := verdictOf(t, probe.Check); got.State != wait.Ready || got.Settled != test.settled {
				t.Errorf("%s, wait_for_operations = %t: got %+v", name, waitForOperations, got)
			}
		}
	}
}

func TestAnIncompleteRecordIsNotSettled(t *testing.T) {
	cluster := googlesim.Cluster{Name: "main"}
	sim, probe := clusterWorld(t, cluster, googlesim.ClusterOperation{Name: "op", Type: "CREATE_CLUSTER", Target: cluster.ID()})
	probe.WaitForOperations = false
	sim.Settle(cluster)
	if got := verdictOf(t, probe.Check); !got.Settled {
		t.Errorf("got %+v", got)
	}
	sim.Set(func(s *googlesim.Settings) { s.Unreachable = []string{"zones/" + googlesim.DefaultZone} })
	if got := verdictOf(t, probe.Check); got.State != wait.Ready || got.Settled {
		t.Errorf("got %+v", got)
	}
}
