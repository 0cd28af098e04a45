package scan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/edit"
)

// Fix is the edits for the findings of a report, which have not been written yet.
type Fix struct {
	Patches []edit.Patch
	// Applied are the findings that the patches correct.
	Applied []Applied
	// Left gives, for each reason, the findings that stay as they are.
	Left map[string][]Finding
	// Steps are the commands to run, in order, before the next plain apply of a stack that is already applied.
	Steps []string
}

// Applied is a finding that a fix corrects.
type Applied struct {
	Finding
	// Summary says what is done, and Review lists what the user has to check.
	Summary string
	Review  []string
}

// NeedsUnsafe is the reason in Fix.Left for the edits that need review.
const NeedsUnsafe = "the edit needs review, and -unsafe makes it"

// Fix works out the safe edits, or all that fix can make. It has checked that the edited files parse,
// and that they have no dangling reference and no cycle.
func (r *Report) Fix(unsafe bool) (*Fix, error) {
	for _, p := range r.Problems {
		if p.Unparsed {
			return nil, fmt.Errorf("%s:%d: %s\nNo file was changed, since that file may refer to any block. Correct it, or name it with -exclude", r.Rebase(p.File), p.Line, p.Message)
		}
	}
	fix := &Fix{Left: map[string][]Finding{}}
	var changes []*change
	for _, f := range r.Findings {
		if reason := f.change.whyLeft(unsafe); reason != "" {
			fix.Left[reason] = append(fix.Left[reason], f)
			continue
		}
		applied := Applied{Finding: f, Summary: f.change.summary(), Review: f.change.review}
		if len(f.change.deferred) > 0 {
			applied.Review = append(slices.Clip(applied.Review), "it defers "+describeDeferred(f.change.deferred))
		}
		fix.Applied = append(fix.Applied, applied)
		changes = append(changes, f.change)
	}
	var err error
	if fix.Patches, err = r.planner.write(changes); err == nil && len(fix.Patches) > 0 {
		err = r.tree.Verify(fix.Patches)
	}
	if err != nil {
		return nil, fmt.Errorf("no file was changed, because after the edits %w\nThis is a fault of tfready. Leave the module out with -exclude, or the finding with readiness:ignore", err)
	}
	fix.Steps = r.planner.steps(changes)
	return fix, nil
}

func (c *change) whyLeft(unsafe bool) string {
	switch {
	case c.stays == Keep:
		return "the wait has to stay"
	case c.stays == CannotTell:
		return "the files do not show a gate for the wait"
	case !c.hasEdits():
		return "the finding has no edit"
	case c.manual != "":
		return c.manual
	case c.level() == Unsafe && !unsafe:
		return NeedsUnsafe
	}
	return ""
}

func (c *change) summary() string {
	gates := strings.Join(c.gateAddresses(), ", ")
	switch {
	case c.replaces:
		return c.at.Address + " becomes " + gates
	case gates != "":
		return c.at.Address + " gets " + gates
	}
	return c.at.Address + " is edited"
}

// steps returns the applies that bring in some changes without replacing anything. A root needs them only if a change
// defers a data source. They come in rounds, because targeting a gate also plans all that the gate depends on, and
// that may include what uses a data source which an earlier gate defers.
func (p *planner) steps(changes []*change) (steps []string) {
	deferredBy := map[*config.Root]map[*node][]*change{}
	for _, c := range changes {
		for _, n := range c.deferred {
			if deferredBy[n.In.Root] == nil {
				deferredBy[n.In.Root] = map[*node][]*change{}
			}
			deferredBy[n.In.Root][n] = append(deferredBy[n.In.Root][n], c)
		}
	}
	for _, r := range slices.SortedFunc(maps.Keys(deferredBy), func(a, b *config.Root) int { return strings.Compare(a.Dir(), b.Dir()) }) {
		command := "terraform apply"
		if dir := p.tree.FromHere(r.Dir()); dir != "." {
			command = "terraform " + shellQuote("-chdir="+dir) + " apply"
		}
		for _, targets := range p.rounds(changes, r, deferredBy[r]) {
			steps = append(steps, command+" "+strings.Join(targets, " "))
		}
	}
	return steps
}

// rounds sorts the -target arguments of a root's changes into applies.
func (p *planner) rounds(changes []*change, r *config.Root, deferredBy map[*node][]*change) (rounds [][]string) {
	round := map[*change]int{}
	var roundOf func(c *change) int
	roundOf = func(c *change) int {
		if _, started := round[c]; started {
			return round[c]
		}
		round[c] = 0
		var added []*node
		for _, in := range instancesIn(c, r) {
			for _, g := range c.gates {
				added = append(added, p.graph.node(newBlock{in: in, gate: g}))
			}
			if c.updates {
				added = append(added, in.Node(c.at.Address))
			}
		}
		for _, n := range config.Walk(p.graph.dependencies, nil, added...) {
			for _, earlier := range deferredBy[n] {
				if earlier != c {
					round[c] = max(round[c], roundOf(earlier)+1)
				}
			}
		}
		return round[c]
	}
	seen := map[string]bool{}
	for _, c := range changes {
		addresses := slices.DeleteFunc(c.gateAddresses(), func(address string) bool { return !strings.HasPrefix(address, "readiness_") })
		if c.replaces || c.updates {
			addresses = append(addresses, c.at.Address)
		}
		for _, in := range instancesIn(c, r) {
			for len(rounds) <= roundOf(c) {
				rounds = append(rounds, nil)
			}
			for _, address := range addresses {
				if target := shellQuote("-target=" + instancePrefix(in) + address); !seen[target] {
					seen[target] = true
					rounds[roundOf(c)] = append(rounds[roundOf(c)], target)
				}
			}
		}
	}
	return slices.DeleteFunc(rounds, func(targets []string) bool { return len(targets) == 0 })
}

func instancesIn(c *change, r *config.Root) []*config.Instance {
	return slices.DeleteFunc(slices.Clone(c.at.In.Module.Instances), func(in *config.Instance) bool { return in.Root != r })
}

// AnyKey stands in a step for the key of a module instance, which only a plan shows.
const AnyKey = "[KEY]"

// instancePrefix returns the start of the addresses in an instance. A target has to name each instance of a repeated module.
func instancePrefix(in *config.Instance) string {
	if in.Call == nil {
		return ""
	}
	key := ""
	if count := in.Call.Get("count"); atMostOne().MatchString(count.Resolved().Text()) {
		key = "[0]"
	} else if in.Call.Repetition() != "" {
		key = AnyKey
	}
	return instancePrefix(in.Call.In) + in.Call.Address + key + "."
}

var (
	atMostOne    = pattern(`^[01]$|\?\s*[01]\s*:\s*[01]\W*$`)
	safeForShell = pattern(`^[\w./=-]+$`)
)

func shellQuote(word string) string {
	if safeForShell().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
