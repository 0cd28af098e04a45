package status

import (
	"fmt"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// countPairs name how many parts are ready and how many there should be.
var countPairs = [][2]string{
	{"readyReplicas", "replicas"}, {"availableReplicas", "replicas"}, {"updatedReplicas", "replicas"},
	{"readyReplicas", "desiredReplicas"}, {"readyInstances", "instances"}, {"readyMembers", "members"},
	{"readyNodes", "nodes"}, {"readyMachineCount", "machineCount"}, {"numberReady", "desiredNumberScheduled"},
	{"ready", "size"}, {"ready", "desired"}, {"ready", "total"}, {"ready", "replicas"},
}

func isCountName(name string) bool {
	return strings.Contains(name, "eady") || strings.HasSuffix(name, "eplicas")
}

func (e *evidence) readCounts(path string, f fields) {
	for _, pair := range countPairs {
		have, hasCount := f.number(pair[0])
		if want, hasWant := f.number(pair[1]); hasCount && hasWant && (have < want || pair[0] != "updatedReplicas") {
			e.readCount(path+pair[0], have, want)
		}
	}
	counted := f.has("availableReplicas")
	for _, name := range f.names(isCountName) {
		have, want, isFraction := parseFraction(f.text(name))
		if isFraction {
			e.readCount(path+name, have, want)
		}
		counted = counted || isFraction || strings.Contains(name, "eady")
	}
	if !counted {
		e.readOmittedCount(path, f)
	}
}

// readOmittedCount takes a missing count of ready parts as 0, since many controllers leave zeros out. Some kinds
// have no such count, so this yields to a word about the whole object, unless the counts are a Deployment's.
func (e *evidence) readOmittedCount(path string, f fields) {
	if e.hasSummary || e.hasOverallState && !f.has("updatedReplicas") {
		return
	}
	for _, pair := range countPairs {
		if want := f.count(pair[1]); want > 0 && pair[0] != "ready" {
			e.readCount(path+pair[0], 0, want)
		}
	}
}

// parseFraction reads a text such as "2/3".
func parseFraction(text string) (have, want int64, ok bool) {
	before, after, found := strings.Cut(text, "/")
	if !found {
		return 0, 0, false
	}
	have, haveErr := strconv.ParseInt(before, 10, 64)
	want, wantErr := strconv.ParseInt(after, 10, 64)
	return have, want, haveErr == nil && wantErr == nil
}

// readCount compares a count of ready parts with the number wanted. It ignores 0 of 0, because a new
// status reports that too.
func (e *evidence) readCount(name string, have, want int64) {
	switch {
	case have < want:
		e.notReady(fmt.Sprintf("%s is %d of %d", wait.OneLine(name), have, want))
	case want > 0 && e.readyReason == "":
		e.ready(fmt.Sprintf("%s is %d of %d", wait.OneLine(name), have, want))
	}
}
