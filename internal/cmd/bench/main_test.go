package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestRowsAreChosenByName(t *testing.T) {
	chosen, err := choose([]string{"scan", "idle", "stack", corpusRow})
	var names [][]string
	for _, stage := range chosen {
		var together []string
		for _, e := range stage {
			together = append(together, e.name)
		}
		names = append(names, together)
	}
	if got, want := fmt.Sprint(names), "[[stack idle] [scan]]"; err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
	if all, err := choose(nil); err != nil || len(all) != len(stages) {
		t.Errorf("no names chose %d of %d stages: %v", len(all), len(stages), err)
	}
	if _, err := choose([]string{"idel"}); err == nil || !strings.Contains(err.Error(), "idle") {
		t.Errorf("a mistyped name gave %v, want the names", err)
	}
}
