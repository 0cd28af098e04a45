package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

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

// merge adds the advice for one more instance. A module has one text, so all advice on it has to agree.
func (c *change) merge(a advice) {
	for _, g := range a.gates {
		a.include(g.caveats)
	}
	settings := c.settings
	switch c.advised++; {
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

// withRequired adds to some changes those that they require.
func withRequired(changes []*change) (all []*change) {
	seen := map[*change]bool{}
	for _, c := range changes {
		for _, c := range append(slices.Clone(c.requires), c) {
			if !seen[c] {
				seen[c], all = true, append(all, c)
			}
		}
	}
	return all
}

// planner decides, for all changes together, what each gate is called, which gates are shared, and what is safe.
type planner struct {
	tree  *config.Tree
	graph *plannedGraph
	// gates lists the new gates of each module, and owners gives the change that first proposed each.
	gates  map[*config.Module][]*gate
	owners map[*gate]*change
	// replaced gives the change that takes each wait away.
	replaced  map[*config.Block]*change
	providers map[providerKey]*providerBlock
	// googleGates caches hasGoogleGates.
	googleGates map[*config.Root]bool
	// source is this provider's address in required_providers.
	source string
}

func newPlanner(tree *config.Tree) *planner {
	return &planner{
		tree: tree, graph: newPlannedGraph(), gates: map[*config.Module][]*gate{}, owners: map[*gate]*change{},
		replaced: map[*config.Block]*change{}, providers: map[providerKey]*providerBlock{},
		googleGates: map[*config.Root]bool{}, source: providerSource(tree),
	}
}

func (p *planner) plan(changes []*change) {
	// Waits go first, so that other changes can use the gates that replace them.
	for _, replaces := range []bool{true, false} {
		for _, c := range changes {
			if c.replaces == replaces && c.hasEdits() {
				p.add(c)
			}
		}
	}
}

func (p *planner) add(c *change) {
	if c.advised < len(c.at.In.Module.Instances) {
		c.needsReview("only some callers of its module need the change")
	}
	if c.replaces {
		p.replaced[c.at.Block] = c
		p.checkMentions(c)
	}
	p.checkFiles(c)
	p.checkSettings(c)
	p.shareGates(c)
	if c.manual == "" && !p.graph.add(c) {
		c.refuse("the edit would make a dependency cycle")
	}
	p.claimSettings(c)
	for _, g := range c.gates {
		if p.owners[g] == nil && !g.exists {
			p.name(g)
			p.owners[g] = c
			p.gates[g.at.In.Module] = append(p.gates[g.at.In.Module], g)
		}
	}
	c.deferred = deferredBy(c)
}

// shareGates puts in place of each gate one that does the same, if the files have it or another change adds it.
func (p *planner) shareGates(c *change) {
	own, ownOrders := slices.Clone(c.gates), slices.Clone(c.orders)
	for i, g := range own {
		shared := p.sharedGate(c, g)
		if shared == nil {
			continue
		}
		c.gates[i] = shared
		for j := range c.orders {
			if c.orders[j].gate == g {
				c.orders[j].gate = shared
			}
		}
	}
	if slices.Equal(own, c.gates) {
		return
	}
	if c.manual == "" && !p.graph.fits(c) {
		c.gates, c.orders = own, ownOrders
		return
	}
	for _, g := range c.gates {
		if owner := p.owners[g]; owner != nil && owner.replaces {
			c.requires = append(append(c.requires, owner.requires...), owner)
			if owner.level() == Unsafe {
				c.needsReview("it uses the gate that replaces " + owner.at.Address + ", which needs review")
			}
		}
	}
}

func (p *planner) sharedGate(c *change, g *gate) *gate {
	// A gate that replaces a wait has that wait's triggers and dependencies, so only an equal one will do.
	anyWillDo := !c.replaces && c.write == nil && len(g.targets) == 1 && g.targets[0].In == g.at.In &&
		g.kind != "kube_admission" && (g.kind != "kube_endpoint" || isCluster(g.targets[0]))
	for _, other := range p.gates[g.at.In.Module] {
		if other.kind != g.kind || other.mode != g.mode || p.owners[other].manual != "" && c.manual == "" || g.mode == "ephemeral" {
			continue
		}
		sameTarget := anyWillDo && slices.ContainsFunc(other.targets, func(n *node) bool { return n.Block == g.targets[0].Block })
		if other.text() == g.text() || sameTarget && (other.repeats == nil || sameRepetition(other.repeats, g.repeats)) {
			return other
		}
	}
	if anyWillDo {
		for _, n := range config.Dependents(g.targets[0]) {
			if n.In == g.at.In && kindOf(n) == "readiness_"+g.kind && (n.Repetition() == "" || g.repeats != nil) && !n.Get("permissions").IsSet() {
				return &gate{mode: g.mode, kind: g.kind, at: g.at, name: n.Name, exists: true}
			}
		}
	}
	return nil
}

var notInName = pattern(`^[^A-Za-z_]|[^\w-]`)

// name makes a gate's name valid, and unique in its module.
func (p *planner) name(g *gate) {
	base := notInName().ReplaceAllString(g.name, "_")
	taken := func() bool {
		return g.at.In.Node(g.address()) != nil || slices.ContainsFunc(p.gates[g.at.In.Module], func(other *gate) bool {
			return other.name == g.name && other.kind == g.kind && other.mode == g.mode
		})
	}
	g.name = base
	for i := 2; taken(); i++ {
		g.name = fmt.Sprint(base, "_", i)
	}
}

// checkFiles refuses a change that needs an edit which must not or cannot be made.
func (p *planner) checkFiles(c *change) {
	blocks := append([]*node{c.at}, c.touches...)
	for _, mention := range c.mentions {
		blocks = append(blocks, mention.By)
		c.refuse(p.tree.WhyNotEditable(c.at.In.Module, mention.File.Path))
	}
	for _, o := range c.orders {
		blocks = append(blocks, o.block)
		if _, isList := o.block.Get("depends_on").Items(); !isList && o.block.Get("depends_on").IsWritten() {
			c.refuse("the depends_on of " + o.block.Address + " is not a list")
		}
		if o.block.Child != nil && slices.ContainsFunc(o.block.In.Root.Providers, func(n *node) bool {
			return holderIn(o.block.In, n) == o.block && n.In.Provider(strings.TrimPrefix(n.Address, "provider.")) == n
		}) {
			c.refuse(o.block.Address + " has a provider block of its own, so it cannot have depends_on")
		}
	}
	for _, n := range blocks {
		p.checkEditable(c, n)
	}
	if len(c.gates) > 0 {
		p.checkRequirements(c, c.at.In)
	}
}

func (p *planner) checkEditable(c *change, n *node) {
	if n.Overridden {
		c.refuse("an override file changes " + n.Address)
	}
	if n.Kind != "local" {
		c.refuse(p.tree.WhyNotEditable(n.In.Module, n.File))
	}
}

// checkRequirements refuses a change if a module cannot be given this provider.
func (p *planner) checkRequirements(c *change, in *config.Instance) {
	if block, declared := requirementsOf(in); block != nil && !declared {
		c.refuse(p.tree.WhyNotEditable(in.Module, block.File))
	}
	oldest := 0
	if slices.ContainsFunc(c.gates, func(g *gate) bool { return g.mode == "ephemeral" }) {
		oldest = 10
	}
	for _, n := range in.Nodes {
		if constraint := n.Keyword("required_version"); n.Kind == "terraform" && !allowsTerraform(constraint, oldest) {
			c.refuse(fmt.Sprintf("its module's required_version rules out Terraform 1.%d and later", oldest))
		}
	}
}

// allowsTerraform reports whether a constraint allows a release of Terraform 1 from some minor version on.
func allowsTerraform(constraint string, oldest int) bool {
	constraints, err := version.NewConstraint(constraint)
	if err != nil {
		return true // There is none, or the CLI reports it.
	}
	for minor := oldest; minor < 40; minor++ {
		for patch := range 16 {
			if constraints.Check(version.Must(version.NewVersion(fmt.Sprintf("1.%d.%d", minor, patch)))) {
				return true
			}
		}
	}
	return false
}

// deferredBy returns the data sources that a change defers, in every root that uses its module.
func deferredBy(c *change) (deferred []*node) {
	if len(c.gates) == 0 && !c.updates && len(c.orders) == 0 {
		return nil
	}
	ordered := map[*config.Root][]*node{}
	for _, o := range c.orders {
		for _, in := range o.block.In.Module.Instances {
			ordered[in.Root] = append(ordered[in.Root], in.Node(o.block.Address))
		}
	}
	for _, in := range c.at.In.Module.Instances {
		var pending *node
		if c.replaces || c.updates {
			pending = in.Node(c.at.Address)
		}
		deferred = append(deferred, config.Deferred(in, pending, ordered[in.Root])...)
	}
	return deferred
}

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
