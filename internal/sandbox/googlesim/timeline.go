package googlesim

import (
	"context"
	"time"
)

// Step is one moment of a timeline.
type Step struct {
	// At counts from the start of the timeline.
	At time.Duration
	// Put, Delete and Do happen in that order. Each is optional.
	Put    []Resource
	Delete []Resource
	Do     func()
}

// Play runs steps in order, each at its time, and returns after the last or
// when ctx ends. It is for shows: a test that must not depend on speed uses Script.
func (s *Sim) Play(ctx context.Context, steps ...Step) error {
	start := time.Now()
	for _, step := range steps {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(start.Add(step.At))):
		}
		s.Put(step.Put...)
		s.Delete(step.Delete...)
		if step.Do != nil {
			step.Do()
		}
	}
	return nil
}
