//go:build acceptance

package provider

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

const (
	deployerEmail = "deployer@demo-project.iam.gserviceaccount.com"
	// fastPolling keeps a test that is driven by the gate's checks short.
	fastPolling = `poll_interval = "100ms"`
)

// workspaceAtGoogle returns a workspace whose shell is set up for a new simulator that holds the resources.
func workspaceAtGoogle(t *testing.T, c cli.CLI, resources ...googlesim.Resource) (*cli.Workspace, *googlesim.Sim) {
	t.Helper()
	w, sim := c.Workspace(t), googlesim.New(t)
	sim.Put(resources...)
	maps.Copy(w.Env, sim.Env())
	return w, sim
}

// putting returns a step of a script.
func putting(sim *googlesim.Sim, resources ...googlesim.Resource) func() {
	return func() { sim.Put(resources...) }
}

// wantInTurn wants the parts to occur in text in this order.
func wantInTurn(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of turn in:\n%s", part, text)
		}
	}
}

// wantHeld wants the gate to have kept checking for window after the check with index first.
func wantHeld(t *testing.T, sim *googlesim.Sim, checks googlesim.Match, first int, window time.Duration) {
	t.Helper()
	requests := sim.Requests(checks)
	if len(requests) <= first {
		t.Fatalf("passed after %d checks, before check %d", len(requests), first)
	}
	if held := requests[len(requests)-1].Time.Sub(requests[first].Time); held < window {
		t.Errorf("passed %s after check %d, want at least %s", held, first, window)
	}
}

func servicesNetwork(name, state string) googlesim.Network {
	return googlesim.Network{Name: name, Peerings: []googlesim.Peering{{State: state}}}
}

// aliasedPeeringGate returns a provider alias with the given google block, and a gate on a network of the same name.
func aliasedPeeringGate(name, google, tuning string) string {
	return fmt.Sprintf(`
provider "readiness" {
  alias = %[1]q
  google {
    %[2]s
  }
}
resource "readiness_network_peering" %[1]q {
  provider = readiness.%[1]s
  network  = %[1]q
  %[3]s
}`, name, google, tuning)
}

func TestTheGoogleBlockNeedsNoEnvironment(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := c.Workspace(t), googlesim.New(t)
		const via, as = "via@demo-project.iam.gserviceaccount.com", "as@demo-project.iam.gserviceaccount.com"
		key := w.Write("key.json", sim.Key(deployerEmail))
		network := servicesNetwork("main", "ACTIVE")
		sim.Put(
			googlesim.Account{Email: deployerEmail, Allow: []string{"* on serviceAccounts/" + via}},
			googlesim.Account{Email: via}, googlesim.Account{Email: as}, googlesim.Project{Name: "payer"},
			network, googlesim.Connection{Network: network.ID(), Ranges: []string{"range"}},
			googlesim.Cluster{Name: "main", Location: "europe-west1-b"}, googlesim.SQLInstance{Name: "db"},
		)
		// Each endpoint has a simulator's prefix of its own, and any other would end in the workspace's trap.
		var endpoints strings.Builder
		for _, name := range strings.Fields("container compute sql service_networking service_usage resource_manager resource_manager_v3 iam iam_credentials") {
			fmt.Fprintf(&endpoints, "%s_custom_endpoint = %q\n", name, sim.Endpoint(name))
		}
		w.Configf(`
provider "readiness" {
  google {
    project                               = "demo-project"
    zone                                  = "europe-west1-b"
    credentials                           = %q
    impersonate_service_account           = %q
    impersonate_service_account_delegates = [%q]
    user_project_override                 = true
    billing_project                       = "payer"
    %s
  }
}
resource "readiness_gke_cluster" "main" {
  cluster    = "main"
  endpoint   = "none"
  stable_for = "0s"
}
resource "readiness_network_peering" "main" {
  network         = "main"
  reserved_ranges = ["range"]
}
resource "readiness_sql_instance" "db" { instance = "db" }
resource "readiness_google_access" "main" {
  services    = ["iam.googleapis.com"]
  permissions = ["container.clusters.get"]
  stable_for  = "0s"
}`, key, as, via, &endpoints)

		w.Apply().WantNoWarnings()
		for _, request := range sim.Requests(googlesim.Match{Path: "/projects/demo-project"}) {
			if payer := request.Header.Get("X-Goog-User-Project"); request.Account != as || payer != "payer" {
				t.Errorf("%s was asked as %s, and paid for by %q", request.Path, request.Account, payer)
			}
		}
		if issued := len(sim.Requests(googlesim.Match{Service: "iamcredentials"})); issued != 1 {
			t.Errorf("four gates got %d tokens", issued)
		}
	})
}

