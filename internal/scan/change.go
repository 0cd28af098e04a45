package scan

import (
	"slices"

	"terraform-provider-readiness/internal/scan/config"
)

// change is the advice of one rule on one block, over all instances of its module.
type change struct {
	rule Rule
	advice
	// advised counts the instances for which the rule gave advice.
	advised  int
	settings []setting

	// mentions are the places that name the wait that the gates replace.
	mentions []config.Mention
	// requires lists the changes whose gates this one uses.
	requires []*change
	// deferred are the data sources that the plan after this change cannot read.
	deferred []*node
}

// merge adds the advice for one more instance. All instances share the module's files, so their advice must agree.
func (c *change) merge(a advice) {
	for _, g := range a.gates {
		a.include(g.caveats)
	}
	settings := c.settings
	c.advised++
	switch {
	case c.advised == 1:
		c.advice = a
	case slices.EqualFunc(a.gates, c.gates, func(a, b *gate) bool { return a.text() == b.text() }):
		c.include(a.caveats)
		c.resources = append(c.resources, a.resources...)
		for _, o := range a.orders {
			o.gate = c.gates[slices.Index(a.gates, o.gate)]
			c.orders = append(c.orders, o)
		}
	default:
		if len(c.gates) == 0 {
			c.advice = a
		}
		c.refuse("the callers of its module need different gates")
	}
	for _, g := range a.gates {
		settings = append(settings, g.settings...)
	}
	c.settings = settings
}

func (c *change) hasEdits() bool { return len(c.gates)+len(c.orders) > 0 || c.write != nil }

// level returns Safe, Unsafe, or "" if fix makes no edit.
func (c *change) level() string {
	switch {
	case !c.hasEdits() || c.manual != "":
		return ""
	case len(c.review)+len(c.deferred) > 0:
		return Unsafe
	}
	return Safe
}

// withRequired returns the changes together with those that they require.
func withRequired(changes []*change) (all []*change) {
	seen := map[*change]bool{}
	for _, c := range changes {
		for _, c := range append(slices.Clone(c.requires), c) {
			if !seen[c] {
				seen[c] = true
				all = append(all, c)
			}
		}
	}
	return all
}
