package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Example)\w*)\(`)

// taggedTests returns the folders and the names of the tests that are built only with tag. The
// folder with the most tests is first, so that the run does not end with it alone.
func taggedTests(ctx context.Context, tag string) (dirs, tests []string, err error) {
	without, err := testFiles(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	with, err := testFiles(ctx, tag)
	if err != nil {
		return nil, nil, err
	}
	counts := map[string]int{}
	for _, file := range with {
		if slices.Contains(without, file) {
			continue
		}
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, nil, err
		}
		for _, match := range testFunction.FindAllSubmatch(source, -1) {
			tests = append(tests, string(match[1]))
			counts[filepath.Dir(file)]++
		}
	}
	if len(tests) == 0 {
		return nil, nil, fmt.Errorf("no test has the build tag %q", tag)
	}
	dirs = slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(dirs, func(a, b string) int { return counts[b] - counts[a] })
	return dirs, tests, nil
}

func testFiles(ctx context.Context, tag string) ([]string, error) {
	const format = `{{range .TestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	cmd := exec.CommandContext(ctx, "go", "list", "-tags="+tag, "-f", format, "./...")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), err
}
