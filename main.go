// Command terraform-provider-readiness serves the provider to Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"log"

	framework "github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"terraform-provider-readiness/internal/provider"
)

// version is set by the linker in a release or an install.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "run for a debugger, and print how to attach the CLI")
	flag.Parse()

	serve := func() framework.Provider { return provider.New(version) }
	options := providerserver.ServeOpts{Address: provider.Address, Debug: *debug}
	if err := providerserver.Serve(context.Background(), serve, options); err != nil {
		log.Fatal(err)
	}
}
