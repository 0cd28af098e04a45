package wait

import (
	"context"
	"sync"
	"time"
)

// PolicyOf returns the Policy of the wait that is running a check. For a single check, such as a
// refresh, it is the zero value.
func PolicyOf(ctx context.Context) Policy {
	if check, ok := ctx.Value(checkKey{}).(*runningCheck); ok {
		return check.policy
	}
	return Policy{}
}

// Answered records that the server has just answered a request of the check that ctx belongs to.
// A probe that makes many requests calls it, so that a long check is not taken for a frozen server.
func Answered(ctx context.Context) {
	if check, ok := ctx.Value(checkKey{}).(*runningCheck); ok {
		check.answered()
	}
}

type checkKey struct{}

// runningCheck is what the loop and a probe share through the context of one check.
type runningCheck struct {
	policy Policy

	mu         sync.Mutex
	lastAnswer time.Time
	silence    time.Duration
}

// answered records an answer, and returns the longest time that the check has gone without one.
func (c *runningCheck) answered() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.silence = max(c.silence, time.Since(c.lastAnswer))
	c.lastAnswer = time.Now()
	return c.silence
}
