package provider

import (
	"context"
	"os"
	"os/signal"
)

// watchInterrupt returns a context that ends at the first Ctrl-C. The CLIs stop their providers by a call, but
// not while apply is still planning. A terminal sends the signal to the providers too.
func watchInterrupt() context.Context {
	// The handler stays for the life of the process, so that a second Ctrl-C does not kill it.
	interrupted, _ := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(interrupted, openRelays.interruptFromNowOn)
	return interrupted
}

// untilInterrupt returns a context for a call that may wait, which Ctrl-C ends.
func (s server) untilInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.interrupted, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
