package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

// defaultSource is this provider's address after "make install".
const defaultSource = "terraform.local/readiness/readiness"

// versionConstraint starts at the first release that has all that the suggestions use.
const versionConstraint = ">= 0.3.0"

// providerKey identifies a provider "readiness" block.
type providerKey struct {
	module *config.Module
	alias  string
}

func (s setting) key() providerKey { return providerKey{s.home.In.Module, s.alias} }

// existing returns the provider "readiness" block that a setting goes into, or nil if there is none yet.
func (s setting) existing() *node {
	return s.home.In.Node(strings.TrimSuffix("provider.readiness."+s.alias, "."))
}

// providerBlock is what the changes add to one provider "readiness" block.
type providerBlock struct {
	// settings has at most one for each section.
	settings []setting
	// owner is the first change that needs it.
	owner *change
}

func (g *gate) alias() string {
	if len(g.settings) == 0 {
		return ""
	}
	return g.settings[0].alias
}

// isIn reports whether some HCL has a setting's essential lines.
func (s setting) isIn(text string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") + " " }
	return !slices.ContainsFunc(s.essential, func(line string) bool { return !strings.Contains(squeeze(text), squeeze(line)) })
}

// checkSettings leaves a change with the settings that the files lack, and refuses it if one conflicts with another.
func (p *planner) checkSettings(c *change) {
	var missing []setting
	for _, s := range c.settings {
		conflict := `the gate needs other ` + s.section + ` settings than provider "readiness" has`
		existing := s.existing()
		if existing != nil && existing.Get(s.section).IsWritten() {
			switch {
			case s.isIn(existing.Get(s.section).Text()):
			case s.section == "kubernetes" || hasSeveral(s.home.In.Root, "google", "google-beta"):
				c.refuse(conflict)
			default:
				c.needsReview(conflict)
			}
			continue
		}
		for _, other := range slices.Concat(p.claimed(s), missing) {
			if other.key() == s.key() && other.section == s.section && !s.isIn(strings.Join(other.lines, "\n")) {
				c.refuse(conflict)
			}
		}
		if s.alias == "" && s.section == "google" && p.hasGoogleGates(s.home.In.Root) {
			c.needsReview(`the new settings of provider "readiness" also apply to the gates that are already there`)
		}
		p.checkEditable(c, cmp.Or(existing, s.home))
		p.checkRequirements(c, s.home.In)
		missing = append(missing, s)
	}
	c.settings = missing
}

// hasGoogleGates reports whether a root already has gates that use the default Google settings.
func (p *planner) hasGoogleGates(r *config.Root) bool {
	if _, known := p.googleGates[r]; !known {
		p.googleGates[r] = slices.ContainsFunc(r.Nodes, func(n *node) bool {
			return isGate(n) && n.Keyword("provider") == "" && usesGoogle().MatchString(strings.TrimPrefix(n.Type, "readiness_"))
		})
	}
	return p.googleGates[r]
}

// claimed returns the settings that earlier changes put into the same block as a setting.
func (p *planner) claimed(s setting) []setting {
	if block := p.providers[s.key()]; block != nil {
		return block.settings
	}
	return nil
}

func (p *planner) claimSettings(c *change) {
	for _, s := range c.settings {
		if p.providers[s.key()] == nil {
			p.providers[s.key()] = &providerBlock{owner: c}
		}
		block := p.providers[s.key()]
		if !slices.ContainsFunc(block.settings, func(other setting) bool { return other.section == s.section }) {
			block.settings = append(block.settings, s)
		}
	}
}

// providersOf returns the provider blocks that a change needs.
func (p *planner) providersOf(c *change) (blocks []*providerBlock) {
	for _, s := range c.settings {
		if block := p.providers[s.key()]; !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (s setting) text() string { return s.section + " {\n" + strings.Join(s.lines, "\n") + "\n}" }

// providerText returns a new provider block with some settings.
func providerText(settings []setting) string {
	var parts []string
	if alias := settings[0].alias; alias != "" {
		parts = append(parts, "alias = "+quote(alias))
	}
	for _, s := range settings {
		parts = append(parts, s.text())
	}
	return "provider \"readiness\" {\n" + formatBody(strings.Join(parts, "\n\n")+"\n") + "}"
}

// providerSuggestion returns a provider block to paste with a change's gates, or a comment that says where it belongs.
func (p *planner) providerSuggestion(block *providerBlock, c *change) string {
	s := block.settings[0]
	text := providerText(block.settings)
	where := "# Also add this to " + p.tree.Relative(s.home.File) + ":\n"
	if existing := s.existing(); existing != nil {
		where = "# Also add these settings to the provider block in " + p.tree.Relative(existing.File) + ":\n"
	} else if s.home.In.Module == c.at.In.Module {
		return text + "\n"
	}
	return where + strings.ReplaceAll("# "+strings.ReplaceAll(text, "\n", "\n# "), "# \n", "#\n") + "\n"
}

// requirementsOf returns the terraform block that has a module's required_providers, or else its first terraform block.
func requirementsOf(in *config.Instance) (block *node, declared bool) {
	for _, n := range in.Nodes {
		if n.Kind != "terraform" {
			continue
		}
		if n.Get("required_providers", "readiness").IsWritten() {
			return n, true
		}
		if !n.Overridden && (block == nil || n.Get("required_providers").IsWritten()) {
			block = n
		}
	}
	return block, false
}

// providerSource returns the address under which the files already require this provider, or the default.
func providerSource(tree *config.Tree) string {
	for _, r := range tree.Roots() {
		for _, n := range r.Nodes {
			if n.Kind == "terraform" && n.Keyword("required_providers", "readiness", "source") != "" {
				return n.Keyword("required_providers", "readiness", "source")
			}
		}
	}
	return defaultSource
}
