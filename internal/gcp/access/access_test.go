package access

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const readerAccount = "reader@demo-project.iam.gserviceaccount.com"

func check(t *testing.T, client *gcp.Client, target Probe) wait.Verdict {
	t.Helper()
	target.Project = cmp.Or(target.Project, googlesim.DefaultProject)
	target.Resource = cmp.Or(target.Resource, ProjectResource(target.Project))
	target.Client = client
	_, verdict := target.Check(t.Context())
	return verdict
}

func TestAnEnabledAPIMustAlsoAnswer(t *testing.T) {
	for _, api := range []string{"compute", "container", "sqladmin", "servicenetworking", "iam", "cloudresourcemanager"} {
		t.Run(api, func(t *testing.T) {
			sim, client := gcptest.New(t)
			name := api + ".googleapis.com"
			target := Probe{Services: []string{name}}

			sim.Put(googlesim.Service{Name: name, State: "DISABLED"})
			waittest.Want(t, check(t, client, target), wait.Pending, "not enabled in project demo-project: "+name)
			if len(sim.Requests(googlesim.Match{Service: api})) > 0 {
				t.Error("the API was read before it was enabled")
			}
			for _, older := range []bool{false, true} {
				sim.Put(googlesim.Service{Name: name, Refusing: true, OlderError: older})
				// The refusal names the project by number, which must not read as another project.
				waittest.Want(t, check(t, client, target), wait.Pending, name+" is enabled in project demo-project, but still answers SERVICE_DISABLED")
			}
			sim.Put(googlesim.Service{Name: name})
			for _, fault := range []googlesim.Fault{googlesim.Status(503), googlesim.RateLimit(), googlesim.Raw(404, "<html>"), googlesim.Drop()} {
				stop := sim.Fail(googlesim.Match{Service: api}, fault, googlesim.Always)
				waittest.Want(t, check(t, client, target), wait.Pending)
				stop()
			}
			sim.Fail(googlesim.Match{Service: api}, googlesim.Status(404), 1)
			if got := check(t, client, target); api == "servicenetworking" {
				waittest.Want(t, got, wait.Ready)
			} else {
				waittest.Want(t, got, wait.Pending, "does not know the project yet")
			}
			got := check(t, client, target)
			if waittest.Want(t, got, wait.Ready); len(got.Warnings) > 0 {
				t.Errorf("got warnings %q", got.Warnings)
			}
		})
	}
}

func TestAnAPIThatIsDisabledInTheQuotaProjectNamesBothProjects(t *testing.T) {
	for _, older := range []bool{false, true} {
		sim, client := gcptest.New(t)
		sim.Put(
			googlesim.Project{Name: "home", Number: "777"},
			googlesim.Account{Email: googlesim.DefaultAccount, QuotaProject: "home"},
			googlesim.Service{Project: "home", Name: "sqladmin.googleapis.com", State: "DISABLED", OlderError: older},
		)
		waittest.Want(t, check(t, client, Probe{Services: []string{"sqladmin.googleapis.com"}}),
			wait.Pending, "enabled in project demo-project", "disabled in the quota project 777", "user_project_override")
	}
}

func TestAMissingPermissionIsNotADisabledAPI(t *testing.T) {
	sim, client := gcptest.New(t)
	target := Probe{Services: []string{"sqladmin.googleapis.com"}}
	for permission, state := range map[string]wait.State{"cloudsql.instances.list": wait.Ready, "serviceusage.services.get": wait.Pending} {
		sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{permission}})
		got := check(t, client, target)
		if waittest.Want(t, got, state, permission); strings.Contains(strings.ToLower(waittest.Text(got)), "disabled") {
			t.Errorf("called disabled: %s", waittest.Text(got))
		}
	}
}

func TestLongListsAreAskedInBatches(t *testing.T) {
	sim, client := gcptest.New(t)
	var target Probe
	for i := range 101 {
		target.Services = append(target.Services, fmt.Sprintf("api%d.googleapis.com", i))
		target.Permissions = append(target.Permissions, fmt.Sprintf("api%d.things.get", i))
	}
	waittest.Want(t, check(t, client, target), wait.Ready)
	sim.Put(googlesim.Service{Name: "api100.googleapis.com", State: "DISABLED"}, googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"api100.*"}})
	waittest.Want(t, check(t, client, target), wait.Pending, ": api100.googleapis.com", ": api100.things.get")
}

