// Command terraform-provider-readiness serves the provider to Terraform and OpenTofu, or runs a command of tfready.
package main

import (
	"context"
	"log"
	"os"

	"terraform-provider-readiness/internal/command"
	"terraform-provider-readiness/internal/provider"
)

// version is set by the linker in a release or an install.
var version = "dev"

func main() {
	args := os.Args[1:]
	startedByCLI := len(args) == 0 && os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != ""
	debug := len(args) == 1 && (args[0] == "-debug" || args[0] == "--debug")
	if !startedByCLI && !debug {
		program := command.Program{Version: version, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		os.Exit(command.Run(context.Background(), program, args))
	}
	if err := provider.Serve(version, debug); err != nil {
		log.Fatal(err)
	}
}
