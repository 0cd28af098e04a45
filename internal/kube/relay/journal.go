package relay

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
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
	// lostWrite says that a write has been given up on since the cluster last answered.
	lostWrite bool
	kept      Report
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
	if j.holding != "" || j.lostWrite {
		j.holding, j.lostWrite = "", false
		j.tell(wait.Ready, "requests go through again")
	}
}

// gaveUp notes that req will not reach the cluster, and returns what its client is told.
func (j *journal) gaveUp(req *http.Request, code int, cause wait.Verdict) *refusal {
	if isRead(req) {
		j.lostRead(req, cause)
	} else {
		j.unsentWrite(cause)
	}
	refused := refusef(code, "%s", strings.TrimSpace(fmt.Sprintf("gave up on %s, %s. %s", j.cluster, cause.Reason, cause.Hint)))
	refused.gaveUp = true
	return refused
}

// unsentWrite stays out of the Report, since every client fails on a refused write.
func (j *journal) unsentWrite(cause wait.Verdict) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.lostWrite {
		j.lostWrite = true
		j.tell(wait.Failed, "gave up on a write: "+cause.Reason)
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
