package main

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-readiness/internal/provider"
	"terraform-provider-readiness/internal/sandbox/child"
	"terraform-provider-readiness/internal/sandbox/cli"
)

// serveVariable turns this program into a provider that reports its resource counts on request.
const serveVariable = "BENCH_SERVE_PROVIDER"

const countsFormat = "counts: %d goroutines, %d sockets\n"

// resourceCounts is how many goroutines and sockets a process has.
type resourceCounts struct{ goroutines, sockets int }

// serveInspected serves the provider as its -debug flag does, and answers each line of input with its resource counts.
func serveInspected() error {
	out := os.Stdout // Serving replaces it.
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Fprintf(out, countsFormat, runtime.NumGoroutine(), openSockets())
		}
	}()
	serve := func() tfprotov6.ProviderServer { return provider.NewServer("dev") }
	return tf6server.Serve(provider.Address, serve, tf6server.WithManagedDebug())
}

func openSockets() (count int) {
	descriptors, _ := os.ReadDir("/dev/fd")
	for _, descriptor := range descriptors {
		if info, err := os.Stat("/dev/fd/" + descriptor.Name()); err == nil && info.Mode()&fs.ModeSocket != 0 {
			count++
		}
	}
	return count
}

// attached is a provider that outlives the CLI's commands, so that it can be inspected.
type attached struct {
	*child.Process
	cmd    *exec.Cmd
	input  io.Writer
	output *bufio.Reader
}

// attach starts a provider in the shell's environment, and has the shell's commands use it.
func (l *lab) attach(shell *cli.Shell, program string, args ...string) (*attached, error) {
	cmd := exec.CommandContext(l.ctx, program, args...)
	cmd.Env = append(shell.Command(l.ctx).Env, serveVariable+"=1")
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	process, err := child.Start(cmd)
	if err != nil {
		return nil, err
	}
	l.atClose(process.Kill)
	a := &attached{Process: process, cmd: cmd, input: input, output: bufio.NewReader(output)}

	const variable = "TF_REATTACH_PROVIDERS"
	line, err := a.lineWith(variable + "=")
	_, value, _ := strings.Cut(line, "=")
	shell.Env[variable] = strings.Trim(value, "'\n")
	return a, err
}

func (a *attached) lineWith(text string) (string, error) {
	for {
		line, err := a.output.ReadString('\n')
		if err != nil {
			return "", fmt.Errorf("the provider did not print %q: %w", text, err)
		}
		if strings.Contains(line, text) {
			return line, nil
		}
	}
}

// counts works only on a provider that was started with serveInspected.
func (a *attached) counts() (c resourceCounts, err error) {
	if _, err := fmt.Fprintln(a.input); err != nil {
		return c, err
	}
	line, err := a.lineWith("counts:")
	if err != nil {
		return c, err
	}
	_, err = fmt.Sscanf(line, countsFormat, &c.goroutines, &c.sockets)
	return c, err
}

// stop ends the provider, and returns the CPU time that it used.
func (a *attached) stop() time.Duration {
	a.Kill()
	return a.cmd.ProcessState.UserTime() + a.cmd.ProcessState.SystemTime()
}
