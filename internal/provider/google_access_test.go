//go:build acceptance

package provider

import (
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestAnAPIIsListedAsEnabledAndStillRefuses(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		serving := googlesim.Service{Project: "new", Name: "sqladmin.googleapis.com"}
		disabled, refusing, older := serving, serving, serving
		disabled.State, refusing.Refusing, older.Refusing, older.OlderError = "DISABLED", true, true, true
		checks := googlesim.Match{Service: "serviceusage"}
		sim.Script(checks, putting(sim, disabled), putting(sim, refusing), putting(sim, serving), putting(sim, older), putting(sim, serving))
		w.Config(`resource "readiness_google_access" "apis" {
  services   = ["new/sqladmin.googleapis.com", "storage.googleapis.com"]
  stable_for = "500ms"
  ` + fastPolling + `
}`)

		result := w.Apply().WantNoWarnings()
		wantInTurn(t, result.Progress, "not enabled in project new", "still answers SERVICE_DISABLED", "ready:", "still answers SERVICE_DISABLED", "ready:")
		wantHeld(t, sim, checks, 4, 500*time.Millisecond)
		w.WantAttribute("readiness_google_access.apis", "id", "projects/new")
	})
}

func TestAccessIsRefusedForOtherReasons(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		sim.Put(
			googlesim.Project{Name: "home", Number: "777"},
			googlesim.Service{Project: "home", Name: "sqladmin.googleapis.com", State: "DISABLED"},
			googlesim.Account{Email: googlesim.DefaultAccount, QuotaProject: "home", Deny: []string{"container.clusters.list"}},
		)
		w.Config(`
data "readiness_google_access" "quota" {
  services   = ["sqladmin.googleapis.com"]
  stable_for = "0s"
  timeouts { read = "0s" }
  depends_on = [readiness_google_access.permission]
}
resource "readiness_google_access" "permission" {
  services   = ["container.googleapis.com"]
  stable_for = "0s"
}`)
		result := w.TryApply()
		result.WantError("readiness_google_access.quota", "enabled in project demo-project", "disabled in the quota project 777", "user_project_override")
		result.WantWarning("readiness_google_access.permission", "permission container.clusters.list")
		w.WantAttribute("readiness_google_access.permission", "ready", "true")
	})
}

func TestGrantsPropagateLate(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		account := func(rules ...string) googlesim.Account {
			return googlesim.Account{Email: deployerEmail, Allow: append([]string{}, rules...)}
		}
		sim.Put(googlesim.Project{Name: "other"})
		sim.Script(googlesim.Match{Service: "iamcredentials"}, nil, nil, putting(sim, account()))
		sim.Script(googlesim.Match{Path: "/folders/7:"}, nil, putting(sim, account("resourcemanager.projects.create on folders/7")))
		// With no grace, any refusal that counted as a denial would end the wait.
		w.Configf(`
resource "readiness_google_access" "folder" {
  resource                    = "folders/7"
  permissions                 = ["resourcemanager.projects.create"]
  impersonate_service_account = %q
  stable_for                  = "0s"
  denial_grace                = "0s"
  %s
}
resource "readiness_google_access" "project" {
  project     = "other"
  permissions = ["container.clusters.get"]
  stable_for  = "0s"
}`, deployerEmail, fastPolling)

		wantInTurn(t, w.Apply().Progress, "impersonation failed", "permissions missing on folders/7: resourcemanager.projects.create", "can be impersonated")
		if len(sim.Requests(googlesim.Match{Path: "/projects/other:testIamPermissions"})) == 0 {
			t.Error("the permissions were not tested on the project named")
		}
	})
}

func TestServicesMayBeEmptyOrSpanProjects(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		late := googlesim.Service{Project: "second", Name: "redis.googleapis.com"}
		refusing := late
		refusing.Refusing = true
		sim.Put(googlesim.Project{Name: "first"}, refusing)
		sim.Script(googlesim.Match{Service: "redis", Path: "/second/"}, nil, putting(sim, late))
		w.Config(`
resource "readiness_google_access" "none" {
  services = []
}
resource "readiness_google_access" "both" {
  services   = ["first/redis.googleapis.com", "second/redis.googleapis.com"]
  stable_for = "0s"
  ` + fastPolling + `
}`)
		wantInTurn(t, w.Apply().WantNoWarnings().Progress, "enabled in project second, but still answers SERVICE_DISABLED")
		w.WantAttribute("readiness_google_access.none", "ready", "true")
		w.WantAttribute("readiness_google_access.both", "id", "projects/first,projects/second")
	})
}
