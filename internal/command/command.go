package command

import (
	"context"
	"fmt"
	"io"
	"slices"
)

// exitUsage is the exit status of a wrong call.
const exitUsage = 2

// Program is what a command knows of the process that runs it.
type Program struct {
	Version        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// command is one word after the program's name.
type command struct {
	name, arguments, summary string
	// run returns the exit status.
	run func(ctx context.Context, p Program, args []string) int
}

var commands = []command{
	{"wait", "GATE [FLAG...]", "Wait for a gate, or check it once, without Terraform.", runWait},
	{"scan", "[PATH...]", "Find the sleeps that gates can replace, and likely races.", runScan},
	{"fix", "[PATH...]", "Make the edits that scan describes.", runFix},
	{"version", "", "Print the version.", runVersion},
}

// Run runs the command that args name, and returns its exit status.
func Run(ctx context.Context, p Program, args []string) int {
	if len(args) == 0 || args[0] == "help" || isHelpFlag(args[0]) {
		p.printUsage(p.Stdout)
		return 0
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		fmt.Fprintf(p.Stderr, "%q is not a command.\n\n", args[0])
		p.printUsage(p.Stderr)
		return exitUsage
	}
	return commands[i].run(ctx, p, args[1:])
}

func isHelpFlag(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }

func (p Program) printUsage(w io.Writer) {
	fmt.Fprintf(w, "terraform-provider-readiness %s is a provider for Terraform and OpenTofu. Its gates wait until\n"+
		"a cluster, a peering or a service really works. From a shell, the same program is tfready:\n\n", p.Version)
	for _, c := range commands {
		fmt.Fprintf(w, "  tfready %-20s %s\n", c.name+" "+c.arguments, c.summary)
	}
	fmt.Fprint(w, "\n\"tfready COMMAND -h\" lists a command's options. \"tfready -debug\" runs the provider for a debugger.\n")
}

func runVersion(_ context.Context, p Program, _ []string) int {
	fmt.Fprintln(p.Stdout, p.Version)
	return 0
}