func TestPermissionsAreTestedOnTheResource(t *testing.T) {
	for text, scope := range map[string]string{
		"folders/1":       "folders/1",
		"organizations/2": "organizations/2",
		"projects/other":  "projects/other",
		readerAccount:     "serviceAccounts/" + readerAccount,
		"projects/demo-project/serviceAccounts/" + readerAccount: "serviceAccounts/" + readerAccount,
	} {
		sim, client := gcptest.New(t)
		resource, err := ParseResource(text)
		if err != nil {
			t.Fatal(err)
		}
		target := Probe{Resource: resource, Permissions: []string{"iam.serviceAccounts.actAs", "iam.serviceAccounts.get"}}
		sim.Put(googlesim.Project{Name: "other"}, googlesim.Account{Email: readerAccount},
			googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"iam.serviceAccounts.actAs on " + scope}})
		if got := check(t, client, target); got.State != wait.Pending || !strings.HasSuffix(got.Reason, ": iam.serviceAccounts.actAs") {
			t.Errorf("%s: got %s: %s", text, got.State, got.Reason)
		}
		sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Allow: []string{"* on " + scope}})
		waittest.Want(t, check(t, client, target), wait.Ready)
	}
}

func TestAPermissionThatCannotApplyFails(t *testing.T) {
	_, client := gcptest.New(t)
	waittest.Want(t, check(t, client, Probe{Permissions: []string{"resourcemanager.folders.get"}}), wait.Failed, "resourcemanager.folders.get", "spelling")
}

func TestCheckingAsAnotherAccountWaitsForEachGrant(t *testing.T) {
	sim, client := gcptest.New(t)
	probe := Probe{
		Client:  client,
		Project: googlesim.DefaultProject, Resource: ProjectResource(googlesim.DefaultProject), Account: readerAccount,
		Services: []string{"compute.googleapis.com"}, Permissions: []string{"compute.networks.get"},
	}
	want := func(state wait.State, parts ...string) {
		t.Helper()
		_, got := probe.Check(t.Context())
		waittest.Want(t, got, state, parts...)
	}
	want(wait.Pending, "impersonation failed")
	sim.Put(googlesim.Account{Email: readerAccount, Allow: []string{}})
	want(wait.Pending, "permissions missing on projects/demo-project: compute.networks.get")
	// It needs nothing of Service Usage, which the provider's own identity asks.
	sim.Put(googlesim.Account{Email: readerAccount, Allow: []string{"compute.*"}})
	want(wait.Ready)
	// The right to impersonate comes and goes while it propagates.
	sim.Fail(googlesim.Match{Service: "iamcredentials"}, googlesim.Status(403), 1)
	want(wait.Pending, "impersonation failed")
	want(wait.Ready)
}

func TestAnAccountThatIsCheckedNeedsNoRightToTheBillingProject(t *testing.T) {
	sim, _ := gcptest.New(t)
	client := gcptest.Client(t, sim, gcp.Settings{AccessToken: googlesim.DefaultToken, BillingProject: "payer", UserProjectOverride: new(true)})
	sim.Put(googlesim.Project{Name: "payer"}, googlesim.Account{Email: readerAccount, Allow: []string{"compute.*"}})
	target := Probe{Account: readerAccount, Services: []string{"compute.googleapis.com"}, Permissions: []string{"compute.networks.get"}}
	waittest.Want(t, check(t, client, target), wait.Ready)

	// The provider's own identity does.
	sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Deny: []string{"* on projects/payer"}})
	waittest.Want(t, check(t, client, target), wait.Pending, "serviceusage.services.use")
}

func TestRejectedCredentialsStayDenied(t *testing.T) {
	sim, client := gcptest.New(t)
	sim.ExpireTokens()
	for _, target := range []Probe{{Services: []string{"iam.googleapis.com"}}, {Permissions: []string{"a.b.c"}}, {Account: readerAccount}} {
		waittest.Want(t, check(t, client, target), wait.Denied, "rejected the credentials")
	}
}