func TestExternalCredentialsWithCustomEndpoints(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := c.Workspace(t), googlesim.New(t)
		sim.Put(
			googlesim.ExternalIdentity{Token: "ci-job-token", Audience: "pool", Account: "ci-job"},
			googlesim.Account{Email: "ci-job"}, googlesim.Account{Email: deployerEmail},
		)
		w.Configf(`
provider "readiness" {
  google {
    request_reason   = "change 42"
    custom_endpoints = { for api in ["sts", "iamcredentials", "serviceusage", "redis"] : api => "%s/${api}/" }
    external_credentials {
      audience              = "pool"
      service_account_email = %q
      identity_token        = "ci-job-token"
    }
  }
}
resource "readiness_google_access" "redis" {
  services   = ["demo-project/redis.googleapis.com"]
  stable_for = "0s"
}`, sim.URL, deployerEmail)

		w.Apply().WantNoWarnings()
		reads := sim.Requests(googlesim.Match{Service: "redis"})
		if len(reads) != 1 || reads[0].Account != deployerEmail || reads[0].Header.Get("X-Goog-Request-Reason") != "change 42" {
			t.Errorf("the API was read by %v", reads)
		}
	})
}

func TestGoogleArgumentsBeatTheEnvironment(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		w.Setenv("GOOGLE_SQL_CUSTOM_ENDPOINT", "")
		w.Setenv("READINESS_GOOGLE_ROOT_URL", "")
		sim.Put(
			googlesim.Account{Email: deployerEmail}, googlesim.Token{Value: "configured-token", Account: deployerEmail},
			googlesim.Cluster{Project: "other", Location: "europe-west1", Name: "main"},
		)
		w.Config(`
provider "readiness" {
  google {
    project         = "other"
    region          = "https://www.googleapis.com/compute/v1/projects/other/regions/europe-west1"
    access_token    = "configured-token"
    universe_domain = "cloud.test"
  }
}
resource "readiness_gke_cluster" "main" {
  cluster    = "main"
  endpoint   = "none"
  stable_for = "0s"
}
resource "readiness_sql_instance" "db" {
  instance   = "db"
  depends_on = [readiness_gke_cluster.main]
}`)
		// The simulator is also the proxy, and so learns of the other universe with no connection being made.
		apply := w.StartApply()
		apply.AwaitProgress("does not allow a connection to sqladmin.cloud.test")
		if len(sim.Requests(googlesim.Match{Service: googlesim.ProxyTrap, Path: `sqladmin\.cloud\.test`})) == 0 {
			t.Errorf("the universe was not asked for: %v", sim.Requests(googlesim.Match{Service: googlesim.ProxyTrap}))
		}
		if reads := sim.Requests(googlesim.Match{Path: "/projects/other/locations/europe-west1/clusters/main$"}); len(reads) == 0 || reads[0].Account != deployerEmail {
			t.Errorf("the cluster was read by %v", reads)
		}
	})
}

func TestGoogleGatesThatHaveAWindowByDefault(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		sim.Put(googlesim.Cluster{Name: "main"})
		w.Config(`
resource "readiness_gke_cluster" "main" {
  cluster  = "main"
  endpoint = "none"
}
resource "readiness_google_access" "main" { services = ["iam.googleapis.com"] }`)
		apply := w.StartApply()
		apply.AwaitProgress("is RUNNING", "must hold for 15s")
		apply.AwaitProgress("the APIs are enabled", "must hold for 15s")
	})
}

