package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// event is a line of go test -json.
type event struct {
	Action, Package, Test, Output string
}

// report prints a line for each package and the output of each test that did not pass.
func report(events io.Reader, out io.Writer) error {
	type test struct{ pkg, name string }
	output := map[test]string{}
	count := map[string]int{}
	for decoder := json.NewDecoder(events); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("reading the output of go test: %w", err)
		}
		key := test{e.Package, e.Test}
		switch {
		case e.Test == "":
			if e.Output != "PASS\n" && !strings.Contains(e.Output, "[no test files]") {
				fmt.Fprint(out, e.Output)
			}
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			output[key] += e.Output
		case e.Action == "pass" || e.Action == "fail" || e.Action == "skip":
			count[e.Action]++
			if e.Action != "pass" {
				fmt.Fprint(out, output[key])
			}
			delete(output, key)
		}
	}
	// A panic or a timeout leaves tests with no result.
	for key, text := range output {
		fmt.Fprintf(out, "--- UNFINISHED: %s %s\n%s", key.pkg, key.name, text)
		count["fail"]++
	}

	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", count["pass"], count["fail"], count["skip"])
	switch {
	case count["fail"] > 0:
		return errors.New("tests failed")
	case count["skip"] > 0:
		return errors.New("tests were skipped: one that cannot run must fail and say why")
	case count["pass"] == 0:
		return errors.New("no test ran")
	}
	return nil
}
