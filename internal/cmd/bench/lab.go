package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

var peerProviders = []tools.Program{tools.KubernetesProvider, tools.KubectlProvider, tools.HTTPProvider, tools.TimeProvider}

// sources are the providers that a configuration may use, by the prefix of their types.
var sources = map[string]string{
	"readiness":  cli.Source,
	"kubernetes": "hashicorp/kubernetes",
	"kubectl":    "alekc/kubectl",
	"http":       "hashicorp/http",
	"time":       "hashicorp/time",
}

// settings are the same for every experiment.
type settings struct {
	cli cli.CLI
	// tfready is the path of the built provider.
	tfready string
	seed    uint64
	quick   bool
}

// rounds returns how often to repeat a measurement.
func (s settings) rounds(usual int) int {
	if s.quick {
		return 1
	}
	return usual
}

// size returns how many objects or files to measure on.
func (s settings) size(usual int) int {
	if s.quick {
		return usual / 10
	}
	return usual
}

// lab owns the servers and commands of one experiment, and ends them. Its methods may be called concurrently.
type lab struct {
	settings
	ctx context.Context

	mu       sync.Mutex
	cleanups []func()
	shells   []*cli.Shell
}

func (l *lab) atClose(cleanup func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleanups = append(l.cleanups, cleanup)
}

// close ends everything, and fails if a CLI or a provider tried to leave loopback.
func (l *lab) close() error {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	for _, shell := range l.shells {
		if strays := shell.Strays(); len(strays) > 0 {
			return fmt.Errorf("requests would have left loopback: %q", strays)
		}
	}
	return nil
}

// random returns the same numbers for the same seed.
func (l *lab) random() *rand.Rand { return rand.New(rand.NewPCG(l.seed, 0)) }

// sleep returns early if the row has run out of time, and the step after it then fails.
func (l *lab) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-l.ctx.Done():
	}
}

// shell returns a workspace with a configuration. It declares just the providers that it names
// here, since the CLI starts each one that is declared.
func (l *lab) shell(config string, providers ...string) (*cli.Shell, error) {
	shell, err := cli.NewShell(l.ctx, l.cli, peerProviders...)
	if err != nil {
		return nil, err
	}
	l.atClose(shell.Close)
	l.mu.Lock()
	l.shells = append(l.shells, shell)
	l.mu.Unlock()

	var required strings.Builder
	for _, name := range providers {
		fmt.Fprintf(&required, "%s = { source = %q }\n", name, sources[name])
	}
	return shell, shell.WriteFile("main.tf", "terraform {\nrequired_providers {\n"+required.String()+"}\n}\n"+config)
}
