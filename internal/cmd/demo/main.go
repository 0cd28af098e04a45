// Command demo applies examples/demo to a cluster that comes up slowly and flaps: first without its
// gates, which fails, and then with them. SANDBOX_CLI=tofu shows it on OpenTofu.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case interrupted:
		fmt.Println("\nInterrupted. The sandbox has been removed.")
		os.Exit(128 + int(syscall.SIGINT))
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const introduction = `Applying examples/demo with %s. Google Cloud is simulated; the CLI, the providers
and the Kubernetes API server are real. The lines marked "cluster" say what the cluster
is doing, and those marked "gate" are the provider's progress_file.
`

func run(ctx context.Context, out io.Writer) error {
	selection, err := cli.Selection()
	if err != nil {
		return err
	}
	cluster, err := controlplane.New(controlplane.Options{})
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := cluster.Start(ctx); err != nil {
		return err
	}
	cluster.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount)
	demo := demo{out: out, cli: selection[0], cluster: cluster}
	fmt.Fprintf(out, introduction, demo.cli.Name)

	without, err := demo.apply(ctx, "1. Without gates", "-var=gates=false")
	if err != nil {
		return err
	}
	if without.Index("apply_errored", namespace) < 0 {
		return fmt.Errorf("without gates, creating the namespace should have failed:\n%s", without)
	}

	with, err := demo.apply(ctx, "2. With gates, on a new cluster that does the same")
	if err != nil {
		return err
	}
	if with.ExitCode != 0 {
		return errors.New("with gates, the apply should have passed")
	}
	if _, err := cluster.Client.Get(ctx, controlplane.Ref{APIVersion: "v1", Kind: "Namespace", Name: "app"}); err != nil {
		return fmt.Errorf("looking for the namespace that the apply made: %w", err)
	}
	fmt.Fprint(out, "\nThe gates held the namespace back until the cluster worked, and it now exists.\n"+
		"To try a configuration of your own: make sandbox\n")
	return nil
}
