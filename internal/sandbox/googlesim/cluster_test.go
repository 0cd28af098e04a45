package googlesim

import (
	"errors"
	"testing"
	"time"

	"cloud.google.com/go/container/apiv1/containerpb"
)

func TestEnumNumbersAreGoogles(t *testing.T) {
	for _, enum := range []struct {
		ours    []string
		googles map[string]int32
	}{
		{clusterStatuses, containerpb.Cluster_Status_value},
		{poolStatuses, containerpb.NodePool_Status_value},
		{operationStatuses, containerpb.Operation_Status_value},
		{operationTypes, containerpb.Operation_Type_value},
		{conditionCodes, containerpb.StatusCondition_Code_value},
	} {
		for number, name := range enum.ours {
			if want, ok := enum.googles[name]; name != "-" && (!ok || int(want) != number) {
				t.Errorf("%s is %d here and %d (known: %t) at Google", name, number, want, ok)
			}
		}
	}
}

func TestClusterAnswers(t *testing.T) {
	cluster := Cluster{Name: "main", Status: "RECONCILING", Endpoint: "127.0.0.1:6443"}
	pool := NodePool{Cluster: cluster.ID(), Name: "web", Status: "RECONCILING"}
	c := newClient(t, cluster)
	c.want("GET "+containerURL+"clusters/main", 200, `"status":"RECONCILING"`, `"autopilot":{}`, "/projects/demo-project/zones/", "!nodePools")
	c.want("GET "+containerURL+"operations", 200, "!operations")

	c.Put(pool, ClusterOperation{Name: "resize", Target: pool.ID(), Status: "RUNNING"})
	c.want("GET "+containerURL+"clusters/main?$alt=json%3Benum-encoding=int", 200, `"status":3`, `"status":4`)
	c.want("GET "+containerURL+"operations", 200, "/projects/"+DefaultProjectNumber+"/zones/us-central1-a/clusters/main/nodePools/web")
	c.want("DELETE "+containerURL+"clusters/main", 400, "FAILED_PRECONDITION")

	uid := c.UID(cluster)
	c.Put(cluster)
	c.want("GET "+containerURL+"clusters/main", 200, uid)
	c.Delete(cluster)
	c.want("GET "+containerURL+"clusters/main", 404, "NOT_FOUND")
	c.Put(cluster)
	c.want("GET "+containerURL+"clusters/main", 200, "!"+uid, "!nodePools")
}

func TestClustersAreHosted(t *testing.T) {
	c := newClient(t)
	stopped := make(chan string, 1)
	c.HostClusters(func(k *Cluster) error {
		if k.Name == "broken" {
			return errors.New("no room")
		}
		k.Endpoint = "127.0.0.1:6443"
		return nil
	}, func(k Cluster) { stopped <- k.Endpoint })

	c.wantDone("POST "+containerURL+`clusters {"cluster": {"name": "broken"}}`, containerURL, "no room")
	c.want("GET "+containerURL+"clusters/broken", 200, `"status":"ERROR"`)
	c.want("POST "+containerURL+`clusters {"cluster": {"name": "main", "network": "absent"}}`, 400)
	c.wantDone("POST "+containerURL+`clusters {"cluster": {"name": "main", "initialNodeCount": 1}}`, containerURL, "!error")
	c.want("POST "+containerURL+`clusters {"cluster": {"name": "main"}}`, 409)
	c.wantDone("PUT "+containerURL+`clusters/main {"update": {"desiredMasterVersion": "1.99"}}`, containerURL, "UPGRADE_MASTER")
	c.want("GET "+containerURL+"clusters/main", 200, `"endpoint":"127.0.0.1:6443"`, `"currentMasterVersion":"1.99"`, "default-pool")
	c.wantDone("POST "+containerURL+`clusters/main/nodePools/default-pool:setSize {"nodeCount": 5}`, containerURL)
	c.want("GET "+computeURL+"zones/us-central1-a/instanceGroupManagers", 200, `"targetSize":5`)

	c.wantDone("DELETE "+containerURL+"clusters/main", containerURL, "!error")
	if endpoint := <-stopped; endpoint != "127.0.0.1:6443" {
		t.Errorf("stopped the cluster at %q", endpoint)
	}
}

func TestAClusterIsBusyWhileItsOperationRuns(t *testing.T) {
	c := newClient(t)
	c.Set(func(s *Settings) { s.OperationTime = time.Hour })
	c.want("POST "+containerURL+`clusters {"cluster": {"name": "main"}}`, 200, `"status":"RUNNING"`)
	c.want("GET "+containerURL+"clusters/main", 200, `"status":"PROVISIONING"`)
	c.want("GET "+containerURL+"operations", 200, "CREATE_CLUSTER", "!DONE")
	c.want("DELETE "+containerURL+"clusters/main", 400, "incompatible operation")
}
