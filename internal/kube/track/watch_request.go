package track

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"terraform-provider-readiness/internal/kube"
)

const (
	// watchStartTimeout is how long a watch may take to start. Some proxies never send the headers of a
	// streamed response.
	watchStartTimeout = 2 * time.Second
	// maxQueuedBytes limits the size of the events that are queued for the next update. At the limit the
	// request ends, and its stream later resumes.
	maxQueuedBytes = 8 << 20
)

var (
	errNoHeaders = errors.New("the watch did not start in time")
	errQueueFull = errors.New("too many events are queued")
)

// watchRequest is one open watch. Its goroutine only queues events and wakes the caller, who applies them in
// the next update, so no value is shared between goroutines.
type watchRequest struct {
	watch  *kube.Watch
	cancel context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	events []kube.Event
	bytes  int
	// version is that of the last event or bookmark.
	version string
	// ended is why no more events will come.
	ended error
}

// startWatchRequest opens a watch on a stream's objects, for the changes after a version.
func startWatchRequest(ctx context.Context, s *stream, version string) (*watchRequest, error) {
	// An open watch must go on after this check has ended, so it does not use the check's context. Until the
	// server has answered, the end of the check or watchStartTimeout cancels the request.
	watchCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	startCtx, cancelStart := context.WithTimeout(ctx, watchStartTimeout)
	defer cancelStart()
	stopTimeout := context.AfterFunc(startCtx, cancel)
	opened, err := s.client.Watch(watchCtx, s.resource, s.selection, version)
	if timedOut := !stopTimeout(); timedOut {
		if err == nil {
			opened.Close()
		}
		err = errNoHeaders
	}
	if err != nil {
		cancel()
		return nil, err
	}
	r := &watchRequest{watch: opened, cancel: cancel, done: make(chan struct{}), version: version}
	go func() {
		defer close(r.done)
		defer opened.Close()
		for more := true; more; {
			event, err := opened.Next()
			wanted := err == nil && event.Type != watch.Bookmark && (s.wants == nil || s.wants(event.Object))
			more = r.queue(event, wanted, err)
			if (wanted || !more) && watchCtx.Err() == nil {
				s.wake()
			}
		}
	}()
	return r, nil
}

// queue stores an event or an error from the watch, and reports whether to keep reading.
func (r *watchRequest) queue(event kube.Event, wanted bool, err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.ended = err
		return false
	}
	r.version = event.Object.GetResourceVersion()
	if wanted {
		r.events = append(r.events, event)
		r.bytes += event.Size
	}
	if r.bytes > maxQueuedBytes {
		r.ended = errQueueFull
	}
	return r.ended == nil
}

// take removes and returns the queued events, with the version that they reach and why the request has ended, if it has.
func (r *watchRequest) take() (events []kube.Event, version string, ended error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	events = r.events
	r.events = nil
	r.bytes = 0
	return events, r.version, r.ended
}

// stop closes the watch, and returns when its goroutine has ended.
func (r *watchRequest) stop() {
	r.cancel()
	<-r.done
}
