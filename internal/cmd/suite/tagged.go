package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Example)\w*)\(`)

// taggedTests returns the folders and the names of the tests that are built only with tag.
func taggedTests(ctx context.Context, tag string) (dirs, tests []string, err error) {
	without, err := testFiles(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	with, err := testFiles(ctx, tag)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range with {
		if slices.Contains(without, file) {
			continue
		}
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, nil, err
		}
		dirs = append(dirs, filepath.Dir(file))
		for _, match := range testFunction.FindAllSubmatch(source, -1) {
			tests = append(tests, string(match[1]))
		}
	}
	if len(tests) == 0 {
		return nil, nil, fmt.Errorf("no test has the build tag %q", tag)
	}
	return slices.Compact(dirs), tests, nil
}

func testFiles(ctx context.Context, tag string) ([]string, error) {
	const format = `{{range .TestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	cmd := exec.CommandContext(ctx, "go", "list", "-tags="+tag, "-f", format, "./...")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), err
}
