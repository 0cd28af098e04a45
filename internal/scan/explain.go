package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// explain returns the sentences that follow a rule's own message: where its gates come from, and what fix does.
func (p *planner) explain(c *change) string {
	var text strings.Builder
	for _, g := range c.gates {
		if owner := p.owners[g]; g.exists {
			fmt.Fprintf(&text, " The module already has the gate: %s.", g.address())
		} else if owner != c {
			fmt.Fprintf(&text, " The gate is %s, which the finding at %s:%d adds.", g.address(), p.tree.Relative(owner.at.File), owner.at.Line)
		}
	}
	for _, block := range p.providersOf(c) {
		if block.owner != c {
			fmt.Fprintf(&text, ` It needs the provider "readiness" of the finding at %s:%d.`, p.tree.Relative(block.owner.at.File), block.owner.at.Line)
		}
	}
	if len(c.deferred) > 0 {
		fmt.Fprintf(&text, " On a stack that is already applied, the next plan cannot read %s, and may replace what uses the result. To avoid that, first run: %s.",
			describeDeferred(c.deferred), strings.Join(p.steps([]*change{c}), ", and "))
	}
	if len(c.review) > 0 {
		fmt.Fprintf(&text, " To review: %s.", strings.Join(c.review, "; "))
	}
	if c.hasEdits() && c.manual != "" && c.manual != hasPlaceholder {
		fmt.Fprintf(&text, " Edit this by hand, since %s.", c.manual)
	}
	return text.String()
}

func describeDeferred(nodes []*node) string {
	var names []string
	for _, n := range nodes {
		if n.Kind == "module" {
			names = append(names, "any data source in "+fullAddress(n))
		} else {
			names = append(names, fullAddress(n))
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// suggestion returns the blocks that a change adds, as the writer writes them when every wait has been replaced.
// kind is that of the first gate.
func (p *planner) suggestion(c *change) (kind, text string) {
	var blocks []string
	for _, g := range c.gates {
		if p.owners[g] == c {
			kind = cmp.Or(kind, g.kind)
			blocks = append(blocks, gateText(g, c, p.replaced)+"\n")
		}
	}
	for _, block := range p.providersOf(c) {
		if block.owner == c && kind != "" {
			blocks = append(blocks, p.providerSuggestion(block, c))
		}
	}
	return kind, strings.Join(blocks, "\n")
}
