// Command serve keeps a real Kubernetes API server and the Google simulator running, and writes the
// variables that point Terraform, OpenTofu, kubectl and Helm at them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/sandbox/tools"
)

const instructions = `The sandbox is running, on this machine alone:

  Kubernetes     a real API server at %s, with one Node.
%s
  Google Cloud   simulated: project %s has a GKE cluster (that API server) in
                 %s, a network with private services access and a Cloud SQL
                 instance, each called "main". hashicorp/google can add more of those,
                 node pools and load balancers, but not IAM or other peerings

In another terminal, which will then reach no HTTPS server but the sandbox:

  . %s
  cd examples/sandbox     # or examples/sandbox/helm, or a configuration of your own
  terraform init          # or tofu
  terraform apply

init finds this checkout's provider, alekc/kubectl, and hashicorp/google, kubernetes, helm,
http and time. To try a change to the provider's code, run "make build" in a terminal
without those variables, delete .terraform.lock.hcl and run init again.

To see a gate wait, name something that is not there yet and create it, or run
"kubectl cordon main" under a gate that has min_ready_nodes = 1.

Gates print their reasons to the terminal. In a script, set READINESS_PROGRESS_FILE=/dev/stderr
and add "2>&1 | cat" to the command. The warning of init about the lock file is harmless.

Ctrl-C, or kill with the process id of make, ends the sandbox and removes all that is in it.
`

const withControllers = `                 The real controllers and scheduler roll workloads out, but no container
                 runs. A Pod is healthy unless its image's name has "slow", "crashing"
                 or "not-found" in it`

const withoutControllers = `                 The controllers are released for Linux only, so write any status
                 yourself, with kubectl patch --subresource=status`

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	sandbox, err := start(ctx)
	if err != nil {
		return err
	}
	defer sandbox.close()
	workloads := withoutControllers
	if tools.HasControllers {
		workloads = withControllers
	}
	fmt.Printf(instructions, sandbox.cluster.Host, workloads, googlesim.DefaultProject, googlesim.DefaultZone, sandbox.envFile())
	<-ctx.Done()
	return nil
}
