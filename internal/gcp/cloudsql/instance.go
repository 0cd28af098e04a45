package cloudsql

import (
	"context"
	"strings"
	"time"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// readyInterval is the minimum time between checks during stable_for, when each check makes two reads.
const readyInterval = 20 * time.Second

// Instance holds the addresses of a Cloud SQL instance. An address that it does not have is empty.
type Instance struct {
	ConnectionName      string
	PrivateIP, PublicIP string
}

type instanceEntry struct {
	State             string   `json:"state"`
	CreateTime        string   `json:"createTime"`
	ConnectionName    string   `json:"connectionName"`
	SuspensionReasons []string `json:"suspensionReason"`
	Settings          struct {
		ActivationPolicy string `json:"activationPolicy"`
	} `json:"settings"`
	IPAddresses []struct {
		Type    string `json:"type"`
		Address string `json:"ipAddress"`
	} `json:"ipAddresses"`
}

// Probe waits for one Cloud SQL instance. It keeps state between checks, so create a new Probe for each wait. The API
// allows only 180 reads a minute, so a check first reads whatever was not ready in the previous check.
type Probe struct {
	Client *gcp.Client
	Name   resourcename.Name
	// Region, if set, is the region that the instance must be in.
	Region            string
	WaitForOperations bool

	busy     bool // the last check found an unfinished operation
	creating bool // the last check found the state PENDING_CREATE
	seen     wait.Instance
}

// LastSeen returns the instance as the last check that read it found it.
func (p *Probe) LastSeen() wait.Instance { return p.seen }

// Check reads the instance and then its operations. While an operation is unfinished, it reads only the operations.
func (p *Probe) Check(ctx context.Context) (Instance, wait.Verdict) {
	var operations wait.Verdict
	if p.busy {
		// After an error other than a rate limit, go on to read the instance, which gives a better explanation.
		if operations = p.checkOperations(ctx); p.busy || operations.Pacing.Throttled {
			return Instance{}, operations
		}
	}

	instance, verdict := p.checkInstance(ctx)
	if verdict.State != wait.Ready || !p.WaitForOperations {
		return instance.addresses(), verdict
	}
	if operations.State != wait.Ready {
		operations = p.checkOperations(ctx)
	}
	if verdict = wait.All(verdict, operations); verdict.State == wait.Ready {
		verdict.Pacing.MinInterval = readyInterval
	}
	return instance.addresses(), verdict
}

// Refresh checks that the instance still serves. It ignores operations and online maintenance.
func (p *Probe) Refresh(ctx context.Context) (Instance, wait.Verdict) {
	instance, verdict := p.checkInstance(ctx)
	if instance.State == "ONLINE_MAINTENANCE" {
		verdict = wait.Readyf("%s is in maintenance, and serving", p.Name.What())
	}
	return instance.addresses(), verdict
}

func (p *Probe) checkInstance(ctx context.Context) (instanceEntry, wait.Verdict) {
	instance, err := gcp.Get[instanceEntry](ctx, p.Client, gcp.Call{
		Service: gcp.SQL, Path: p.Name.Path(), Project: p.Name.Project,
		Permission: "cloudsql.instances.get", What: p.Name.What(),
	})
	p.seen = wait.Instance{ID: instance.CreateTime, Gone: gcp.IsNotFound(err)}
	if gcp.IsNotFound(err) && p.creating {
		p.creating = false
		// Cloud SQL may remove an instance that it could not create.
		if failed, _ := p.lastFailure(ctx); failed != nil && failed.isCreate() {
			return instance, failed.failureVerdict(p.Name.What() + " was not created")
		}
	}
	if err != nil {
		return instance, wait.VerdictOf(err)
	}

	if region := resourcename.ConnectionRegion(instance.ConnectionName); p.Region != "" && region != "" && region != p.Region {
		return instanceEntry{}, wait.Failedf("%s is in %s, not in %s", p.Name.What(), region, p.Region).
			Hintf("Its connection name is %s. The Cloud SQL connectors reject a name with the wrong region.", instance.ConnectionName)
	}

	p.creating = instance.State == "PENDING_CREATE"
	verdict := judgeInstance(p.Name, instance)
	if instance.State != "FAILED" {
		return instance, verdict
	}
	switch failed, err := p.lastFailure(ctx); {
	case failed != nil:
		return instance, failed.failureVerdict(verdict.Reason)
	case err != nil:
		return instance, verdict.Detailf("The cause is in its operations, which could not be read: %s.", err)
	default:
		return instance, verdict.Detailf("None of its operations reports an error.")
	}
}

func judgeInstance(name resourcename.Name, instance instanceEntry) wait.Verdict {
	what := name.What()
	switch instance.State {
	case "RUNNABLE":
		if instance.Settings.ActivationPolicy == "NEVER" {
			return wait.Pendingf("%s is stopped", what).Hintf(`Set its activation_policy to "ALWAYS" to start it.`)
		}
		verdict := wait.Readyf("%s is RUNNABLE", what)
		verdict.Identity = instance.CreateTime
		return verdict
	case "FAILED":
		return wait.Failedf("%s is FAILED", what).Hintf(replaceFailedInstance)
	case "SUSPENDED":
		return wait.Failedf("%s", strings.Join(append([]string{what + " is SUSPENDED"}, instance.SuspensionReasons...), ": ")).
			Hintf("Check the project's billing account and the instance's KMS key.")
	case "PENDING_DELETE":
		return wait.Failedf("%s is being deleted (PENDING_DELETE)", what).
			Hintf("If a new instance will reuse the name, make the gate depend on the new instance.")
	default:
		return wait.Pendingf("%s is %s", what, gcp.StateName(instance.State))
	}
}

func (i instanceEntry) addresses() Instance {
	found := Instance{ConnectionName: i.ConnectionName}
	for _, ip := range i.IPAddresses {
		switch ip.Type {
		case "PRIVATE":
			found.PrivateIP = ip.Address
		case "PRIMARY":
			found.PublicIP = ip.Address
		}
	}
	return found
}
