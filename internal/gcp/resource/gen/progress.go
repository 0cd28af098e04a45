package main

import (
	"regexp"
	"slices"
)

// progressDepth is how many levels of fields are searched. Deeper ones describe other things than the resource.
const progressDepth = 2

var (
	progressField = regexp.MustCompile(`(?i)(state|status|result|phase|stage)$`)
	// progressValue matches the values that say that something is under way, or has gone wrong.
	progressValue = regexp.MustCompile(`PENDING|CREATING|PROVISIONING|INITIALIZING|IN_PROGRESS|INSTALLING|QUEUED|EVALUATING|` +
		`APPLYING|UPDATING|FAILED|ERROR|UNREACHABLE|OFFLINE`)
	// pendingField matches the fields that are set only while something is under way.
	pendingField = regexp.MustCompile(`^pending[A-Z]`)
)

// showsProgress reports whether a kind with no state of its own has a field that can show unfinished work, so that
// existing may not be enough.
func (r read) showsProgress() bool { return r.doc.showsProgress(r.response, progressDepth) }

func (d *document) showsProgress(s *schema, depth int) bool {
	s = d.resolve(s)
	switch {
	case s == nil || depth == 0:
		return false
	case s.Items != nil:
		return d.showsProgress(s.Items, depth)
	case s.AdditionalProperties != nil:
		return d.showsProgress(s.AdditionalProperties, depth)
	}
	for name, property := range s.Properties {
		isProgress := progressField.MatchString(name) && slices.ContainsFunc(property.Enum, progressValue.MatchString)
		if isProgress || pendingField.MatchString(name) || d.showsProgress(property, depth-1) {
			return true
		}
	}
	return false
}
