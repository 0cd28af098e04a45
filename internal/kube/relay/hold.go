package relay

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

const (
	// holdPoll is how often a held request asks for a connection. Most of those attempts only get the last error
	// again, because upstream reconnects once in each reconnectInterval.
	holdPoll = 50 * time.Millisecond
	// shortHold replaces hold_for once a hold has expired, until the cluster answers again.
	// Otherwise each batch of resources would wait for the whole of hold_for again.
	shortHold = 5 * time.Second
	// interruptGrace is how long an attempt may go on after an interrupt. A healthy cluster answers in that
	// time, and a server that never answers cannot keep the run alive.
	interruptGrace = 500 * time.Millisecond
)

// holdingTransport is the handler's transport. It holds each request until the cluster can take it.
type holdingTransport struct {
	upstream *upstream
	events   *eventRecorder
	holdFor  time.Duration
	// denialGrace is how long a request may be denied while none has gone through yet.
	denialGrace     time.Duration
	emptyWhenAbsent bool
	// holds is cancelled when the run is interrupted or the relay is closed. No request is held after that.
	holds context.Context // It is the relay's lifetime, not a call's.

	bodies      bodyStore
	holdExpired atomic.Bool
	// worked says that the cluster has answered a request.
	worked atomic.Bool
}

func (h *holdingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := h.bodies.keep(req)
	if err != nil {
		return nil, err
	}
	defer h.bodies.drop(body)

	defer h.events.releaseRequested(req)()
	x := &exchange{upstream: h.upstream, events: h.events, holds: h.holds, req: req, body: body, isReleaseRead: helmRelease(req) != ""}
	var gaveUp *wait.Error
	if x.tryTrustedConn(); !x.finished() {
		gaveUp = h.hold(x)
	}
	switch {
	case isHelmPing(req) && (x.response == nil || x.response.StatusCode != http.StatusOK):
		// Helm then asks for its release by name. That read is held instead, so an error can name it.
		if x.response != nil {
			_ = x.response.Body.Close()
		}
		return jsonResponse(req, "{}"), nil
	case !x.finished():
		return nil, h.giveUp(x, gaveUp)
	case errors.Is(x.err, connection.ErrClusterGone):
		return h.absent(req)
	case x.err != nil:
		return nil, x.err
	}
	h.holdExpired.Store(false)
	h.worked.Store(true)
	h.events.resumed()
	return x.response, nil
}

// hold retries the exchange until it has a final response or error. If hold gives up first, it returns the reason.
func (h *holdingTransport) hold(x *exchange) *wait.Error {
	ctx, cancel := context.WithCancelCause(x.req.Context())
	defer cancel(nil)
	probe := func(ctx context.Context) (struct{}, wait.Verdict) { return struct{}{}, x.try(ctx) }

	// An interrupt ends a held request at once, and a first attempt after interruptGrace. If it has ended
	// none, the cluster may be healthy, so a later request is tried once however long that takes.
	interrupted := func() { cancel(context.Cause(h.holds)) }
	defer context.AfterFunc(h.holds, func() {
		if x.held.Load() {
			interrupted()
		}
	})()
	if h.holds.Err() == nil || h.holdExpired.Load() {
		defer afterInterrupt(h.holds, interrupted)()
	}
	_, err := wait.Until(ctx, h.policy(x), wait.Probes[struct{}]{Probe: probe}, func(change wait.Change) {
		switch {
		case change.State == wait.Ready:
		case h.holds.Err() != nil:
			interrupted()
		case isHelmPing(x.req):
			cancel(nil)
		default:
			x.held.Store(true)
			h.events.held(change.State, change.Reason)
		}
	})
	if h.holds.Err() != nil && !x.finished() {
		h.holdExpired.Store(true)
	}
	gaveUp, _ := errors.AsType[*wait.Error](err)
	return gaveUp
}

// afterInterrupt calls cancel once holds has been over for interruptGrace, unless stop is called first.
func afterInterrupt(holds context.Context, cancel func()) (stop func()) {
	stopped := make(chan struct{})
	stopWatching := context.AfterFunc(holds, func() {
		select {
		case <-time.After(interruptGrace):
			cancel()
		case <-stopped:
		}
	})
	return func() {
		stopWatching()
		close(stopped)
	}
}

// policy says how long x is held. Helm's read of a release always gets the whole of holdFor.
func (h *holdingTransport) policy(x *exchange) wait.Policy {
	policy := wait.Policy{Timeout: h.holdFor, DenialGrace: h.holdFor, PollInterval: holdPoll, FailFast: true}
	if h.limitsDenials(x) {
		policy.DenialGrace = h.denialGrace
	}
	if h.holdExpired.Load() && !x.isReleaseRead {
		policy.Timeout = min(h.holdFor, shortHold)
	}
	return policy
}

// limitsDenials reports whether a denied x fails after denialGrace, and not after holdFor. Credentials or a CA
// that have never worked are most likely wrong.
func (h *holdingTransport) limitsDenials(x *exchange) bool {
	return h.denialGrace < h.holdFor && !h.worked.Load() && !x.isReleaseRead
}

func (h *holdingTransport) giveUp(x *exchange, gaveUp *wait.Error) error {
	req := x.req
	verdict := gaveUp.Last
	switch {
	case req.Context().Err() != nil:
		if x.isReleaseRead {
			h.events.lostRead(req, wait.Pendingf("Helm stopped waiting: %s", verdict.Reason).Hintf("%s", verdict.Hint))
		} else if h.holds.Err() == nil && isRead(req) && gaveUp.Elapsed > time.Second {
			h.events.warnf("A client stopped waiting for a read while it was held: %s. If a plan creates objects that exist, make it again.", verdict.Reason)
		}
		return gaveUp
	case h.holds.Err() != nil:
		verdict = wait.Pendingf("%v: %s", errInterrupted, verdict.Reason).Hintf("%s", cmp.Or(verdict.Hint, "Run again."))
	case verdict.State == wait.Denied && h.limitsDenials(x):
		h.holdExpired.Store(true)
		verdict.Reason = "no request has been accepted: " + verdict.Reason
		verdict.Hint = strings.TrimSpace(verdict.Hint + " If this run sets up the access, make what uses the connection depend on a gate.")
	case gaveUp.StopReason != wait.StopFailed:
		h.holdExpired.Store(true)
		verdict.Reason = "hold_for (" + h.holdFor.String() + ") ran out: " + verdict.Reason
		verdict.Hint = strings.TrimSpace(verdict.Hint + " If the cluster only needs longer, raise hold_for.")
	}
	return h.events.gaveUp(req, http.StatusServiceUnavailable, verdict)
}

func (h *holdingTransport) absent(req *http.Request) (*http.Response, error) {
	cluster := h.events.cluster
	if h.emptyWhenAbsent {
		h.events.shownAsEmpty(req)
		return answerAsEmpty(req, cluster)
	}
	verdict := wait.Failedf("%v", connection.ErrClusterGone).Hintf(
		`Check its name, project and location. If it is gone for good, or this run gives it a new name or location, set when_absent = "empty" for one run to let the old objects leave the state. If this run creates it, make what uses it depend on its gate.`)
	refused := h.events.gaveUp(req, http.StatusServiceUnavailable, verdict)
	refused.message = refusef(refused.code, "%s does not exist. %s", cluster, verdict.Hint).message
	return nil, refused
}
