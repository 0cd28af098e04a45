package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/scan/config"
)

// placeholder stands for a value that the files do not show. It passes validation, and names nothing real.
const placeholder = "replaceme"

// gate is a block to add to the module of the block that a finding is about.
type gate struct {
	mode, kind string
	at         *node
	// name is the proposed name. The planner makes it unique.
	name string
	// targets are the resources that the gate checks.
	targets []*node
	// covers are other resources that need no further wait once the gate has passed.
	covers []*node
	// repetition is the gate's count or for_each line, which gives it one instance for each instance of repeats.
	repetition string
	repeats    *node
	// takesList is true if one gate checks all instances of its targets, even none.
	takesList bool
	lines     []string
	// services are the APIs of an access gate that comes from a script.
	services []string
	// triggers is the change after which the gate has to wait again.
	triggers string
	// timeout is how long the wait that the gate replaces could take.
	timeout time.Duration
	// lifecycle is the nested block of that name, or "".
	lifecycle string
	// after lists the addresses that the gate has to depend on.
	after []string
	access
	caveats

	// The method finish sets these fields. body is formatted, and has neither the braces nor depends_on.
	body       string
	references []hcl.Traversal
	// exists is true for a gate that the files already have.
	exists bool
}

func newGate(kind string, at *node) *gate {
	return &gate{mode: "resource", kind: kind, at: at, name: at.Name}
}

func (g *gate) address() string {
	return strings.TrimPrefix(g.mode+".", "resource.") + "readiness_" + g.kind + "." + g.name
}

func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

// list returns an HCL list, on several lines if it is long.
func list(items []string) string {
	if line := strings.Join(items, ", "); len(line) <= 100 || len(items) == 1 {
		return "[" + line + "]"
	}
	return "[\n    " + strings.Join(items, ",\n    ") + ",\n  ]"
}

// set adds an argument. An empty value becomes the placeholder.
func (g *gate) set(name, value string) *gate {
	return g.add(name + " = " + cmp.Or(value, quote(placeholder)))
}

// setIf adds an argument if the user's block has it.
func (g *gate) setIf(name string, v config.Value) *gate {
	if v.IsSet() {
		g.set(name, g.copy(v))
	}
	return g
}

func (g *gate) add(lines ...string) *gate {
	g.lines = append(g.lines, lines...)
	return g
}

// unsafe marks the gate for review.
func (g *gate) unsafe(reason string) *gate {
	g.needsReview(reason)
	return g
}

// copy returns the user's expression, or "" if the gate cannot use it or would then be part of a cycle.
func (g *gate) copy(v config.Value) string {
	text, repeats := v.Source(g.at.In)
	if target, attribute := v.Target(); text == "" && target != nil && target.Type != "" {
		return g.exported(target, attribute)
	}
	if isWait(g.at) && slices.ContainsFunc(v.Trace().Nodes, func(n *node) bool { return n == g.at || slices.Contains(before(n), g.at) }) {
		return ""
	}
	if repeats != nil && !g.repeatLike(repeats) {
		return ""
	}
	return text
}

// sameRepetition reports whether two blocks have the same instances. Either may be nil, for one instance.
func sameRepetition(a, b *node) bool {
	describe := func(n *node) string {
		if n == nil || n.Repetition() == "" {
			return ""
		}
		return n.Repetition() + n.Get(n.Repetition()).Text()
	}
	return describe(a) == describe(b) && (describe(a) == "" || a.In == b.In)
}

// repeatLike gives the gate a node's count or for_each, and reports whether the gate now has it.
func (g *gate) repeatLike(n *node) bool {
	argument := n.Repetition()
	if argument == "" || n.In != g.at.In || g.repeats != nil && !sameRepetition(g.repeats, n) {
		return false
	}
	text, _ := n.Get(argument).Source(g.at.In)
	if text != "" {
		g.repeats = n
		g.repetition = argument + " = " + text
	}
	return text != ""
}

// ref returns a reference to an attribute of a resource: directly, or through a variable or a
// module's output. It is "" if the gate's module has no way to name it.
func (g *gate) ref(target *node, attribute string) string {
	if target.Kind == "module" {
		attribute = moduleOutputs[knownKind(target)+"."+attribute]
	}
	if attribute == "" {
		return ""
	}
	if target.In == g.at.In {
		return g.instance(target, attribute)
	}
	if call := ownBlock(target); call != target && knownKind(call) == kindOf(target) {
		return cmp.Or(g.exported(target, attribute), g.ref(call, attribute))
	}
	return g.exported(target, attribute)
}

// exported returns the variable or the output that brings an attribute of another module's block to the gate's module.
func (g *gate) exported(target *node, attribute string) string {
	carries := func(v config.Value) bool {
		found, name := v.Target()
		return found == target && name == attribute
	}
	if holder := holderIn(g.at.In, target); holder != nil && holder.Child != nil {
		for _, output := range holder.Child.Nodes {
			if output.Kind == "output" && carries(output.Get("value")) {
				return g.instance(holder, output.Name)
			}
		}
		return ""
	}
	for _, n := range g.at.In.Nodes {
		if n.Kind == "variable" && n.In.Call != nil && carries(n.In.Call.Get(n.Name)) {
			return n.Address
		}
	}
	return ""
}

