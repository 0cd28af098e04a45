package status

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// part is a component that a status has in a list or a map.
type part struct {
	fields
	// path ends in a dot, as in "zones[1].".
	path string
}

// partsOf returns the components under one field of a status.
func partsOf(status fields, name string) []part {
	var parts []part
	for i, item := range status.list(name) {
		if content, ok := item.(map[string]any); ok {
			parts = append(parts, part{content, name + "[" + strconv.Itoa(i) + "]."})
		}
	}
	group := status.child(name)
	if len(group) > 0 {
		parts = append(parts, part{group, name + "."})
	}
	for _, member := range group.names(isPartName) {
		if content := group.child(member); len(content) > 0 {
			parts = append(parts, part{content, name + "." + member + "."})
		}
	}
	return parts
}

// readParts reads the components of a status. It skips a run that has ended, since a successful run
// may list failed attempts.
func (e *evidence) readParts(o object) {
	if o.hasEndTime() {
		return
	}
	var states agreement
	// Components speak for the object only if it has no conditions of its own.
	decisive := len(o.status.list("conditions")) == 0
	for _, name := range o.status.names(isPartName) {
		parts := partsOf(o.status, name)
		for _, p := range parts {
			e.readPart(o, p, &states)
			if decisive {
				e.readPartReport(o, p)
			}
		}
		if len(o.status.list(name)) > 0 && !e.hasSummary {
			e.readOmittedFlags(parts)
		}
	}
	if decisive && states.example != "" && !states.disputed {
		e.ready(states.example)
	}
}

// agreement records whether all states and flags of the components say that they are ready.
type agreement struct {
	example  string
	disputed bool
}

func (a *agreement) add(isReady bool, reason string) {
	if isReady {
		a.example = cmp.Or(a.example, reason)
	} else {
		a.disputed = true
	}
}

func (e *evidence) readPart(o object, p part, states *agreement) {
	for _, name := range p.names(isStateName) {
		value, isText := p.fields[name].(string)
		if !isText {
			continue
		}
		m := meaningOf(value)
		reason := wait.OneLine(p.path+name) + " is " + wait.OneLine(value)
		if m == negative || m == inProgress {
			e.notReady(reason)
		}
		states.add(o.resolveRunning(m) == positive, reason)
	}
	for _, name := range partFlags {
		flag, isFlag := p.fields[name].(bool)
		if !isFlag {
			continue
		}
		reason := wait.OneLine(p.path+name) + " is " + strconv.FormatBool(flag)
		if !flag && !e.hasSummary {
			e.notReady(reason)
		}
		states.add(flag, reason)
	}
	e.readCounts(p.path, p.fields)
}

// readOmittedFlags takes a flag as false in the items of a list that lack it, if another item has it.
func (e *evidence) readOmittedFlags(items []part) {
	for _, name := range partFlags {
		with := slices.IndexFunc(items, func(p part) bool { return p.flag(name) })
		without := slices.IndexFunc(items, func(p part) bool { return !p.has(name) })
		if with >= 0 && without >= 0 {
			e.notReady(wait.OneLine(items[without].path+name) + " is not set")
		}
	}
}

// readPartReport reads a component as one controller's report on the object, as each of Gatekeeper's Pods writes one.
func (e *evidence) readPartReport(o object, p part) {
	prefix := wait.OneLine(strings.TrimSuffix(p.path, ".")) + ": "
	if observed := p.count("observedGeneration"); observed > 0 && observed < o.generation && !o.status.has("observedGeneration") {
		e.notReady(prefix + stale("status", observed, o.generation).Reason)
	}
	if name, found := errorIn(p.fields); found && !e.hasOverallState {
		e.notReady(wait.OneLine(p.path+name) + " is set" + explanationOf(p.fields))
	}
	if !p.has("conditions") {
		return
	}
	var inner evidence
	inner.readConditions(o, conditionsOf(p.fields))
	if inner.notReadyReason != "" || inner.failedReason != "" {
		e.notReady(prefix + cmp.Or(inner.failedReason, inner.notReadyReason))
	} else if inner.readyReason != "" {
		e.ready(prefix + inner.readyReason)
	}
}
