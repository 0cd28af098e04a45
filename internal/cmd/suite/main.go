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
	"runtime"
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
	// Some packages mostly wait, so more of them run at once than a small machine has cores.
	args := []string{"test", "-json", fmt.Sprint("-p=", max(3, runtime.GOMAXPROCS(0)))}
	packages := []string{"./..."}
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
		// The race detector needs cgo on Linux, and by default sleeps a second at the end of each package.
		cmd.Env = append(os.Environ(), "CGO_ENABLED=1", "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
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
