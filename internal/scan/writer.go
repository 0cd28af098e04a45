package scan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/edit"
)

// write turns some changes into text edits.
func (p *planner) write(changes []*change) ([]edit.Patch, error) {
	replaced := map[*config.Block]*change{}
	for _, c := range changes {
		if c.replaces {
			replaced[c.at.Block] = c
		}
	}
	w := newWriter()
	written := map[*gate]bool{}
	required := map[*config.Module]bool{}
	require := func(n *node) {
		if !required[n.In.Module] {
			required[n.In.Module] = true
			w.requireProvider(n, p.source)
		}
	}
	var providers ordered[providerKey, setting]
	// Waits go first, so that a shared gate stands where its wait did.
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b *change) int { return strings.Compare(fmt.Sprint(b.replaces), fmt.Sprint(a.replaces)) })
	for _, c := range changes {
		var blocks []string
		for _, g := range c.gates {
			if !written[g] && !g.exists {
				written[g] = true
				blocks = append(blocks, gateText(g, p.owners[g], replaced))
				require(c.at)
			}
		}
		if c.replaces {
			w.replaceWait(c, blocks)
		} else {
			w.addAfter(c.at, blocks...)
		}
		for _, o := range c.orders {
			w.addItem(o.block, o.item(), "depends_on")
		}
		if c.write != nil {
			c.write(w)
		}
		for _, s := range c.settings {
			if !slices.ContainsFunc(providers.values[s.key()], func(other setting) bool { return other.section == s.section }) {
				providers.add(s.key(), s)
			}
		}
	}
	for _, key := range providers.keys {
		settings := providers.values[key]
		require(settings[0].home)
		existing := settings[0].existing()
		if existing == nil {
			w.addAfter(settings[0].home, providerText(settings))
			continue
		}
		for _, s := range settings {
			w.addInside(existing.Get(), format(s.text()))
		}
	}
	return edit.Group(w.finish())
}

// text returns the gate's content without its name, for comparing gates.
func (g *gate) text() string {
	return g.mode + g.kind + g.body + strings.Join(slices.Sorted(slices.Values(g.after)), ",")
}

// gateText returns the block of a gate that a change proposed. In it, gates stand for the waits that have been replaced.
func gateText(g *gate, owner *change, replaced map[*config.Block]*change) string {
	body := g.body
	for _, n := range g.at.In.Referenced(g.references) {
		if c := replaced[n.Block]; c != nil {
			anchor := c.gates[len(c.gates)-1].address()
			body = strings.NewReplacer(n.Address+".", anchor+".", n.Address+"[", anchor+"[", n.Address+"]", anchor+"]", n.Address+",", anchor+",").Replace(body)
		}
	}
	var after []string
	for _, address := range g.after {
		items := []string{address}
		if n := g.at.In.Node(address); n != nil && replaced[n.Block] != nil {
			items = replaced[n.Block].gateAddresses()
		}
		after = append(after, items...)
	}
	if owner.replaces && g == owner.gates[len(owner.gates)-1] && owner.hasValueMentions() {
		after = append(after, owner.gateAddresses()...) // What uses this gate's values has to wait for the others too.
	}
	var unique []string
	for _, address := range after {
		if address != g.address() && !slices.Contains(unique, address) {
			unique = append(unique, address)
		}
	}
	if len(unique) > 0 {
		body += "\n  depends_on = " + list(unique) + "\n"
	}
	return fmt.Sprintf("%s \"readiness_%s\" %q {\n%s}", g.mode, g.kind, g.name, body)
}

// replaceWait puts blocks in the place of a wait, and points references to the wait at its gates.
func (w *writer) replaceWait(c *change, blocks []string) {
	span := spanOf(c.at)
	text := strings.Join(append(c.at.Comments(), strings.Join(blocks, "\n\n")), "\n")
	if text == "" && bytes.HasSuffix(span.File.Text[:span.Start], []byte("}\n\n")) {
		span.Start -= len("\n\n")
	}
	w.replace(span, text)
	addresses := c.gateAddresses()
	for _, m := range c.mentions {
		text := addresses[len(addresses)-1]
		if indent, alone := indentAt(m.File, m.Start); m.Argument == "depends_on" && alone {
			text = strings.Join(addresses, ",\n"+indent)
		} else if m.Argument == "depends_on" {
			text = strings.Join(addresses, ", ")
		}
		w.replace(m.Span, text)
	}
}

// requireProvider adds this provider to the required_providers of a node's module.
func (w *writer) requireProvider(n *node, source string) {
	requirement := "readiness = {\n  source  = " + quote(source) + "\n  version = " + quote(versionConstraint) + "\n}"
	switch block, declared := requirementsOf(n.In); {
	case declared:
	case block == nil:
		w.addAtEnd(n.Get().Span().File, format("terraform {\nrequired_providers {\n"+requirement+"\n}\n}"))
	case block.Get("required_providers").IsWritten():
		w.addInside(block.Get("required_providers"), requirement)
	default:
		w.addInside(block.Get(), format("required_providers {\n"+requirement+"\n}"))
	}
}
