package program

import (
	"testing"
	"time"
)

func TestAFailingProgramRunsAtMostTenTimesIn15Seconds(t *testing.T) {
	runs := 1
	for at := runPause(runs); at <= 15*time.Second; at += runPause(runs) {
		runs++
	}
	if runs > 10 || runPause(1000) != maxRunPause {
		t.Errorf("it runs %d times, and later every %s", runs, runPause(1000))
	}
}
