package provider

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// The framework keeps the context of every call until the process ends, and with it the call's
// loggers and gRPC stream. With many gates that fills the heap, and the garbage collector's work
// grows faster than the number of gates. So the calls that are made for each gate give the
// framework a context that lets go of all that when the call returns.

// callContext behaves as the context of a call until the call returns, and as a cancelled one afterwards.
type callContext struct {
	current atomic.Pointer[context.Context]
}

func (c *callContext) get() context.Context        { return *c.current.Load() }
func (c *callContext) Deadline() (time.Time, bool) { return c.get().Deadline() }
func (c *callContext) Done() <-chan struct{}       { return c.get().Done() }
func (c *callContext) Err() error                  { return c.get().Err() }
func (c *callContext) Value(key any) any           { return c.get().Value(key) }

func withCallContext[Request, Response any](ctx context.Context, req Request, call func(context.Context, Request) (Response, error)) (Response, error) {
	ctx, cancel := context.WithCancel(ctx)
	var c callContext
	c.current.Store(&ctx)
	defer func() {
		cancel()
		ended, end := context.WithCancel(context.Background())
		end()
		c.current.Store(&ended)
	}()
	return call(&c, req)
}

func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return withCallContext(ctx, req, s.frameworkServer.ValidateResourceConfig)
}

func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	return withCallContext(ctx, req, s.frameworkServer.UpgradeResourceState)
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	ctx, cancel := s.untilInterrupt(ctx)
	defer cancel()
	return withCallContext(ctx, req, s.frameworkServer.ReadResource)
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	return withCallContext(ctx, req, s.frameworkServer.PlanResourceChange)
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	ctx, cancel := s.untilInterrupt(ctx)
	defer cancel()
	return withCallContext(ctx, req, s.frameworkServer.ApplyResourceChange)
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	ctx, cancel := s.untilInterrupt(ctx)
	defer cancel()
	return withCallContext(ctx, req, s.frameworkServer.ReadDataSource)
}
