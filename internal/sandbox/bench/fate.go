package main

import (
	"time"

	"terraform-provider-readiness/internal/sandbox/bench/report"
)

// fate is how a run came out of a fault.
type fate string

const (
	survived    fate = "survived"
	failed      fate = "failed"
	passedEarly fate = "passed too early"
	hung        fate = "still waiting after 30 s"

	patience = 30 * time.Second
)

// fate judges a run that has nothing left to wait for.
func (r *run) fate() fate {
	switch {
	case !r.endsWithin(patience):
		return hung
	case r.Outcome().ExitCode != 0:
		return failed
	default:
		return survived
	}
}

// delayAfter is fate, and for a run that survived, how long after a time its last resource completed.
func (r *run) delayAfter(at time.Time) (time.Duration, fate) {
	if result := r.fate(); result != survived {
		return 0, result
	}
	events := r.events(completed)
	return events[len(events)-1].Time.Sub(at), survived
}

// trials repeats a trial, and stops at the first one that is not survived.
func trials(count int, trial func(int) (time.Duration, fate, error)) ([]time.Duration, fate, error) {
	var delays []time.Duration
	for i := range count {
		delay, result, err := trial(i)
		if err != nil || result != survived {
			return nil, result, err
		}
		delays = append(delays, delay)
	}
	return delays, survived, nil
}

func addTrials(row *report.Row, label string, delays []time.Duration, result fate, base time.Duration) {
	if result != survived {
		row.Add(label, string(result), "")
		return
	}
	row.Add(label, report.Spread(delays), report.Ratio(report.Median(delays), base))
}
