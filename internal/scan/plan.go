package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"terraform-provider-readiness/internal/scan/config"
)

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

// shareGates replaces each of a change's gates with an equivalent one that the files already have, or that another change adds.
func (p *planner) shareGates(c *change) {
	own := slices.Clone(c.gates)
	ownOrders := slices.Clone(c.orders)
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
		c.gates = own
		c.orders = ownOrders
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
