package wait

import "testing"

func TestOnlyAnotherInstanceReplacesTheOneThatPassed(t *testing.T) {
	passed := Instance{ID: "1", Address: "a"}
	for name, tc := range map[string]struct {
		seen, passed Instance
		ready, want  bool
	}{
		"the same":                 {passed, passed, true, false},
		"an outage":                {Instance{Address: "a"}, passed, false, false},
		"nothing could be read":    {Instance{}, passed, false, false},
		"another id":               {Instance{ID: "2", Address: "a"}, passed, true, true},
		"gone":                     {Instance{Gone: true}, Instance{}, false, true},
		"a tunnel":                 {Instance{Address: "b"}, passed, true, false},
		"a tunnel during a fault":  {Instance{ID: "1", Address: "b"}, passed, false, false},
		"starting elsewhere":       {Instance{Address: "b"}, passed, false, true},
		"nothing recorded earlier": {passed, Instance{}, false, false},
	} {
		if got := tc.seen.Replaces(tc.passed, tc.ready); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
