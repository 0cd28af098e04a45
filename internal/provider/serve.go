package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-readiness/internal/kube/program"
)

// Serve runs the provider until the CLI that started it is done. With debug, it prints how to
// attach a CLI, and runs until it is interrupted.
func Serve(version string, debug bool) error {
	tuneCollector()
	disableUnreadSDKLog()
	defer program.StopAll()

	var options []tf6server.ServeOpt
	interrupted := context.Background()
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	} else {
		exitWithCLI()
		interrupted = watchInterrupt()
	}
	return tf6server.Serve(Address, func() tfprotov6.ProviderServer { return newServer(interrupted, version) }, options...)
}