// refOrCopy returns a reference to an attribute of a resource if there can be one, and otherwise a copy of v.
func (g *gate) refOrCopy(target *node, attribute string, v config.Value) string {
	if reference := g.ref(target, attribute); reference != "" {
		return reference
	}
	return g.copy(v)
}

// attribute returns HCL for an attribute of a resource, or the placeholder as a string.
func (g *gate) attribute(target *node, name string) string {
	return cmp.Or(g.refOrCopy(target, name, target.Get(name)), quote(placeholder))
}

// interpolate returns "${reference}" for use inside a string, or the placeholder.
func (g *gate) interpolate(target *node, attribute string) string {
	if reference := g.refOrCopy(target, attribute, target.Get(attribute)); reference != "" {
		return "${" + reference + "}"
	}
	return placeholder
}

// instance returns a reference to an attribute of a block, and repeats the gate for each instance of the block.
func (g *gate) instance(n *node, attribute string) string {
	index := map[string]string{"count": "[count.index]", "for_each": "[each.key]"}[n.Repetition()]
	switch {
	case index == "" || sameRepetition(g.repeats, n):
	case g.repeats != nil:
		return ""
	case n.Repetition() == "count":
		g.repeats = n
		g.repetition = "count = length(" + n.Address + ")"
	default:
		g.repeats = n
		g.repetition = "for_each = toset(keys(" + n.Address + "))"
	}
	return n.Address + index + "." + attribute
}

// checks makes resources the gate's targets, and has the gate wait for them.
func (g *gate) checks(targets ...*node) *gate {
	g.targets = append(g.targets, targets...)
	return g.dependOn(targets...)
}

// dependOn adds each node to depends_on. For a node in a child module it adds the module block, unless that would make a cycle.
func (g *gate) dependOn(nodes ...*node) *gate {
	for _, n := range nodes {
		holder := holderIn(g.at.In, n)
		if holder == nil || slices.Contains(g.after, holder.Address) {
			continue
		}
		if holder == n || holder == g.at || !slices.Contains(before(holder), g.at) {
			g.after = append(g.after, holder.Address)
		}
	}
	return g
}

// repeatLikeTarget gives the gate no instance where its target has none.
func (g *gate) repeatLikeTarget() {
	if len(g.targets) == 1 && g.repeats == nil && !g.takesList {
		if holder := holderIn(g.at.In, g.targets[0]); holder != nil {
			g.repeatLike(holder)
		}
	}
}

// finish completes and formats the gate, once its rule has set the arguments.
func (g *gate) finish() {
	g.repeatLikeTarget()
	own := slices.Concat(countsOf(g.at.In.Call), countsOf(g.repeats))
	for _, target := range g.targets {
		if !g.takesList && slices.ContainsFunc(countsOf(target), func(count string) bool { return !slices.Contains(own, count) }) {
			g.needsReview("the gate is also created when " + target.Address + " is not")
		}
		if holderIn(g.at.In, target) == nil {
			g.needsReview("what the gate checks is made outside its module")
		}
	}
	head, connectionLines := g.connect()
	if g.triggers != "" {
		g.set("triggers", g.triggers)
	}
	parts := []string{strings.TrimSpace(g.repetition + "\n" + head), strings.Join(g.lines, "\n"), strings.Join(connectionLines, "\n"), g.timeouts(), g.lifecycle}
	body := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n") + "\n"
	if redacted := input.Redact(body); strings.Contains(redacted, input.Redacted) {
		body = strings.ReplaceAll(redacted, input.Redacted, placeholder)
	}
	if strings.Contains(body, placeholder) {
		body = "# Put your own value in place of each " + placeholder + ".\n" + body
		g.refuse(hasPlaceholder)
	}
	var err error
	if g.references, err = config.References(body); err != nil {
		g.refuse("an expression cannot be copied into the gate")
	}
	g.body = formatBody(body)
	g.after = slices.DeleteFunc(g.after, func(address string) bool {
		return !strings.HasPrefix(address, "module.") && slices.ContainsFunc(g.at.In.Referenced(g.references), func(n *node) bool { return n.Address == address })
	})
}

// defaultTimeout is that of every gate.
const defaultTimeout = 20 * time.Minute

// timeouts returns the nested block that gives the gate as much time as the wait had, or "" if the default does.
func (g *gate) timeouts() string {
	if g.timeout <= defaultTimeout {
		return ""
	}
	operation := "create"
	if g.mode == "data" {
		operation = "read"
	} else if g.kind == "kube_gone" || g.kind == "compute_unused" {
		operation = "delete"
	}
	return fmt.Sprintf("timeouts {\n%s = \"%dm\"\n}", operation, (g.timeout+time.Minute-1)/time.Minute)
}

const hasPlaceholder = "the suggestion has a placeholder"

// formatBody formats and indents the lines of a top-level block.
func formatBody(body string) string {
	const open, end = "block {\n", "}\n"
	return strings.TrimSuffix(strings.TrimPrefix(string(hclwrite.Format([]byte(open+body+end))), open), end)
}

// countsOf identifies the count and for_each expressions, of a node and of the module blocks around it, that may be empty.
func countsOf(n *node) (counts []string) {
	for ; n != nil; n = n.In.Call {
		if argument := n.Repetition(); argument != "" && n.Get(argument).Identity() != `"1"` {
			counts = append(counts, n.Get(argument).Identity())
		}
	}
	return counts
}

func (g *gate) hasPlaceholder() bool { return strings.Contains(strings.Join(g.lines, ""), placeholder) }