func TestAGoogleTokenExpiresMidWait(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, sim := workspaceAtGoogle(t, c)
		w.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "")
		w.Setenv("GOOGLE_CREDENTIALS", sim.Key(deployerEmail))
		sim.Put(googlesim.Token{Value: "short-lived"}, googlesim.Token{Value: "long-dead", Expires: time.Now()})
		for _, name := range []string{"renewable", "fixed", "dead"} {
			sim.Put(servicesNetwork(name, "INACTIVE"))
		}
		// A token expires after its first check, and the peering turns ACTIVE at that moment.
		sim.After(googlesim.Match{Path: "/networks/"}, func(r googlesim.Request) {
			network := servicesNetwork(r.Path[strings.LastIndex(r.Path, "/")+1:], "ACTIVE")
			if now, _ := googlesim.Get(sim, network); now.Peerings[0].State != "ACTIVE" {
				sim.Delete(googlesim.Token{Value: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")})
				sim.Put(network)
			}
		})
		const brief = fastPolling + "\ndenial_grace = \"500ms\""
		w.Config(aliasedPeeringGate("renewable", "", fastPolling) +
			aliasedPeeringGate("fixed", `access_token = "short-lived"`, brief) +
			aliasedPeeringGate("dead", `access_token = "long-dead"`, brief))

		result := w.TryApply().WantNoWarnings()
		result.WantError("readiness_network_peering.fixed", "could not be checked", "worked earlier and has probably expired", "application default credentials")
		result.WantError("readiness_network_peering.dead", "could not be checked", "rejected the credentials", "saved plan")
		if got := w.State().Passed(); len(result.Errors) != 2 || !slices.Equal(got, []string{"readiness_network_peering.renewable"}) {
			t.Errorf("%v passed:\n%s", got, result)
		}
		if issued := len(sim.Requests(googlesim.Match{Service: "oauth2"})); issued != 2 {
			t.Errorf("%d tokens were issued, want 2", issued)
		}
		for _, d := range result.Errors {
			if text := d.Summary + d.Detail + result.Progress; strings.Contains(text, "short-lived") || strings.Contains(text, "long-dead") {
				t.Errorf("a token is in:\n%s", text)
			}
		}
	})
}

func TestGoogleMistakesAreFoundByValidate(t *testing.T) {
	const cluster = "projects/p/locations/l/clusters/c"
	// The last line of each body is the one at fault.
	mistakes := []struct{ gate, body, want string }{
		{"gke_cluster", `cluster = "` + cluster + `/nodePools/n"`, "cluster attribute of that google_container_node_pool"},
		{"gke_cluster", "cluster = \"c\"\nlocation = \"US Central\"", "region or zone"},
		{"gke_cluster", "cluster = \"c\"\nproject = \"projects/p\"", "project_id"},
		{"gke_cluster", "cluster = \"c\"\nnode_pools = [\"" + cluster + "\"]", "google_container_node_pool"},
		{"gke_cluster", "cluster = \"c\"\nstatuses = [\"running\"]", `"RUNNING"`},
		{"gke_cluster", "cluster = \"c\"\nstatuses = []", "at least one"},
		{"gke_cluster", "cluster = \"c\"\nendpoint = \"none\"\nmin_ready_nodes = 1", "only the API server"},
		{"gke_cluster", "cluster = \"c\"\nproxy_url = \"ftp://proxy\"", "socks5"},
		{"network_peering", `network = "projects/p/regions/r/subnetworks/s"`, "network attribute of that google_compute_subnetwork"},
		{"network_peering", "network = \"v/a\"\nname = \"b\"", "leave name out"},
		{"network_peering", "network = \"v\"\nreserved_ranges = [\"192.0.2.0/24\"]", "google_compute_global_address"},
		{"sql_instance", `instance = "projects/p/zones/z/instances/vm"`, "google_sql_database_instance"},
		{"google_access", `permissions = ["roles/viewer"]`, "is a role"},
		{"google_access", ``, "nothing to wait for"},
		{"google_access", "services = [\"iam.googleapis.com\"]\nresource = \"folders/1\"", "set permissions too"},
	}
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		var config strings.Builder
		for i, mistake := range mistakes {
			fmt.Fprintf(&config, "resource \"readiness_%s\" \"m%d\" {\n%s\n}\n", mistake.gate, i, mistake.body)
		}
		w.Config(config.String() + aliasedPeeringGate("bad", `
    credentials             = "{"
    universe_domain         = "https://cloud.test"
    request_reason          = "two\nlines"
    custom_endpoints        = { "redis.googleapis.com" = "https://redis.test/", run = "run.test" }
    external_credentials { audience = "pool" }
    compute_custom_endpoint = "https://compute.test"`, ""))
		result := w.Validate()
		for i, mistake := range mistakes {
			result.WantError(fmt.Sprintf(`"m%d"`, i), mistake.body[strings.LastIndex(mistake.body, "\n")+1:], mistake.want)
		}
		result.WantError("google.credentials", "not valid JSON")
		result.WantError("google.request_reason", "one line")
		result.WantError("google.custom_endpoints", "not the name of an API")
		result.WantError("google.custom_endpoints", "http or https URL")
		result.WantError("external_credentials", "identity_token")
		result.WantError("external_credentials", "cannot be set")
		result.WantError("google.universe_domain", "not a domain")
		result.WantError("google.compute_custom_endpoint", "version and a slash")
	})
}
