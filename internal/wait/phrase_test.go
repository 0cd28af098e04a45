package wait

import (
	"strings"
	"testing"
)

func TestOneLine(t *testing.T) {
	almost := strings.Repeat("a ", maxQuoted/2)[:maxQuoted-1]
	for text, want := range map[string]string{
		" two\r\n\tlines ":  "two lines",
		"wipe\x1b[2J":       "wipe [2J",
		almost + "a":        almost + "a",
		almost + "é is cut": almost + "…",
	} {
		if got := OneLine(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOneLineLeavesNoHalfOfASecret(t *testing.T) {
	text := strings.Repeat("a ", maxQuoted/2-12) + "postgres://app:hunter2hunter2@db"
	if got := OneLine(text); strings.Contains(got, "hunter2") {
		t.Errorf("got %q", got)
	}
}

func TestSomeOf(t *testing.T) {
	for few, want := range map[int]string{1: "a and 2 more", 3: "a, b, c"} {
		if got := SomeOf([]string{"a", "b", "c"}, few); got != want {
			t.Errorf("%d: got %q, want %q", few, got, want)
		}
	}
}
