package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// shellOn returns a shell whose current context is a connection.
func (l *lab) shellOn(connection controlplane.Connection, config string, providers ...string) (*cli.Shell, error) {
	shell, err := l.shell(config, providers...)
	if err != nil {
		return nil, err
	}
	shell.Env["KUBECONFIG"] = filepath.Join(shell.Dir, "kubeconfig")
	return shell, shell.WriteFile("kubeconfig", string(connection.Kubeconfig()))
}

// command returns a program other than the CLI, ready to run in a shell.
func (l *lab) command(shell *cli.Shell, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, program, args...)
	cmd.Dir = shell.Dir
	cmd.Env = shell.Command(l.ctx).Env
	return cmd
}

// waitCommand returns tfready wait kube_object, for the objects that the flag selects.
func (l *lab) waitCommand(shell *cli.Shell, o objects, flag string) *exec.Cmd {
	return l.command(shell, l.tfready, "wait", "kube_object", "-api_version="+o.apiVersion, "-kind="+o.name, "-namespace="+o.namespace, flag)
}

// cost is what a program took, from start to exit.
type cost struct {
	elapsed, processor time.Duration
	// memory is the peak in bytes, or 0 where that cannot be read.
	memory int64
	output string
}

// execute runs a program, which must succeed.
func execute(cmd *exec.Cmd) (c cost, err error) {
	var output bytes.Buffer
	cmd.Stdout = &output
	cmd.Stderr = &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			c.memory = max(c.memory, peakMemory(cmd.Process.Pid))
		case err := <-ended:
			c.elapsed = time.Since(began)
			c.processor = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			c.output = output.String()
			if err != nil {
				return c, fmt.Errorf("%s: %w\n%s", cmd, err, c.output[max(0, len(c.output)-2000):])
			}
			return c, nil
		}
	}
}

func elapsed(cmd *exec.Cmd) (time.Duration, error) {
	c, err := execute(cmd)
	return c.elapsed, err
}

// waitFromAShell leaves out the first round, in which kubectl fills its discovery cache.
func waitFromAShell(l *lab) ([]figure, error) {
	c, err := l.cluster()
	if err != nil {
		return nil, err
	}
	o := objects{kind: widgets, namespace: "default"}
	if err := c.markReady(o, 0, 1); err != nil {
		return nil, err
	}
	kubectl, err := tools.Kubectl.Path(l.ctx)
	if err != nil {
		return nil, err
	}
	shell, err := l.shellOn(c.Connection, "")
	if err != nil {
		return nil, err
	}
	times, err := alternate(1+l.rounds(21),
		func() (time.Duration, error) { return elapsed(l.waitCommand(shell, o, "-name=object-0")) },
		func() (time.Duration, error) {
			return elapsed(l.command(shell, kubectl, "wait", "--for=condition="+o.condition, "--namespace="+o.namespace, o.resource+"/object-0"))
		})
	if err != nil {
		return nil, err
	}
	return []figure{against("command", median(times[0][1:]), median(times[1][1:]))}, nil
}

// start times validate, which does little but start the provider and load its schema.
func start(l *lab) ([]figure, error) {
	validate := func(config string, providers ...string) func() (time.Duration, error) {
		shell, err := l.shell(config, providers...)
		return func() (time.Duration, error) {
			if err != nil {
				return 0, err
			}
			return l.timed(shell, "validate")
		}
	}
	times, err := alternate(l.rounds(11), validate(`provider "readiness" {}`, "readiness"), validate(`provider "kubernetes" {}`, "kubernetes"), validate(""))
	if err != nil {
		return nil, err
	}
	binary, err := os.Stat(l.tfready)
	if err != nil {
		return nil, err
	}
	bare := median(times[2])
	return []figure{
		against("start", median(times[0])-bare, median(times[1])-bare),
		{"size", megabytes(binary.Size()), runtime.GOOS + "/" + runtime.GOARCH},
	}, nil
}
