//go:build acceptance

package provider

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestLifecycleASkippedReplacementKeepsTheAddress(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		const gate = "readiness_sql_instance.db"
		w, sim := workspaceAtGoogle(t, c, googlesim.SQLInstance{Name: "db", PrivateIP: "127.0.0.5", State: "MAINTENANCE"})
		site := newLifecycleSite(t)
		w.Configf(`
resource "readiness_sql_instance" "db" { instance = "db" }
resource "readiness_http" "plain" { url = "%[1]s/plain" }
resource "readiness_http" "outputs" {
  url        = "%[1]s/outputs"
  ready_when = "json.status == 'UP' && status == 200"
  outputs    = { status = "json.status" }
}
resource "terraform_data" "server" { triggers_replace = readiness_sql_instance.db.private_ip_address }`, site.url)
		site.set(http.StatusAccepted, "/outputs")
		w.Setenv("READINESS_SKIP_WAITS", "1")
		w.Apply()
		w.WantAttribute(gate, "ready", "false")
		w.WantAttribute(gate, "private_ip_address", "127.0.0.5")
		w.WantAttribute("readiness_http.outputs", "values", `{"status":"UP"}`)
		if got := site.takeChecks(); !maps.Equal(got, map[string]int{"/outputs": 1}) {
			t.Errorf("the skipped gates checked %v", got)
		}

		// The wait that follows replaces nothing, since the refresh finds the same address.
		w.Unsetenv("READINESS_SKIP_WAITS")
		site.set(http.StatusOK, "/outputs")
		googlesim.Edit(sim, googlesim.SQLInstance{Name: "db"}, func(db *googlesim.SQLInstance) { db.State = "RUNNABLE" })
		w.Apply().WantChanges(map[string]string{gate: "update", "readiness_http.plain": "update", "readiness_http.outputs": "update"}).
			WantWarning("will wait", "apply -target")
		w.WantAttribute(gate, "ready", "true")
	})
}

func TestLifecycleTheSkipMayDifferBetweenAPlanAndItsApply(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		const gate = "readiness_http.gate"
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
variable "interval" { default = "1s" }
resource "readiness_http" "gate" {
  url           = "%s/"
  on_refresh    = "wait"
  stable_for    = "1ms"
  poll_interval = var.interval
}`, site.url)
		w.Apply()
		site.set(http.StatusServiceUnavailable, "/")
		plan := w.Plan()
		w.Setenv("READINESS_SKIP_WAITS", "1")
		plan.Apply().WantWarning("A wait was skipped")

		// The wait is still owed, and an apply without the skip makes it.
		plan = w.Plan("-var=interval=2s")
		w.Unsetenv("READINESS_SKIP_WAITS")
		w.Plan("-refresh=false").WantChanges(map[string]string{gate: "update"})
		site.set(http.StatusOK, "/")
		if progress := plan.Apply().Progress; !strings.Contains(progress, "passed") {
			t.Errorf("the gate did not wait: %s", progress)
		}
		w.WantAttribute(gate, "ready", "true")
	})
}

func TestLifecycleAPlanUnderTheSkipPromisesOnlyTheOutputsThatWereRead(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
variable "interval" { default = "1s" }
resource "readiness_http" "gate" {
  url           = "%s/"
  outputs       = { status = "json.status" }
  poll_interval = var.interval
}`, site.url)
		site.set(http.StatusServiceUnavailable, "/")
		w.Setenv("READINESS_SKIP_WAITS", "1")
		w.Apply()
		w.WantAttribute("readiness_http.gate", "values", `{"status":null}`)
		w.WantAttribute("readiness_http.gate", "status_code", "null")

		plan := w.Plan("-var=interval=2s")
		w.Unsetenv("READINESS_SKIP_WAITS")
		site.set(http.StatusOK, "/")
		plan.Apply()
		w.WantAttribute("readiness_http.gate", "values", `{"status":"UP"}`)
	})
}

