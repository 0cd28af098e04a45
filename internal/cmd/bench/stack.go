package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/sandbox/slowcluster"
)

// stackGap spaces the starts, so that the applies overlap in their waits and not in their work.
const stackGap = 1200 * time.Millisecond

// stackConfig is examples/demo with a stand-in for the cluster's resource, which saves starting
// hashicorp/google for each apply. Its verbs take the cluster's id, the wait, and the namespace.
const stackConfig = `
resource "terraform_data" "cluster" { input = %q }
%s
resource "kubernetes_namespace_v1" "app" {
  metadata { name = %q }
  depends_on = [terraform_data.waited]
}`

const stackGates = `
resource "readiness_gke_cluster" "main" {
  cluster    = terraform_data.cluster.output
  stable_for = "6s"
}
resource "readiness_kube_endpoint" "main" {
  kubernetes {
    gke { cluster = readiness_gke_cluster.main.id }
  }
  permission {
    verb     = "create"
    resource = "namespaces"
  }
  stable_for = "1s"
}
resource "terraform_data" "waited" { depends_on = [readiness_kube_endpoint.main] }`

const stackSleep = `
resource "time_sleep" "wait" {
  create_duration = "%v"
  depends_on      = [terraform_data.cluster]
}
resource "terraform_data" "waited" { depends_on = [time_sleep.wait] }`

const stackNoWait = `resource "terraform_data" "waited" { depends_on = [terraform_data.cluster] }`

// stackWait is one way to wait for the cluster, and how its applies went.
type stackWait struct {
	config    string
	providers []string

	mu     sync.Mutex
	took   time.Duration
	failed int
}

func (w *stackWait) record(took time.Duration, failed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.took += took
	if failed {
		w.failed++
	}
}

func stack(l *lab) ([]figure, error) {
	c, err := l.clusterWith(controlplane.Options{})
	if err != nil {
		return nil, err
	}
	// Start-up times are log-normal. The cap keeps the cluster's short first period of readiness below stable_for.
	random := l.random()
	scales := make([]float64, l.rounds(20))
	for i := range scales {
		scales[i] = min(0.7*math.Exp(0.45*random.NormFloat64()), 1.8)
	}
	sorted := slices.Sorted(slices.Values(scales))
	enough := sorted[(len(sorted)-1)*95/100] // for 95% of the applies
	sleep := (scaled(slowcluster.StartUp, enough) + time.Second).Round(time.Second)

	waits := []*stackWait{
		{config: stackGates, providers: []string{"kubernetes", "readiness"}},
		{config: fmt.Sprintf(stackSleep, sleep), providers: []string{"kubernetes", "time"}},
		{config: stackNoWait, providers: []string{"kubernetes"}},
	}
	var group errgroup.Group
	for w, wait := range waits {
		for i, scale := range scales {
			group.Go(func() error {
				took, failed, err := applyStack(c, wait, fmt.Sprintf("run-%d-%d", w, i), scale)
				wait.record(took, failed)
				return err
			})
			l.sleep(stackGap)
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	gates, sleeps, neither := waits[0], waits[1], waits[2]
	failures := fmt.Sprintf("of %d; %d with a sleep of %s, %d with no wait", len(scales), sleeps.failed, duration(sleep), neither.failed)
	return []figure{{"stack-failed", float64(gates.failed), failures}, against("stack-time", gates.took, sleeps.took)}, nil
}

func scaled(d time.Duration, scale float64) time.Duration { return time.Duration(float64(d) * scale) }

// applyStack returns the time from the cluster's creation to the end of the apply. The name is that
// of the run's user, token and namespace, so that runs can share an API server.
func applyStack(c *cluster, wait *stackWait, name string, scale float64) (took time.Duration, failed bool, err error) {
	project, err := slowcluster.NewProject(c.ControlPlane, name)
	if err != nil {
		return 0, false, err
	}
	defer project.Close()
	connection := project.Front.Connection
	connection.Token = name
	c.AddToken(name, name)
	gke := googlesim.Cluster{Name: "main", Endpoint: project.Front.Address, CA: project.Front.CAPEM}
	project.Google.Put(gke, googlesim.Token{Value: name})

	shell, err := c.lab.shell(kubernetesProvider(connection)+fmt.Sprintf(stackConfig, gke.ID(), wait.config, name), wait.providers...)
	if err != nil {
		return 0, false, err
	}
	maps.Copy(shell.Env, project.Google.Env())
	shell.Env["GOOGLE_OAUTH_ACCESS_TOKEN"] = name
	r, err := c.lab.apply(shell)
	if err != nil {
		return 0, false, err
	}
	created, err := r.awaitEvent(completed, 0)
	if err != nil {
		return 0, false, err
	}
	for _, event := range project.Timeline(c.lab.ctx) {
		select {
		case <-r.Done():
		case <-time.After(time.Until(created.Time.Add(scaled(event.After, scale)))):
			if err := event.Run(); err != nil {
				return 0, false, err
			}
		}
	}
	if !r.endsWithin(time.Minute) {
		return 0, false, r.failure("the apply did not end")
	}
	failed = r.Outcome().ExitCode != 0
	if failed && r.Outcome().Index("apply_errored", "kubernetes_namespace_v1.app") < 0 {
		return 0, false, r.failure("the apply failed before it tried to create the namespace")
	}
	return time.Since(created.Time), failed, nil
}
