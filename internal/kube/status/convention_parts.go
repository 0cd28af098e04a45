package status

import (
	"cmp"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// readParts reads the components that a status lists or maps. A run that has ended well may
// have failed attempts among them.
func (e *evidence) readParts(o object) {
	if o.ended() {
		return
	}
	unconditioned := len(o.status.list("conditions")) == 0
	for _, name := range o.status.names(isPartName) {
		for i, item := range o.status.list(name) {
			if part, ok := item.(map[string]any); ok {
				e.readPart(o, name+"["+strconv.Itoa(i)+"].", part, unconditioned)
			}
		}
		group := o.status.child(name)
		if len(group) == 0 {
			continue
		}
		e.readPart(o, name+".", group, unconditioned)
		for _, member := range group.names(isPartName) {
			if part := group.child(member); len(part) > 0 {
				e.readPart(o, name+"."+member+".", part, unconditioned)
			}
		}
	}
}

func (e *evidence) readPart(o object, path string, part fields, unconditioned bool) {
	for _, name := range part.names(isStateName) {
		if value := part.text(name); value != "" {
			if m := meaningOf(value); m == bad || m == busy {
				e.object(wait.OneLine(path+name) + " is " + wait.OneLine(value))
			}
		}
	}
	for _, name := range []string{"ready", "healthy", "applied"} {
		if part[name] == false && !e.summarised {
			e.object(wait.OneLine(path+name) + " is false")
		}
	}
	e.readCounts(path, part)
	if unconditioned && part.has("conditions") {
		var inner evidence
		inner.readConditions(o, conditionsOf(part))
		prefix := wait.OneLine(strings.TrimSuffix(path, ".")) + ": "
		if inner.objection != "" || inner.failure != "" {
			e.object(prefix + cmp.Or(inner.failure, inner.objection))
		} else if inner.support != "" {
			e.affirm(prefix + inner.support)
		}
	}
}
