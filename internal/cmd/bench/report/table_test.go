package report

import (
	"strings"
	"testing"
)

func TestFormat(t *testing.T) {
	row := Row{Measure: "requests", Target: "at most 6"}
	row.Add("gate", "12", "")
	row.Add("another tool", "6", "0.50×")
	want := `idle: requests
  gate           12
  another tool   6    0.50×
  NOT MET: at most 6
`
	if got := row.Format("idle"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	row.Met = true
	if got := row.Format("idle"); !strings.HasSuffix(got, "\n  met: at most 6\n") {
		t.Errorf("a row that is met reads\n%s", got)
	}
}
