package wait

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"
)

func TestAllTakesTheWorstState(t *testing.T) {
	ready, pending, denied, failed := Readyf("r"), Pendingf("p"), Deniedf("d"), Failedf("f")
	for name, tc := range map[string]struct {
		checks []Verdict
		state  State
		reason string
	}{
		"nothing checked":   {nil, Pending, "nothing was checked"},
		"zero verdict":      {[]Verdict{ready, {}}, Pending, ""},
		"all ready":         {[]Verdict{ready, Readyf("s"), ready}, Ready, "r; s"},
		"pending over good": {[]Verdict{ready, pending, Pendingf("q")}, Pending, "p; q"},
		"denied over wait":  {[]Verdict{pending, denied, ready}, Denied, "d"},
		"failed over all":   {[]Verdict{denied, failed, pending, ready}, Failed, "f"},
		"novel state":       {[]Verdict{ready, {State: 42}}, Pending, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := All(tc.checks...); got.State != tc.state || got.Reason != tc.reason {
				t.Errorf("got %v %q, want %v %q", got.State, got.Reason, tc.state, tc.reason)
			}
		})
	}
}

func TestAllKeepsWhatTheLoopAndTheUserNeed(t *testing.T) {
	good := Readyf("fine").Hintf("unused").Detailf("unused").Warnf("left out %d", 1)
	good.Identity, good.Pacing.Watched = "uid", true
	slow := Pendingf("slow").Hintf("Do %s.", "this").Detailf("for %ds", 5).Warnf("left out %d", 1)
	slow.Pacing.Throttled = true

	want := Verdict{Reason: "slow", Hint: "Do this.", Detail: "for 5s", Warnings: []string{"left out 1"}, Identity: "uid", Pacing: Pacing{Throttled: true}}
	if got := All(good, slow); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !All(good, good).Pacing.Watched {
		t.Error("checks that are all watched must stay watched")
	}
}

func TestAVerdictTravelsInAnError(t *testing.T) {
	err := fmt.Errorf("looking: %w", Deniedf("no").Err(io.EOF))
	if got, ok := Judge(err); !ok || got.State != Denied || !errors.Is(err, io.EOF) || err.Error() != "looking: no" {
		t.Errorf("got %+v, %v from %v", got, ok, err)
	}
	if _, ok := Judge(io.EOF); ok {
		t.Error("a plain error has no verdict")
	}
}
