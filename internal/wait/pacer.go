package wait

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// watchedInterval is the pause between checks while a watch reports changes. These checks notice a watch
	// that has silently stopped.
	watchedInterval = 30 * time.Second
	// watchWarmup is how long polling continues after a watch has been opened again following an outage. An
	// API server that has just started accepts a watch seconds before it sends events on it.
	watchWarmup = 10 * time.Second
	// maxBackoff is the longest pause after a rate limit: Google's quotas refill each minute.
	maxBackoff = time.Minute
	// minWakeGap is the first pause between two checks in a burst of watch events.
	minWakeGap = 2 * time.Millisecond
	// maxWakeGap keeps a long poll interval from delaying the check after a watch event.
	maxWakeGap = time.Second
	// maxRetryAfter keeps one mistaken Retry-After header from using up a whole wait.
	maxRetryAfter = 5 * time.Minute
	// maxUnavailablePause is that limit for a server that is down rather than rate limiting. Its header is
	// a guess, and a maintenance page often says an hour.
	maxUnavailablePause = 30 * time.Second
	// lastCheckTime is the least time that a pause leaves for a check before the wait ends.
	lastCheckTime = time.Second
)

// pacer decides when the next check begins.
type pacer struct {
	interval  time.Duration
	adaptive  bool
	stableFor time.Duration
	backoff   time.Duration // doubles while checks are throttled
	wakeGap   time.Duration // doubles while wake-ups come in a burst

	unwatched bool      // whether the last check had no watch
	trustFrom time.Time // when a watch may replace polling
}

// pause sleeps until it is time to check again, or until ctx ends. took is how long the last check took.
// If due is set, the pause ends no later than that, unless the server has asked for a longer one.
func (p *pacer) pause(ctx context.Context, last Verdict, took time.Duration, due time.Time, wake <-chan struct{}) {
	if last.Pacing.Watched && p.unwatched {
		p.trustFrom = time.Now().Add(watchWarmup)
	}
	p.unwatched = !last.Pacing.Watched
	if last.Pacing.Throttled {
		p.backoff = max(p.interval, min(2*max(p.backoff, p.interval), maxBackoff))
		asked := max(jitter(p.backoff), min(last.Pacing.RetryAfter, longestPause(last.Pacing)))
		sleep(ctx, p.obey(ctx, asked, took), nil)
		return
	}
	p.backoff = 0
	if last.Pacing.RetryAfter > 0 {
		asked := max(jitter(p.interval), min(last.Pacing.RetryAfter, longestPause(last.Pacing)))
		sleep(ctx, p.obey(ctx, asked, took), nil)
		return
	}

	length := jitter(p.interval)
	if p.adaptive && last.Pacing.MinInterval > p.interval {
		length = jitter(last.Pacing.MinInterval)
	}
	switch {
	case !due.IsZero():
		length = min(length, time.Until(due))
	case last.Pacing.Watched && wake != nil && !time.Now().Before(p.trustFrom):
		length = max(length, jitter(watchedInterval))
	}
	if last.Pacing.RecheckAfter > 0 {
		length = min(length, last.Pacing.RecheckAfter)
	}
	length = leaveLastCheck(ctx, length, took)
	start := time.Now()
	if sleep(ctx, length, wake) {
		quiet := time.Since(start)
		sleep(ctx, min(p.coalesce(quiet, took), length)-quiet, nil)
		// The check that follows sees every change so far.
		select {
		case <-wake:
		default:
		}
	}
}

// obey returns the length of a pause that the server has asked for. If the wait could not pass after
// it, the pause is half of the time that is left, so that there are a few more checks.
func (p *pacer) obey(ctx context.Context, asked, took time.Duration) time.Duration {
	left, ok := timeLeft(ctx)
	usable := left - p.stableFor - checkTime(took)
	if !ok || asked <= usable {
		return asked
	}
	return leaveLastCheck(ctx, min(asked, max(usable/2, p.interval)), took)
}

// leaveLastCheck shortens a pause that would last until the wait ends.
func leaveLastCheck(ctx context.Context, length, took time.Duration) time.Duration {
	if left, ok := timeLeft(ctx); ok && length >= left && left > checkTime(took) {
		return left - checkTime(took)
	}
	return length
}

// longestPause is the limit on what a Retry-After header can ask for.
func longestPause(pacing Pacing) time.Duration {
	if pacing.Throttled {
		return maxRetryAfter
	}
	return maxUnavailablePause
}

func timeLeft(ctx context.Context) (time.Duration, bool) {
	deadline, ok := ctx.Deadline()
	return time.Until(deadline), ok
}

// checkTime is how long to allow for the next check, given how long the last one took.
func checkTime(took time.Duration) time.Duration { return max(2*took, lastCheckTime) }

// withPauseReason makes a reason say why the next check is late.
func withPauseReason(v Verdict) Verdict {
	asked, longest := v.Pacing.RetryAfter, longestPause(v.Pacing)
	if asked <= 0 {
		return v
	}
	// A header with a date asks for a little less each time. Rounding keeps the reason the same for longer.
	shown := max(asked.Round(time.Second), time.Second)
	if asked > maxRetryAfter {
		shown = asked.Round(time.Minute)
	}
	v.Reason += " (its Retry-After header asks for a pause of " + FormatDuration(shown)
	if asked > longest {
		v.Reason += "; the gate pauses for " + FormatDuration(longest) + " at most"
	}
	v.Reason += ")"
	return v
}

// coalesce returns the least time between the end of the last check and the start of one that a watch
// event asks for. quiet is how long after the last check the event came. After a long quiet time the
// result is zero. In a burst of events it doubles each time, and is never shorter than a check, so that
// checks take half of the time at most.
func (p *pacer) coalesce(quiet, took time.Duration) time.Duration {
	longest := min(p.interval, maxWakeGap)
	if quiet > max(longest, took) {
		p.wakeGap = 0
		return 0
	}
	p.wakeGap = min(max(2*p.wakeGap, minWakeGap), longest)
	return max(p.wakeGap, took)
}

// jitter shortens d by up to a tenth, so that parallel gates drift apart.
func jitter(d time.Duration) time.Duration {
	return d - rand.N(d/10+1)
}

// sleep waits for d or for ctx to end, and reports whether wake cut it short.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-wake:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	return false
}
