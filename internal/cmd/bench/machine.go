package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// prepare gets and builds every program, so that no row includes that time, and describes them and the machine.
func prepare(ctx context.Context, c cli.CLI) (string, error) {
	if _, err := tools.Readiness(); err != nil {
		return "", err
	}
	var versions []string
	for _, program := range append([]tools.Program{c.Program, tools.APIServer, tools.Etcd, tools.Kubectl}, peerProviders...) {
		if _, err := program.Path(ctx); err != nil {
			return "", err
		}
		versions = append(versions, program.Name+" "+cmp.Or(os.Getenv(program.Variable), program.Version))
	}
	memory := "unknown"
	if bytes, err := procBytes("/proc/meminfo", "MemTotal"); err == nil {
		memory = report.Megabytes(bytes)
	}
	return fmt.Sprintf("Machine: %s/%s, %d cores (%s), memory %s\nPrograms: %s, %s\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), cmp.Or(procField("/proc/cpuinfo", "model name"), "model unknown"), memory,
		runtime.Version(), strings.Join(versions, ", ")), nil
}

func loadAverage() string {
	text, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(text), " ")
	return cmp.Or(lastMinute, "unknown")
}

// peakMemory returns the peak resident memory of a running process. The figure in rusage is no use
// here, because a child inherits its parent's peak.
func peakMemory(pid int) (int64, error) {
	return procBytes(fmt.Sprintf("/proc/%d/status", pid), "VmHWM")
}

func procBytes(path, name string) (int64, error) {
	kilobytes, err := strconv.ParseInt(strings.TrimSuffix(procField(path, name), " kB"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("there is no %s in %s, which only Linux has", name, path)
	}
	return kilobytes << 10, nil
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
