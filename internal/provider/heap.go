package provider

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	heapFloorSize = 32 << 20
	// startGCPercent puts the first collection at heapFloorSize, since the runtime scales its minimum of 4 MiB.
	startGCPercent = 800
)

// heapFloor makes the collector run less often while the heap is small. The framework makes
// megabytes of garbage for each resource that it plans, on a live heap of a few. A higher GOGC would
// also multiply a large heap, while this adds at most its own size. Its pages are never touched.
var heapFloor []byte //nolint:unused // It only has to stay reachable.

// tuneCollector puts the first collection off, so that most provider processes end before it, and reserves
// heapFloor after it. Reserving that at the start would itself cause a collection.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usualPercent := debug.SetGCPercent(startGCPercent)
	// The first collection frees this object, and so runs the function.
	runtime.AddCleanup(new(*byte), func(percent int) {
		heapFloor = make([]byte, heapFloorSize)
		debug.SetGCPercent(percent)
	}, usualPercent)
}
