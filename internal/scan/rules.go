package scan

import (
	"slices"
	"time"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/edit"
)

type node = config.Node

// root is what a rule reads.
type root struct {
	*config.Root
	disabled []string
}

// advice is what a rule has to say about one block, in one instance of its module.
type advice struct {
	at      *node
	message string
	// stays is Keep or CannotTell for a wait that is left as it is.
	stays string
	// resources are what the finding affects.
	resources []*node
	// slept is how long the block sleeps, and saved is how much of that the gates replace.
	slept, saved time.Duration

	// gates go into the module of at.
	gates []*gate
	// replaces says that the gates take the place of at, and that what depends on at then depends on them.
	replaces bool
	// orders are the depends_on items to add.
	orders []order
	// write makes any other edits, in the module of at. The gates have their names by then.
	write func(w *writer)
	// touches lists the blocks that write edits, apart from at.
	touches []*node
	// updates says that those edits give at itself a change in the next plan.
	updates bool
	caveats
}

// caveats say why an edit is not safe.
type caveats struct {
	// review lists what the user has to check. Each item is a clause.
	review []string
	// manual is the reason why fix cannot make the edit at all.
	manual string
}

func (c *caveats) needsReview(reasons ...string) {
	for _, reason := range reasons {
		if !slices.Contains(c.review, reason) {
			c.review = append(c.review, reason)
		}
	}
}

// refuse keeps the first reason that is not empty.
func (c *caveats) refuse(reason string) {
	if c.manual == "" {
		c.manual = reason
	}
}

func (c *caveats) include(other caveats) {
	c.needsReview(other.review...)
	c.refuse(other.manual)
}

// mergeEqualGates keeps one of the gates that have the same text, as those for two alternative clusters of one name do.
func (a *advice) mergeEqualGates() {
	var kept []*gate
	for _, g := range a.gates {
		i := slices.IndexFunc(kept, func(other *gate) bool { return other.text() == g.text() })
		if i < 0 {
			kept = append(kept, g)
			continue
		}
		equal := kept[i]
		equal.targets = slices.Concat(equal.targets, g.targets)
		equal.settings = slices.Concat(equal.settings, g.settings)
		equal.include(g.caveats)
		for j := range a.orders {
			if a.orders[j].gate == g {
				a.orders[j].gate = equal
			}
		}
	}
	a.gates = kept
}

// spanOf returns where a block is written.
func spanOf(n *node) edit.Span {
	span := n.Get().Span()
	span.Start = n.Offset
	return span
}

// Rule is one kind of finding.
type Rule struct {
	Name, Severity, Title string
	// check only reads the graph, so checks run concurrently.
	check func(root) []advice
}

const relayRule = "provider-from-cluster"

// Rules lists every rule. Each has a section of its name in the guide to scan.
var Rules = []Rule{
	{"sleep", "note", "A fixed sleep", sleeps},
	{"wait-script", "note", "A script that waits", waitScripts},
	{dependencyRule, "error", "A resource does not wait for what it needs", missingDependencies},
	{"unordered-relay-user", "error", "A resource uses a relay, and does not wait for the relay's cluster", unorderedRelayUsers},
	{"ungated-cluster", "note", "Kubernetes resources follow a new cluster with no gate", ungatedClusters},
	{"ungated-chart", "warning", "A custom resource or a release follows a chart with CRDs or a webhook, with no gate", ungatedCharts},
	{relayRule, "warning", "A provider is configured from a cluster of the same root", providersFromClusters},
	{"missing-service-agent", "warning", "A grant names a service agent that nothing creates", missingServiceAgents},
	{"weak-gate", "warning", "A gate proves little", weakGates},
	{"held-instance-group", "warning", "A backend service holds a node pool's instance groups", heldInstanceGroups},
	{"unchecked-script", "warning", "A remote script does not stop on an error", uncheckedScripts},
}

// Help returns where the docs describe the rule.
func (r Rule) Help() string { return "docs/guides/scan.md#" + r.Name }

func (r Rule) apply(in root, tree *config.Tree) (found []advice) {
	for _, a := range r.check(in) {
		if !a.at.In.Own() || !tree.Selects(a.at.File) || slices.Contains(a.at.Ignored, r.Name) {
			continue
		}
		for _, g := range a.gates {
			g.finish()
		}
		a.mergeEqualGates()
		found = append(found, a)
	}
	return found
}
