package progress

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// The values of progress_format.
const (
	FormatText = "text"
	FormatJSON = "json"
)

// Origin says which wait a line is about. Cluster is empty for a gate that uses none.
type Origin struct{ Gate, Target, Cluster string }

// line is one report. Its texts are redacted when it is formatted.
type line struct {
	Origin
	elapsed       time.Duration
	state, reason string
}

// status is the line without its origin.
func (l line) status() string {
	text := fmt.Sprintf("[%s] %s", wait.FormatDuration(l.elapsed), l.state)
	if l.reason != "" {
		text += ": " + l.reason
	}
	return input.RedactLine(text)
}

func (l line) text() string {
	origin := l.Gate + " " + l.Target
	if !strings.Contains(l.Target, l.Cluster) {
		origin += " in " + l.Cluster
	}
	return input.RedactLine(origin) + " " + l.status()
}

// format returns the line as it is written at the given time, with its line end.
func (l line) format(format string, at time.Time) string {
	stamp := at.UTC().Format(time.RFC3339)
	if format != FormatJSON {
		return stamp + " " + l.text() + "\n"
	}
	// Strings and a finite number always encode.
	encoded, _ := json.Marshal(struct {
		Time    string  `json:"time"`
		Gate    string  `json:"gate"`
		Target  string  `json:"target"`
		Cluster string  `json:"cluster"`
		Elapsed float64 `json:"elapsed_seconds"`
		State   string  `json:"state"`
		Reason  string  `json:"reason"`
	}{
		stamp, l.Gate, input.RedactLine(l.Target), input.RedactLine(l.Cluster),
		float64(l.elapsed.Milliseconds()) / 1000, l.state, input.RedactLine(l.reason),
	})
	return string(encoded) + "\n"
}
