package access

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/testreads"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestEachAPIIsReadUntilItServes(t *testing.T) {
	sim, client := gcptest.New(t)
	for _, name := range testreads.Services() {
		probe := Probe{Services: []string{name}}
		sim.Put(googlesim.Service{Name: name, Refusing: true})
		waittest.Want(t, check(t, client, probe), wait.Pending, name+" is enabled in project demo-project, but still answers SERVICE_DISABLED")
		sim.Put(googlesim.Service{Name: name})
		waittest.Want(t, check(t, client, probe), wait.Ready, "!could not test", "!denied")
	}
}

func TestWhatTheErrorOfATestReadMeans(t *testing.T) {
	const ready, pending, untested = wait.Ready, wait.Pending, "could not test that it serves"
	inWords := func(message string) googlesim.Fault {
		return googlesim.Refuse(http.StatusForbidden, "forbidden", message)
	}
	for name, test := range map[string]struct {
		fault              googlesim.Fault
		required, optional wait.State
		// phrase is in the verdict on the optional read.
		phrase string
	}{
		"missing permission":        {googlesim.RefuseWithInfo("IAM_PERMISSION_DENIED", ""), ready, ready, "counts as serving"},
		"invalid consumer":          {googlesim.RefuseWithInfo("CONSUMER_INVALID", googlesim.DefaultProject), pending, pending, "consumer_invalid"},
		"suspended consumer":        {googlesim.RefuseWithInfo("CONSUMER_SUSPENDED", ""), pending, pending, "not suspended"},
		"invalid consumer in words": {inWords("Permission denied on resource project demo-project."), pending, pending, "A new project"},
		"another consumer":          {googlesim.RefuseWithInfo("CONSUMER_INVALID", "777"), pending, pending, "777"},
		"disabled in quota project": {googlesim.RefuseWithInfo("SERVICE_DISABLED", "777"), pending, pending, "user_project_override"},
		"perimeter":                 {googlesim.RefuseWithInfo("SECURITY_POLICY_VIOLATED", ""), pending, ready, "VPC Service Controls"},
		"perimeter in words":        {inWords("Request is prohibited by organization's policy."), pending, ready, "VPC Service Controls"},
		"no billing":                {inWords("This API method requires billing to be enabled."), pending, pending, "needs billing"},
		"no billing, by reason":     {googlesim.RefuseWithInfo("BILLING_DISABLED", ""), pending, pending, "needs billing"},
		"not enabled, as a 400":     {googlesim.Refuse(400, "invalid", "The project demo has not enabled BigQuery."), pending, pending, "still answers"},
		"not enabled in words":      {inWords("The API is not enabled for this project."), pending, pending, "still answers"},
		"unknown 400":               {googlesim.Refuse(400, "invalid", "Hmm."), pending, pending, "remove secretmanager.googleapis.com"},
		"organization policy":       {googlesim.RefuseWithInfo("RESOURCE_USAGE_RESTRICTION_VIOLATED", ""), pending, ready, untested},
		"quota project denied":      {googlesim.RefuseWithInfo("USER_PROJECT_DENIED", ""), pending, pending, "serviceusage.services.use"},
		"method not served":         {googlesim.Status(http.StatusNotImplemented), pending, ready, untested},
		"unknown reason":            {googlesim.RefuseWithInfo("NOVEL", ""), pending, pending, "novel"},
		"a proxy's 403":             {googlesim.Raw(http.StatusForbidden, "Blocked"), wait.Denied, ready, untested},
		"not found":                 {googlesim.Status(http.StatusNotFound), pending, pending, "does not know the project yet"},
		"outage":                    {googlesim.Status(http.StatusServiceUnavailable), pending, pending, "503"},
		"rate limit":                {googlesim.RateLimit(), pending, pending, "rate limit"},
		"dropped connection":        {googlesim.Drop(), pending, pending, "closed the connection"},
	} {
		t.Run(name, func(t *testing.T) {
			sim, client := gcptest.New(t)
			sim.Fail(googlesim.Match{Path: "/(networks|secrets)$"}, test.fault, googlesim.Always)
			waittest.Want(t, check(t, client, Probe{Services: []string{"compute.googleapis.com"}}), test.required)
			waittest.Want(t, check(t, client, Probe{Services: []string{"secretmanager.googleapis.com"}}), test.optional, test.phrase)
		})
	}
}

