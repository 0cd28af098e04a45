package cloudsql

import (
	"strings"
	"testing"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/sandbox/gcptest"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

var dbInstance = resourcename.Name{Project: googlesim.DefaultProject, Kind: resourcename.SQLInstances, Name: "db"}

func sqlWorld(t *testing.T, resources ...googlesim.Resource) (*googlesim.Sim, *Probe) {
	t.Helper()
	sim, client := gcptest.New(t)
	sim.Put(resources...)
	return sim, &Probe{Client: client, Name: dbInstance, WaitForOperations: true}
}

func check(t *testing.T, p *Probe) wait.Verdict {
	t.Helper()
	_, verdict := p.Check(t.Context())
	return verdict
}

func TestSQLStates(t *testing.T) {
	for state, want := range map[string]wait.State{
		"RUNNABLE": wait.Ready, "FAILED": wait.Failed, "SUSPENDED": wait.Failed, "PENDING_DELETE": wait.Failed,
		"PENDING_CREATE": wait.Pending, "MAINTENANCE": wait.Pending, "ONLINE_MAINTENANCE": wait.Pending, "REPAIRING": wait.Pending,
		"NOVEL": wait.Pending, "": wait.Pending,
	} {
		waittest.Want(t, judgeInstance(dbInstance, instanceEntry{State: state}), want, state)
	}
	_, p := sqlWorld(t, googlesim.SQLInstance{Name: "db", ActivationPolicy: "NEVER"})
	waittest.Want(t, check(t, p), wait.Pending, "is stopped", "activation_policy")
	_, p = sqlWorld(t, googlesim.SQLInstance{Name: "db", State: "SUSPENDED", SuspensionReasons: []string{"BILLING_ISSUE"}})
	waittest.Want(t, check(t, p), wait.Failed, "SUSPENDED: BILLING_ISSUE")
}

func TestACheckThatIsNotReadyMakesOneRead(t *testing.T) {
	backup := googlesim.SQLOperation{Name: "backup", Instance: "db", Type: "BACKUP_VOLUME", Status: "RUNNING"}
	sim, p := sqlWorld(t, googlesim.SQLOperation{Name: "other", Instance: "db-2", Type: "UPDATE", Status: "RUNNING"})
	want := func(reads int, state wait.State, parts ...string) {
		t.Helper()
		before := len(sim.Requests(googlesim.Match{}))
		verdict := check(t, p)
		if waittest.Want(t, verdict, state, parts...); (verdict.Pacing.MinInterval > 0) != (state == wait.Ready) {
			t.Errorf("a %s check asks for an interval of %s", state, verdict.Pacing.MinInterval)
		}
		if got := len(sim.Requests(googlesim.Match{})) - before; got != reads {
			t.Errorf("made %d reads, want %d", got, reads)
		}
	}
	want(1, wait.Pending, "was not found")
	sim.Put(googlesim.SQLInstance{Name: "db", State: "PENDING_CREATE"})
	want(1, wait.Pending, "PENDING_CREATE")
	sim.Put(googlesim.SQLInstance{Name: "db"}, backup)
	want(2, wait.Pending, "BACKUP_VOLUME")
	want(1, wait.Pending, "BACKUP_VOLUME")

	// The operation may have changed the instance, so that is read again.
	backup.Status = "DONE"
	sim.Put(googlesim.SQLInstance{Name: "db", ActivationPolicy: "NEVER"}, backup)
	want(2, wait.Pending, "stopped")
	sim.Put(googlesim.SQLInstance{Name: "db"})
	want(2, wait.Ready)
}

func TestOperationsThatCannotBeReadForNowAreNotIdle(t *testing.T) {
	sim, p := sqlWorld(t,
		googlesim.SQLInstance{Name: "db"},
		googlesim.SQLOperation{Name: "old", Instance: "db", Type: "IMPORT", Status: "PENDING"},
		googlesim.SQLOperation{Name: "new", Instance: "db", Type: "UPDATE"},
	)
	sim.Set(func(s *googlesim.Settings) { s.PageSize, s.EmptyPages = 1, true })
	waittest.Want(t, check(t, p), wait.Pending, "IMPORT")
	for code, state := range map[int]wait.State{503: wait.Pending, 429: wait.Pending} {
		stop := sim.Fail(googlesim.Match{Path: "/operations$"}, googlesim.Status(code), googlesim.Always)
		waittest.Want(t, check(t, p), state)
		stop()
	}
}

func TestAFailedInstanceGivesItsCause(t *testing.T) {
	operation := func(name, kind, failure string) googlesim.SQLOperation {
		return googlesim.SQLOperation{Name: name, Instance: "db", Type: kind, Error: failure}
	}
	tests := map[string]struct {
		oldestFirst []googlesim.Resource
		want        string
	}{
		"its creation, not what followed": {
			[]googlesim.Resource{operation("1", "CREATE", "No peering"), operation("2", "CREATE_USER", "Not running")},
			"operation CREATE failed with INTERNAL_ERROR No peering",
		},
		"the newest failure since": {
			[]googlesim.Resource{operation("1", "CREATE", ""), operation("2", "IMPORT", "Bad dump"), operation("3", "MAINTENANCE", "Fatal")},
			"operation MAINTENANCE failed with INTERNAL_ERROR Fatal",
		},
		"not an earlier instance's": {
			[]googlesim.Resource{operation("1", "CREATE", "Long ago"), operation("2", "CREATE", "")},
			"None of its operations reports an error",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, p := sqlWorld(t, append(test.oldestFirst, googlesim.SQLInstance{Name: "db", State: "FAILED"})...)
			waittest.Want(t, check(t, p), wait.Failed, "is FAILED", test.want)
		})
	}
}

