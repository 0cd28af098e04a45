//go:build acceptance

package provider

import (
	"fmt"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

const (
	negService = `
apiVersion: v1
kind: Service
metadata:
  name: front
  annotations: {cloud.google.com/neg: '{"exposed_ports":{"80":{},"443":{}}}'}
spec:
  clusterIP: None
  ports: [{name: http, port: 80}, {name: https, port: 443}]`

	negStatus = `{metadata: {annotations: {cloud.google.com/neg-status:
  '{"network_endpoint_groups":{"80":"plain","443":"web"},"zones":["us-central1-c","us-central1-a","us-central1-b"]}'}}}`
)

func webNEG(project, zone string) googlesim.NEG {
	return googlesim.NEG{Project: project, Zone: "us-central1-" + zone, Name: "web"}
}

func TestNEGsComeLateZoneByZone(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.Shared(t)
		gke := googlesim.Cluster{Project: "apps", Name: "main", Endpoint: cluster.Address, CA: cluster.CAPEM}
		w, sim := workspaceAtGoogle(t, c, gke)
		token := controlplane.UniqueName()
		cluster.AddToken(token, token, controlplane.AdminGroup)
		sim.Put(googlesim.Token{Value: token})
		w.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", token)
		w.Configf(`
			resource "readiness_gke_neg" "front" {
			  kubernetes {
			    gke { cluster = %q }
			  }
			  namespace     = %q
			  service       = "front"
			  port          = 443
			  poll_interval = "50ms"
			}`, gke.ID(), cluster.Namespace)

		apply := w.StartApply()
		apply.AwaitProgress("/front does not exist")
		service := cluster.Apply(negService)[0]
		apply.AwaitProgress("has not written")
		cluster.Patch(service, negStatus)
		apply.AwaitProgress("does not exist in us-central1-a, us-central1-b, us-central1-c")

		signed := func(zone, clusterUID string) googlesim.NEG {
			neg := webNEG("apps", zone)
			neg.Description = fmt.Sprintf(`{"cluster-uid":%q,"namespace":%q,"service-name":"front","port":"443"}`, clusterUID, cluster.Namespace)
			return neg
		}
		uid := string(cluster.Get(cluster.Ref("v1", "Namespace", "kube-system")).GetUID())
		sim.Put(signed("a", uid))
		apply.AwaitProgress("does not exist in us-central1-b, us-central1-c")
		sim.Put(signed("b", uid), signed("c", "last-night"))
		apply.AwaitProgress("in us-central1-c belongs to another cluster")
		sim.Put(signed("c", uid))
		apply.Wait().WantSuccess()

		const link = `"us-central1-%[1]s":"https://www.googleapis.com/compute/v1/projects/apps/zones/us-central1-%[1]s/networkEndpointGroups/web"`
		w.WantAttribute("readiness_gke_neg.front", "self_links", "{"+fmt.Sprintf(link, "a")+","+fmt.Sprintf(link, "b")+","+fmt.Sprintf(link, "c")+"}")
		w.WantAttribute("readiness_gke_neg.front", "neg_name", "web")

		sim.Delete(signed("b", uid))
		w.Plan().WantNoChanges().WantWarning("does not exist in us-central1-b")
	})
}

func TestNEGNeverComesToOneZone(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.Shared(t)
		cluster.Patch(cluster.Apply(negService)[0], negStatus)
		// This user may read the Service and nothing else.
		cluster.Apply(fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: services}, rules: [{apiGroups: [""], resources: [services], verbs: [get]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: services}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: services}
subjects: [{kind: User, name: %s}]`, cluster.Namespace))
		w, sim := workspaceAtGoogle(t, c, webNEG("", "a"), webNEG("", "b"), webNEG("apps", "a"), webNEG("apps", "b"))
		w.Configf(`
			provider "readiness" {
			  %s
			}
			data "readiness_gke_neg" "all_zones" {
			  namespace     = %[2]q
			  service       = "front"
			  port          = 443
			  timeouts { read = "0s" }
			  depends_on = [readiness_gke_neg.two_zones]
			}
			resource "readiness_gke_neg" "two_zones" {
			  namespace     = %[2]q
			  service       = "front"
			  port          = 443
			  project       = "apps"
			  zones         = ["us-central1-a", "us-central1-b", "us-central1-a"]
			  min_endpoints = 2
			  poll_interval = "100ms"
			}`, cluster.User(cluster.Namespace).Block(), cluster.Namespace)

		apply := w.StartApply()
		for i, zone := range []string{"a", "b"} {
			apply.AwaitProgress(fmt.Sprintf("has %d of 2 endpoints", i))
			googlesim.Edit(sim, webNEG("apps", zone), func(neg *googlesim.NEG) { neg.Size = 1 })
		}
		apply.Wait().WantError("all_zones", "does not exist in us-central1-c", "set zones")
		w.WantAttribute("readiness_gke_neg.two_zones", "ready", "true")
	})
}
