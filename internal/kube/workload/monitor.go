package workload

import (
	"context"
	"time"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/track"
)

// An object is first diagnosed after minInterval, which spares a quick rollout the requests.
// The interval then doubles up to maxInterval, and starts again when a Pod changes.
const (
	minInterval = time.Second
	maxInterval = time.Minute
)

// Monitor keeps the Cause of one object current during a wait.
type Monitor struct {
	client *kube.Client
	wake   func()

	cause       Cause
	diagnosedAt time.Time
	interval    time.Duration
	// pods is nil until the object's Pods have been listed.
	pods *track.Notifier
}

// NewMonitor returns a Monitor that calls wake when a Pod changes. It starts nothing.
func NewMonitor(client *kube.Client, wake func()) *Monitor {
	return &Monitor{client: client, wake: wake, diagnosedAt: time.Now(), interval: minInterval}
}

// Cause returns what the last diagnosis found.
func (m *Monitor) Cause() Cause { return m.cause }

// PodChanged reports whether a Pod has changed since the last call. If so, the next diagnosis is due soon.
func (m *Monitor) PodChanged() bool {
	if m.pods == nil || !m.pods.Changed() {
		return false
	}
	m.interval = minInterval
	return true
}

// IsDue reports whether it is time to call Diagnose.
func (m *Monitor) IsDue() bool { return time.Since(m.diagnosedAt) >= m.interval }

// RecheckAfter returns how soon a check is needed for the next diagnosis, or 0 if a periodic one is soon enough.
func (m *Monitor) RecheckAfter() time.Duration {
	if m.interval >= track.ResyncInterval {
		return 0
	}
	return max(m.interval-time.Since(m.diagnosedAt), time.Millisecond)
}

// Diagnose updates the Cause, and watches the object's Pods if told to. reason is what the object's own status
// says. If the server does not answer, the Cause stays as it is.
func (m *Monitor) Diagnose(ctx context.Context, o Object, reason string, watchPods bool) {
	m.diagnosedAt = time.Now()
	m.interval = min(2*m.interval, maxInterval)
	diagnosis := Diagnose(ctx, m.client, o, Brief)
	if kube.IsOutage(diagnosis.podsErr) {
		return
	}
	if watchPods && o.HasPods() && diagnosis.podsErr == nil {
		if m.pods == nil {
			m.pods = track.NewNotifier(m.client, kube.Pods, o.podSelection(), nil, m.wake)
		}
		m.pods.Open(ctx, diagnosis.podsVersion) // Without it, the interval alone decides.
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
