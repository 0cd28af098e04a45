package progress

import (
	"context"
	"fmt"
	"sync"
	"time"

	"terraform-provider-readiness/internal/wait"
)

// repeatInterval is how often an unchanged reason is written again, so that a CI log shows it
// near the CLI's own "Still creating..." lines.
const repeatInterval = time.Minute

// Reporter writes the progress lines of one wait, each with the time since the wait began.
type Reporter struct {
	// Live, if set before the first change, gets each line without its origin, in place of the default output.
	Live func(status string)

	ctx    context.Context // for its logger
	log    *Log
	origin Origin
	start  time.Time

	mu            sync.Mutex
	timer         *time.Timer // nil before the first reason, and after the wait has ended
	state, reason string
	changedAt     time.Time
	// quietUntil is when the next reason may be written.
	quietUntil time.Time
}

// Start starts the clock of one wait.
func (l *Log) Start(ctx context.Context, origin Origin) *Reporter {
	return &Reporter{ctx: ctx, log: l, origin: origin, start: time.Now(), quietUntil: time.Now().Add(l.delay)}
}

// Change writes a new state or reason. The default output holds back a reason that follows the last line within
// the log's delay, since one that quotes a counter changes with every check.
func (r *Reporter) Change(state, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state != r.state && time.Since(r.start) >= r.log.delay {
		r.quietUntil = time.Time{}
	}
	r.state = state
	r.reason = reason
	r.changedAt = time.Now()
	if r.timer == nil {
		r.timer = time.AfterFunc(repeatInterval, r.repeat)
	}
	r.writeReason(reason)
}

func (r *Reporter) repeat() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.writeReason(fmt.Sprintf("%s (unchanged for %s)", r.reason, wait.FormatDuration(time.Since(r.changedAt))))
	}
}

// writeReason has the reason written again after a minute or, if it is held back now, as soon as it may be written.
func (r *Reporter) writeReason(reason string) {
	left := time.Until(r.quietUntil)
	r.write(r.state, reason, left > 0)
	if left > 0 && r.Live == nil {
		r.timer.Reset(left)
		return
	}
	r.quietUntil = time.Now().Add(r.log.delay)
	r.timer.Reset(repeatInterval)
}

// Finish writes the last line, whose reason may be empty.
func (r *Reporter) Finish(state, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
	r.write(state, reason, time.Since(r.start) < r.log.delay)
}

func (r *Reporter) write(state, reason string, quiet bool) {
	l := line{Origin: r.origin, elapsed: time.Since(r.start), state: state, reason: reason}
	if r.Live != nil {
		r.Live(l.status())
		quiet = r.log.isDefault
	}
	r.log.report(r.ctx, l, quiet)
}
