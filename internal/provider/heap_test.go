package provider

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheCollectorGetsItsUsualPaceBackAfterItsFirstRun(t *testing.T) {
	t.Setenv("GOGC", "")
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	usual := percent()
	runtime.GC()
	tuneCollector()
	if got := percent(); got != startGCPercent {
		t.Fatalf("the collector starts at %d%%", got)
	}
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); percent() != usual; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the collector stays at %d%%", percent())
		}
	}
}
