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

// Report is what happened while a relay was open that its clients may not have reported.
type Report struct {
	// Cluster names the cluster.
	Cluster string
	// Warnings are whole sentences, each given once.
	Warnings []string
	// LostReads counts the reads that the relay gave up on. The run must fail if there are any,
	// because helm_release treats a failed read as a deleted release.
	LostReads int
	// FirstLost describes the first of them, and FirstVerdict says why it was lost.
	FirstLost    string
	FirstVerdict wait.Verdict
	// Releases names the Helm releases that lost reads asked for, each as "namespace/name".
	Releases []string
}

// maxWarnings limits the warnings in a report. They can quote the server, so each one may be different.
const maxWarnings = 10

// eventRecorder builds the Report, and calls onChange as events happen.
type eventRecorder struct {
	cluster       string
	opened        time.Time
	onChange      func(wait.Change)
	onWarning     func(text string)
	onLostRelease func(advice string)

	mu      sync.Mutex
	holding string // why requests are held, if they are
	// lostWrite says that a write has been given up on since the cluster last answered.
	lostWrite bool
	// shownAsGone lists the releases that Helm asked for in a cluster that was shown as empty.
	shownAsGone []string
	// unread lists the releases that Helm has asked for and is still waiting for.
	unread  []string
	summary Report
}

// held reports why a request cannot be sent yet. It calls onChange only when the reason has changed.
func (r *eventRecorder) held(state wait.State, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holding != reason {
		r.holding = reason
		r.notify(state, "holding requests: "+reason)
	}
}

// resumed notes that the cluster has answered a request.
func (r *eventRecorder) resumed() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holding != "" || r.lostWrite {
		r.holding, r.lostWrite = "", false
		r.notify(wait.Ready, "requests go through again")
	}
}

// gaveUp notes that req will not reach the cluster, and returns what its client is told.
func (r *eventRecorder) gaveUp(req *http.Request, code int, verdict wait.Verdict) *refusal {
	if isRead(req) {
		r.lostRead(req, verdict)
	} else {
		r.unsentWrite(verdict)
	}
	refused := refusef(code, "gave up on %s, %s. %s", r.cluster, verdict.Reason, strings.TrimSpace(verdict.Hint+" "+r.helmNote()))
	refused.gaveUp = true
	return refused
}

// unsentWrite reports a refused write to onChange only. The Report does not need it, since every client fails on a
// refused write.
func (r *eventRecorder) unsentWrite(verdict wait.Verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.lostWrite {
		r.lostWrite = true
		r.notify(wait.Failed, "gave up on a write: "+verdict.Reason)
	}
}

func (r *eventRecorder) lostRead(req *http.Request, verdict wait.Verdict) {
	if isHelmPing(req) {
		return // The relay answers it.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if release := helmRelease(req); release != "" && !slices.Contains(r.summary.Releases, release) {
		r.summary.Releases = append(r.summary.Releases, release)
		r.notify(wait.Failed, "Helm could not read release "+release)
		if r.onLostRelease != nil {
			r.onLostRelease(LostReleaseAdvice([]string{release}))
		}
	}
	if r.summary.LostReads++; r.summary.LostReads == 1 {
		r.summary.FirstLost, r.summary.FirstVerdict = req.Method+" "+req.URL.EscapedPath(), verdict
		r.notify(wait.Failed, "gave up on a read: "+verdict.Reason)
	}
}

// shownAsEmpty notes that req is answered as by an empty cluster. The run goes on, so a release that req
// asks for is named, in case the cluster's name is only mistyped.
func (r *eventRecorder) shownAsEmpty(req *http.Request) {
	r.warnf(`The cluster does not exist. With when_absent = "empty" it was shown as empty, so its objects leave the state.`)
	release := helmRelease(req)
	r.mu.Lock()
	defer r.mu.Unlock()
	if release != "" && r.onLostRelease != nil && !slices.Contains(r.shownAsGone, release) {
		r.shownAsGone = append(r.shownAsGone, release)
		r.onLostRelease(goneReleaseAdvice(release))
	}
}

// releaseRequested notes that Helm is waiting for the release that req asks for, if any. The caller calls
// done when the request is over.
func (r *eventRecorder) releaseRequested(req *http.Request) (done func()) {
	release := helmRelease(req)
	if release == "" {
		return func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread = append(r.unread, release)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		i := slices.Index(r.unread, release)
		r.unread = slices.Delete(r.unread, i, i+1)
	}
}

// helmNote returns a warning about Helm releases, to add to the errors that other providers show. Once one of
// those providers has failed, Terraform no longer shows the relay's own error.
func (r *eventRecorder) helmNote() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	releases := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.summary.Releases, r.unread))))
	if len(releases) == 0 {
		return "A helm_release that this run reports as destroyed may still be installed."
	}
	return LostReleaseAdvice(releases)
}

// warnf adds a warning to the report. It also sends the warning to onWarning, since the CLIs drop warnings from the
// refresh before a destroy.
func (r *eventRecorder) warnf(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.summary.Warnings) < maxWarnings && !slices.Contains(r.summary.Warnings, warning) {
		r.summary.Warnings = append(r.summary.Warnings, warning)
		if r.onWarning != nil {
			r.onWarning(warning)
		}
	}
}

func (r *eventRecorder) notify(state wait.State, reason string) {
	if r.onChange != nil {
		r.onChange(wait.Change{At: time.Since(r.opened), State: state, Reason: reason})
	}
}

func (r *eventRecorder) report() Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := r.summary
	report.Cluster = r.cluster
	report.Releases = slices.Sorted(slices.Values(report.Releases))
	return report
}
