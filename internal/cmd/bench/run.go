package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
)

// run is a running CLI command. Every wait is timed by the timestamps of its events.
type run struct {
	*cli.Command
	lab *lab
}

func (l *lab) start(shell *cli.Shell, args ...string) (*run, error) {
	command, err := shell.Start(args...)
	if err != nil {
		return nil, err
	}
	l.atClose(command.Kill)
	return &run{Command: command, lab: l}, nil
}

var applyArgs = []string{"apply", "-json", "-auto-approve"}

func (l *lab) apply(shell *cli.Shell, flags ...string) (*run, error) {
	return l.start(shell, slices.Concat(applyArgs, flags)...)
}

// applyConfig is apply in a new shell.
func (l *lab) applyConfig(config string, providers ...string) (*run, error) {
	shell, err := l.shell(config, providers...)
	if err != nil {
		return nil, err
	}
	return l.apply(shell)
}

// timed returns how long a command takes, from start to exit. It must succeed.
func (l *lab) timed(shell *cli.Shell, args ...string) (time.Duration, error) {
	began := time.Now()
	r, err := l.start(shell, args...)
	if err != nil {
		return 0, err
	}
	err = r.succeed()
	return time.Since(began), err
}

// alternate times some things in turn, so that a change in the machine's load affects them all.
// It returns the times of each.
func alternate(rounds int, things ...func() (time.Duration, error)) ([][]time.Duration, error) {
	times := make([][]time.Duration, len(things))
	for range rounds {
		for i, thing := range things {
			took, err := thing()
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	return times, nil
}

// endsWithin reports whether the run ends in time, and kills it if not.
func (r *run) endsWithin(limit time.Duration) bool {
	select {
	case <-r.Done():
	case <-time.After(limit):
	case <-r.lab.ctx.Done():
	}
	defer r.Kill()
	return r.Ended()
}

// succeed waits for the run to end, and returns an error unless it succeeded.
func (r *run) succeed() error {
	if !r.endsWithin(rowLimit) {
		return r.failure("the run did not end")
	}
	if r.Outcome().ExitCode != 0 {
		return r.failure("the run failed")
	}
	return nil
}

func (r *run) failure(what string) error {
	outcome := r.SoFar()
	outcome.Events = outcome.Events[max(0, len(outcome.Events)-5):]
	outcome.Errors = outcome.Errors[:min(len(outcome.Errors), 2)]
	return errors.Join(r.lab.ctx.Err(), fmt.Errorf("%s\n%s", what, outcome))
}

// await waits for something that must happen before the run ends.
func (r *run) await(what string, happened func() bool) error {
	for {
		over := r.Ended() || r.lab.ctx.Err() != nil
		if happened() {
			return nil
		}
		if over {
			return r.failure("the run was over before " + what)
		}
		r.lab.sleep(50 * time.Millisecond)
	}
}

const (
	started   = "apply_start"
	completed = "apply_complete"
)

// events returns those of one type so far.
func (r *run) events(eventType string) []cli.Event {
	return slices.DeleteFunc(r.SoFar().Events, func(e cli.Event) bool { return e.Type != eventType })
}

// awaitEvent returns the nth event of a type, counting from 0.
func (r *run) awaitEvent(eventType string, n int) (cli.Event, error) {
	var events []cli.Event
	err := r.await(fmt.Sprintf("%s number %d", eventType, n+1), func() bool {
		events = r.events(eventType)
		return len(events) > n
	})
	if err != nil {
		return cli.Event{}, err
	}
	return events[n], nil
}

// indexOf returns the count.index in an event's address.
func indexOf(event cli.Event) (index int, err error) {
	_, key, _ := strings.Cut(event.Address, "[")
	_, err = fmt.Sscanf(key, "%d]", &index)
	return index, err
}

// span waits for the run to succeed. It returns the time from the start of the first resource whose
// address has that prefix to the end of the last.
func (r *run) span(prefix string) (time.Duration, error) {
	if err := r.succeed(); err != nil {
		return 0, err
	}
	events := slices.DeleteFunc(r.Outcome().Events, func(e cli.Event) bool {
		return !strings.HasPrefix(e.Address, prefix) || e.Type != started && e.Type != completed
	})
	if len(events) == 0 {
		return 0, r.failure("the run did not apply " + prefix)
	}
	return events[len(events)-1].Time.Sub(events[0].Time), nil
}

// outcome says whether a run survived a fault.
type outcome string

const (
	survived    outcome = "survived"
	failed      outcome = "failed"
	passedEarly outcome = "passed too early"
	hung        outcome = "still waiting after 30 s"

	endLimit = 30 * time.Second
)

// outcome waits for a run that should now end, and classifies it.
func (r *run) outcome() outcome {
	switch {
	case !r.endsWithin(endLimit):
		return hung
	case r.Outcome().ExitCode != 0:
		return failed
	default:
		return survived
	}
}
