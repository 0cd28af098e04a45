package main

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/cli"
)

const (
	soakGates       = 200
	soakParallelism = 50
	maxKills        = 12
	// idleTime is longer than the provider keeps an idle socket.
	idleTime = 5 * time.Second
)

// soakConfig has gates on widgets and Deployments in turn. Those whose object flaps have a stable window.
const soakConfig = `
variable "gates" { type = number }
resource "readiness_kube_object" "wait" {
  count       = var.gates
  api_version = [%q, %q][count.index %% 2]
  kind        = [%q, %q][count.index %% 2]
  namespace   = %q
  name        = "object-${count.index}"
  stable_for  = floor(count.index / 2) %% %d == %d ? "2s" : "0s"
  timeouts { create = "5m" }
}`

// The states that an object can start in, before it becomes ready.
const (
	unready = iota
	absent
	stale
	flapping
	startingStates
)

// soakCluster is the cluster that the gates wait on, with the time at which each object became ready.
type soakCluster struct {
	*cluster
	namespace string
	// up is held for reading around each write and for writing through each outage, so no write is
	// cut short, and the time at which an object turned ready is certain.
	up      sync.RWMutex
	readyAt [soakGates]time.Time
}

func soak(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("%d gates at -parallelism=%d while the API server is killed at random", soakGates, soakParallelism),
		Target:  "no gate passes early, none is lost, and goroutines and sockets return to where they began",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	w := &soakCluster{cluster: c}
	if w.namespace, err = c.namespace(); err != nil {
		return row, err
	}
	shell, provider, err := w.serve()
	if err != nil {
		return row, err
	}
	// An apply with no gate starts the goroutines that a provider keeps for its whole life.
	if _, err := l.timed(shell, "apply", "-auto-approve", "-var=gates=0"); err != nil {
		return row, err
	}
	l.sleep(time.Second)
	before, err := provider.counts()
	if err != nil {
		return row, err
	}

	r, err := l.apply(shell, fmt.Sprint("-var=gates=", soakGates), fmt.Sprint("-parallelism=", soakParallelism))
	if err != nil {
		return row, err
	}
	kills, peak, err := w.drive(r, provider)
	if err != nil {
		return row, err
	}
	l.sleep(idleTime)
	after, err := provider.counts()
	if err != nil {
		return row, err
	}
	passed, early, err := w.judge(r.events(completed))

	const beforeAndAfter = "%d before, %d at most, %d after"
	row.Add("kills", fmt.Sprint(kills), "")
	row.Add("passed before their object was ready", fmt.Sprint(early), "")
	row.Add("lost", fmt.Sprint(soakGates-passed), "")
	row.Add("goroutines", fmt.Sprintf(beforeAndAfter, before.goroutines, peak.goroutines, after.goroutines), "")
	row.Add("sockets", fmt.Sprintf(beforeAndAfter, before.sockets, peak.sockets, after.sockets), "")
	if outcome := r.Outcome(); len(outcome.Errors) > 0 {
		row.Add("first error", outcome.Errors[0].Summary, "")
	}
	if kills == 0 || peak.sockets <= before.sockets {
		err = errors.Join(err, r.failure("the soak saw no kill, or no socket open"))
	}
	row.Met = r.Outcome().ExitCode == 0 && passed == soakGates && early == 0 && after.goroutines <= before.goroutines && after.sockets <= before.sockets
	return row, err
}

// serve returns a shell whose provider is another copy of this program.
func (w *soakCluster) serve() (*cli.Shell, *attached, error) {
	shell, err := w.lab.shell(gateProvider(w.Connection)+fmt.Sprintf(soakConfig,
		widgets.apiVersion, deployments.apiVersion, widgets.name, deployments.name, w.namespace, startingStates, flapping), "readiness")
	if err != nil {
		return nil, nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	provider, err := w.lab.attach(shell, self)
	return shell, provider, err
}

func (w *soakCluster) objects(index int) objects {
	return objects{kind: []kind{widgets, deployments}[index%2], namespace: w.namespace}
}

// drive kills the server, and starts making each object ready when its gate starts, until the run ends.
func (w *soakCluster) drive(r *run, provider *attached) (kills int, peak resourceCounts, err error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		kills, err = w.killRepeatedly(r)
		return err
	})
	for begun := 0; !r.Ended() && err == nil; w.lab.sleep(200 * time.Millisecond) {
		for _, event := range r.events(started)[begun:] {
			begun++
			group.Go(func() error { return w.bringToReady(event) })
		}
		var now resourceCounts
		now, err = provider.counts()
		peak = resourceCounts{max(peak.goroutines, now.goroutines), max(peak.sockets, now.sockets)}
	}
	r.Kill()
	err = errors.Join(err, group.Wait())
	return kills, peak, err
}

func (w *soakCluster) killRepeatedly(r *run) (kills int, err error) {
	random := w.lab.random(soakGates)
	if _, err := r.awaitEvent(started, 0); err != nil {
		return 0, err
	}
	for ; kills < maxKills && err == nil; kills++ {
		w.lab.sleep(time.Duration(500+random.IntN(4000)) * time.Millisecond)
		if r.Ended() {
			break
		}
		w.up.Lock()
		w.Kill()
		w.lab.sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		_, err = w.startAgain()
		w.up.Unlock()
	}
	return kills, err
}

// bringToReady puts a gate's object in its starting state, and later makes it ready.
func (w *soakCluster) bringToReady(gate cli.Event) error {
	index, err := indexOf(gate)
	if err != nil {
		return err
	}
	o, startingState, generation := w.objects(index), index/2%startingStates, 1
	create := func() error { return w.put(o.namespace, o.yaml(fmt.Sprint(index))) }

	w.up.RLock()
	switch startingState {
	case unready:
		err = create()
	case stale:
		err, generation = errors.Join(create(), w.markStale(o, index)), 2
	case flapping:
		err = errors.Join(create(), w.markReady(o, index, 1))
		w.lab.sleep(200 * time.Millisecond)
		err = errors.Join(err, w.Client.PatchStatus(w.lab.ctx, o.ref(index), `{availableReplicas: 0, readyReplicas: 0, conditions: null}`))
	}
	w.up.RUnlock()

	w.lab.sleep(time.Duration(2000+w.lab.random(index).IntN(10_000)) * time.Millisecond)
	w.up.RLock()
	defer w.up.RUnlock()
	if startingState == absent {
		err = create()
	}
	w.readyAt[index] = time.Now()
	return errors.Join(err, w.markReady(o, index, generation))
}

func (w *soakCluster) judge(completions []cli.Event) (passed, early int, err error) {
	for _, event := range completions {
		index, err := indexOf(event)
		if err != nil {
			return 0, 0, err
		}
		if at := w.readyAt[index]; at.IsZero() || event.Time.Before(at) {
			early++
		}
	}
	return len(completions), early, nil
}
