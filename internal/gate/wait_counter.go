package gate

import "sync"

// waitCounter counts the gates that are waiting, to tell when they hold all of the CLI's slots.
type waitCounter struct {
	mu      sync.Mutex
	waiting int
	// timesFull counts how often the waiting gates have come to fill the slots.
	timesFull int
}

// begin counts one more wait. Call end when it is over: end reports whether the slots were full at some time during it.
func (c *waitCounter) begin(slots int) (end func() (wereFull bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.timesFull
	c.waiting++
	if slots > 0 && c.waiting >= slots {
		c.timesFull++
	}
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.waiting--
		return c.timesFull > before
	}
}
