package track

import (
	"context"
	"errors"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/wait"
)

// refusedWatchPause is how long to poll before trying a refused watch again.
const refusedWatchPause = 30 * time.Second

// streamState says what a stream knows of the changes since its objects were read.
//
//	unwatched --open--> watching --the request ends--> paused --resume--> watching
//	watching, paused --abandon--> broken --the objects are read--> unwatched
type streamState int

const (
	// unwatched means that there is no watch, so the objects are polled.
	unwatched streamState = iota
	// watching means that a watch request is open. That does not prove that it still delivers.
	watching
	// paused means that the request has ended, and that a new one can go on where it stopped.
	paused
	// broken means that events may have been lost, and that the objects have not been read since.
	broken
	// disabled means that the objects are polled from now on.
	disabled
)

// stream delivers watch events for a whole wait, over one request after another. Only its own methods
// change its fields.
type stream struct {
	client    *kube.Client
	resource  kube.Resource
	selection kube.Selection
	// wants, if set, picks the objects whose events matter.
	wants func(*unstructured.Unstructured) bool
	// wake is called for each wanted event, and when a request ends.
	wake func()

	state streamState
	// request is set while the state is watching.
	request *watchRequest
	// version is the resource version up to which events have been taken.
	version string
	// expiredVersion is the last version that the server has refused as too old.
	expiredVersion string
	retryAt        time.Time
}

// isContinuous reports whether every change since the objects were read has been, or can still be, delivered.
func (s *stream) isContinuous() bool { return s.state == watching || s.state == paused }

func (s *stream) mayRequest() bool {
	return s.resource.Allows("watch") && !time.Now().Before(s.retryAt)
}

func (s *stream) canOpen() bool { return (s.state == unwatched || s.state == broken) && s.mayRequest() }

func (s *stream) canResume() bool { return s.state == paused && s.mayRequest() }

// hasExpired reports whether the server is known to refuse a watch from a version.
func (s *stream) hasExpired(version string) bool {
	return s.expiredVersion != "" && version != "" && !isNewer(version, s.expiredVersion)
}

// open starts to watch the changes after a version.
func (s *stream) open(ctx context.Context, version string) error {
	request, err := startWatchRequest(ctx, s, version)
	switch {
	case err == nil:
		s.state = watching
		s.request = request
		s.version = version
	case errors.Is(err, kube.ErrWatchExpired):
		s.expire(version)
	case isRefusal(err):
		s.retryAt = time.Now().Add(refusedWatchPause)
	default:
		s.retryAt = time.Now().Add(wait.VerdictOf(err).Pacing.RetryAfter)
	}
	return err
}

// isRefusal reports whether a watch failed to start in a way that would be the same next time.
func isRefusal(err error) bool {
	code := kube.StatusOf(err).Code
	return errors.Is(err, errNoHeaders) || (code/100 == 4 && code != http.StatusTooManyRequests && code != http.StatusUnauthorized)
}

// resume goes on where a paused stream stopped.
func (s *stream) resume(ctx context.Context) error { return s.open(ctx, s.version) }

// take removes and returns the queued events. If the request has ended, the stream is then paused or broken.
func (s *stream) take() []kube.Event {
	if s.state != watching {
		return nil
	}
	events, version, ended := s.request.take()
	s.version = version
	switch {
	case errors.Is(ended, kube.ErrWatchExpired):
		s.expire(version)
	case s.request.watch.OnOldConnection():
		s.abandon()
	case ended != nil:
		s.enter(paused)
	}
	return events
}

// expire handles the server's refusal to go on from a version.
func (s *stream) expire(version string) {
	if version == "" {
		// There was no version that could be too old, so the server cannot serve this watch at all.
		s.retryAt = time.Now().Add(refusedWatchPause)
	} else {
		s.expiredVersion = version
	}
	s.abandon()
}

// abandon gives up on the events that have not been taken.
func (s *stream) abandon() {
	if s.isContinuous() {
		s.enter(broken)
	}
}

// objectsWereRead records that a read has made up for lost events.
func (s *stream) objectsWereRead() {
	if s.state == broken {
		s.enter(unwatched)
	}
}

// disable ends the stream for good.
func (s *stream) disable() { s.enter(disabled) }

// enter ends the open request, if any, and changes to a state that has none.
func (s *stream) enter(state streamState) {
	if s.request != nil {
		s.request.stop()
		s.request = nil
	}
	s.state = state
}