func TestAccessArguments(t *testing.T) {
	checks := map[string]func(string) error{
		"permission": CheckPermission,
		"account":    gcp.CheckServiceAccount,
		"resource":   func(text string) error { _, err := ParseResource(text); return err },
		"service":    func(text string) error { _, _, err := ParseService(text); return err },
	}
	for _, test := range []struct{ check, text, wantError string }{
		{"permission", "container.clusters.get", ""},
		{"permission", "iam.googleapis.com/workloadIdentityPools.get", ""},
		{"permission", "roles/container.admin", "is a role"},
		{"permission", "projects/p/roles/custom.one", "is a role"},
		{"permission", "container.clusters.*", "wildcards"},
		{"permission", "container.admin", "not a permission"},
		{"account", "123456789012-compute@developer.gserviceaccount.com", ""},
		{"account", "deployer", "google_service_account"},
		{"account", "a@b/../c", "google_service_account"},
		{"resource", "12345", "folders/123"},
		{"resource", "projects/p/global/networks/n", "google_folder"},
		{"resource", "my-bucket", "gs://name"},
		{"resource", "gs://bucket/object", "gs://name"},
		{"resource", "projects/p/secrets/s/versions/1", "id of a secret"},
		{"resource", "projects/p/topics/..", "id of a secret"},
		{"resource", "projects/p/topics/t?alt=media", "id of a secret"},
		{"resource", "projects/p/locations/other.test:443/secrets/s", "id of a secret"},
		{"service", "example.com:p/compute.googleapis.com", ""},
		{"service", "compute", "compute.googleapis.com"},
		{"service", "/compute.googleapis.com", "google_project_service"},
		{"service", "p/a.b/c", "google_project_service"},
	} {
		if err := checks[test.check](test.text); (err == nil) != (test.wantError == "") || (err != nil && !strings.Contains(err.Error(), test.wantError)) {
			t.Errorf("%s %q: got %v, want %q", test.check, test.text, err, test.wantError)
		}
	}
}

func TestPermissionsAreTestedOnASingleResource(t *testing.T) {
	const project, bucket = "projects/demo-project/", "projects/_/buckets/state.example"
	for _, test := range []struct{ text, name, api string }{
		{"gs://state.example", bucket, "storage"},
		{"b/state.example", bucket, "storage"},
		{"https://www.googleapis.com/storage/v1/b/state.example", bucket, "storage"},
		{text: bucket, api: "storage"},
		{text: project + "secrets/db_password", api: "secretmanager"},
		{text: project + "locations/us-east1/secrets/s", api: "secretmanager"},
		{text: project + "locations/global/keyRings/r", api: "cloudkms"},
		{text: project + "locations/us/keyRings/r/cryptoKeys/k", api: "cloudkms"},
		{text: project + "locations/us/repositories/images", api: "artifactregistry"},
		{text: project + "topics/a+b%c", api: "pubsub"},
		{"//pubsub.googleapis.com/" + project + "subscriptions/s", project + "subscriptions/s", "pubsub"},
	} {
		t.Run(test.text, func(t *testing.T) {
			sim, client := gcptest.New(t)
			resource, err := ParseResource(test.text)
			if err != nil {
				t.Fatal(err)
			}
			name := cmp.Or(test.name, test.text)
			probe := Probe{Resource: resource, Permissions: []string{test.api + ".things.get", test.api + ".things.use"}}
			sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Allow: []string{"*.get on " + name}})
			waittest.Want(t, check(t, client, probe), wait.Pending, "permissions missing on "+name+": "+test.api+".things.use", "GOOGLE_OAUTH_ACCESS_TOKEN")
			sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, Allow: []string{"* on " + name}})
			waittest.Want(t, check(t, client, probe), wait.Ready)
			if asked := sim.Requests(googlesim.Match{Service: test.api}); len(asked) != 2 {
				t.Errorf("%s got %d requests, want 2", test.api, len(asked))
			}
		})
	}
}

func TestARegionalSecretIsTestedAtItsRegionsHost(t *testing.T) {
	resource, err := ParseResource("projects/p/locations/us-east1/secrets/s")
	if got := resource.service.DefaultEndpoint(); err != nil || got != "https://secretmanager.us-east1.rep.googleapis.com/" {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestNothingToCheckIsSettledWithoutARequest(t *testing.T) {
	sim, client := gcptest.New(t)
	got := check(t, client, Probe{Services: []string{}})
	if got.State != wait.Ready || !got.Settled || len(sim.Requests(googlesim.Match{})) > 0 {
		t.Errorf("got %+v", got)
	}
}
