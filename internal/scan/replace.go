package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

func triggersOf(n *node) config.Value {
	if triggers := n.Get("triggers"); triggers.IsWritten() {
		return triggers
	}
	return n.Get("triggers_replace")
}

// replaceWait replaces a wait with the gates of its advice. The gates keep the settings that decided when the wait ran.
func (a *advice) replaceWait() {
	wait := a.at
	a.replaces = true
	a.resources = usersOf(wait)
	if isTimeSleep(wait) && wait.Get("provisioner").IsWritten() {
		a.refuse("the sleep has a provisioner, which a gate would not run")
	}
	for _, argument := range wait.Get("lifecycle").Arguments() {
		if argument.Name != "replace_triggered_by" && argument.Name != "create_before_destroy" {
			a.refuse("the gate cannot take over the block's " + argument.Name)
		}
	}
	for _, argument := range wait.Get().Arguments() {
		isCarriedOver := slices.Contains([]string{"depends_on", "triggers", "triggers_replace", "lifecycle"}, argument.Name)
		if other := first(filter(argument.Value.Trace().Nodes, isWait)); other != nil && !isCarriedOver {
			a.refuse("the block uses a value of " + other.Address + ", which is a wait too")
		}
	}
	for _, g := range a.gates {
		g.repeatLikeTarget()
		if wait.Repetition() != "" && !g.repeatLike(wait) {
			g.needsReview("the gate has the " + g.repeats.Repetition() + " of " + g.repeats.Address + ", and not the wait's own")
		}
		if triggers := triggersOf(wait); triggers.IsSet() {
			g.triggers = cmp.Or(g.copy(triggers), quote(placeholder))
			if triggersAreRead(wait) {
				// What reads them has to get the map of strings that it got before, or the plan changes it.
				g.triggers = "tomap({ for key, value in " + g.triggers + " : key => tostring(value) })"
			}
		}
		if replaced := wait.Get("lifecycle", "replace_triggered_by"); replaced.IsWritten() {
			text := g.copy(replaced)
			if text == "" {
				text = "[] # " + placeholder
			}
			g.lifecycle = "lifecycle {\nreplace_triggered_by = " + text + "\n}"
		}
		g.keepDependencies(wait)
	}
}

// keepDependencies makes the gate wait for all that a wait did.
func (g *gate) keepDependencies(wait *node) {
	var addresses []string
	for _, item := range wait.All("depends_on") {
		address := strings.TrimPrefix(item.Keyword(), "resource.")
		n := wait.In.Node(address)
		switch {
		case n == nil:
			g.refuse("the wait depends on a block that was not found")
		case n.Kind == "output":
			addresses = append(addresses, strings.Trim(item.Text(), `"`))
		default:
			addresses = append(addresses, n.Address)
		}
	}
	// A script also waits for what it interpolates.
	for _, n := range wait.Refs {
		mayBeLate := n.Type != "" || n.Kind == "module" || slices.ContainsFunc(config.Walk(refsOf, nil, n), func(n *node) bool { return n.Kind == "resource" || n.Unreadable })
		if len(wait.Scripts) > 0 && mayBeLate && n.In == wait.In {
			addresses = append(addresses, n.Address)
		} else if len(wait.Scripts) > 0 && n.Kind == "output" {
			g.dependOn(n)
		}
	}
	for _, address := range addresses {
		if !slices.Contains(g.after, address) {
			g.after = append(g.after, address)
		}
	}
}

func refsOf(n *node) []*node { return n.Refs }

// usersOf returns the nearest resources and data sources that depend on a node.
func usersOf(n *node) []*node {
	return filter(config.Walk(config.Dependents, func(user *node) bool { return user.Type != "" }, n), func(user *node) bool {
		return kindOf(user) != "" || user.Kind == "module" && user.Child == nil
	})
}

// checkMentions finds what names a wait, and decides whether it can name the gates instead.
func (p *planner) checkMentions(c *change) {
	c.mentions = c.at.Mentions()
	if c.at.In.Module.OtherFilesMention(c.at.Address) {
		c.refuse("a test file, or a file that does not parse, refers to " + c.at.Address)
	}
	anchor := c.gates[len(c.gates)-1]
	for _, m := range c.mentions {
		if m.Argument == "depends_on" {
			continue
		}
		attribute := m.Rest
		if c.at.Repetition() != "" && len(attribute) > 0 {
			attribute = attribute[1:]
		}
		switch {
		case c.at.Kind == "module" || anchor.mode != "resource" || len(attribute) > 0 && !sameRepetition(anchor.repeats, c.at):
			c.refuse(m.By.Address + " uses a value of " + c.at.Address)
		case len(attribute) > 0 && attribute[0] == "triggers" && c.at.Get("triggers").IsSet():
			// The gate has the same triggers.
		case m.Argument == "lifecycle" && len(attribute) == 0 && sameRepetition(anchor.repeats, c.at):
			c.needsReview(m.By.Address + " is replaced whenever the gate is")
		case len(attribute) == 0 && !sameRepetition(anchor.repeats, c.at) || len(attribute) > 0 && attribute[0] != "id" || isUsed(m.By):
			// The gate's id is not the wait's, so the plan would change whatever is made from it.
			c.refuse(m.By.Address + " uses a value of " + c.at.Address + " that would change")
		case len(attribute) == 0 && !strings.HasPrefix(string(m.File.Text[m.End:]), "[*].id") && m.By.Kind != "output":
			c.refuse(m.By.Address + " uses a value of " + c.at.Address)
		default:
			c.needsReview("the value of " + m.By.Address + " changes")
		}
	}
}

func triggersAreRead(wait *node) bool {
	return slices.ContainsFunc(wait.Mentions(), func(m config.Mention) bool { return slices.Contains(m.Rest, "triggers") })
}

// isUsed reports whether, in any instance, the value of a block reaches anything but outputs and depends_on.
func isUsed(by *node) bool {
	passesOn := func(n *node) bool {
		return n.Kind == "local" || n.Kind == "output" || n.Kind == "variable" || n.Child != nil
	}
	return by.Kind == "module" || slices.ContainsFunc(by.In.Module.Instances, func(in *config.Instance) bool {
		start := in.Node(by.Address)
		return slices.ContainsFunc(append(config.Walk((*node).Readers, nil, start), start), func(n *node) bool { return !passesOn(n) })
	})
}

// hasValueMentions reports whether anything refers to the replaced wait outside depends_on.
func (c *change) hasValueMentions() bool {
	return slices.ContainsFunc(c.mentions, func(m config.Mention) bool { return m.Argument != "depends_on" })
}

// gateAddresses returns the addresses of a change's gates. The last is the one whose values stand for the wait's.
func (c *change) gateAddresses() (addresses []string) {
	for _, g := range c.gates {
		addresses = append(addresses, g.address())
	}
	return addresses
}