func TestLifecycleAnotherInstanceBehindTheSameNameIsWaitedFor(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		gke, db := googlesim.Cluster{Name: "main"}, googlesim.SQLInstance{Name: "db"}
		network := googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}}
		w, sim := workspaceAtGoogle(t, c, gke, db, network)
		w.Config(`
variable "project" { default = "demo-project" }
provider "readiness" {
  google {
    project        = var.project
    request_reason = var.project == "demo-project" ? null : timestamp()
  }
}
resource "readiness_gke_cluster" "it" {
  cluster    = "main"
  location   = "us-central1-a"
  endpoint   = "none"
  stable_for = "0s"
}
resource "readiness_sql_instance" "it" { instance = "db" }
resource "readiness_network_peering" "it" { network = "projects/demo-project/global/networks/main" }
resource "terraform_data" "by_id" { triggers_replace = readiness_gke_cluster.it.id }
resource "terraform_data" "by_uid" { triggers_replace = readiness_gke_cluster.it.uid }`)
		w.Apply()
		waits := map[string]string{
			"readiness_gke_cluster.it": "update", "readiness_sql_instance.it": "update", "readiness_network_peering.it": "update",
			"terraform_data.by_uid": "replace",
		}

		// The provider's project is part of a bare name, also while a credential is unknown.
		w.Plan("-refresh=false", "-var=project=other-project").WantChanges(map[string]string{
			"readiness_gke_cluster.it": "replace", "readiness_sql_instance.it": "replace",
			"terraform_data.by_id": "replace", "terraform_data.by_uid": "replace",
		})

		// Whatever takes the place of something that is gone is another instance.
		sim.Delete(gke, db, network)
		w.Plan().WantChanges(waits).WantWarning("is not ready now", "is gone or has been replaced")

		sim.Put(googlesim.Cluster{Name: "main", Status: "PROVISIONING"}, db, network)
		apply := w.StartApply()
		apply.AwaitProgress("PROVISIONING")
		googlesim.Edit(sim, gke, func(k *googlesim.Cluster) { k.Status = "RUNNING" })
		apply.Wait().WantSuccess().WantChanges(waits)
		w.WantAttribute("readiness_gke_cluster.it", "uid", sim.UID(gke))
		w.Plan().WantNoChanges().WantNoWarnings()
	})
}

func TestLifecycleAClusterIsKnownByItsUIDOrElseByItsAddress(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		first, second, w := controlplane.Shared(t), controlplane.SharedWithControllers(t), c.Workspace(t)
		token := controlplane.UniqueName()
		first.AddToken(token, "deployer", controlplane.AdminGroup)
		second.AddToken(token, "deployer", controlplane.AdminGroup)
		w.Setenv("KUBE_TOKEN", token)
		w.Setenv("KUBE_INSECURE", "true")
		w.Config(`
variable "on_refresh" { default = "warn" }
provider "readiness" {
  defaults { on_refresh = var.on_refresh }
}
resource "readiness_kube_endpoint" "it" { stable_for = "0s" }`)
		w.Setenv("KUBE_HOST", first.Address)
		w.Apply()

		waits := map[string]string{"readiness_kube_endpoint.it": "update"}
		w.Setenv("KUBE_HOST", strings.Replace(first.Address, "127.0.0.1", "localhost", 1))
		w.Plan().WantNoChanges().WantNoWarnings()
		w.Setenv("KUBE_HOST", second.Address)
		w.Plan().WantChanges(waits)
		w.Setenv("KUBE_HOST", strings.Replace(newLifecycleSite(t).url, "http:", "https:", 1))
		w.Plan().WantChanges(waits)

		// A gate that passed while its refresh did not check still knows the address.
		elsewhere := w.Env["KUBE_HOST"]
		w.Setenv("KUBE_HOST", first.Address)
		w.Apply("-var=on_refresh=skip", "-replace=readiness_kube_endpoint.it")
		w.Setenv("KUBE_HOST", elsewhere)
		w.Plan().WantChanges(waits)
	})
}

func TestLifecycleVerifyMakesAPlanAHealthCheck(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Configf(`
resource "readiness_http" "plain" {
  for_each = toset(["a", "b"])
  url      = "%[1]s/${each.key}"
}
resource "readiness_http" "write_only" {
  url                = "%[1]s/write_only"
  request_headers_wo = { X-Key = "k" }
}
resource "readiness_kube_gone" "destroy_gate" {
  api_version = "v1"
  kind        = "Pod"
  kubernetes { host = "%[1]s" }
}
output "status" { value = readiness_http.plain["a"].status_code }`, site.url)
		w.Apply()
		site.takeChecks()

		w.Setenv("READINESS_VERIFY", "1")
		site.set(http.StatusAccepted, "/a")
		w.Plan("-detailed-exitcode").WantNoChanges().WantWarning("/write_only was not checked")
		if got := site.takeChecks(); !maps.Equal(got, map[string]int{"/a": 1, "/b": 1}) {
			t.Errorf("it checked %v", got)
		}
		site.set(http.StatusBadGateway, "/b")
		plan := w.TryPlan()
		printedCommand(t, plan.WantError("/b is not ready", "502", "READINESS_VERIFY"))
		if len(plan.Errors) != 1 {
			t.Errorf("got %v", plan.Errors)
		}
	})
}

func TestLifecycleALongWaitReportsWithoutBeingAsked(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		site, w := newLifecycleSite(t), c.Workspace(t)
		w.Unsetenv("READINESS_PROGRESS_FILE")
		site.set(http.StatusServiceUnavailable, "/")
		w.Config(fmt.Sprintf(`
provider "readiness" { progress_format = "json" }
resource "readiness_http" "gate" { url = "%s/" }`, site.url))
		apply := w.Start("apply", "-auto-approve")
		apply.Await("a line of progress", func() bool { return strings.Contains(apply.SoFar().Stderr, `"state":"pending","reason":"HTTP 503`) })
		site.set(http.StatusOK, "/")
		apply.Wait().WantSuccess()
	})
}
