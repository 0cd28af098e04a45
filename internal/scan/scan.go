package scan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/edit"
)

// Options say what to scan.
type Options struct {
	// Paths are files and folders. Their whole repositories are read, and findings elsewhere are left out.
	Paths []string
	// Exclude holds patterns of files, and Disable holds names of rules.
	Exclude, Disable []string
	// Baseline holds the fingerprints of findings to leave out.
	Baseline map[string]bool
}

// The values of Finding.Advice.
const (
	Change     = "change"
	Keep       = "keep"
	CannotTell = "unknown"
)

// The values of Finding.Fix.
const (
	Safe   = "safe"
	Unsafe = "unsafe"
)

// Finding is what one rule has to say about one block.
type Finding struct {
	Rule       string  `json:"rule"`
	Severity   string  `json:"severity"`
	File       string  `json:"file"`
	Line       int     `json:"line"`
	Address    string  `json:"address"`
	Message    string  `json:"message"`
	Advice     string  `json:"advice"`
	Gate       *string `json:"gate"`
	Suggestion *string `json:"suggestion"`
	// Fix is nil if fix makes no edit for the finding.
	Fix *string `json:"fix"`
	// Resources are the addresses, from their root, of all that the finding affects.
	Resources   []string `json:"resources"`
	Help        string   `json:"help"`
	Fingerprint string   `json:"fingerprint"`

	// Slept is how long the block sleeps, and Saved is how much of that the gates replace.
	Slept time.Duration `json:"-"`
	Saved time.Duration `json:"-"`

	change *change
}

// Report is the result of a scan.
type Report struct {
	Findings []Finding        `json:"findings"`
	Problems []config.Problem `json:"problems"`
	Files    int              `json:"files"`

	tree    *config.Tree
	planner *planner
}

// Run scans some paths. Its error is about the options.
func Run(options Options) (*Report, error) {
	for _, name := range options.Disable {
		if !slices.ContainsFunc(Rules, func(r Rule) bool { return r.Name == name }) {
			return nil, fmt.Errorf("there is no rule %q to disable", name)
		}
	}
	tree, err := config.Load(options.Paths, options.Exclude)
	if err != nil {
		return nil, err
	}
	r := &Report{Findings: []Finding{}, Problems: []config.Problem{}, Files: tree.Files, tree: tree, planner: newPlanner(tree)}
	changes := slices.DeleteFunc(applyRules(tree, options.Disable), func(c *change) bool { return options.Baseline[c.fingerprint()] })
	r.planner.plan(changes)
	for _, c := range changes {
		r.Findings = append(r.Findings, r.finding(c))
	}
	for _, p := range tree.Problems() {
		p.File = tree.Relative(p.File)
		p.Message = input.Redact(p.Message)
		r.Problems = append(r.Problems, p)
	}
	return r, nil
}

// applyRules returns a change for each rule and block with advice, in the order of the files.
func applyRules(tree *config.Tree, disabled []string) (changes []*change) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	found := make([][]advice, len(tree.Roots())*len(Rules))
	for i, loaded := range tree.Roots() {
		loaded.ReadScripts()
		for j, rule := range Rules {
			if !slices.Contains(disabled, rule.Name) {
				group.Go(func() error {
					found[i*len(Rules)+j] = rule.apply(root{loaded, disabled}, tree)
					return nil
				})
			}
		}
	}
	_ = group.Wait() // No rule returns an error.

	type key struct {
		rule  string
		block *config.Block
	}
	byBlock := map[key]*change{}
	for i, advices := range found {
		rule := Rules[i%len(Rules)]
		for _, a := range advices {
			c := byBlock[key{rule.Name, a.at.Block}]
			if c == nil {
				c = &change{rule: rule}
				byBlock[key{rule.Name, a.at.Block}] = c
				changes = append(changes, c)
			}
			c.merge(a)
		}
	}
	slices.SortStableFunc(changes, func(a, b *change) int {
		return cmp.Or(cmp.Compare(a.at.File, b.at.File), a.at.Line-b.at.Line, cmp.Compare(a.rule.Name, b.rule.Name), cmp.Compare(a.at.Address, b.at.Address))
	})
	return changes
}

// fingerprint identifies a finding, wherever its block moves within its module.
func (c *change) fingerprint() string {
	sum := sha256.Sum256([]byte(c.rule.Name + "\n" + c.at.In.Module.Name() + "\n" + c.at.Address))
	return fmt.Sprintf("%x", sum[:16])
}

func (r *Report) finding(c *change) Finding {
	f := Finding{
		Rule: c.rule.Name, Severity: c.rule.Severity, File: r.tree.Relative(c.at.File), Line: c.at.Line, Address: c.at.Address,
		Message: c.message + r.planner.explain(c), Advice: cmp.Or(c.stays, Change), Resources: fullAddresses(c.resources),
		Help: c.rule.Help(), Fingerprint: c.fingerprint(), Slept: c.slept, Saved: c.saved, change: c,
	}
	if kind, text := r.planner.suggestion(c); text != "" {
		f.Gate = new("readiness_" + kind)
		f.Suggestion = new(text)
	}
	if level := c.level(); level != "" {
		f.Fix = new(level)
	}
	return f
}

// Patches returns the edits that correct one finding, or nil if fix makes none for it.
func (r *Report) Patches(f Finding) ([]edit.Patch, error) {
	if f.Fix == nil {
		return nil, nil
	}
	return r.planner.write(withRequired([]*change{f.change}))
}

// Name returns a file's name as findings give it.
func (r *Report) Name(file *edit.File) string { return r.tree.Relative(file.Path) }

// Rebase turns a file's name, as findings give it, into its path from the current folder.
func (r *Report) Rebase(name string) string { return r.tree.Rebase(name) }
