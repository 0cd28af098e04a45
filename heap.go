package main

import "os"

// heapFloor makes the collector run less often while the heap is small. The framework makes
// megabytes of garbage for each resource that it plans, on a live heap of a few. A higher GOGC would
// also multiply a large heap, where this adds its own size at most. Its pages are never touched.
var heapFloor []byte //nolint:unused // It only has to stay reachable.

func init() {
	if os.Getenv("GOGC") == "" {
		heapFloor = make([]byte, 32<<20)
	}
}
