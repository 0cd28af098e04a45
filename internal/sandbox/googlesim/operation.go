package googlesim

import (
	"slices"
	"time"
)

// DefaultOperationTime is how long an operation takes unless Settings say otherwise.
const DefaultOperationTime = 150 * time.Millisecond

// finishLater calls finish, with the world locked, once the named operation has taken its time.
func (c *call) finishLater(name string, finish func()) {
	finished := make(chan struct{})
	c.running[name] = finished
	time.AfterFunc(c.settings.OperationTime, func() {
		c.sim.mu.Lock()
		defer c.sim.mu.Unlock()
		finish()
		delete(c.running, name)
		close(finished)
	})
}

// awaitOperation holds a poll until its operation has finished. Google would answer at once, but hashicorp/google
// then sleeps for ten seconds before it polls again.
func (c *call) awaitOperation(name string) {
	if finished, ok := c.running[name]; ok {
		c.unlocked(func() { <-finished })
	}
}

// change edits a resource, if it still exists.
func change[T Resource](w *world, id string, edit func(*T)) {
	if r, ok := find[T](w, id); ok {
		edit(&r)
		w.put(r)
	}
}

// longOperation is a google.longrunning.Operation, which the newer APIs return.
type longOperation struct {
	name     string
	done     bool
	response object
	failure  string
}

// ID implements Resource.
func (o longOperation) ID() string { return "longOperations/" + lastSegment(o.name) }

func (o longOperation) render() object {
	rendered := object{"name": o.name, "done": o.done}
	switch {
	case o.failure != "":
		rendered["error"] = object{"code": slices.Index(canonicalCodes, "FAILED_PRECONDITION"), "message": o.failure}
	case o.done:
		rendered["response"] = o.response
	}
	return rendered
}

// startLongOperation starts an operation in a collection. finish returns its response, or why it failed.
func (c *call) startLongOperation(collection string, finish func() (response object, failure string)) object {
	operation := longOperation{name: collection + "/" + c.operationName()}
	c.put(operation)
	started := operation.render()
	c.finishLater(lastSegment(operation.name), func() {
		operation.done = true
		operation.response, operation.failure = finish()
		c.put(operation)
	})
	return started
}

func getLongOperation(c *call) (object, *apiError) {
	c.awaitOperation(c.args["name"])
	operation, ok := find[longOperation](c.world, longOperation{name: c.args["name"]}.ID())
	if !ok {
		return nil, notFound("Operation %q was not found.", c.args["name"])
	}
	return operation.render(), nil
}
