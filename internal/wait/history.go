package wait

import (
	"fmt"
	"slices"
	"time"
)

// A timeline has at most timelineMax entries. A longer one keeps its first timelineHead entries and its
// latest ones.
const (
	timelineHead = 3
	timelineMax  = 10
)

// Change is a check whose state or reason differs from the one before.
type Change struct {
	At     time.Duration // since the wait began
	State  State
	Reason string
	// Settled says that this check ends the wait without the stable window, because its verdict is Settled.
	Settled bool
}

// Entry is one distinct reason in a timeline. At is when it was first seen.
type Entry struct {
	Change
	Returns int           // how often it came back after another reason
	LastAt  time.Duration // when it last came back
}

// StopReason says why a wait gave up.
type StopReason int

// The ways in which a wait gives up.
const (
	StopTimeout StopReason = iota
	StopFailed
	StopDenied
	StopInterrupted
)

// Error is a wait that gave up.
type Error struct {
	StopReason StopReason
	Elapsed    time.Duration
	// Last is the verdict of the last complete check, and Unchanged how long its reason had stood.
	Last      Verdict
	Unchanged time.Duration
	// Timeline lists the distinct reasons in the order in which they were first seen. Omitted more
	// were dropped from its middle.
	Timeline []Entry
	Omitted  int

	cause error
}

func (e *Error) Error() string {
	return fmt.Sprintf("gave up after %s, %s: %s", e.Elapsed.Round(time.Millisecond), e.Last.State, e.Last.Reason)
}

func (e *Error) Unwrap() error { return e.cause }

// history keeps what a wait has seen, in bounded space.
type history struct {
	start     time.Time
	last      Verdict
	changedAt time.Time
	timeline  []Entry
	omitted   int
}

func (h *history) empty() bool { return len(h.timeline) == 0 }

// add records a check, and reports whether it is a change.
func (h *history) add(at time.Time, v Verdict) bool {
	changed := h.empty() || v.State != h.last.State || v.Reason != h.last.Reason
	h.last = v
	if !changed {
		return false
	}
	h.changedAt = at
	offset := at.Sub(h.start)
	if i := slices.IndexFunc(h.timeline, func(e Entry) bool { return e.State == v.State && e.Reason == v.Reason }); i >= 0 {
		h.timeline[i].Returns++
		h.timeline[i].LastAt = offset
		return true
	}
	if len(h.timeline) == timelineMax {
		h.timeline = slices.Delete(h.timeline, timelineHead, timelineHead+1)
		h.omitted++
	}
	h.timeline = append(h.timeline, Entry{Change: Change{At: offset, State: v.State, Reason: v.Reason}})
	return true
}

func (h *history) giveUp(reason StopReason, cause error) *Error {
	err := &Error{
		StopReason: reason, Elapsed: time.Since(h.start), cause: cause,
		Last: h.last, Timeline: h.timeline, Omitted: h.omitted,
	}
	if h.empty() {
		err.Last = Pendingf("no check was completed")
	} else {
		err.Unchanged = time.Since(h.changedAt)
	}
	return err
}