func TestAnInstanceThatVanishesWhileItIsCreated(t *testing.T) {
	instance := googlesim.SQLInstance{Name: "db", State: "PENDING_CREATE"}
	sim, p := sqlWorld(t, googlesim.SQLOperation{Name: "create", Instance: "db", Type: "CREATE", Error: "No peering"})
	// A failure from before this wait is no verdict on the instance that may follow.
	waittest.Want(t, check(t, p), wait.Pending, "was not found")
	if got := p.Explain(t.Context()); !strings.Contains(got, "No peering") {
		t.Errorf("got the explanation %q", got)
	}
	sim.Put(instance)
	waittest.Want(t, check(t, p), wait.Pending)
	sim.Delete(instance)
	waittest.Want(t, check(t, p), wait.Failed, "was not created", "No peering")
}

func TestASQLRefreshAsksOnlyThatItServes(t *testing.T) {
	for state, want := range map[string]wait.State{"RUNNABLE": wait.Ready, "ONLINE_MAINTENANCE": wait.Ready, "MAINTENANCE": wait.Pending} {
		_, p := sqlWorld(t,
			googlesim.SQLInstance{Name: "db", State: state, OutgoingIP: "192.0.2.1", PrivateIP: "192.0.2.2"},
			googlesim.SQLOperation{Name: "backup", Instance: "db", Type: "BACKUP_VOLUME", Status: "RUNNING"},
		)
		found, got := p.Refresh(t.Context())
		if waittest.Want(t, got, want); found != (Instance{ConnectionName: "demo-project:us-central1:db", PrivateIP: "192.0.2.2"}) {
			t.Errorf("got %+v", found)
		}
	}
}

func TestAConnectionNameMustHaveTheInstancesRegion(t *testing.T) {
	_, p := sqlWorld(t, googlesim.SQLInstance{Name: "db"})
	for text, want := range map[string]wait.State{"db": wait.Ready, "demo-project:us-central1:db": wait.Ready, "demo-project:europe-west1:db": wait.Failed} {
		p.Region = resourcename.ConnectionRegion(text)
		waittest.Want(t, check(t, p), want)
	}
}

func TestOperationsThatGoogleWillNotListAreLeftOutWithAWarning(t *testing.T) {
	for code, phrase := range map[int]string{403: "permission cloudsql.instances.list is missing", 400: "the operations of"} {
		sim, p := sqlWorld(t, googlesim.SQLInstance{Name: "db"}, googlesim.SQLOperation{Name: "op", Instance: "db", Type: "IMPORT", Status: "RUNNING"})
		waittest.Want(t, check(t, p), wait.Pending, "IMPORT")
		sim.Fail(googlesim.Match{Path: "/operations$"}, googlesim.Status(code), googlesim.Always)
		for range 2 { // The first check starts with the operations, and the second with the instance.
			waittest.Want(t, check(t, p), wait.Ready, "state alone", phrase, "!cloudsql.instances.get")
		}
	}
}
