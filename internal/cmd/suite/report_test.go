package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	const (
		passed = `{"Action":"output","Test":"A","Output":"noise\n"} {"Action":"pass","Test":"A"}`
		spoke  = `{"Action":"output","Test":"B","Output":"the reason\n"}`
	)
	for name, c := range map[string]struct{ events, wantOutput, wantError string }{
		"pass":         {passed, "1 passed, 0 failed, 0 skipped\n", ""},
		"no test file": {passed + `{"Action":"skip","Package":"p"}`, "1 passed, 0 failed, 0 skipped\n", ""},
		"fail":         {passed + spoke + `{"Action":"fail","Test":"B"}`, "the reason\n1 passed, 1 failed, 0 skipped\n", "failed"},
		"skip":         {passed + spoke + `{"Action":"skip","Test":"B"}`, "the reason\n1 passed, 0 failed, 1 skipped\n", "skipped"},
		"panic":        {spoke, "--- UNFINISHED:  B\nthe reason\n0 passed, 1 failed, 0 skipped\n", "failed"},
		"nothing":      {"", "0 passed, 0 failed, 0 skipped\n", "no test ran"},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			err := report(strings.NewReader(c.events), &out)
			if out.String() != c.wantOutput {
				t.Errorf("printed %q, want %q", out.String(), c.wantOutput)
			}
			if (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("got error %v, want %q", err, c.wantError)
			}
		})
	}
}
