// Package googlesim is a stateful stand-in for the Google Cloud APIs, served
// over loopback HTTP to real clients. It shares no code with the provider's
// own Google client, so that one cannot hide the other's mistakes.
//
// Its state, called the world, is a set of plain structs, each known by its Terraform id. An
// empty project or location means the default one, and an empty status means
// healthy:
//
//	sim := googlesim.New(t)
//	cluster := googlesim.Cluster{Name: "main", Status: "PROVISIONING", Endpoint: "127.0.0.1:6443", CA: pem}
//	sim.Put(cluster, googlesim.NodePool{Cluster: cluster.ID(), Name: "web"})
//
// Tests change it on events rather than by the clock. Here the third read of
// the cluster is the first to find it running:
//
//	reads := googlesim.Match{Service: "container", Path: "/clusters/main$"}
//	sim.Script(reads, nil, nil, func() {
//		googlesim.Edit(sim, cluster, func(c *googlesim.Cluster) { c.Status = "RUNNING" })
//	})
//
// hashicorp/google can create, change and destroy networks, load balancers,
// private services connections, Cloud SQL instances, clusters and node pools in
// it, and is refused what Google refuses. Its operations take [DefaultOperationTime],
// so that it has to poll them; a test that wants something later still changes it
// in a [Sim.After] hook. [Sim.Settle] makes a cluster look long idle.
//
// [Sim.Env] points this provider and hashicorp/google at the simulator,
// [Sim.Fail] injects faults, and [Sim.Requests] and [Sim.Await] read the
// request log.
package googlesim