func TestAQuotaProjectThatOnlyTheGateChoseDoesNotHoldIt(t *testing.T) {
	sim, client := gcptest.New(t)
	read := googlesim.Match{Path: "/secrets$"}
	sim.Fail(read, googlesim.RefuseWithInfo("SERVICE_DISABLED", "777"), 1)
	sim.Fail(read, googlesim.RefuseWithInfo("USER_PROJECT_DENIED", ""), googlesim.Always)
	waittest.Want(t, check(t, client, Probe{Services: []string{"secretmanager.googleapis.com"}}), wait.Ready, "could not test", "quota project 777")
}

func TestARefusalThatIsKnownForOneReadOnlyBlocksThatRead(t *testing.T) {
	const ready, pending = wait.Ready, wait.Pending
	for _, test := range []struct {
		api     string
		code    int
		message string
		want    wait.State
	}{
		{"firebasehosting", 404, "Requested entity was not found.", ready},
		{"identitytoolkit", 400, "CONFIGURATION_NOT_FOUND", ready},
		{"datastore", 400, "The Cloud Datastore API is not enabled for the project demo-project", pending},
		{"identitytoolkit", 400, "This API method requires billing to be enabled.", pending},
		{"composer", 400, "Location us-central1 is not found or access is unauthorized.", ready},
		{"composer", 404, "projects/demo-project/locations/us-central1 was not found", pending},
		{"redis", 400, "No location was found.", pending},
		{"servicenetworking", 400, "Billing must be enabled for activation of service.", pending},
	} {
		sim, client := gcptest.New(t)
		sim.Fail(googlesim.Match{Service: test.api}, googlesim.Refuse(test.code, "invalid", test.message), googlesim.Always)
		if got := check(t, client, Probe{Services: []string{test.api + ".googleapis.com"}}); got.State != test.want {
			t.Errorf("%+v: got %s", test, waittest.Text(got))
		}
	}
}

func TestTheProjectIsTestedWhenTheCallerIsChargedToAnother(t *testing.T) {
	for _, name := range []string{"cloudkms.googleapis.com", "servicemanagement.googleapis.com"} {
		for _, stateAtHome := range []string{"ENABLED", "DISABLED"} {
			if name == "cloudkms.googleapis.com" && stateAtHome == "ENABLED" {
				continue // The API then answers for the project in the path.
			}
			sim, client := gcptest.New(t,
				googlesim.Account{Email: googlesim.DefaultAccount, QuotaProject: "home"},
				googlesim.Service{Project: "home", Name: name, State: stateAtHome},
				googlesim.Service{Project: "new", Name: name, Refusing: true},
			)
			probe := Probe{Services: []string{"new/" + name}}
			waittest.Want(t, check(t, client, probe), wait.Pending, "enabled in project new, but still answers")
			sim.Put(googlesim.Service{Project: "new", Name: name})
			waittest.Want(t, check(t, client, probe), wait.Ready, "!could not test")
			sim.Put(googlesim.Account{Email: googlesim.DefaultAccount, QuotaProject: "home", Deny: []string{"serviceusage.services.use"}})
			waittest.Want(t, check(t, client, probe), wait.Ready, "could not test", "serviceusage.services.use")
		}
	}
}

func TestAnAPIThatCannotBeConnectedToHoldsTheGateOnlyIfItsReadIsRequired(t *testing.T) {
	// The server's certificate is not trusted, so no connection is ever established.
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	client := gcptest.Client(t, googlesim.New(t), gcp.Settings{
		RootURLByAPI: map[string]string{"redis": server.URL}, VersionedEndpoints: map[gcp.Service]string{gcp.IAM: server.URL + "/v1/"},
	})
	waittest.Want(t, check(t, client, Probe{Services: []string{"redis.googleapis.com"}}), wait.Ready, "could not test", "untrusted certificate")
	waittest.Want(t, check(t, client, Probe{Services: []string{"iam.googleapis.com"}}), wait.Denied, "untrusted certificate")
}

func TestAnOptionalAPIThatNeverAnswersWarnsWithinTheTimeOfOneCheck(t *testing.T) {
	// Nothing accepts on this port, so the TLS handshake hangs.
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	client := gcptest.Client(t, googlesim.New(t), gcp.Settings{RootURLByAPI: map[string]string{"redis": "https://" + silent.Addr().String()}})
	probe := Probe{Client: client, Project: googlesim.DefaultProject, Resource: ProjectResource(googlesim.DefaultProject), Services: []string{"redis.googleapis.com"}}
	_, verdict := wait.Check(t.Context(), 6*time.Second, probe.Check)
	waittest.Want(t, verdict, wait.Ready, "could not test")
}
