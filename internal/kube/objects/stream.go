package objects

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/wait"
)

const (
	// watchStartTimeout is how long a watch may take to start. Some proxies never send the headers of a
	// streamed response.
	watchStartTimeout = 2 * time.Second
	// refusedWatchPause is how long to poll before trying a refused watch again.
	refusedWatchPause = 30 * time.Second
	// maxQueuedBytes limits the size of the events that are queued for the next check. At the limit the watch
	// is closed, and it is later reopened at the same version.
	maxQueuedBytes = 8 << 20
)

// stream delivers watch events for a whole wait, and reopens its watch request when that ends. Its
// goroutine only queues events and wakes the wait. The next check judges the events, so results are never
// shared between goroutines.
type stream struct {
	client    *kube.Client
	resource  kube.Resource
	selection kube.Selection
	// wants, if set, picks the objects whose events matter.
	wants func(*unstructured.Unstructured) bool

	// resumeVersion is the resource version at which the next watch starts.
	resumeVersion string
	// continuous is true while no event has been lost since the objects were read: a watch is open, or one can
	// be opened at resumeVersion.
	continuous bool
	// interrupted is true from when events may have been lost until the objects have been read again.
	interrupted bool
	// versionTooOld is true once the server has refused to start a watch because its version was too old.
	versionTooOld bool
	// disabled is true if the objects are polled, and not watched, for the rest of the wait.
	disabled bool
	retryAt  time.Time
	open     *openWatch
}

// openWatch is one watch request, and the state that the stream shares with the goroutine that reads it.
type openWatch struct {
	*kube.Watch
	cancel context.CancelFunc
	done   chan struct{}

	mu      sync.Mutex
	events  []kube.Event
	bytes   int
	version string
	// err is why the watch ended.
	err error
}

var errQueueFull = errors.New("too many events are queued")

func (s *stream) canStart() bool {
	return s.open == nil && !s.disabled && s.resource.Allows("watch") && !time.Now().Before(s.retryAt)
}

// start opens a watch. It calls wake for each wanted event, and once more when the watch ends.
func (s *stream) start(ctx context.Context, wake func()) error {
	// An open watch must go on after this check has ended, so it does not use the check's context. Until the
	// server has answered, the end of the check or watchStartTimeout cancels the request.
	watchCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	startCtx, cancelStart := context.WithTimeout(ctx, watchStartTimeout)
	defer cancelStart()
	stopTimeout := context.AfterFunc(startCtx, cancel)
	opened, err := s.client.Watch(watchCtx, s.resource, s.selection, s.resumeVersion)
	if timedOut := !stopTimeout(); timedOut && err == nil {
		opened.Close()
		err = startCtx.Err()
	}
	if err != nil {
		cancel()
		code := kube.StatusOf(err).Code
		s.retryAt = time.Now().Add(wait.VerdictOf(err).Pacing.RetryAfter)
		if errors.Is(err, kube.ErrWatchExpired) {
			s.versionTooOld = true
			s.reset()
		} else if startCtx.Err() != nil || (code/100 == 4 && code != http.StatusTooManyRequests && code != http.StatusUnauthorized) {
			s.retryAt = time.Now().Add(refusedWatchPause)
		}
		return err
	}
	open := &openWatch{Watch: opened, cancel: cancel, done: make(chan struct{}), version: s.resumeVersion}
	s.open, s.continuous = open, true
	go func() {
		defer close(open.done)
		defer opened.Close()
		for more := true; more; {
			event, err := opened.Next()
			wanted := err == nil && event.Type != watch.Bookmark && (s.wants == nil || s.wants(event.Object))
			if more = open.queue(event, wanted, err); (wanted || !more) && watchCtx.Err() == nil {
				wake()
			}
		}
	}()
	return nil
}

// queue stores an event or an error from the watch, and reports whether to keep reading.
func (w *openWatch) queue(event kube.Event, wanted bool, err error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err = err; err != nil {
		return false
	}
	w.version = event.Object.GetResourceVersion()
	if wanted {
		w.events, w.bytes = append(w.events, event), w.bytes+event.Size
	}
	if w.bytes > maxQueuedBytes {
		w.err = errQueueFull
	}
	return w.err == nil
}

// take removes and returns the queued events. If the watch has ended, take closes it, so that it can be
// reopened.
func (s *stream) take() []kube.Event {
	w := s.open
	if w == nil {
		return nil
	}
	w.mu.Lock()
	events, err := w.events, w.err
	s.resumeVersion, w.events, w.bytes = w.version, nil, 0
	w.mu.Unlock()
	switch {
	case errors.Is(err, kube.ErrWatchExpired):
		s.versionTooOld = true
		if s.resumeVersion == "" {
			// The watch had no version that could be too old, so the server cannot serve it at all.
			s.retryAt = time.Now().Add(refusedWatchPause)
		}
		s.reset()
	case w.OnOldConnection():
		s.reset()
	case err != nil:
		s.stop()
	}
	return events
}

// reset closes the watch and forgets its version, because events may have been lost. The objects must then
// be read again.
func (s *stream) reset() {
	s.stop()
	s.resumeVersion, s.continuous, s.interrupted = "", false, s.interrupted || s.continuous
}

// stop closes the watch, and returns when its goroutine has ended.
func (s *stream) stop() {
	if s.open != nil {
		s.open.cancel()
		<-s.open.done
		s.open = nil
	}
}
