package workload

import (
	"context"
	"time"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/track"
)

// An object is first diagnosed after minInterval, so that a quick rollout costs no requests.
// The interval then doubles up to maxInterval, and starts again when a Pod changes.
const (
	minInterval = time.Second
	maxInterval = time.Minute
)

// Monitor keeps the Explanation of one object current during a wait.
type Monitor struct {
	client *kube.Client
	wake   func()

	cause       Explanation
	diagnosedAt time.Time
	interval    time.Duration
	// ownsNothing is true if the last search found no object that this one owns.
	ownsNothing bool
	// pods is nil until the object's Pods have been listed.
	pods *track.Notifier
}

// IsWorthMonitoring reports whether a Monitor may find a cause for an object. A kind that is alone in its API group
// is left to the final error, since searching for what it owns would add requests to every wait for such a kind.
func IsWorthMonitoring(client *kube.Client, o Object) bool {
	return o.HasPods() || o.heldByMounts || o.eventsMayExplain || (o.mayOwn && client.KnowsSiblings(o.Resource))
}

// NewMonitor returns a Monitor that calls wake when a Pod changes. It starts nothing.
func NewMonitor(client *kube.Client, wake func()) *Monitor {
	return &Monitor{client: client, wake: wake, diagnosedAt: time.Now(), interval: minInterval}
}

// Cause returns what the last diagnosis found.
func (m *Monitor) Cause() Explanation { return m.cause }

// IsDue reports whether it is time to call Diagnose.
func (m *Monitor) IsDue() bool {
	if m.pods != nil && m.pods.Changed() {
		m.interval = minInterval
	}
	return time.Since(m.diagnosedAt) >= m.interval
}

// RecheckAfter returns how soon a check is needed for the next diagnosis, or 0 if a periodic one is soon enough.
func (m *Monitor) RecheckAfter() time.Duration {
	if m.interval >= track.ResyncInterval {
		return 0
	}
	return max(m.interval-time.Since(m.diagnosedAt), time.Millisecond)
}

// Diagnose updates the Explanation, and watches the object's Pods if told to. reason is what the object's own status
// says. If the server does not answer, the Explanation stays as it is.
func (m *Monitor) Diagnose(ctx context.Context, o Object, reason string, watchPods bool) {
	depth := Owned
	if m.ownsNothing && m.interval == maxInterval {
		depth = Shallow
	}
	m.diagnosedAt = time.Now()
	m.interval = min(2*m.interval, maxInterval)
	diagnosis := Diagnose(ctx, m.client, o, depth)
	if kube.IsOutage(diagnosis.podsErr) || (ctx.Err() != nil && len(diagnosis.findings) == 0) {
		return
	}
	m.ownsNothing = !diagnosis.ownsObjects
	if watchPods && o.HasPods() && diagnosis.podsErr == nil {
		if m.pods == nil {
			m.pods = track.NewNotifier(m.client, kube.Pods, o.podSelection(), nil, m.wake)
		}
		_ = m.pods.Open(ctx, diagnosis.podsVersion) // Without it, the interval alone decides.
	}
	// The wording of one problem varies between attempts, so the first is kept. The command for a
	// crash's logs has to be current, though.
	if cause := diagnosis.Cause(reason); cause.identity != m.cause.identity || cause.Crash {
		m.cause = cause
	}
}

// Close ends the watch.
func (m *Monitor) Close() {
	if m.pods != nil {
		m.pods.Close()
	}
}
