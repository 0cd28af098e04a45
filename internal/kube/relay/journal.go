package relay

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"terraform-provider-readiness/internal/wait"
)

// Report is what happened while a relay was open that its clients may have kept quiet about.
type Report struct {
	// Cluster names the cluster.
	Cluster string
	// Warnings are whole sentences, each given once.
	Warnings []string
	// LostReads counts the reads that the relay gave up on. The run must fail if there are any,
	// because helm_release takes a failed read for a release that is gone.
	LostReads int
	// FirstLost is the method and path of the first of them, and Cause says why it was lost.
	FirstLost string
	Cause     wait.Verdict
}

// maxWarnings bounds a report, since reasons may hold a server's own words.
const maxWarnings = 10

// journal keeps the Report, and tells of changes as they happen.
type journal struct {
	cluster  string
	opened   time.Time
	onChange func(wait.Change)

	mu      sync.Mutex
	holding string // why requests are held, if they are
	kept    Report
}

// held notes why a request cannot go on yet. Many requests held for one reason make one change.
func (j *journal) held(state wait.State, reason string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holding != reason {
		j.holding = reason
		j.tell(state, "holding requests: "+reason)
	}
}

// resumed notes that the cluster has answered a request.
func (j *journal) resumed() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holding != "" {
		j.holding = ""
		j.tell(wait.Ready, "requests go through again")
	}
}

func (j *journal) lostRead(req *http.Request, cause wait.Verdict) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.kept.LostReads++; j.kept.LostReads == 1 {
		j.kept.FirstLost, j.kept.Cause = req.Method+" "+req.URL.EscapedPath(), cause
		j.tell(wait.Failed, "gave up on a read: "+cause.Reason)
	}
}

// warnf also tells of the warning at once, since the CLIs drop those from the refresh before a destroy.
func (j *journal) warnf(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.kept.Warnings) < maxWarnings && !slices.Contains(j.kept.Warnings, warning) {
		j.kept.Warnings = append(j.kept.Warnings, warning)
		j.tell(wait.Pending, warning)
	}
}

func (j *journal) tell(state wait.State, reason string) {
	if j.onChange != nil {
		j.onChange(wait.Change{At: time.Since(j.opened), State: state, Reason: reason})
	}
}

func (j *journal) report() Report {
	j.mu.Lock()
	defer j.mu.Unlock()
	report := j.kept
	report.Cluster = j.cluster
	return report
}
