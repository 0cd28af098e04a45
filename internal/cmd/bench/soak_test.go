package main

import (
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestSoakNoticesGatesThatPassEarly(t *testing.T) {
	var world soakCluster
	world.readyAt[0], world.readyAt[12] = time.Unix(10, 0), time.Unix(30, 0)
	passed, early, err := world.judge([]cli.Event{
		{Address: "readiness_kube_object.wait[0]", Time: time.Unix(20, 0)},
		{Address: "readiness_kube_object.wait[12]", Time: time.Unix(20, 0)},
		{Address: "readiness_kube_object.wait[199]", Time: time.Unix(20, 0)},
	})
	if passed != 3 || early != 2 || err != nil {
		t.Errorf("got %d passed, %d early and %v, want 3, 2 and no error", passed, early, err)
	}
}
