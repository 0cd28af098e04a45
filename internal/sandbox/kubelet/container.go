package kubelet

import (
	"fmt"
	"strings"
	"time"
)

const (
	slowStart    = 10 * time.Second
	crashAfter   = 2 * time.Second
	finishAfter  = time.Second
	firstBackOff = 10 * time.Second
	maxBackOff   = 5 * time.Minute
)

// statusAt returns the status at now of a container that could first be started at start.
func (c container) statusAt(restartPolicy string, start, now time.Time) containerStatus {
	if strings.Contains(c.Image, "slow") {
		start = start.Add(slowStart)
	}
	switch {
	case now.Before(start):
		return c.waiting("ContainerCreating", "")
	case strings.Contains(c.Image, "::"):
		return c.waiting("InvalidImageName", fmt.Sprintf("Failed to apply default image tag %[1]q: couldn't parse image name %[1]q: invalid reference format", c.Image))
	case strings.Contains(c.Image, "not-found"):
		failure := fmt.Sprintf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", c.Image)
		if now.Sub(start) < firstBackOff {
			return c.waiting("ErrImagePull", failure)
		}
		return c.waiting("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", c.Image, failure))
	case strings.Contains(c.Image, "crashing"):
		return c.crashingAt(restartPolicy, start, now)
	case restartPolicy != "Always" && now.Sub(start) >= finishAfter:
		return c.exited(0, start, start.Add(finishAfter))
	default:
		return c.running(start)
	}
}

// crashingAt follows the kubelet: the first restart is immediate, and the later ones back off.
func (c container) crashingAt(restartPolicy string, start, now time.Time) containerStatus {
	var previous containerState
	var backOff time.Duration
	for restarts := 0; ; restarts++ {
		end := start.Add(crashAfter)
		status := c.exited(1, start, end)
		switch {
		case now.Before(end):
			status = c.running(start)
			status.Ready = c.ReadinessProbe == nil
		case restartPolicy == "Never":
		case now.Before(end.Add(backOff)):
			previous = status.State
			status = c.waiting("CrashLoopBackOff", fmt.Sprintf("back-off %v restarting failed container=%s", backOff, c.Name))
		default:
			previous, start = status.State, end.Add(backOff)
			backOff = min(max(2*backOff, firstBackOff), maxBackOff)
			continue
		}
		status.RestartCount, status.LastState = restarts, previous
		return status
	}
}

func (c container) waiting(reason, message string) containerStatus {
	return containerStatus{Name: c.Name, Image: c.Image, State: containerState{Waiting: &waiting{reason, message}}}
}

func (c container) running(since time.Time) containerStatus {
	return containerStatus{Name: c.Name, Image: c.Image, Ready: true, Started: true, State: containerState{Running: &running{since}}}
}

func (c container) exited(code int, start, end time.Time) containerStatus {
	state := &terminated{ExitCode: code, Reason: "Completed", StartedAt: start, FinishedAt: end}
	if code != 0 {
		state.Reason = "Error"
	}
	return containerStatus{Name: c.Name, Image: c.Image, State: containerState{Terminated: state}}
}
