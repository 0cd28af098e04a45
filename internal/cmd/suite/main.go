// Command suite runs go test for the Makefile, and fails if any test is skipped or none is run.
//
//	suite [-only TAG] -- [flags of go test]
//
// It tests every package. With -only it runs just the tests that the build tag adds, so that
// the others do not run twice.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	tag := flag.String("only", "", "run only the tests that this build `tag` adds")
	flag.Parse()
	if err := run(context.Background(), *tag, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, tag string, flags []string) error {
	args, packages := []string{"test", "-json"}, []string{"./..."}
	if tag != "" {
		var tests []string
		var err error
		if packages, tests, err = taggedTests(ctx, tag); err != nil {
			return err
		}
		args = append(args, "-tags="+tag, "-run=^("+strings.Join(tests, "|")+")$")
	}
	cmd := exec.CommandContext(ctx, "go", append(append(args, flags...), packages...)...)
	cmd.Stderr = os.Stderr
	if slices.Contains(flags, "-race") {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=1") // The race detector needs it on Linux.
	}
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(report(events, os.Stdout), cmd.Wait())
}
