package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// prepare gets and builds every program, so that no row includes that time, and describes them and the machine.
func (s *settings) prepare(ctx context.Context) (string, error) {
	clis, err := cli.Selection()
	if err != nil {
		return "", err
	}
	s.cli = clis[0]
	if s.tfready, err = tools.Readiness(); err != nil {
		return "", err
	}
	var versions []string
	for _, program := range append([]tools.Program{s.cli.Program, tools.APIServer, tools.Etcd, tools.Kubectl}, peerProviders...) {
		if _, err := program.Path(ctx); err != nil {
			return "", err
		}
		versions = append(versions, strings.TrimPrefix(program.Name, "terraform-")+" "+cmp.Or(os.Getenv(program.Variable), program.Version))
	}
	model := cmp.Or(procField("/proc/cpuinfo", "model name"), "model unknown")
	return fmt.Sprintf("One run on %s/%s with %d cores (%s), which all programs shared: %s, %s.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), model, runtime.Version(), strings.Join(versions, ", ")), nil
}

func loadAverage() string {
	text, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(text), " ")
	return cmp.Or(lastMinute, "unknown")
}

var errNoMemory = errors.New("peak memory is read from /proc, which only Linux has")

// peakMemory returns the peak resident memory of a running process in bytes, or 0. The figure in
// rusage is no use here, because a child inherits its parent's peak.
func peakMemory(pid int) int64 {
	field := procField(fmt.Sprintf("/proc/%d/status", pid), "VmHWM")
	kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(field, " kB"), 10, 64)
	return kilobytes << 10
}

// procField returns the value of a "name: value" line, or nothing.
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
