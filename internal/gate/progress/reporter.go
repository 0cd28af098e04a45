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
}

// Start starts the clock of one wait.
func (l *Log) Start(ctx context.Context, origin Origin) *Reporter {
	return &Reporter{ctx: ctx, log: l, origin: origin, start: time.Now()}
}

// Change writes a new state or reason.
func (r *Reporter) Change(state, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = state
	r.reason = reason
	r.changedAt = time.Now()
	if r.timer == nil {
		r.timer = time.AfterFunc(repeatInterval, r.repeat)
	}
	r.write(state, reason)
	r.schedule()
}

// schedule has the reason written again after a minute, or as soon as the log's delay is over.
func (r *Reporter) schedule() {
	if left := r.log.delay - time.Since(r.start); left > 0 && r.Live == nil {
		r.timer.Reset(left)
	} else {
		r.timer.Reset(repeatInterval)
	}
}

func (r *Reporter) repeat() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.write(r.state, fmt.Sprintf("%s (unchanged for %s)", r.reason, wait.FormatDuration(time.Since(r.changedAt))))
		r.schedule()
	}
}

// Finish writes the last line, whose reason may be empty.
func (r *Reporter) Finish(state, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
	r.write(state, reason)
}

func (r *Reporter) write(state, reason string) {
	l := line{Origin: r.origin, elapsed: time.Since(r.start), state: state, reason: reason}
	quiet := l.elapsed < r.log.delay
	if r.Live != nil {
		r.Live(l.status())
		quiet = r.log.isDefault
	}
	r.log.report(r.ctx, l, quiet)
}
