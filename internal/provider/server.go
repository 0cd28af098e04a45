package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// frameworkServer is all that the framework's server offers. The plugin server finds the
// optional parts by type assertion, so a wrapper has to carry them over.
type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ActionServer
	tfprotov6.ListResourceServer
	tfprotov6.StateStoreServer
}

// server wraps the framework's. Among other things, it tells open relays about Ctrl-C. The framework tells only
// calls in progress, and a relay lives between calls. Helm and kubectl do not cancel their
// requests, so a held one would keep an interrupted run alive.
type server struct {
	frameworkServer
	// interrupted ends when the process gets Ctrl-C. Every wait then ends, also one that begins later.
	interrupted context.Context
}

// NewServer returns the provider as it is served to the CLI.
func NewServer(version string) tfprotov6.ProviderServer {
	return newServer(context.Background(), version)
}

func newServer(interrupted context.Context, version string) server {
	framework := providerserver.NewProtocol6(New(version))()
	return server{frameworkServer: framework.(frameworkServer), interrupted: interrupted}
}

func (s server) StopProvider(ctx context.Context, req *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	openRelays.interrupt()
	return s.frameworkServer.StopProvider(ctx, req)
}
